import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { git, scratch } from "../support/git.js";
import { text, World } from "../support/world.js";

const SECRET = text({ 5: "private" });
const everything = (repository: string) => git(repository, ["cat-file", "--batch-all-objects", "--batch"]);
const cacheOf = async (w: World): Promise<string> => (await w.json(0, "cache")).upstreams[0].path;
const isShallow = (repository: string) => git(repository, ["rev-parse", "--is-shallow-repository"]).trim() === "true";

function cloneOf(w: World) {
  const clone = scratch();
  git(clone, ["clone", "-q", `file://${w.upstream.path}`, "."]);
  return clone;
}

/** Another project on the same machine. */
function neighbour(w: World, manifest: string) {
  const other = Object.assign(new World(), { cache: w.cache });
  other.write("manifests/lib.yaml", manifest);
  return other;
}

async function expectNoSecret(other: World) {
  const handout = join(scratch(), "handout");
  await other.ok("apply");
  await other.ok("export", "--format", "branch", "-o", handout);
  for (const repository of [other.vendor, handout]) {
    expect(everything(repository)).toContain("line 40");
    expect(everything(repository)).not.toContain("private");
    git(repository, ["fsck"]);
  }
}

describe("a project that shares a cache gets nothing of another's", () => {
  function projects() {
    const w = new World();
    const pin = w.queue([text(), SECRET]);
    return {
      w,
      pin,
      other: neighbour(w, `upstream:\n  repo: file://${w.upstream.path}\n  commit: ${pin}\npatches: []\n`),
    };
  }

  test("after status, export, and a refill from the checkout", async () => {
    const { w, other } = projects();
    await w.ok("apply");
    await w.ok("cache", "prune", "--all");
    await w.ok("check", "--offline");
    expect((await w.json(0, "status")).trees[0].treeId).toBe(w.inTree("rev-parse", "HEAD^{tree}").trim());
    await w.ok("export", "--format", "branch");
    expect(everything(await cacheOf(w))).not.toContain("private");
    await expectNoSecret(other);
  });

  test("when the cache holds stray objects already", async () => {
    const { w, other } = projects();
    await w.ok("apply");
    git(await cacheOf(w), ["hash-object", "-w", "--stdin"], "private, loose");
    git(await cacheOf(w), ["fast-import", "--quiet"], "blob\ndata 7\nprivate\n");
    await expectNoSecret(other);
  });

  test("when the other's patches were written on a fork", async () => {
    const { w, other } = projects();
    const fork = new World().upstream;
    const commit = fork.commit(text({ 30: "private" }), "private");
    w.write("patches/lib/.base", `repo: file://${fork.path}\ncommit: ${commit}\n`);
    await w.ok("refresh");
    expect(everything(await cacheOf(w))).toContain("private");
    await expectNoSecret(other);
  });

  test("a fork's commits do not count as upstream's, until upstream has them", async () => {
    const { w, other } = projects();
    const fork = cloneOf(w);
    const commits = ["one", "two"].map((name) => {
      fs.writeFileSync(join(fork, name), "private\n");
      git(fork, ["add", name]);
      git(fork, ["commit", "-qm", name]);
      return git(fork, ["rev-parse", "HEAD"]).trim();
    });
    await w.ok("init", "forked", `file://${w.upstream.path}`, "--fork", `file://${fork}`);
    for (const id of [...commits, commits[0].slice(0, 10)]) {
      expect((await other.json(2, "rebase", "--to", id)).error?.code).toBe("unknown-ref");
      expect((await other.json(2, "rebase", "--to", id, "--offline")).error?.code).toBe("offline");
    }
    git(fork, ["push", "-q", "origin", "HEAD:refs/pull/1/head"]);
    expect((await other.report(0, "rebase", "--to", commits[0])).to?.commit).toBe(commits[0]);
  });

  test("when both name a tree alike, for different archives", async () => {
    const [w, folder] = [new World(), scratch()];
    const manifest = (name: string, content: string) => {
      fs.writeFileSync(join(folder, "f"), content);
      const archive = join(folder, name);
      execFileSync("tar", ["-cf", archive, "-C", folder, "f"]);
      const sha256 = createHash("sha256").update(fs.readFileSync(archive)).digest("hex");
      return `upstream:\n  archive: ${archive}\n  sha256: ${sha256}\npatches: []\n`;
    };
    await neighbour(w, manifest("a.tar", "private\n")).ok("apply");
    await expectNoSecret(neighbour(w, manifest("b.tar", "line 40\n")));
  });
});

