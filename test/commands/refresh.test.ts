import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { numbered } from "../support/git.js";
import { text, World } from "../support/world.js";
import { applied, ONE, TWO } from "../support/worlds.js";

describe("edits in the tree", () => {
  it("that conflict with a pulled patch are placed in the tree, not in the manifest", async () => {
    const w = await applied();
    w.edit(text({ ...TWO, 5: "mine" }));
    w.replace("patches/lib/1.patch", `+${ONE[5]}`, "+pulled");
    const { stdout } = await w.run("refresh", "--dry-run", "--format", "github");
    expect(stdout).toContain("file=vendor/lib/f,line=5");
    expect(await w.exits(3, "refresh")).not.toContain("manifests/lib.yaml");
  });

  it("go to the patch that owns their lines, and the other patch keeps its bytes", async () => {
    const w = await applied();
    const second = w.read("patches/lib/2.patch");
    w.edit(text({ ...TWO, 5: "ONE" }));
    const before = w.sources();
    expect(await w.ok("refresh", "--dry-run")).toContain("1.patch: rewritten");
    expect(w.sources()).toEqual(before);
    expect(await w.ok("refresh")).toMatch(/1\.patch: rewritten[\s\S]*\+ONE/);
    expect(w.read("patches/lib/1.patch")).toContain("+ONE\n");
    expect(w.read("patches/lib/2.patch")).toBe(second);
    expect(w.inTree("status", "--porcelain")).toBe("");
  });

  it("are refused while git has a conflict open", async () => {
    const w = await applied();
    w.edit(text({ ...TWO, 5: "stashed" }));
    w.inTree("stash", "-q");
    w.edit(text({ ...TWO, 5: "committed" }));
    w.inTree("commit", "-qam", "Meanwhile");
    expect(() => w.inTree("stash", "pop")).toThrow();
    expect(await w.exits(2, "refresh")).toContain("git has a conflict open");
  });

  it("are refused whole if one has no owner, with a hint that works as it stands", async () => {
    const w = await applied();
    const files = { ...text({ ...TWO, 5: "ONE", 18: "stray" }), "new file": "new\n" };
    w.edit(files);
    const before = w.sources();
    const said = await w.exits(2, "refresh", "--add", "new file");
    expect(said).toContain("f:18 belongs to no patch");
    expect(said).toContain("patchq refresh lib --add 'new file' --into 2.patch");
    expect(w.sources()).toEqual(before);
    await w.ok("refresh", "lib", "--add", "new file", "--into", "2.patch");
    expect(await w.rebuilt()).toEqual(files);
  });

  it("cannot be put before the patch that wrote their lines", async () => {
    const w = await applied();
    w.edit(text({ ...TWO, 30: "TWO" }));
    expect(await w.exits(2, "refresh", "--into", "1")).toContain("f:30 is written by 2.patch, which comes later");
  });

  it("include deletions, renames, binaries, modes, links and staged files, but not build output", async () => {
    const base = { ...text(), gone: "x\n", old: numbered(9), bin: "\0\x01", run: "#!/bin/sh\n" };
    const w = await applied([base, { ...base, ...text(ONE) }]);
    w.remove("vendor/lib/gone");
    w.inTree("mv", "old", "moved");
    w.edit({ bin: "\0\xff", staged: "", "out.o": "junk" });
    fs.chmodSync(`${w.vendor}/run`, 0o755);
    fs.symlinkSync("f", `${w.vendor}/link`);
    w.inTree("add", "staged", "link");
    const { "out.o": junk, ...wanted } = w.files();
    expect(await w.ok("refresh")).toContain("untracked files were left out: out.o");
    expect(w.read("patches/lib/1.patch")).toContain("rename from old");
    expect(await w.rebuilt()).toEqual(wanted);
    expect(w.read("vendor/lib/out.o")).toBe(junk);
  });

  it("include a named folder's files, but ignored ones only by their own names", async () => {
    const base = { ...text(), ".gitignore": "*.o\n" };
    const w = await applied([base, { ...base, ...text(ONE) }]);
    w.edit({ "d/a.c": "c\n", "d/a.o": "built\n", "d/blob.o": "wanted\n" });
    await w.ok("refresh", "--add", "vendor/lib/d", "--add", "d/blob.o");
    expect(w.inTree("ls-files", "d")).toBe("d/a.c\nd/blob.o\n");
  });

  it("leave a patch that they take back in the queue, with no claim to later edits, until --prune", async () => {
    const w = await applied();
    w.edit(text(ONE));
    expect(await w.ok("refresh")).toContain("2.patch no longer changes anything");
    w.edit(text({ 5: "ONE" }));
    await w.ok("refresh");
    expect(w.read("patches/lib/1.patch")).toContain("+ONE");
    await w.ok("refresh", "--prune");
    expect(await w.patchNames()).toEqual(["1.patch"]);
  });

  it("are merged onto a queue that a pull has changed", async () => {
    const w = await applied();
    w.edit(text({ ...TWO, 5: "mine" }));
    w.replace("patches/lib/2.patch", "+two", "+pulled");
    await w.ok("refresh");
    expect(w.files()).toEqual(text({ 5: "mine", 30: "pulled" }));
    expect(await w.rebuilt()).toEqual(w.files());
  });

  it("pause where a pull changed the same line, and come back after --abort", async () => {
    const w = await applied();
    w.edit(text({ ...TWO, 5: "mine" }));
    w.replace("patches/lib/1.patch", "+one", "+pulled");
    await w.exits(3, "refresh");
    await w.ok("refresh", "--abort");
    expect(w.files()).toEqual(text({ ...TWO, 5: "mine" }));
    await w.exits(3, "refresh");
    await w.ok("resolve", "--take", "patch", "--continue");
    expect(w.read("patches/lib/1.patch")).toContain("+mine");
  });

  it("are saved by --skip, and so is a half-made answer", async () => {
    const w = await applied();
    w.edit(text({ ...TWO, 5: "mine" }));
    w.replace("patches/lib/1.patch", "+one", "+pulled");
    await w.exits(3, "refresh");
    w.edit(text({ ...TWO, 5: "half" }));
    const folders = (await w.ok("refresh", "--skip")).match(/\.patchq\/saved\/\S+/g) ?? [];
    expect(folders.map((folder) => w.read(`${folder}/f`).split("\n")[4])).toEqual(["half", "mine"]);
  });

  it("do not empty the queue when the checkout is reset to the pin", async () => {
    const w = await applied();
    w.inTree("reset", "-q", "--hard", "HEAD~2");
    await w.ok("refresh", "--prune");
    expect(w.files()).toEqual(text(TWO));
  });
});

