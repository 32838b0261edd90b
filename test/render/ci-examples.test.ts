import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { git, scratch } from "../support/git.js";

const read = (path: string) => readFileSync(path, "utf8");

function write(path: string, content: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode: 0o755 });
}

/** Runs a CI script in a folder, with shell scripts in place of the programs that it calls. */
function runScript(script: string, cwd: string, programs: Record<string, string>, variables: NodeJS.ProcessEnv = {}) {
  const tools = scratch();
  for (const [name, body] of Object.entries(programs)) write(join(tools, name), `#!/bin/sh\n${body}\n`);
  const env = { ...process.env, ...variables, PATH: `${tools}${delimiter}${process.env.PATH}` };
  return spawnSync("bash", ["-eo", "pipefail", "-c", script], { cwd, env, encoding: "utf8" });
}

describe("the Action", () => {
  const action = parse(read("action.yml"));
  const steps: { id?: string; run?: string; env?: Record<string, string> }[] = action.runs.steps;

  /** Runs one step as a runner would, around a program that records its arguments and reports a finding. */
  function run(id: string, inputs: Record<string, string> = {}, ending = "process.exitCode = 1;") {
    const home = scratch();
    git(home, ["init", "-q"]);
    write(
      join(home, "dist/bin/patchq.js"),
      `const { writeFileSync } = require("node:fs");
      writeFileSync("arguments", JSON.stringify(process.argv.slice(2)));
      for (const [flag, format, file] of process.argv.map((word) => word.split("=")))
        if (flag === "--output") writeFileSync(file, format + "\\n");
      ${ending}`,
    );
    const step = steps.find((one) => one.id === id);
    const given = Object.entries(step?.env ?? {}).flatMap(([name, value]) => {
      const input = /inputs\.([\w-]+)/.exec(value)?.[1];
      return input ? [[name, inputs[input] ?? action.inputs[input].default]] : [];
    });
    const runner = {
      GITHUB_ACTION_PATH: home,
      RUNNER_TEMP: home,
      GITHUB_OUTPUT: "out",
      GITHUB_STEP_SUMMARY: "summary",
    };
    const env = { ...process.env, ...runner, ...Object.fromEntries(given) };
    const done = spawnSync("bash", ["-eo", "pipefail", "-c", step?.run ?? ""], { cwd: home, env, encoding: "utf8" });
    return { ...done, file: (name: string) => read(join(home, name)) };
  }

  test("no script has an expression in it", () => {
    expect(steps.filter((step) => step.run?.includes("${{"))).toEqual([]);
  });

  test("a finding fails the step after the summary and annotations are written", () => {
    const { status, stdout, file } = run("run");
    expect([status, stdout, file("summary"), file("out")]).toEqual([1, "github\n", "markdown\n", "exit-code=1\n"]);
  });

  test.each([
    ['require("node:fs").rmSync(process.argv[3].split("=")[2]); throw new Error("crash");', 2],
    ["process.exitCode = 2;", 2],
    ["process.exitCode = 70;", 70],
  ])("a run that ends with `%s` is no finding", (ending, code) => {
    const { status, stdout, file } = run("run", {}, ending);
    expect([status, file("out")]).toEqual([code, `exit-code=${code}\n`]);
    expect(stdout).toMatch(/^::error /);
  });

  test("a failed build is no finding", () => {
    const script = steps.find(({ id }) => id === "build")?.run ?? "";
    expect(["exit 0", "exit 1"].map((npm) => runScript(script, scratch(), { npm }).status)).toEqual([0, 2]);
  });

  test("the packed package needs no build", () => {
    expect(run("build").status).toBe(0);
  });

  test("other actions are pinned by commit, and nothing is cached unasked", () => {
    const used = action.runs.steps.flatMap(({ uses }: { uses?: string }) => uses ?? []);
    expect(used).toEqual([expect.stringMatching(/@[0-9a-f]{40}$/), expect.stringMatching(/@[0-9a-f]{40}$/)]);
    expect(action.inputs.cache.default).toBe("false");
  });

  test("check is not given the options of drift", () => {
    const { file } = run("run", { command: "check", to: "v2", releases: "true", "fail-on": "none", baseline: "b" });
    expect(JSON.parse(file("arguments")).slice(3)).toEqual(["--"]);
  });

  test("review is given its revision, and writes the summary", () => {
    const { file } = run("run", { command: "review", to: "v2" });
    expect([JSON.parse(file("arguments")).slice(2), file("summary")]).toEqual([["--since=HEAD^", "--"], "markdown\n"]);
  });

  test("inputs arrive as single, unexpanded arguments", () => {
    const inputs = { trees: "a *\n--b\n", to: "$(echo x) y", releases: "true", files: " html=my report.html\n\n" };
    const { file, stdout } = run("run", { ...inputs, annotations: "false" });
    const expected = ["--to=$(echo x) y", "--releases", "--output=html=my report.html", "--", "a", "*", "--b"];
    expect(JSON.parse(file("arguments")).slice(3)).toEqual(expected);
    expect(stdout).toBe("");
  });

  test.each([{ command: "rebase" }, { releases: "yes" }])("%j is refused", (inputs) => {
    expect(run("run", inputs)).toMatchObject({ status: 2, stdout: expect.stringContaining("must be") });
  });

  test("the cache is the job's own, under a key without commas", () => {
    const output = run("cache", { trees: "a,b\nc" }).file("out");
    expect(output).toContain(`path=${process.env.PATCHQ_CACHE}\n`);
    expect(output).toMatch(/\nprefix=([\w-]+)\nkey=\1[\w-]+\n$/);
  });
});