describe("export to a branch", () => {
  test.each([1, 3])("keeps the history of a full clone that is %i commits behind the pin", async (behind) => {
    const w = new World();
    w.upstream.commit(text({ 1: "oldest" }));
    const clone = cloneOf(w);
    const config = fs.readFileSync(join(clone, ".git/config"), "utf8");
    for (let n = 1; n < behind; n++) w.upstream.commit(text({ 1: `step ${n}` }));
    w.queue([text(), text({ 5: "patched" })]);
    await w.ok("export", "--format", "branch", "-o", clone);
    expect(isShallow(clone)).toBe(false);
    expect(Number(git(clone, ["rev-list", "--count", "lib-patches"]))).toBe(behind + 2);
    expect(fs.readFileSync(join(clone, ".git/config"), "utf8")).toBe(config);
    git(clone, ["fsck", "--full"]);
  });

  test("gives a new repository the pin without its history", async () => {
    const [w, output] = [new World(), join(scratch(), "new")];
    w.upstream.commit(text({ 1: "oldest" }));
    w.queue([text(), text({ 5: "patched" })]);
    await w.ok("export", "--format", "branch", "-o", output);
    expect([isShallow(output), git(output, ["rev-list", "--count", "lib-patches"])]).toEqual([true, "2\n"]);
    git(output, ["fsck", "--full"]);
  });

  test("leaves a SHA-256 repository alone", async () => {
    const [w, output] = [new World(), scratch()];
    w.queue([text(), text({ 5: "patched" })]);
    git(output, ["init", "-q", "--object-format=sha256"]);
    const before = fs.readdirSync(output, { recursive: true });
    expect((await w.json(2, "export", "--format", "branch", "-o", output)).error.code).toBe("usage");
    expect(fs.readdirSync(output, { recursive: true })).toEqual(before);
  });

  test("moves no branch that another worktree has checked out", async () => {
    const w = new World();
    const pin = w.queue([text(), text({ 5: "patched" })]);
    const [clone, linked] = [cloneOf(w), join(scratch(), "linked")];
    git(clone, ["worktree", "add", "-q", "-b", "lib-patches", linked, pin]);
    const args = ["export", "--format", "branch", "--force", "-o"];
    expect((await w.json(2, ...args, clone)).error.code).toBe("exists");
    expect(git(clone, ["rev-parse", "lib-patches"]).trim()).toBe(pin);
    git(linked, ["checkout", "-q", "--detach"]);
    await w.ok(...args, linked);
    expect(git(clone, ["rev-parse", "lib-patches^"]).trim()).toBe(pin);
  });
});

test.each(["inflate", "corrupt packfile"])("a failed fetch from a folder named %s keeps the cache", async (name) => {
  const w = new World();
  w.queue([text(), text({ 5: "patched" })]);
  const path = join(scratch(), name);
  fs.renameSync(w.upstream.path, path);
  w.replace("manifests/lib.yaml", `file://${w.upstream.path}`, path);
  await w.ok("check");
  fs.writeFileSync(join(path, fs.existsSync(join(path, ".git")) ? ".git/config" : "config"), "[broken");
  expect((await w.report(2, "drift")).error?.code).toBe("fetch-failed");
  await w.ok("check", "--offline");
});

test("a host repository that git cannot open is an error", async () => {
  const w = new World();
  w.queue([text(), text({ 5: "patched" })], "mode: files\n");
  await w.ok("apply");
  w.write(".git/config", "[broken");
  expect((await w.report(2, "check")).error).toMatchObject({ code: "git-failed", hint: expect.any(String) });
  w.remove(".git");
  await w.ok("check");
});

test("status names the version that the pinned commit is, when only `ref` was edited", async () => {
  const w = new World();
  const pin = w.queue([text()], "  ref: v1\n");
  git(w.upstream.path, ["tag", "v1", pin]);
  await w.ok("apply");
  w.edit(text({ 5: "patched" }));
  await w.ok("new", "1.patch");
  git(w.upstream.path, ["tag", "v2", w.upstream.commit(text({ 30: "newer" }))]);
  w.replace("manifests/lib.yaml", "ref: v1", "ref: v2");
  expect((await w.json(0, "status")).trees[0]).toMatchObject({ ref: "v1", pin, stale: true });
});
