import fs from "node:fs";
import { posix } from "node:path";
import { expect, test } from "vitest";
import { killedAt } from "../safety/support.js";
import { text, World } from "../support/world.js";
import { applied, ONE, TWO } from "../support/worlds.js";

function hook(w: World, script: string) {
  w.write(".git/hooks/pre-commit", `#!/bin/sh\n${script}\n`);
  fs.chmodSync(`${w.root}/.git/hooks/pre-commit`, 0o755);
}

test("the commit has no variant, no output of `verify`, and no other edit of a kept or referring file", async () => {
  const w = new World();
  const references = 'references:\n  - {file: deps, text: "PIN {commit}"}\n';
  const states = [text(), text(ONE), { ...text(TWO), win: "win\n" }];
  const pin = w.queue(states, `mode: files\nkeep: BUILD\nverify: echo built >> f\n${references}`);
  w.replace("manifests/lib.yaml", "- 2.patch", "- {file: 2.patch, when: win}");
  w.write("deps", `PIN ${pin}\n`);
  w.edit({ BUILD: "rules\n" });
  await w.ok("apply");
  w.commitHost();
  await w.ok("apply", "--variant", "win");
  w.write("deps", `PIN ${pin}\nunfinished\n`);
  w.edit({ BUILD: "unfinished\n" });
  w.host("add", "vendor/lib/BUILD");
  const to = w.upstream.commit(text({ 18: "new" }));
  const said = await w.ok("rebase", "--to", to, "--verify", "--commit");
  expect(said).toContain(`Committed as ${w.host("rev-parse", "HEAD").slice(0, 10)}`);
  const committed = ["deps", "vendor/lib/BUILD", "vendor/lib/f"].map((path) => w.host("show", `HEAD:${path}`));
  expect(committed).toEqual([`PIN ${to}\n`, "rules\n", text({ ...ONE, 18: "new" }).f]);
  expect(w.host("status", "--porcelain")).toBe(" M deps\nM  vendor/lib/BUILD\n M vendor/lib/f\n?? vendor/lib/win\n");
  expect(w.read("deps")).toBe(`PIN ${to}\nunfinished\n`);
});

test("a commit that would lack a changed file is not made, and one that a hook changed is an error", async () => {
  const w = await applied(undefined, "mode: files\n");
  w.commitHost();
  const start = w.host("rev-parse", "HEAD");
  w.host("update-index", "--assume-unchanged", "vendor/lib/f");
  const argv = ["rebase", "--commit", "--to", w.upstream.commit(text({ 18: "new" }))];
  expect(await w.exits(2, ...argv)).toContain("would not commit vendor/lib/f");
  expect(w.host("rev-parse", "HEAD")).toBe(start);
  w.host("update-index", "--no-assume-unchanged", "vendor/lib/f");
  hook(w, "echo formatted >> vendor/lib/f && git add vendor/lib/f");
  expect(await w.exits(2, ...argv)).toContain("a hook changed vendor/lib/f");
});

test("`rebase --all` finishes a run that was killed in `verify`, and one whose commit failed", async () => {
  const w = await applied(undefined, "  track: main\nverify: 'true'\n");
  w.commitHost();
  w.upstream.commit(text({ 5: "one" }), "Take the first patch", "main", w.pin);
  expect(await killedAt(w, "rmSync .*journal$", "rebase", "--all", "--verify")).toBe(true);
  hook(w, "exit 1");
  expect(await w.exits(2, "rebase", "--all", "--verify")).toContain("was not committed");
  w.remove(".git/hooks/pre-commit");
  expect(await w.report(0, "rebase", "--all")).toMatchObject({ outcome: "done" });
  expect(w.host("log", "-1", "--format=%B")).toContain("1.patch: dropped");
  expect(w.host("status", "--porcelain")).toBe("");
});

function subjectsIn(w: World) {
  return async (...argv: string[]) => {
    await w.ok(...argv, "--commit");
    return w.host("log", "-1", "--format=%s").trim();
  };
}

