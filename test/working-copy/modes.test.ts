import { describe, expect, test } from "vitest";
import { cloneOf, pull, statusOf } from "../commands/init/support.js";
import { type Files, numbered, Repo } from "../support/git.js";
import { text, World } from "../support/world.js";

const PATCHED = { ...text({ 5: "patch" }), added: "by the patch\n" };

/** One patch, applied and committed in the host. */
async function vendored(mode: string, extra: Files = {}, more = "") {
  const w = new World();
  const pin = w.queue(
    [
      { ...text(), ...extra },
      { ...PATCHED, ...extra },
    ],
    `mode: ${mode}\n${more}`,
  );
  w.write("patches/lib/.base", `repo: file://${w.upstream.path}\ncommit: ${pin}\n`);
  if (mode === "submodule") w.addSubmodule(`file://${w.upstream.path}`, "vendor/lib");
  await w.ok("apply");
  w.commitHost();
  return { w, pin };
}

const gitlinkOf = (w: World) => w.host("rev-parse", ":vendor/lib").trim();

describe.each(["files", "submodule"])("in %s mode", (mode) => {
  test("a tree whose folder was deleted comes back", async () => {
    const { w } = await vendored(mode);
    const before = w.files();
    w.remove("vendor/lib");
    await w.ok("apply");
    expect(w.files()).toEqual(before);
  });

  test("the queue is shaped, and each step undone", async () => {
    const { w } = await vendored(mode);
    const start = w.sources();
    w.edit({ f: numbered(40, { 5: "patch", 30: "second" }), g: "g\n" });
    expect(await statusOf(w)).toMatchObject({ state: "edited", edits: [{ path: "f" }], untracked: ["g"] });
    await w.exits(2, "apply");
    await w.ok("new", "2", "--add", "g");
    await w.ok("move", "2.patch", "--first");
    await w.ok("edit", "2.patch");
    expect(w.files()).toEqual({ ...text({ 30: "second" }), g: "g\n" });
    expect(await statusOf(w)).toMatchObject({ state: "editing", edits: [] });
    w.edit({ g: "better\n" });
    await w.ok("refresh");
    await w.ok("drop", "1.patch");
    expect(w.files()).toEqual({ ...text({ 30: "second" }), g: "better\n" });
    expect(await w.rebuilt()).toEqual(w.files());
    await w.ok("undo");
    expect(w.files()).toEqual({ ...PATCHED, ...text({ 5: "patch", 30: "second" }), g: "better\n" });
    for (let step = 0; step < 3; step++) await w.ok("undo", "--force");
    expect(w.sources()).toEqual(start);
  });

  test("a rebase pauses, aborts, continues into a commit, and is undone", async () => {
    const { w, pin } = await vendored(mode, { gone: "old\n" });
    const before = w.files();
    const next = w.upstream.commit({ ...text({ 5: "upstream" }), fresh: "new\n" });
    await w.exits(3, "rebase");
    expect(w.read("vendor/lib/f")).toContain("<<<<<<<");
    expect((await statusOf(w)).state).toBe("paused");
    await w.ok("rebase", "--abort");
    expect(w.files()).toEqual(before);
    expect(w.host("status", "--porcelain", "--ignore-submodules=dirty")).toBe("");

    w.edit({ "build/f.o": "output" });
    await w.exits(3, "rebase", "--commit");
    w.edit(text({ 5: "both" }));
    await w.ok("rebase", "--continue");
    expect(w.host("log", "-1", "--format=%s")).toContain("Update lib");
    expect(w.host("ls-files")).not.toContain("f.o");
    w.remove("vendor/lib/build");
    expect(w.host("status", "--porcelain", "--ignore-submodules=dirty")).toBe("");
    expect(w.files()).toEqual({ ...PATCHED, ...text({ 5: "both" }), fresh: "new\n" });
    if (mode === "submodule") expect([gitlinkOf(w), w.inTree("rev-parse", "HEAD").trim()]).toEqual([next, next]);
    await w.ok("check");
    await w.ok("undo");
    expect(w.files()).toEqual(before);
    if (mode === "submodule") expect(gitlinkOf(w)).toBe(pin);
    await w.ok("check");
  });

  test("a fresh clone checks and applies, and follows a pull", async () => {
    const { w } = await vendored(mode, { gone: "old\n", sub: ["160000", "1".repeat(40)] });
    const mate = cloneOf(w);
    await mate.ok("check");
    const state = mode === "files" ? "applied" : "unapplied";
    expect(await statusOf(mate)).toMatchObject({ state, edits: [], untracked: [] });
    await mate.ok("apply");
    expect(mate.files()).toEqual(w.files());

    w.upstream.commit({ ...text({ 30: "upstream" }), fresh: "new\n" });
    await w.ok("rebase", "--commit");
    pull(mate);
    expect(await statusOf(mate)).toMatchObject({ edits: [], untracked: [] });
    await mate.ok("apply");
    expect(mate.files()).toEqual(w.files());
    expect(mate.host("status", "--porcelain", "--ignore-submodules=dirty")).toBe("");
    expect((await statusOf(mate)).state).toBe("applied");
  });

  test("an edit outlives a pull that moves the pin", async () => {
    const { w } = await vendored(mode, { other: "one\n" });
    const mate = cloneOf(w);
    await mate.ok("apply");
    w.upstream.commit({ ...text(), other: "two\n" });
    await w.ok("rebase", "--commit");
    mate.edit({ added: "mine\n" });
    pull(mate);
    expect((await statusOf(mate)).edits).toEqual([{ path: "added", change: "changed" }]);
    await mate.exits(2, "apply");
    await mate.ok("refresh");
    expect(mate.files()).toEqual({ ...PATCHED, added: "mine\n", other: "two\n" });
    expect(await mate.rebuilt()).toEqual(mate.files());
  });

  test("an edit in a clone that was never applied is taken in", async () => {
    const { w } = await vendored(mode);
    w.remove(".patchq");
    w.edit(text({ 5: "patch", 6: "more" }));
    await w.exits(2, "apply");
    await w.ok("refresh");
    expect(await w.rebuilt()).toEqual({ ...PATCHED, ...text({ 5: "patch", 6: "more" }) });
  });
});

