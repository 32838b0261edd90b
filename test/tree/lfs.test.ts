import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { pointerText } from "../../src/base/lfs.js";
import { apply } from "../../src/commands/apply.js";
import { gitProgram } from "../../src/system/programs.js";
import { scratch } from "../support/git.js";
import { lacks } from "../support/programs.js";
import { World } from "../support/world.js";

afterEach(() => vi.unstubAllEnvs());

/** Commits `content` as c/model.bin, beside a pointer that is a plain file. Only a `stored` one can be fetched. */
function release(w: World, content: string, isStored = true) {
  const sha256 = createHash("sha256").update(content).digest("hex");
  const folder = join(w.upstream.path, "lfs/objects", sha256.slice(0, 2), sha256.slice(2, 4));
  fs.mkdirSync(folder, { recursive: true });
  if (isStored) fs.writeFileSync(join(folder, sha256), content);
  const pointer = pointerText({ sha256, size: content.length });
  return w.upstream.commit({
    ".gitattributes": "*.bin filter=lfs -text\n",
    "c/model.bin": pointer,
    "c/sample": pointer,
  });
}

describe.skipIf(lacks("git-lfs"))("a file of Git LFS", () => {
  test("has its content in a checkout, which is no edit, through a bump and its undo", async () => {
    const w = new World();
    w.declare(release(w, "one"), {});
    expect((await w.report(0, "apply")).warnings).toEqual([]);
    expect(w.files()).toMatchObject({ "c/model.bin": "one", "c/sample": expect.stringMatching(/^version/) });
    const filter = ["-c", "filter.lfs.process=git-lfs filter-process"];
    expect(String(execFileSync("git", [...filter, "status", "--porcelain"], { cwd: w.vendor }))).toBe("");
    await w.ok("rebase", "--to", release(w, "two"));
    expect(w.files()["c/model.bin"]).toBe("two");
    await w.ok("undo", "--offline");
    expect(w.files()["c/model.bin"]).toBe("one");
    w.edit({ "c/model.bin": "mine" });
    expect((await w.report(2, "apply")).error?.code).toBe("tree-edited");
  });

  test("has its content in plain files and a build folder, by an attribute from above `subdir`", async () => {
    const w = new World();
    w.declare(release(w, "one"), {}, "  subdir: c\nmode: files\n");
    await w.ok("apply");
    expect(w.files()["model.bin"]).toBe("one");
    await w.ok("check");
    await w.ok("apply", "--into", "build");
    fs.utimesSync(join(w.root, "build/model.bin"), 1, 1);
    expect((await w.report(0, "apply", "--into", "build")).outcome).toBe("unchanged");
    expect(w.read("build/model.bin")).toBe("one");
  });

  test("is filled in once upstream can be asked for an attribute from above `subdir`", async () => {
    const w = new World();
    w.declare(release(w, "one"), {}, "  subdir: c\n");
    await w.ok("apply");
    await w.ok("cache", "prune", "--all");
    w.edit({ "model.bin": "mine" });
    expect(await w.exits(2, "apply", "--force", "--offline")).toContain("only a Git LFS pointer for model.bin");
    await w.ok("apply");
    expect(w.files()["model.bin"]).toBe("one");
  });

  test("is named while it is only a pointer, and filled in later", async () => {
    const w = new World();
    w.declare(release(w, "one"), {});
    vi.stubEnv("GIT_LFS_SKIP_SMUDGE", "1");
    expect((await w.report(0, "apply")).warnings).toMatchObject([
      { code: "lfs-pointers", message: expect.stringContaining("c/model.bin") },
    ]);
    vi.unstubAllEnvs();
    await w.ok("apply");
    expect(w.files()["c/model.bin"]).toBe("one");
  });

  test.each(["checkout", "files"])("has the content of the pointer that a patch gives it, in %s mode", async (mode) => {
    const w = new World();
    w.declare(release(w, "one"), {}, `mode: ${mode}\n`);
    await w.ok("apply");
    await w.ok("pick", release(w, "two"));
    expect(w.files()).toMatchObject({ "c/model.bin": "two", "c/sample": expect.stringMatching(/^version/) });
    await w.ok("apply", "--into", "build");
    expect(w.read("build/c/model.bin")).toBe("two");
    const said = await w.exits(mode === "files" ? 2 : 0, "pick", release(w, "lost", false));
    expect(said).toContain("only a Git LFS pointer for c/model.bin");
  });

  test("is not filled in over what was saved there during the download", async () => {
    const w = new World();
    w.declare(release(w, "one"), {});
    vi.stubEnv("PATCHQ_CACHE", w.cache);
    const progress = (message?: string) => {
      if (message?.includes("Git LFS")) w.edit({ "c/model.bin": "mine" });
    };
    await apply({ cwd: w.root, progress });
    expect(w.files()["c/model.bin"]).toBe("mine");
    expect(await w.exits(2, "apply")).toContain("edits in c/model.bin");
  });

  test("fails `apply` if its content is wanted and cannot be had", async () => {
    const w = new World();
    w.declare(release(w, "lost", false), {});
    for (const into of [[], ["--into", "build"]]) expect(await w.exits(2, "apply", ...into)).toContain("c/model.bin");
  });

  test("is never written as a pointer for the host to commit", async () => {
    const w = new World();
    w.declare(release(w, "lost", false), {}, "mode: files\n");
    expect((await w.report(2, "apply")).error?.message).toContain("c/model.bin");
    expect(w.exists("vendor/lib/c")).toBe(false);
  });
});

test("without git-lfs, `apply` fails until pointers are asked for", async () => {
  const w = new World();
  w.declare(release(w, "one"), {});
  const onlyGit = scratch();
  fs.symlinkSync(gitProgram(), join(onlyGit, "git"));
  vi.stubEnv("PATH", onlyGit);
  expect(await w.exits(2, "apply")).toContain("git-lfs is not installed");
  vi.stubEnv("GIT_LFS_SKIP_SMUDGE", "1");
  await w.ok("apply");
});
