import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cloneOf, pull, statusOf } from "../commands/init/support.js";
import { type Files, git, numbered } from "../support/git.js";
import { World } from "../support/world.js";

const files = (a = {}, b = {}, more: Files = {}): Files => ({ a: numbered(40, a), b: numbered(40, b), ...more });
const TOP = files({ 5: "one" }, { 5: "two" });

async function committed(mode: string, states = [files(), files({ 5: "one" }), TOP]) {
  const w = new World();
  const pin = w.queue(states, `mode: ${mode}\n`);
  w.write("patches/lib/.base", `repo: file://${w.upstream.path}\ncommit: ${pin}\n`);
  if (mode === "submodule") w.addSubmodule(`file://${w.upstream.path}`, "vendor/lib");
  await w.ok("apply");
  w.commitHost();
  return w;
}

const saved = (w: World) => Object.values(w.files(join(w.root, ".patchq/saved"))).join("");
const codeOf = async (w: World, ...args: string[]) => (await w.json(2, ...args)).error.code;

describe.each(["checkout", "files", "submodule"])("git puts a paused tree back, in %s mode", (mode) => {
  test.each([
    ["stash", "-q"],
    ["reset", "-q", "--hard"],
  ])("git %s is no answer, and the tree is restored with its answers", async (...command) => {
    const w = await committed(mode);
    const before = w.sources();
    await w.exits(3, "rebase", "--to", w.upstream.commit(files({ 5: "up" }, { 30: "fix" })));
    await w.ok("resolve", "--take", "both");
    git(mode === "files" ? w.root : w.vendor, command);
    await w.exits(3, "rebase", "--continue");
    expect([w.sources(), w.exists(".patchq/trees/lib/resolutions")]).toEqual([before, false]);
    await w.ok("rebase", "--continue", "--changed-by", "git");
    expect(await w.rebuilt()).toEqual(files({ 5: "up\none" }, { 5: "two", 30: "fix" }));
  });

  test.each(["one", "up"])("typing the side %s by hand is an answer", async (side) => {
    const w = await committed(mode);
    await w.exits(3, "rebase", "--to", w.upstream.commit(files({ 5: "up" })));
    w.edit({ a: numbered(40, { 5: side }) });
    await w.ok("rebase", "--continue");
    expect(w.files()).toEqual(files({ 5: side }, { 5: "two" }));
  });
});

test.each([
  ["after git's index is typed by hand", 0.9, 0],
  ["before git's index may come from git", 0.1, 3],
])("within one second, a committed version that was written %s", async (_, fraction, code) => {
  const w = await committed("files");
  const setTime = (path: string, part: number) => fs.utimesSync(join(w.root, path), 1e9 + part, 1e9 + part);
  w.host("config", "core.checkStat", "minimal");
  w.host("config", "core.trustCtime", "false");
  setTime("vendor/lib/a", 0);
  w.host("update-index", "--refresh");
  await w.exits(3, "rebase", "--to", w.upstream.commit(files({ 5: "up" })));
  w.edit({ a: numbered(40, { 5: "one" }) });
  setTime("vendor/lib/a", fraction);
  setTime(".git/index", 0.5);
  expect(w.host("diff-files", "--name-only", "vendor/lib/a")).toBe("");
  await w.exits(code, "rebase", "--continue");
});

describe.each(["files", "submodule"])("in %s mode", (mode) => {
  test("a tree that `edit` left part of the way is not taken for edits once git clean has deleted its record", async () => {
    const w = await committed(mode, [files(), files({ 5: "one" }), files({ 5: "one", 30: "two" })]);
    await w.ok("edit", "1.patch");
    w.edit({ a: numbered(40, { 5: "better" }) });
    w.host("clean", "-qfdx");
    expect(await codeOf(w, "refresh")).toBe("tree-ambiguous");
    await w.ok("apply", "--force");
    expect([w.files(), saved(w)]).toEqual([files({ 5: "one", 30: "two" }), numbered(40, { 5: "better" })]);
  });

  test("a change that is moved within its file never comes back", async () => {
    const w = await committed(mode, [files(), files({ 5: "one" })]);
    w.remove(".patchq");
    w.edit(files({ 30: "one moved" }));
    // The host's commit shows that plain files were patched. Nothing shows that of a submodule.
    await w.ok("refresh", ...(mode === "submodule" ? ["--changed-by", "me"] : []));
    expect(await w.rebuilt()).toEqual(files({ 30: "one moved" }));
  });

  test("a patch's new file that git clean deletes stays in the patch unless the person says otherwise", async () => {
    const w = await committed(mode);
    w.edit({ n: "new\n" });
    await w.ok("new", "3.patch", "--add", "n");
    git(w.vendor, ["clean", "-qfd"]);
    expect(await codeOf(w, "refresh")).toBe("tree-ambiguous");
    await w.ok("apply");
    expect(w.files()).toEqual({ ...TOP, n: "new\n" });
    w.remove("vendor/lib/n");
    await w.ok("refresh", "--changed-by", "me");
    expect(await w.rebuilt()).toEqual(TOP);
  });

  test("a file outside the sparse checkout is not deleted, and a bump that changes it is refused", async () => {
    const extra = { "tests/t": "test\n" };
    const w = await committed(mode, [files({}, {}, extra), files({ 5: "one" }, {}, extra)]);
    if (mode === "files") w.host("sparse-checkout", "set", "manifests", "patches", "vendor/lib/src");
    else w.inTree("sparse-checkout", "set", "src");
    expect([w.exists("vendor/lib/tests"), (await statusOf(w)).edits]).toEqual([false, []]);
    await w.ok("check");
    const to = w.upstream.commit(files({}, {}, { "tests/t": "changed\n" }));
    expect(await codeOf(w, "rebase", "--to", to)).toBe("tree-unusable");
  });
});

