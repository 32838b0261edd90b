import { expect, test } from "vitest";
import { cloneOf } from "../commands/init/support.js";
import { text, World } from "../support/world.js";

const COMMON = { 5: "first", 38: "last" };

/** Two patches for all, and between them one for each of two systems that change the same line. */
function project(extra = "") {
  const w = new World();
  const diff = (changes: Record<number, string>) => w.upstream.diff(text(), text(changes));
  const patches = {
    "first.patch": diff({ 5: "first" }),
    "linux.patch": diff({ 20: "linux" }),
    "win.patch": diff({ 20: "win" }),
    "last.patch": diff({ 38: "last" }),
  };
  w.declare(w.upstream.commit(text()), patches, extra);
  w.replace("manifests/lib.yaml", "- linux.patch", "- file: linux.patch\n    when: [linux, bsd]");
  w.replace("manifests/lib.yaml", "- win.patch", "- file: win.patch\n    when: win");
  return w;
}

async function treeFor(w: World, ...variants: string[]) {
  await w.ok("apply", ...variants.flatMap((name) => ["--variant", name]));
  return w.files();
}

test.each(["checkout", "files"])("apply gives each variant its patches, in %s mode", async (mode) => {
  const w = project(`mode: ${mode}\n`);
  expect(await treeFor(w, "win")).toEqual(text({ ...COMMON, 20: "win" }));
  expect(await treeFor(w)).toEqual(text(COMMON));
  await w.ok("check");
  w.commitHost();
  expect(await treeFor(cloneOf(w), "bsd")).toEqual(text({ ...COMMON, 20: "linux" }));
  await w.exits(1, "apply", "--variant", "win", "--variant", "linux");
  expect((await w.report(2, "apply", "--variant", "wim")).error?.code).toBe("usage");
});

test("check fails for a patch that only a variant has", async () => {
  const w = project();
  w.replace("patches/lib/win.patch", "-line 20", "-other");
  expect((await w.report(1, "check")).patches.map(({ status }) => status)).toEqual([
    "clean",
    "clean",
    "conflict",
    "clean",
  ]);
});

test("a bump pauses for each variant's conflict, keeps the order, and is one step of undo", async () => {
  const w = project();
  await w.ok("apply");
  const before = w.sources();
  const to = w.upstream.commit(text({ 1: "line 1\nmore", 20: "up" }));
  const foretold = await w.report(1, "rebase", "--to", to, "--dry-run");
  expect(foretold.patches.filter(({ status }) => status === "conflict").map(({ file }) => file)).toEqual([
    "linux.patch",
    "win.patch",
  ]);
  await w.exits(3, "rebase", "--to", to);
  await w.exits(3, "resolve", "--take", "both", "--continue");
  const { patches } = await w.report(0, "resolve", "--take", "patch", "--continue");
  expect(patches.find(({ file }) => file === "win.patch")).toMatchObject({ action: "rewritten", undone: 1 });
  const bumped = { ...COMMON, 1: "line 1\nmore" };
  expect(w.files()).toEqual(text({ ...bumped, 20: "up" }));
  expect(w.read("manifests/lib.yaml").split("patches:")[1]).toBe(before["manifests/lib.yaml"].split("patches:")[1]);
  expect(await treeFor(w, "bsd")).toEqual(text({ ...bumped, 20: "up\nlinux" }));
  expect(await treeFor(w, "win")).toEqual(text({ ...bumped, 20: "win" }));
  await w.ok("undo");
  expect(w.sources()).toEqual(before);
});

test("a variant's patch that upstream took is dropped", async () => {
  const w = project();
  await w.exits(3, "rebase", "--to", w.upstream.commit(text({ 20: "linux" })));
  await w.ok("resolve", "--take", "patch", "--continue");
  expect([w.exists("patches/lib/linux.patch"), w.read("manifests/lib.yaml").includes("linux")]).toEqual([false, false]);
  await w.ok("check");
});

test("edits go to the patches of the tree's variant, and a new patch belongs to the variant that is named", async () => {
  const w = project();
  await treeFor(w, "win");
  w.edit(text({ ...COMMON, 5: "better", 20: "windows" }));
  await w.ok("refresh");
  w.edit(text({ ...COMMON, 5: "better", 20: "windows", 21: "more" }));
  expect((await w.json(2, "new", "more.patch")).error.code).toBe("variant-conflict");
  await w.ok("new", "more.patch", "--variant", "win");
  expect(await treeFor(w, "linux")).toEqual(text({ ...COMMON, 5: "better", 20: "linux" }));
  expect(await treeFor(w, "win")).toEqual(text({ ...COMMON, 5: "better", 20: "windows", 21: "more" }));
});

test("an edit to a patch for all rewrites the context of a variant's patch", async () => {
  const w = project();
  await w.ok("apply");
  w.edit(text({ ...COMMON, 18: "near" }));
  await w.ok("refresh", "--into", "first.patch");
  await w.ok("check");
  expect(await treeFor(w, "win")).toEqual(text({ ...COMMON, 18: "near", 20: "win" }));
});