describe("committed files", () => {
  test.each(["clone", "pull"])("after a %s, a list that is changed by hand makes no edits in the tree", async (how) => {
    const { w } = await vendored("files");
    const early = how === "pull" ? cloneOf(w) : undefined;
    await early?.ok("apply");
    w.edit(text({ 5: "patch", 30: "two" }));
    await w.ok("new", "2.patch", "--commit");
    if (early) pull(early);
    const mate = early ?? cloneOf(w);
    mate.replace("manifests/lib.yaml", "- 2.patch", "- {file: 2.patch, when: win}");
    mate.replace("vendor/lib/f", "patch\n", "edited\n");
    await mate.ok("refresh");
    expect(mate.files()).toEqual({ ...PATCHED, ...text({ 5: "edited" }) });
  });

  test("check names each kind of difference, and passes over kept files and build output", async () => {
    const { w } = await vendored("files", { a: "a\n", b: "b\n" }, "keep: [BUILD]\n");
    w.edit({ BUILD: "the host's\n", stray: "x\n", a: "changed\n" });
    w.remove("vendor/lib/b");
    w.commitHost();
    w.edit({ "out.o": "output" });
    const { problems } = await w.report(1, "check");
    expect(problems.map(({ file }) => file)).toEqual(["vendor/lib/a", "vendor/lib/b", "vendor/lib/stray"]);
    await w.ok("apply", "--force");
    await w.ok("check");
    expect(w.files()).toEqual({ ...PATCHED, a: "a\n", b: "b\n", BUILD: "the host's\n", "out.o": "output" });
    w.write(".gitignore", "*.o\n");
    expect((await statusOf(w)).untracked).toEqual([]);
  });

  test("a copy of upstream that was patched at build time is unapplied, not edited", async () => {
    const w = new World();
    w.queue([text(), PATCHED], "mode: files\n");
    w.edit(text());
    w.commitHost();
    await w.ok("apply");
    expect(w.files()).toEqual(PATCHED);
  });

  test("one of upstream's files stays, with its edits, once it is listed in keep", async () => {
    const { w } = await vendored("files", { BUILD: "upstream's\n", NOTICE: "same\n" });
    w.edit({ BUILD: "the host's\n" });
    w.replace("manifests/lib.yaml", "mode: files\n", "mode: files\nkeep: [BUILD, NOTICE]\n");
    await w.ok("apply");
    expect(w.files()).toEqual({ ...PATCHED, BUILD: "the host's\n", NOTICE: "same\n" });
    await w.ok("check");
  });

  test("check warns of files that the host would ignore, with a command that adds them", async () => {
    const { w } = await vendored("files", { ".gitignore": "*.gen\n", "a b.gen": "generated\n" });
    const [warning] = (await w.report(0, "check")).warnings;
    expect(warning).toMatchObject({
      code: "host-ignores",
      hint: "add them with: git add --force 'vendor/lib/a b.gen'",
    });
    expect(await cloneOf(w).exits(1, "check")).toContain("is missing");
  });

  test("line ends that the host's checkout converts are no edit", async () => {
    const extra = { ".gitattributes": "*.bat text eol=crlf\n", "run.bat": "one\n" };
    const { w } = await vendored("files", extra);
    expect((await w.report(0, "check")).warnings).toMatchObject([{ code: "host-converts" }]);
    const mate = cloneOf(w);
    expect(mate.read("vendor/lib/run.bat")).toBe("one\r\n");
    await mate.ok("check");
    expect((await mate.report(0, "refresh")).outcome).toBe("unchanged");
    await mate.ok("rebase", "--to", w.upstream.commit({ ...text(), ...extra, "run.bat": "two\n" }));
    expect(mate.read("vendor/lib/run.bat")).toBe("two\n");
  });

  test("an edit that the host was told not to look at is still an edit", async () => {
    const { w } = await vendored("files");
    w.host("update-index", "--assume-unchanged", "vendor/lib/f");
    w.edit({ f: "mine\n" });
    await w.exits(2, "apply");
    await w.exits(1, "check");
  });
});