describe("commits in the checkout", () => {
  const amend = (w: World, changes: Record<number, string>) => {
    w.edit(text(changes));
    w.inTree("commit", "-qa", "--amend", "--no-edit");
  };

  it("become patches when new, and rewrite theirs when amended", async () => {
    const w = await applied();
    const first = w.read("patches/lib/1.patch");
    amend(w, { ...TWO, 30: "TWO" });
    w.edit(text({ ...TWO, 30: "TWO", 18: "three" }));
    w.inTree("commit", "-qam", "Add a third\n\nBecause.");
    await w.ok("refresh");
    expect(await w.patchNames()).toEqual(["1.patch", "2.patch", "3-Add-a-third.patch"]);
    expect(w.read("patches/lib/1.patch")).toBe(first);
    expect(w.read("patches/lib/3-Add-a-third.patch")).toMatch(/From: Test <[\s\S]*Add a third\n\nBecause/);
    expect(await w.rebuilt()).toEqual(text({ 5: "one", 18: "three", 30: "TWO" }));
  });

  it("reword a patch without giving it a made-up author or date", async () => {
    const w = await applied();
    const diff = w.read("patches/lib/2.patch");
    w.write("patches/lib/2.patch", `Old words\n\n${diff}`);
    await w.ok("apply");
    w.inTree("commit", "-q", "--amend", "-m", "New words");
    expect(await w.ok("refresh")).toContain("has a new message");
    expect(w.read("patches/lib/2.patch")).toBe(`New words\n\n${diff}`);
  });

  it("reorder the queue without touching a patch file, and drop a patch only with --prune", async () => {
    const w = await applied();
    const { "manifests/lib.yaml": _, ...patches } = w.sources();
    const [second, first] = w.inTree("rev-list", "-2", "HEAD").split("\n");
    w.inTree("reset", "-q", "--hard", "HEAD~2");
    w.inTree("cherry-pick", second, first);
    await w.ok("refresh");
    expect(await w.patchNames()).toEqual(["2.patch", "1.patch"]);
    expect(w.sources()).toMatchObject(patches);
    w.inTree("reset", "-q", "--hard", "HEAD~");
    expect(await w.exits(2, "refresh")).toContain("no longer has a commit for 1.patch");
    await w.ok("refresh", "--prune");
    expect(w.exists("patches/lib/1.patch")).toBe(false);
  });

  it("keep the order and names that a pull brought", async () => {
    const w = await applied();
    amend(w, { ...TWO, 30: "TWO" });
    fs.renameSync(`${w.root}/patches/lib/2.patch`, `${w.root}/patches/lib/0.patch`);
    w.replace("manifests/lib.yaml", "  - 1.patch\n  - 2.patch", "  - 0.patch\n  - 1.patch");
    await w.ok("refresh");
    expect(await w.patchNames()).toEqual(["0.patch", "1.patch"]);
    expect(w.read("patches/lib/0.patch")).toContain("+TWO");
  });

  it("are merged with a pulled change to the same patch", async () => {
    const w = await applied();
    amend(w, { ...TWO, 18: "mine" });
    w.replace("patches/lib/2.patch", "+two", "+pulled");
    await w.ok("refresh");
    expect(w.read("patches/lib/2.patch")).toMatch(/\+mine[\s\S]*\+pulled/);
  });

  it("keep an amendment to a patch that upstream took", async () => {
    const w = await applied();
    amend(w, { ...TWO, 18: "mine" });
    w.replace("manifests/lib.yaml", w.pin, w.upstream.commit(text({ 30: "two" }), "2.patch"));
    await w.ok("refresh");
    expect(await w.rebuilt()).toEqual(text({ ...TWO, 18: "mine" }));
  });

  it("are refused when git has rebased them onto upstream's", async () => {
    const w = await applied();
    w.upstream.commit(text({ 18: "upstream" }));
    w.inTree("fetch", "-q", w.upstream.path, "main");
    w.inTree("rebase", "-q", "FETCH_HEAD");
    expect(await w.exits(2, "refresh")).toContain("has a commit of upstream's");
  });

  it("are refused with a merge among them, or in the middle of a git operation", async () => {
    const w = await applied();
    const side = w.inTree("commit-tree", "HEAD^{tree}", "-p", "HEAD~", "-m", "side").trim();
    w.inTree("merge", "-q", "--no-ff", "--no-commit", side);
    expect(await w.exits(2, "refresh")).toContain("a git merge is unfinished");
    w.inTree("commit", "-qm", "merge");
    expect(await w.exits(2, "refresh")).toContain("has a merge");
  });
});

