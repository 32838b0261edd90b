import { expect, it } from "vitest";
import { text } from "../support/world.js";
import { applied, ONE, TWO } from "../support/worlds.js";

it("takes back one operation at a time, newest first", async () => {
  const w = await applied();
  const start = w.sources();
  expect(await w.exits(2, "undo")).toContain("nothing to undo");
  await w.ok("drop", "2");
  await w.ok("rename", "1", "first");
  const { operations } = await w.json(0, "log");
  expect(operations).toMatchObject([{ summary: "rename 1.patch to first.patch" }, { summary: "drop 2.patch" }]);
  const { saved, warnings } = await w.json(0, "undo");
  expect([w.read(`${saved}/manifests/lib.yaml`), warnings]).toEqual([expect.stringContaining("first.patch"), []]);
  await w.ok("undo");
  expect([w.sources(), w.files()]).toEqual([start, text(TWO)]);
});

it("brings back the commits that a refresh took in", async () => {
  const w = await applied();
  w.edit(text({ ...TWO, 18: "three" }));
  w.inTree("commit", "-qam", "Third");
  const head = w.inTree("rev-parse", "HEAD");
  await w.ok("refresh");
  await w.ok("undo");
  expect(w.inTree("rev-parse", "HEAD")).toBe(head);
  await w.ok("refresh");
  expect(await w.patchNames()).toHaveLength(3);
});

it("goes over later changes only with --force, and saves them", async () => {
  const w = await applied();
  await w.ok("drop", "2");
  w.edit({ f: "mine\n" });
  expect(await w.exits(2, "undo")).toContain("has edits in f");
  w.replace("manifests/lib.yaml", "- 1.patch", "- 1.patch # my note");
  expect(await w.exits(2, "undo")).toContain("has changed since the drop 2.patch");
  const [edits, sources] = (await w.ok("undo", "--force")).match(/\.patchq\/saved\/\S+/g) ?? [];
  expect(w.read(`${edits}/f`)).toBe("mine\n");
  expect(w.read(`${sources}/manifests/lib.yaml`)).toContain("my note");
  expect(w.files()).toEqual(text(TWO));
});

it("brings a new plain file back as an edit, which looking at the status does not unstage", async () => {
  const w = await applied(undefined, "mode: files\n");
  w.edit({ added: "new\n" });
  await w.ok("new", "three", "--add", "added");
  await w.ok("undo");
  expect((await w.json(0, "status")).trees[0].edits).toEqual([{ path: "added", change: "added" }]);
  await w.ok("new", "three");
  expect((await w.rebuilt()).added).toBe("new\n");
});

/** Plain files `f` and `g` with a patch each, and a way to change the second as a pull would. */
async function withTeammate() {
  const state = (f = {}, g = {}) => ({ ...text(f), g: text(g).f });
  const w = await applied([state(), state(ONE), state(ONE, { 5: "two" })], "mode: files\n");
  const pull = (g: Record<number, string>, f = {}) => {
    w.write("patches/lib/2.patch", w.upstream.diff(state(f), state(f, g)));
    w.edit({ g: text(g).f });
    w.commitHost();
  };
  return { w, state, pull };
}

it("leaves a pulled change in the tree and the manifest, and brings the edits back", async () => {
  const { w, state, pull } = await withTeammate();
  w.edit(text({ ...ONE, 30: "mine" }));
  await w.ok("new", "3.patch");
  pull({ 5: "theirs" });
  w.replace("manifests/lib.yaml", "the pin", "their note");
  await w.ok("undo");
  expect(w.files()).toEqual(state({ ...ONE, 30: "mine" }, { 5: "theirs" }));
  expect(w.read("manifests/lib.yaml")).toMatch(/their note.*2.patch\n$/s);
  expect((await w.json(0, "status")).trees[0].edits).toEqual([{ path: "f", change: "changed" }]);
});

it("changes nothing where a later patch rests on the operation", async () => {
  const { w, state } = await withTeammate();
  w.edit(text({ 5: "better" }));
  await w.ok("refresh");
  const top = state({ 5: "better", 6: "on top" }, { 5: "two" });
  w.write("patches/lib/3.patch", w.upstream.diff(state({ 5: "better" }, { 5: "two" }), top));
  w.replace("manifests/lib.yaml", "- 2.patch\n", "- 2.patch\n  - 3.patch\n");
  await w.ok("apply");
  const before = w.sources();
  expect(await w.exits(2, "undo")).toContain("would not apply without it");
  expect([w.sources(), w.files()]).toEqual([before, top]);
});

it("undo of a split does not bring back the part that a teammate has dropped", async () => {
  const w = await applied([text(), text(TWO)]);
  await w.ok("split", "1.patch", "--hunk", "2", "--as", "2.patch");
  w.replace("manifests/lib.yaml", "  - 2.patch\n", "");
  w.remove("patches/lib/2.patch");
  expect(await w.exits(2, "undo")).toContain("cannot be told apart in f");
});

it("undo brings edits back also where git has restored a part of the queue", async () => {
  const w = await applied();
  w.commitHost();
  w.edit(text({ ...TWO, 20: "new" }));
  await w.ok("new", "3.patch");
  w.host("checkout", ".");
  await w.ok("undo");
  expect([w.exists("patches/lib/3.patch"), w.files()]).toEqual([false, text({ ...TWO, 20: "new" })]);
});

it("does not break a later patch of a variant that the tree does not have", async () => {
  const w = await applied();
  w.edit(text({ ...TWO, 18: "mine" }));
  await w.ok("new", "3.patch");
  w.edit(text({ ...TWO, 18: "again" }));
  await w.ok("refresh");
  w.write("patches/lib/win.patch", w.upstream.diff(text({ ...TWO, 18: "again" }), text({ ...TWO, 18: "win" })));
  w.write("manifests/lib.yaml", `${w.read("manifests/lib.yaml")}  - {file: win.patch, when: win}\n`);
  expect(await w.exits(2, "undo")).toContain("win.patch would not apply without it");
  await w.ok("check");
  // A patch that fails anyway must not hide it.
  w.write("patches/lib/bsd.patch", w.upstream.diff(text({ 30: "never there" }), text({ 30: "bsd" })));
  w.replace("manifests/lib.yaml", "  - {file: win", "  - {file: bsd.patch, when: bsd}\n  - {file: win");
  expect(await w.exits(2, "undo")).toContain("win.patch would not apply without it");
});