test.each([
  ["nothing found", "exit 0", "passed"],
  ["a finding", "echo x > patchq.html; exit 1", "allowed"],
  ["no patchq installed", "exit 1", "failed"],
  ["an unreachable upstream", "echo x > patchq.html; exit 2", "failed"],
  ["a bug", "echo x > patchq.html; exit 70", "failed"],
])("GitLab's drift job, with %s", (_, npx, result) => {
  const jobs = parse(read("docs/recipes/gitlab-ci.yml"));
  const folder = scratch();
  write(join(folder, "patchq.html"), "an earlier report");
  const { status } = runScript(jobs[".patchq"].script.join("\n"), folder, { npx });
  const isAllowed = jobs["patchq-drift"].allow_failure.exit_codes.includes(status);
  expect(status === 0 ? "passed" : isAllowed ? "allowed" : "failed").toBe(result);
});

test("a pull request gets one comment with the review, and only if it changes a queue", () => {
  const { steps } = parse(read("docs/recipes/github-action.yml")).jobs.patchq;
  const { run, env } = steps.find(({ id }: { id?: string }) => id === "comment");
  const host = scratch();
  git(host, ["init", "-q"]);
  git(host, ["commit", "-qm", "start", "--allow-empty"]);
  write(join(host, "patchq-review.md"), "the review\n");
  const request = (changed: string, earlier: string) => {
    write(join(host, changed), "x\n");
    git(host, ["add", changed]);
    git(host, ["commit", "-qm", "x"]);
    const gh = `if [ "$2" = --paginate ]; then echo ${earlier}; else echo "$@"; fi`;
    const variables = { ...env, NUMBER: "7", GITHUB_REPOSITORY: "o/r", RUNNER_TEMP: "." };
    const { status, stdout } = runScript(run, host, { gh }, variables);
    return [status, /repos\S+/.exec(stdout)?.[0]];
  };
  expect(request("README", "")).toEqual([0, undefined]);
  expect(request("patches/lib/a.patch", "")).toEqual([0, "repos/o/r/issues/7/comments"]);
  expect(request("NEWS", "42")).toEqual([0, "repos/o/r/issues/comments/42"]);
  expect(read(join(host, "comment.md"))).toBe(`${env.MARK}\nthe review\n`);
});

test("the hook checks only commits that touch the queue, and only what is staged", () => {
  const [host, tools] = [scratch(), scratch()];
  git(host, ["init", "-q"]);
  mkdirSync(join(host, ".git/hooks"), { recursive: true });
  copyFileSync("docs/recipes/pre-commit", join(host, ".git/hooks/pre-commit"));
  write(join(tools, "npx"), '#!/bin/sh\necho "$@"\nexit 1\n');
  const commit = (path: string) => {
    write(join(host, path), "x\n");
    git(host, ["add", path]);
    const env = { ...process.env, PATH: `${tools}${delimiter}${process.env.PATH}` };
    const { status, stderr } = spawnSync("git", ["commit", "-qm", "x"], { cwd: host, env, encoding: "utf8" });
    return [status, stderr];
  };
  expect(commit("README")).toEqual([0, ""]);
  expect(commit("manifests/lib.yaml")).toEqual([1, "--no-install patchq check\n"]);
  write(join(host, "patches/lib/forgotten.patch"), "x\n");
  expect(commit("manifests/lib.yaml")).toEqual([1, expect.stringContaining("unstaged changes")]);
});
