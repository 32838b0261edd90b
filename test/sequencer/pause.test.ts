import { describe, expect, it } from "vitest";
import type { Files } from "../support/git.js";
import { text, World } from "../support/world.js";
import { applied, ONE, TWO } from "../support/worlds.js";

const CLASH = { 5: "upstream" };

async function paused(states?: Files[], upstream = text(CLASH), extra = "") {
  const w = await applied(states, extra);
  const before = w.sources();
  w.upstream.commit(upstream);
  await w.exits(3, "rebase");
  expect(w.sources()).toEqual(before);
  return w;
}

describe("a paused rebase", () => {
  it("leaves labelled markers, holds other commands off, and ends as one step of undo", async () => {
    const w = await paused();
    const before = w.sources();
    expect(w.read("vendor/lib/f")).toMatch(
      /<{7} upstream \(\w+\)\nupstream\n\|{7} base .*\nline 5\n={7}\none\n>{7} patch \(1\.patch\)/,
    );
    for (const command of ["apply", "refresh"]) await w.exits(3, command);
    const { said } = await w.run("rebase", "--continue");
    expect(said).toContain("vendor/lib/f:5: conflict markers are left");
    expect(said).not.toContain("--accept-proposals");
    w.edit(text({ 5: "both" }));
    await w.ok("rebase", "--continue");
    expect(await w.rebuilt()).toEqual(text({ ...TWO, 5: "both" }));
    await w.ok("undo");
    expect([w.sources(), w.files()]).toEqual([before, text(TWO)]);
  });

  it("is foretold by --dry-run, which changes nothing", async () => {
    const w = await applied();
    const before = w.sources();
    w.upstream.commit(text(CLASH));
    await w.exits(1, "rebase", "--dry-run");
    expect([w.sources(), w.files()]).toEqual([before, text(TWO)]);
    expect(await w.exits(2, "rebase", "--continue")).toContain("nothing is paused");
  });

  it("drops the patch on --skip", async () => {
    const w = await paused();
    expect(await w.ok("rebase", "--skip")).toContain("1.patch: dropped");
    expect(w.files()).toEqual(text({ ...CLASH, 30: "two" }));
  });

  it("does not go on over a changed patch, and saves the work on --abort", async () => {
    const w = await paused();
    w.edit(text({ 5: "half done" }));
    w.replace("patches/lib/2.patch", "+two", "+pulled");
    expect(await w.exits(2, "rebase", "--continue")).toContain("patches/lib/2.patch: this file has changed");
    const [folder] = /\.patchq\/saved\/\S+/.exec(await w.ok("rebase", "--abort")) ?? [];
    expect(w.read(`${folder}/f`)).toContain("half done");
    expect(w.files()).toEqual(text({ ...TWO, 30: "pulled" }));
  });

  it("does not take a reset tree for an answer", async () => {
    const w = await paused([text(), text(TWO)]);
    w.inTree("reset", "-q", "--hard");
    expect(await w.exits(3, "rebase", "--continue")).toContain("--changed-by git");
  });

  it("takes an answer that was committed with git, and lists the files that it leaves out", async () => {
    const w = await paused();
    w.edit({ ...text({ 5: "both" }), helper: "new\n", forgotten: "new\n" });
    w.inTree("add", "f", "helper");
    w.inTree("commit", "-qm", "resolved");
    expect(await w.ok("rebase", "--continue")).toContain("untracked files were left out: forgotten");
    expect(await w.rebuilt()).toEqual({ ...text({ ...TWO, 5: "both" }), helper: "new\n" });
  });

  it("makes a tree where there was none, and leaves it patched on --abort", async () => {
    const w = new World();
    w.queue([text(), text(ONE)]);
    w.upstream.commit(text(CLASH));
    await w.exits(3, "rebase");
    await w.ok("rebase", "--abort");
    expect(w.files()).toEqual(text(ONE));
  });
});