describe("the host's submodule", () => {
  test("a version that only its index holds is saved when the tree moves", async () => {
    const { w } = await vendored("submodule");
    const patched = w.read("vendor/lib/f");
    w.edit({ f: "staged\n" });
    w.inTree("add", "f");
    w.edit({ f: patched });
    w.write("manifests/lib.yaml", w.read("manifests/lib.yaml").replace(/patches:.*/s, "patches: []\n"));
    await w.ok("apply");
    expect(Object.values(w.files(`${w.root}/.patchq/saved`))).toEqual(["staged\n"]);
  });

  test("a gitlink that moved fails check, and refresh follows it", async () => {
    const { w } = await vendored("submodule");
    const next = w.upstream.commit(text({ 30: "upstream" }));
    w.host("update-index", "--cacheinfo", `160000,${next},vendor/lib`);
    expect((await w.report(1, "check")).problems).toMatchObject([{ code: "gitlink-mismatch" }]);
    expect((await statusOf(w)).warnings).toMatchObject([{ code: "gitlink-mismatch" }]);
    await w.ok("refresh");
    expect(w.read("manifests/lib.yaml")).toContain(next);
    expect(w.files()).toEqual({ ...PATCHED, ...text({ 5: "patch", 30: "upstream" }) });
    await w.ok("check");
  });

  test("after git has reset or moved it, apply patches it again", async () => {
    const { w } = await vendored("submodule");
    w.host("submodule", "update", "-q", "--force");
    expect((await statusOf(w)).state).toBe("unapplied");
    await w.ok("apply");
    expect(w.files()).toEqual(PATCHED);

    w.upstream.commit(text({ 30: "upstream" }));
    w.host("submodule", "update", "-q", "--force", "--remote");
    w.host("add", "vendor/lib");
    await w.ok("refresh");
    expect(w.files()).toEqual({ ...PATCHED, ...text({ 5: "patch", 30: "upstream" }) });
  });

  test.each([true, false])(
    "an edit made while it is unpatched takes nothing out of the queue (record: %s)",
    async (hasRecord) => {
      const { w } = await vendored("submodule");
      w.host("submodule", "update", "-q", "--force");
      if (!hasRecord) w.remove(".patchq");
      w.edit(text({ 30: "mine" }));
      await w.exits(2, "apply");
      expect((await w.json(2, "refresh")).error.code).toBe("tree-ambiguous");
      await w.ok("refresh", "--changed-by", "git");
      expect(w.files()).toEqual({ ...PATCHED, ...text({ 5: "patch", 30: "mine" }) });
    },
  );

  test("a bump by git, with the patches on, never puts upstream's changes into a patch", async () => {
    const { w, pin } = await vendored("submodule", { other: "one\n" });
    const patch = w.read("patches/lib/1.patch");
    const next = w.upstream.commit({ ...text(), other: "two\n" });
    w.inTree("pull", "-q", "origin", "main");
    expect(await w.ok("refresh")).toContain(`patchq rebase lib --to ${next}`);
    expect([w.inTree("rev-parse", "HEAD").trim(), w.files()]).toEqual([pin, { ...PATCHED, other: "one\n" }]);

    w.inTree("checkout", "-q", next);
    w.inTree("commit", "-q", "--allow-empty", "-m", "mine");
    expect(await w.exits(2, "refresh")).toContain("not its own on top of the pin");
    w.inTree("checkout", "-q", next);
    w.host("add", "vendor/lib");
    await w.ok("refresh");
    expect([w.read("patches/lib/1.patch"), w.files()]).toEqual([patch, { ...PATCHED, other: "two\n" }]);
    await w.ok("check");
  });

  test("an edit outlives a pull and git's own update", async () => {
    const { w } = await vendored("submodule", { other: "one\n" });
    const mate = cloneOf(w);
    await mate.ok("apply");
    w.upstream.commit({ ...text(), other: "two\n" });
    await w.ok("rebase", "--commit");
    mate.edit(text({ 5: "mine" }));
    pull(mate);
    mate.host("submodule", "update", "-q", "--init");
    await mate.ok("refresh");
    expect(await mate.rebuilt()).toEqual({ ...PATCHED, ...text({ 5: "mine" }), other: "two\n" });
  });

  test("git can still use one that patchq filled in, after any number of moves", async () => {
    const { w } = await vendored("submodule");
    const [middle, last] = ["middle", "last"].map((word) => w.upstream.commit(text({ 30: word })));
    const mate = cloneOf(w);
    await mate.ok("apply");
    await mate.ok("rebase", "--to", last);
    await mate.ok("rebase", "--to", middle);
    expect(mate.inTree("show", "HEAD:f")).toContain("middle");
    const later = w.upstream.commit(text({ 30: "later" }));
    mate.host("update-index", "--cacheinfo", `160000,${later},vendor/lib`);
    mate.host("submodule", "update", "-q", "--init", "--force");
    expect(mate.read("vendor/lib/f")).toContain("later");
  });

  test("a commit made in it is refused by apply, and becomes part of a patch by refresh", async () => {
    const { w, pin } = await vendored("submodule");
    w.edit(text({ 5: "patch", 6: "more" }));
    w.inTree("commit", "-qam", "mine");
    await w.exits(2, "apply");
    await w.ok("refresh");
    expect(w.inTree("rev-parse", "HEAD").trim()).toBe(pin);
    expect(await w.rebuilt()).toEqual({ ...PATCHED, ...text({ 5: "patch", 6: "more" }) });
  });
});