describe("an edited pin", () => {
  async function tagged() {
    const w = new World();
    const pin = w.queue([text(), text(ONE)], "  ref: v1\n");
    const next = w.upstream.commit(text({ 7: "upstream" }));
    w.upstream.git("tag", "v1", pin);
    w.upstream.git("tag", "v2", next);
    return { w, pin, next };
  }

  it("is followed by commit or by ref, unless they disagree", async () => {
    const { w, pin, next } = await tagged();
    await w.ok("apply");
    w.replace("manifests/lib.yaml", pin, next);
    expect(await w.ok("refresh")).toContain("the pin last applied here");
    expect(w.read("manifests/lib.yaml")).toContain("ref: v2");
    expect(w.files()).toEqual(text({ ...ONE, 7: "upstream" }));
    w.replace("manifests/lib.yaml", "ref: v2", "ref: v1");
    await w.ok("refresh");
    expect(w.read("manifests/lib.yaml")).toContain(`commit: ${pin} # the pin`);
    w.replace("manifests/lib.yaml", `${pin} # the pin\n  ref: v1`, `${w.upstream.commit(text())}\n  ref: v2`);
    expect(await w.exits(2, "refresh")).toContain("they disagree");
  });

  it("is carried from the host's previous pin on a fresh clone", async () => {
    const { w, pin, next } = await tagged();
    w.commitHost();
    w.replace("manifests/lib.yaml", pin, next);
    w.commitHost();
    expect(await w.ok("refresh")).toContain("base-inferred");
    expect(w.read("patches/lib/1.patch")).toContain(" upstream\n");
  });

  it("is carried from --from where nothing else tells the base", async () => {
    const { w, pin, next } = await tagged();
    w.replace("manifests/lib.yaml", `${pin} # the pin\n  ref: v1`, next);
    await w.exits(1, "refresh");
    await w.ok("refresh", "--from", "v1");
    expect(await w.rebuilt()).toEqual(text({ ...ONE, 7: "upstream" }));
  });
});

it("keeps an amendment that only moves a patch's lines, when a pull changed that patch too", async () => {
  const w = await applied([text(), text({ 5: "line 5\nadded" })]);
  w.edit(text({ 15: "line 15\nadded" }));
  w.inTree("commit", "-qa", "--amend", "--no-edit");
  w.write("patches/lib/1.patch", w.upstream.diff(text(), text({ 5: "line 5\nadded", 30: "pulled" })));
  await w.ok("refresh");
  expect(await w.rebuilt()).toEqual(text({ 15: "line 15\nadded", 30: "pulled" }));
});