test("the subject says what the command did", async () => {
  const w = await applied();
  w.commitHost();
  const subjectOf = subjectsIn(w);
  w.edit(text({ ...TWO, 12: "mine" }));
  expect(await subjectOf("new", "3.patch")).toBe("Add 3.patch to lib");
  w.edit(text({ ...TWO, 12: "better" }));
  expect(await subjectOf("refresh")).toBe("Refresh the patches of lib");
  expect(await subjectOf("move", "3.patch", "--first")).toBe("Reorder the patches of lib");
  expect(await subjectOf("rename", "3.patch", "0.patch")).toBe("Rename 3.patch to 0.patch in lib");
  expect(await subjectOf("rename", "0.patch", "-m", "Do better")).toBe("Reword a patch of lib");
  expect(await subjectOf("squash", "1.patch", "2.patch")).toBe("Squash patches of lib");
  expect(await subjectOf("split", "1.patch", "--hunk", "2", "--as", "2.patch")).toBe("Split a patch of lib");
  expect(await subjectOf("drop", "0.patch", "2.patch")).toBe("Drop 2 patches from lib");
  w.write("theirs.patch", w.upstream.diff(text(), text({ 12: "theirs" })));
  expect(await subjectOf("import", "theirs.patch")).toBe("Import theirs.patch into lib");
  const fix = w.upstream.commit(text({ 28: "fixed" }), "Fix");
  expect(await subjectOf("pick", fix)).toMatch(/^Backport \S*fix.patch to lib$/i);
  w.edit(text({ ...ONE, 12: "on top", 28: "fixed" }));
  await subjectOf("new", "top.patch");
  await w.exits(3, "move", "top.patch", "--first");
  expect(await subjectOf("resolve", "--skip")).toBe("Change the queue of lib");
});

test("the subject tells a renumbering, a repair, and a bump under one name or to another name", async () => {
  const w = new World();
  const pin = w.queue([text(), text(ONE), text(TWO)], "  ref: nightly\n");
  w.commitHost();
  const subjectOf = subjectsIn(w);
  await subjectOf("move", "2.patch", "--first");
  expect(await subjectOf("rename", "--renumber")).toBe("Rename 2 patches in lib");
  const to = w.upstream.commit(text({ 18: "new" }), "Next", "main", pin);
  w.upstream.git("tag", "nightly", to);
  expect(await subjectOf("rebase", "--to", "nightly")).toBe(
    `Update lib from ${pin.slice(0, 10)} to ${to.slice(0, 10)}`,
  );
  w.upstream.git("tag", "v1", to);
  expect(await subjectOf("rebase", "--to", "v1")).toBe("Update lib from nightly to v1");
  w.replace("patches/lib/2.patch", "-line 5", "-no such line");
  w.commitHost();
  await w.exits(3, "resolve");
  w.edit(text({ ...TWO, 18: "new" }));
  expect(await subjectOf("resolve", "--continue")).toBe("Repair the patches of lib");
});

const changedIn = (w: World, commit: string) => w.host("show", "--format=", "--name-only", commit).trim().split("\n");

test.each(["files", "submodule"])("earlier changes get a commit of their own, in %s mode", async (mode) => {
  const w = new World();
  w.queue(
    [text(), text(ONE), text(TWO)].map((files) => ({ ...files, old: "old\n" })),
    `mode: ${mode}\n`,
  );
  if (mode === "submodule") w.addSubmodule(`file://${w.upstream.path}`, "vendor/lib");
  await w.ok("apply");
  w.commitHost();
  await w.ok("drop", "2.patch");
  hook(w, "git prune");
  await w.ok("rebase", "--commit", "--to", w.upstream.commit({ ...text({ 28: "up" }), fresh: "quite another file\n" }));
  const vendored = mode === "files" ? ["vendor/lib/f"] : [];
  expect(changedIn(w, "HEAD~")).toEqual([
    "manifests/lib.yaml",
    "patches/lib/.base",
    "patches/lib/2.patch",
    ...vendored,
  ]);
  expect(changedIn(w, "HEAD")).not.toContain("patches/lib/2.patch");
  expect(w.host("status", "--porcelain", "--ignore-submodules=dirty")).toBe("");
  w.host("checkout", "-q", "HEAD~");
  await w.ok("check");
});

test("an earlier change that cannot stand alone is part of the operation, and its message says so", async () => {
  const w = await applied();
  await w.ok("rename", "1.patch", "one.patch");
  w.commitHost();
  w.replace("manifests/lib.yaml", w.pin, w.upstream.commit(text({ 28: "new" })));
  await w.ok("refresh", "--commit");
  expect(w.host("rev-list", "--count", "HEAD")).toBe("2\n");
  expect(w.host("log", "-1", "--format=%b")).toContain("made earlier, in manifests/lib.yaml.");
});