describe("plain files", () => {
  test.each([true, false])(
    "taking out a line that a pull brought is an edit (another file came too: %s)",
    async (both) => {
      const w = await committed("files");
      const mate = cloneOf(w);
      await mate.ok("apply");
      const b = both ? { 5: "two", 6: "good" } : { 5: "two" };
      w.edit(files({ 5: "one", 6: "debug" }, b));
      await w.ok("refresh", "--commit");
      pull(mate);
      mate.edit({ a: numbered(40, { 5: "one" }) });
      await mate.exits(2, "apply");
      await mate.ok("refresh");
      expect(await mate.rebuilt()).toEqual(files({ 5: "one" }, b));
    },
  );

  test("a bump whose files git put back is not written into a patch", async () => {
    const w = await committed("files", [files(), files({ 5: "one" })]);
    await w.ok("rebase", "--to", w.upstream.commit(files({}, { 30: "fix" })));
    w.host("checkout", "--", "vendor");
    expect(await codeOf(w, "refresh")).toBe("tree-ambiguous");
    await w.ok("refresh", "--changed-by", "git");
    expect(w.files()).toEqual(files({ 5: "one" }, { 30: "fix" }));
  });

  test("a bump whose manifest and patches git put back leaves an outdated tree", async () => {
    const w = await committed("files");
    await w.ok("rebase", "--to", w.upstream.commit(files({}, { 30: "fix" })));
    w.host("checkout", "--", "manifests", "patches");
    expect(await statusOf(w)).toMatchObject({ state: "outdated", edits: [] });
    await w.ok("apply");
    expect(w.files()).toEqual(TOP);
  });

  test("an ignored file that a clone never had stays in its patch", async () => {
    const ignore = { ".gitignore": "config.h\n" };
    const w = await committed("files", [
      files({}, {}, ignore),
      files({ 5: "one" }, {}, { ...ignore, "config.h": "x\n" }),
    ]);
    const mate = cloneOf(w);
    mate.edit({ a: numbered(40, { 5: "better" }) });
    await mate.ok("refresh");
    expect(mate.files()).toEqual(files({ 5: "better" }, {}, { ...ignore, "config.h": "x\n" }));
  });

  test("--commit saves what only the host's index has", async () => {
    const w = await committed("files");
    w.edit({ b: "staged\n" });
    w.host("add", "vendor");
    w.edit(TOP);
    await w.ok("rebase", "--commit", "--to", w.upstream.commit(files({ 30: "up" })));
    expect(saved(w)).toBe("staged\n");
  });
});

test("a repository inside the tree is in the way like any file, and --force saves it whole", async () => {
  const w = await committed("checkout");
  git(w.vendor, ["init", "-q", "third"]);
  git(join(w.vendor, "third"), ["commit", "-q", "--allow-empty", "-m", "work"]);
  const to = w.upstream.commit(files({}, {}, { third: "file\n" }));
  expect(await codeOf(w, "rebase", "--to", to)).toBe("tree-edited");
  await w.ok("rebase", "--to", to, "--force");
  const [folder] = fs.readdirSync(join(w.root, ".patchq/saved"));
  expect(git(join(w.root, ".patchq/saved", folder, "third"), ["log", "--format=%s"])).toBe("work\n");
});

test.each([["refresh"], ["drop", "1.patch"]])(
  "%s and undo leave a patch that is a symlink as one",
  async (...command) => {
    const w = await committed("checkout");
    const shared = w.read("patches/lib/1.patch");
    w.write("common.patch", shared);
    w.remove("patches/lib/1.patch");
    fs.symlinkSync("../../common.patch", join(w.root, "patches/lib/1.patch"));
    if (command[0] === "refresh") w.edit({ a: numbered(40, { 5: "better" }) });
    await w.ok(...command);
    expect(w.read("common.patch").includes("+better")).toBe(command[0] === "refresh");
    await w.ok("undo");
    expect(w.read("common.patch")).toBe(shared);
    expect(fs.readlinkSync(join(w.root, "patches/lib/1.patch"))).toBe("../../common.patch");
  },
);

