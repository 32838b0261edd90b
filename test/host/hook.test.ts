import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratch } from "../support/git.js";
import { BIN, text, World } from "../support/world.js";

/** A committed project with the pre-commit recipe, whose `npx` starts the built command. */
async function hooked(mode: string) {
  const w = new World();
  w.queue([text(), text({ 5: "five" })], `mode: ${mode}\n`);
  if (mode === "submodule") w.addSubmodule(`file://${w.upstream.path}`, "vendor/lib");
  await w.ok("apply");
  await w.ok("rebase", "--to", w.upstream.commit({ ...text({ 20: "twenty" }), gone: "gone\n" }));
  w.commitHost();
  const tools = scratch();
  w.write(".git/hooks/pre-commit", fs.readFileSync("docs/recipes/pre-commit", "latin1"));
  fs.chmodSync(join(w.root, ".git/hooks/pre-commit"), 0o755);
  fs.writeFileSync(join(tools, "npx"), `#!/bin/sh\nshift 2\nexec "${process.execPath}" "${BIN}" "$@"\n`, {
    mode: 0o755,
  });
  const env = { ...process.env, PATCHQ_CACHE: w.cache, PATH: `${tools}${delimiter}${process.env.PATH}` };
  const commit = (...args: string[]) => {
    const { status, stderr } = spawnSync("git", ["commit", "-qm", "x", ...args], { cwd: w.root, env });
    return { status, said: stderr.toString() };
  };
  return { w, commit };
}

describe("the hook checks the index that git is about to commit", () => {
  test("with a submodule's commit that only -a stages", async () => {
    const { w, commit } = await hooked("submodule");
    const target = w.upstream.commit(text({ 30: "thirty" }));
    await w.ok("rebase", "--to", target);
    w.host("reset", "-q");
    expect(commit("manifests", "patches")).toEqual({ status: 1, said: expect.stringContaining("vendor/lib") });
    expect(commit("-a")).toMatchObject({ status: 0 });
    expect(w.host("rev-parse", "HEAD:vendor/lib").trim()).toBe(target);
    w.inTree("checkout", "-qf", "HEAD^");
    expect(commit("-a")).toEqual({ status: 1, said: expect.stringContaining("[gitlink-mismatch]") });
  });

  test("with vendored files, of which -a leaves out a new one", async () => {
    const { w, commit } = await hooked("files");
    await w.ok("rebase", "--to", w.upstream.commit({ ...text({ 30: "thirty" }), added: "new\n" }));
    expect(commit("-a")).toEqual({ status: 1, said: expect.stringContaining("vendor/lib/added") });
    w.host("add", "vendor/lib/added", "manifests", "patches");
    expect(commit()).toEqual({ status: 1, said: expect.stringContaining("vendor/lib/f") });
    expect(commit("-a")).toMatchObject({ status: 0 });
    w.edit({ f: "by hand\n" });
    expect(commit("-a")).toEqual({ status: 1, said: expect.stringContaining("[files-differ]") });
  });
});