describe("resolve without the screen", () => {
  it("answers by number and by place, and can open a conflict again", async () => {
    const w = await paused([text(), text(TWO)], text({ 5: "a", 30: "b" }));
    await w.ok("resolve", "--take", "upstream");
    await w.ok("resolve", "--take", "open", "--at", "f:30");
    const { conflicts } = await w.json(0, "resolve", "--take", "both", "--at", "1");
    expect(conflicts).toMatchObject([{ state: "both" }, { state: "open", path: "f", line: 31 }]);
    await w.exits(2, "resolve", "--take", "patch", "--at", "3");
    await w.ok("resolve", "--take", "both-patch-first", "--continue");
    expect(w.files()).toEqual(text({ 5: "a\none", 30: "two\nb" }));
  });

  it.each(["\n", "\r\n"])("joins two last lines that have no line end with the file's own, %j", async (eol) => {
    const file = (...last: string[]) => ({ f: ["one", "two", ...last].join(eol) });
    const w = await paused([file("old"), file("mine")], file("theirs"));
    await w.ok("resolve", "--take", "both");
    expect(w.files()).toEqual(file("theirs", "mine"));
    expect((await w.json(0, "resolve", "--take", "both-patch-first", "--at", "1")).conflicts).toMatchObject([
      { state: "both-patch-first" },
    ]);
    await w.ok("resolve", "--continue");
    expect(await w.rebuilt()).toEqual(file("mine", "theirs"));
  });

  it.each(["upstream", "patch"])("settles whole files for %s", async (side) => {
    const base = { ...text(), bin: "\0base", deleted: "a\n", changed: "b\n", kind: "c\n" };
    const patch: Files = { ...text(ONE), bin: "\0patch", deleted: "A\n", kind: ["100755", "c\n"] };
    const upstream: Files = { ...text(), bin: "\0upstream", changed: "B\n", kind: ["120000", "f"] };
    const w = await paused([base, patch], upstream);
    expect(await w.ok("resolve", "--list")).toContain("upstream deleted this file, and the patch changes it");
    expect((await w.run("rebase", "--continue")).said).toContain(`patchq resolve lib --at 1 --take ${side}\n`);
    await w.ok("resolve", "--take", side, "--continue");
    expect(await w.rebuilt()).toEqual(side === "patch" ? patch : { ...upstream, ...text(ONE) });
  });

  it.each<[string, Files, Files, Files]>([
    ["a patched file's folder became a file", { "d/a": "a\n" }, { "d/a": "A\n" }, { d: "file\n" }],
    ["a patched file became a folder", { d: "a\n" }, { d: "A\n" }, { "d/a": "file\n" }],
    ["the patch makes a folder of a file that upstream changed", { d: "a\n" }, { "d/a": "new\n" }, { d: "A\n" }],
  ])("lets a person change their mind where %s", async (_, base, patch, upstream) => {
    const w = await paused(
      [
        { ...text(), ...base },
        { ...text(), ...patch },
      ],
      { ...text(), ...upstream },
    );
    expect(w.files()).toEqual({ ...text(), ...upstream });
    await w.ok("resolve", "--take", "patch");
    expect(w.files()).toEqual({ ...text(), ...patch });
    await w.ok("resolve", "--take", "upstream", "--at", "d", "--continue");
    expect(await w.rebuilt()).toEqual({ ...text(), ...upstream });
  });

  it("remembers an answer past undo, until it is forgotten", async () => {
    const w = await paused();
    await w.ok("resolve", "--take", "both", "--continue");
    await w.ok("undo");
    expect((await w.report(0, "rebase")).patches[0].hunks).toMatchObject([{ method: "remembered" }]);
    await w.ok("undo");
    expect((await w.json(0, "resolve", "--forget", "2")).forgotten).toEqual([]);
    expect(await w.ok("resolve", "--forget", "1")).toContain("forgot the resolutions for 1.patch");
    await w.exits(3, "rebase");
  });
});

describe("a queue that fails at its own pin", () => {
  it("is mended patch by patch", async () => {
    const w = await applied();
    w.replace("patches/lib/1.patch", " line 3", " stale");
    w.replace("patches/lib/2.patch", " line 28", " stale");
    expect(await w.exits(1, "refresh")).toContain("patchq resolve lib");
    expect(await w.exits(3, "resolve")).toContain("stale");
    await w.ok("resolve", "--accept-proposals", "--continue");
    expect(await w.rebuilt()).toEqual(text(TWO));
  });

  it("is mended on its base without taking an edited pin back", async () => {
    const w = await applied();
    await w.ok("rename", "2", "second");
    const next = w.upstream.commit(text({ 18: "upstream" }));
    w.replace("manifests/lib.yaml", w.pin, next);
    w.replace("patches/lib/1.patch", " line 3", " stale");
    expect(await w.ok("resolve", "--take", "patch", "--continue")).toContain("patchq refresh lib");
    expect(w.read("manifests/lib.yaml")).toContain(next);
    await w.ok("refresh");
    expect(w.files()).toEqual(text({ ...TWO, 18: "upstream" }));
  });
});

describe("--verify and --commit", () => {
  const VERIFY = "verify: grep -q mended f\n";

  it("write nothing until the command passes, and then commit only the bump", async () => {
    const w = await applied(undefined, VERIFY);
    w.commitHost();
    w.write("unrelated", "staged\n");
    w.host("add", "unrelated");
    const before = w.sources();
    w.upstream.commit(text({ 30: "two" }), "Take the second");
    expect(await w.exits(3, "rebase", "--verify", "--commit")).toContain("verify-failed");
    expect(w.sources()).toEqual(before);
    w.edit(text({ ...TWO, 5: "mended" }));
    await w.ok("rebase", "--continue");
    expect(w.read("patches/lib/1.patch")).toContain("+mended");
    expect(w.host("status", "--porcelain")).toBe("A  unrelated\n");
    expect(w.host("log", "-1", "--format=%B")).toMatch(
      /^Update lib from [\s\S]*2\.patch: dropped[\s\S]*Take the second/,
    );
  });

  it("can be given with --continue", async () => {
    const w = await paused(undefined, undefined, VERIFY);
    w.edit(text({ 5: "both" }));
    await w.exits(3, "rebase", "--continue", "--verify");
    w.edit(text({ ...TWO, 5: "both", 18: "mended" }));
    expect(await w.exits(2, "rebase", "--continue")).toContain("patchq resolve lib --continue --into 2.patch");
    await w.ok("resolve", "--continue", "--into", "2.patch");
    expect(w.read("patches/lib/2.patch")).toContain("+mended");
  });

  it("commit the removal of a patch that an earlier command dropped", async () => {
    const w = await applied();
    w.commitHost();
    await w.ok("drop", "2");
    w.upstream.commit(text({ 18: "upstream" }));
    expect(await w.exits(2, "rebase", "--verify")).toContain("needs a `verify` command");
    await w.ok("rebase", "--commit");
    expect(w.host("status", "--porcelain")).toBe("");
  });
});