test("drift reports a conflict that only a variant has", async () => {
  const w = project();
  const { patches } = await w.report(1, "drift", "--to", w.upstream.commit(text({ 20: "up" })));
  expect(patches.map(({ status }) => status)).toEqual(["clean", "clean", "conflict", "conflict"]);
});

test("patches of different variants cannot be squashed", async () => {
  const w = project();
  expect((await w.json(2, "squash", "first.patch", "win.patch", "--variant", "win")).error.code).toBe("usage");
});

test("a patch's place is the one that list shows, whichever variant is in use", async () => {
  const w = project();
  await w.ok("apply");
  expect((await w.json(2, "drop", "2")).error.code).toBe("unknown-patch");
  w.edit(text({ ...COMMON, 30: "more" }));
  expect((await w.json(2, "refresh", "--into", "2")).error.code).toBe("unknown-patch");
  await w.ok("refresh", "--into", "4");
  expect(w.read("patches/lib/last.patch")).toContain("+more");
  await w.ok("drop", "3", "--variant", "win");
  expect(await w.patchNames()).toEqual(["first.patch", "linux.patch", "last.patch"]);
});

test("a variant's patch stays after every patch that it followed, and after both parts of one that is split", async () => {
  const w = new World();
  const states = [{}, { 5: "a" }, { 5: "a", 20: "b", 30: "b" }, { 5: "a, win", 20: "b", 30: "b, win" }];
  w.queue(states.map((changes) => text(changes as Record<number, string>)));
  w.replace("manifests/lib.yaml", "- 3.patch", "- { file: 3.patch, when: win }");
  await w.ok("split", "2.patch", "--hunk", "2", "--as", "part");
  await w.ok("move", "part", "--first");
  expect(await w.patchNames()).toEqual(["part.patch", "1.patch", "2.patch", "3.patch"]);
  expect(await treeFor(w, "win")).toEqual(text({ 5: "a, win", 20: "b", 30: "b, win" }));
});

test("in a clone of plain files, a new patch for a variant holds only the edit", async () => {
  const first = project("mode: files\n");
  await first.ok("apply");
  first.commitHost();
  const w = cloneOf(first);
  w.edit(text({ ...COMMON, 30: "more" }));
  await w.ok("new", "more", "--variant", "win");
  expect(await treeFor(w, "win")).toEqual(text({ ...COMMON, 20: "win", 30: "more" }));
});

test("plain files that were committed with a variant are no edit in a clone", async () => {
  const first = new World();
  first.queue([text(), text({ 5: "all" }), text({ 5: "win" })], "mode: files\n");
  first.replace("manifests/lib.yaml", "- 2.patch", "- { file: 2.patch, when: win }");
  await treeFor(first, "win");
  first.commitHost();
  const w = cloneOf(first);
  await w.exits(1, "check");
  await w.ok("refresh");
  expect(w.files()).toEqual(text({ 5: "all" }));
  expect(w.sources()).toMatchObject(first.sources());
});

test.each([
  ["its stated line", 0],
  ["the nearest", 1],
])("a shared hunk does not go to a variant's copy of its block, though that is at %s", async (_, shift) => {
  const w = new World();
  const block = (word: string) => `  a\n  b\n  c\n  ${word}\n  d\n  e\n  f\n`;
  const rows = (name: string, count: number) => Array.from({ length: count }, (_, n) => `  ${name}${n}\n`).join("");
  const file = (word: string, above = "") => ({
    f: `${rows("top", 9)}${above}${rows("own", 4)}${block(word)}${rows("end", 9)}`,
  });
  const copy = `${rows("copy", 4 + shift)}${block("DENY")}${rows("gap", 9)}`;
  const patches = {
    "win.patch": w.upstream.diff(file("DENY"), file("DENY", copy)),
    "all.patch": w.upstream.diff(file("DENY"), file("ALLOW")),
  };
  w.declare(w.upstream.commit(file("DENY")), patches);
  w.replace("manifests/lib.yaml", "- win.patch", "- file: win.patch\n    when: win");
  w.write(
    "patches/lib/.base",
    `repo: file://${w.upstream.path}\ncommit: ${w.upstream.git("rev-parse", "HEAD").trim()}\n`,
  );
  expect(await treeFor(w)).toEqual(file("ALLOW"));
  expect(await w.exits(1, "apply", "--variant", "win")).toContain("fits f both at");
  await w.exits(1, "check");
  await w.exits(3, "resolve", "--variant", "win");
  w.edit(file("ALLOW", copy));
  await w.ok("resolve", "--continue");
  expect([await treeFor(w, "win"), await treeFor(w)]).toEqual([file("ALLOW", copy), file("ALLOW")]);
});