describe("git's doing is told from edits made since", () => {
  test("a file that git put back and that was then edited does not undo a bump", async () => {
    const w = await committed("files");
    await w.ok("rebase", "--to", w.upstream.commit(files({ 30: "fix" })));
    w.host("checkout", "--", "vendor");
    w.edit({ a: numbered(40, { 5: "one", 20: "mine" }) });
    expect(await codeOf(w, "new", "3.patch")).toBe("tree-ambiguous");
    await w.ok("new", "3.patch", "--changed-by", "git");
    expect(await w.rebuilt()).toEqual(files({ 5: "one", 20: "mine", 30: "fix" }, { 5: "two" }));
  });

  test("a mode that git put back does not empty a patch", async () => {
    const w = await committed("files");
    fs.chmodSync(join(w.vendor, "a"), 0o755);
    await w.ok("new", "3.patch");
    w.host("checkout", "--", "vendor");
    expect(await codeOf(w, "refresh")).toBe("tree-ambiguous");
  });

  test("a line added in an unpatched submodule does not take the queue's line out", async () => {
    const w = await committed("submodule", [files(), files({ 5: "line 5\none" })]);
    w.host("submodule", "update", "-q", "--force");
    w.edit({ a: numbered(40, { 20: "line 20\nmine" }) });
    expect(await codeOf(w, "new", "2.patch")).toBe("tree-ambiguous");
    await w.ok("new", "2.patch", "--changed-by", "git");
    expect(w.files()).toEqual(files({ 5: "line 5\none", 20: "line 20\nmine" }));
  });

  test("an answer typed into a file that git put back does not undo the rest of the bump", async () => {
    const w = await committed("files");
    await w.exits(3, "rebase", "--to", w.upstream.commit(files({ 5: "up", 30: "fix" })));
    w.host("stash", "-q");
    w.edit({ a: numbered(40, { 5: "both" }) });
    await w.exits(3, "rebase", "--continue");
    await w.exits(3, "resolve", "--changed-by", "git");
    expect([saved(w), w.files().a]).toEqual([expect.stringContaining("both"), expect.stringContaining("fix")]);
  });

  test("a tree that `edit` left, brought back by git stash pop, does not empty the later patches", async () => {
    const w = await committed("files");
    await w.ok("edit", "1.patch");
    w.edit({ a: numbered(40, { 5: "one", 6: "mine" }) });
    w.host("stash", "-q");
    await w.ok("refresh");
    w.host("stash", "pop", "-q");
    expect(await codeOf(w, "refresh")).toBe("tree-ambiguous");
    await w.ok("refresh", "--changed-by", "git");
    expect(await w.rebuilt()).toEqual(files({ 5: "one", 6: "mine" }, { 5: "two" }));
  });

  async function withMate() {
    const w = await committed("files");
    const mate = cloneOf(w);
    await mate.ok("apply");
    w.edit({ b: numbered(40, { 5: "two", 30: "three" }) });
    await w.ok("new", "3.patch");
    w.commitHost();
    return { w, mate, pullOver: () => mate.host("pull", "-q", "--autostash", "origin", "main") };
  }

  test("a patch that a pull brings during `edit` stays a patch of its own", async () => {
    const { w, mate, pullOver } = await withMate();
    await mate.ok("edit", "1.patch");
    pullOver();
    expect(await codeOf(mate, "refresh")).toBe("tree-ambiguous");
    await mate.ok("refresh", "--changed-by", "git");
    expect(mate.sources()).toEqual(w.sources());
  });

  test("a patch that a pull brings during a pause outlives --abort", async () => {
    const { w, mate, pullOver } = await withMate();
    await mate.exits(3, "rebase", "--to", w.upstream.commit(files({ 5: "up" })));
    pullOver();
    await mate.ok("rebase", "--abort");
    expect(mate.files()).toEqual(w.files());
    await mate.ok("refresh");
    expect([mate.sources(), mate.files()]).toEqual([w.sources(), w.files()]);
  });

  test("line ends that the host's checkout converted stay out of the patch", async () => {
    const w = await committed("files");
    w.host("config", "core.autocrlf", "true");
    w.edit({ a: numbered(40, { 5: "better" }).replaceAll("\n", "\r\n") });
    await w.ok("refresh");
    expect([await w.rebuilt(), (await statusOf(w)).edits]).toEqual([files({ 5: "better" }, { 5: "two" }), []]);
  });
});