test("a commit that would fail `check` is not made; a stray patch that it would not have is no reason", async () => {
  const w = await applied([text()], "require: [Upstream-Status]\n");
  w.commitHost();
  w.write("patches/lib/draft.patch", w.upstream.diff(text(), text(TWO)));
  await w.ok("rebase", "--commit", "--to", w.upstream.commit(text({ 28: "new" })));
  w.edit(text({ ...ONE, 28: "new" }));
  expect(await w.exits(2, "new", "1.patch", "--commit")).toMatch(/check-failed[\s\S]*lacks the header/);
  expect(w.host("rev-list", "--count", "HEAD")).toBe("2\n");
});

test("a finding that the host has already holds back no commit, nor the first one", async () => {
  const w = await applied(undefined, "require: [Upstream-Status]\n");
  w.write("patches/lib/old.patch", w.upstream.diff(text(), text(TWO)));
  await w.ok("rebase", "--commit", "--to", w.upstream.commit(text({ 18: "new" })));
  w.commitHost();
  await w.ok("rename", "1.patch", "one.patch");
  const argv = ["rebase", "--commit", "--to", w.upstream.commit(text({ 17: "newer" }))];
  await w.ok(...argv);
  expect(w.host("rev-list", "--count", "HEAD")).toBe("5\n");
  await w.ok("undo");
  await w.ok(...argv);
  expect(w.host("rev-list", "--count", "HEAD") + w.host("status", "--porcelain")).toBe("5\n");
});

test("`rebase --all` leaves a tree as it was if its bump would fail `check`", async () => {
  const w = await applied(undefined, "  track: main\nmode: files\n");
  w.write("build.sh", "patch < patches/lib/1.patch\npatch < patches/lib/2.patch\n");
  w.commitHost();
  w.upstream.commit(text({ 5: "one" }), "Take the first patch", "main", w.pin);
  for (const flags of [["--dry-run"], []])
    expect(await w.exits(1, "rebase", "--all", ...flags)).toContain("names 1.patch, which does not exist");
  expect(w.host("rev-list", "--count", "HEAD") + w.host("status", "--porcelain")).toBe("1\n");
});

const APPLY_BOTH = "patch < patches/lib/1.patch\npatch < patches/lib/2.patch\n";

test("build files and stray patches are judged as the commit has them, also by a dry run", async () => {
  const w = await applied();
  w.write("build.sh", APPLY_BOTH);
  w.commitHost();
  // Mended on disk alone, or only there at all.
  w.write("build.sh", "patch < patches/lib/1.patch\n");
  const argv = ["drop", "2.patch", "--commit"];
  expect((await w.report(1, ...argv, "--dry-run")).problems).toMatchObject([{ code: "check-failed" }]);
  expect(await w.exits(2, ...argv)).toContain("names 2.patch, which does not exist");
  w.commitHost();
  // Broken on disk alone.
  w.write("build.sh", APPLY_BOTH);
  w.write("patches/lib/draft.patch", w.upstream.diff(text(), text(TWO)));
  w.host("add", "patches/lib/draft.patch");
  await w.ok("rebase", "--commit", "--dry-run", "--to", w.upstream.commit(text({ 18: "new" })));
  w.remove("build.sh");
  expect(await w.exits(2, "rename", "1.patch", "one.patch", "--commit")).toContain("names 1.patch");
});

test("a new finding does not hide behind one that went away, or in one that stays", async () => {
  const w = await applied(undefined, "require: [Upstream-Status]\n");
  w.write("build.sh", `patch < patches/lib/gone.patch\n${APPLY_BOTH}`);
  w.commitHost();
  expect(await w.exits(2, "drop", "2.patch", "--commit")).toContain("2.patch, which do not exist");
  w.host("rm", "-q", "build.sh");
  w.host("commit", "-qm", "Build no more");
  w.edit(text({ ...ONE, 18: "mine" }));
  await w.ok("new", "3.patch");
  const argv = ["rebase", "--commit", "--to", w.upstream.commit(text({ 28: "new" }))];
  expect(await w.exits(2, ...argv)).toContain("3.patch lacks the header");
});