describe("part of upstream", () => {
  test("a subdir with filters is carried over, whatever happens outside it", async () => {
    const w = new World();
    const state = (changes = {}) => ({
      "lib/f": numbered(40, changes),
      "lib/(a)/x.c": "x\n",
      "lib/test/t.c": "t\n",
      "lib/doc": "d\n",
      f: "top\n",
    });
    const filters = "  subdir: ./lib/\n  include: [f, '(a)', test]\n  exclude: test/\n";
    w.declare(w.upstream.commit(state()), { "1.patch": w.upstream.diff(text(), text({ 5: "patch" })) }, filters);
    await w.ok("apply");
    await w.ok("rebase", "--to", w.upstream.commit({ ...state({ 30: "upstream" }), "lib/test/u.c": "u\n" }));
    expect(w.files()).toEqual({ ...text({ 5: "patch", 30: "upstream" }), "(a)/x.c": "x\n" });
    w.replace("manifests/lib.yaml", "[f, '(a)', test]", "['*.h']");
    expect(await w.exits(2, "apply")).toContain("leave no file");
  });

  test("upstream's submodules are empty until asked for, and can then be patched and bumped", async () => {
    const w = new World();
    const inner = new Repo();
    const state = (id: string): Files => ({
      ".gitmodules": `[submodule "dep"]\npath = dep\nurl = ../${inner.path.split("/").at(-1)}\n[submodule "huge"]\npath = huge\nurl = ../nowhere\n`,
      dep: ["160000", id],
      huge: ["160000", "1".repeat(40)],
    });
    w.declare(w.upstream.commit(state(inner.commit(text()))), {});
    await w.ok("apply");
    expect([w.exists("vendor/lib/dep"), w.exists("vendor/lib/dep/f")]).toEqual([true, false]);
    w.replace("manifests/lib.yaml", "patches:", "  submodules: true\n  exclude: huge\npatches:");
    await w.ok("apply");
    w.edit({ "dep/f": numbered(40, { 5: "patch" }) });
    await w.ok("new", "inner");
    await w.ok("rebase", "--to", w.upstream.commit(state(inner.commit(text({ 30: "upstream" })))));
    expect(w.read("vendor/lib/dep/f")).toBe(numbered(40, { 5: "patch", 30: "upstream" }));
    expect(await w.rebuilt()).toEqual(w.files());
  });
});