test("a reference's finding is the same on another line, and is not that of another reference", async () => {
  const w = new World();
  const references = (pins: number, ids: number) =>
    `references:\n  - {file: deps, text: "use {patch}"}\n  - {file: deps, text: "PIN {commit}", count: ${pins}}\n  - {file: deps, text: "ID {commit}", count: ${ids}}\n`;
  const pin = w.queue([text(), text(ONE), text(TWO)], references(2, 1));
  w.write("deps", `use 1.patch\nuse 2.patch\nPIN ${pin}\nID ${pin}\n`);
  w.commitHost();
  await w.ok("drop", "2.patch", "--commit");
  w.replace("manifests/lib.yaml", references(2, 1), references(1, 2));
  expect(await w.exits(2, "rename", "1.patch", "one.patch", "--commit")).toContain("matches only on line 3");
});

test.each([[[]], [["--dry-run"]]])("a sweep's files are fetched for the commit's check (%j)", async (flags) => {
  const w = new World();
  w.queue(["oldname(a);", "newname(a);"].map((line) => ({ ...text({ 5: line }), other: "not patched\n" })));
  w.write("patches/lib/1.patch", `Subject: Sweep\n\nSweep: oldname -> newname\n\n${w.read("patches/lib/1.patch")}`);
  w.commitHost();
  await w.ok("rename", "1.patch", "one.patch", "--commit", ...flags);
  expect(w.host("rev-list", "--count", "HEAD")).toBe(flags.length > 0 ? "1\n" : "2\n");
});

test.each(["by git", "by apply"])("a submodule that was added %s is committed with its address", async (how) => {
  const w = new World().useHash("sha1");
  w.queue([text(), text(ONE), text(TWO)], "mode: submodule\n");
  w.commitHost();
  const url = `file://${w.upstream.path}`;
  w.addSubmodule(url, "other");
  if (how === "by git") w.addSubmodule(url, "vendor/lib");
  await w.ok("apply");
  await w.ok("drop", "2.patch", "--commit");
  expect(w.host("config", "--list", "--blob", "HEAD:.gitmodules")).toBe(
    `submodule.vendor/lib.path=vendor/lib\nsubmodule.vendor/lib.url=${url}\n`,
  );
  expect(w.host("status", "--porcelain", "--ignore-submodules=dirty")).toBe("M  .gitmodules\nA  other\n");
  // A CI may put a token into the address.
  w.commitHost();
  w.replace(".gitmodules", `vendor/lib\n\turl = ${url}`, "vendor/lib\n\turl = https://token@example.invalid/lib");
  await w.ok("rename", "1.patch", "one.patch", "--commit");
  expect(changedIn(w, "HEAD")).not.toContain(".gitmodules");
});

test("a relative upstream stays relative in .gitmodules, from the host's top", async () => {
  const w = new World().useHash("sha1");
  w.queue([text(), text(ONE)], "mode: submodule\n");
  w.cwd = `${w.root}/sub`;
  w.replace("manifests/lib.yaml", `file://${w.upstream.path}`, posix.relative(w.cwd, w.upstream.path));
  fs.mkdirSync(w.cwd);
  for (const name of ["manifests", "patches"]) fs.renameSync(`${w.root}/${name}`, `${w.cwd}/${name}`);
  w.commitHost();
  await w.ok("rename", "1.patch", "one.patch", "--commit");
  const url = w.host("config", "--blob", "HEAD:.gitmodules", "submodule.sub/vendor/lib.url");
  expect(url.trim()).toBe(posix.relative(w.root, w.upstream.path));
});

test("a submodule that was moved, in a project below the host's top, leaves no gitlink behind", async () => {
  const w = new World().useHash("sha1");
  w.queue([text(), text(ONE)], "mode: submodule\n");
  w.addSubmodule(`file://${w.upstream.path}`, "old");
  fs.mkdirSync(`${w.root}/sub/vendor`, { recursive: true });
  for (const name of ["manifests", "patches"]) fs.renameSync(`${w.root}/${name}`, `${w.root}/sub/${name}`);
  w.commitHost();
  w.host("mv", "old", "sub/vendor/lib");
  w.cwd = `${w.root}/sub`;
  await w.ok("apply");
  await w.ok("rename", "1.patch", "one.patch", "--commit");
  expect(changedIn(w, "HEAD")).toContain(".gitmodules");
  expect(w.host("status", "--porcelain", "--ignore-submodules=dirty")).toBe("");
});

test("a patch that only an uncommitted tree lists is a stray in the commit", async () => {
  const w = await applied();
  w.commitHost();
  w.write("manifests/other.yaml", `folder: patches/lib\n${w.read("manifests/lib.yaml")}`);
  expect(await w.exits(2, "drop", "lib", "2.patch", "--commit")).toContain(
    "2.patch: this patch file is not in the queue",
  );
});
