import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { audit, lineCounts } from "../../src/audit/audit.js";
import { mergeText } from "../../src/merge/three-way.js";
import { Tree } from "../../src/objects/tree.js";
import { numbered } from "../support/git.js";
import { treeOf } from "../support/memory.js";
import { text } from "../support/world.js";
import { applied, ONE } from "../support/worlds.js";

const file = (data: string) => ({ mode: "100644" as const, data });

async function costOf(base: string, patched: string, target: string, result: string) {
  const change = (before: string, after: string) => [{ path: "f", before: file(before), after: file(after) }];
  const trees = { base: treeOf({ f: base }), target: treeOf({ f: target }) };
  const [cost] = await audit([{ old: change(base, patched), now: change(target, result) }], trees);
  return lineCounts(cost);
}

describe("the audit's counts", () => {
  const lines = fc.array(fc.constantFrom("a\n", "b\n", "c\n", "}\n", "\n", "d\n", "e\n"), { maxLength: 3 });
  const slots = fc.array(fc.tuple(lines, lines, fc.constantFrom("same", "same", "upstream", "patch", "both")), {
    maxLength: 12,
  });

  test("are zero for every clean merge", async () => {
    await fc.assert(
      fc.asyncProperty(slots, async (parts) => {
        const side = (name: string) =>
          parts.map(([old, now, by]) => (by === name || by === "both" ? now : old).join("")).join("");
        const [base, upstream, patch] = [parts.map(([old]) => old.join("")).join(""), side("upstream"), side("patch")];
        const merged = mergeText(base, upstream, patch);
        fc.pre(merged !== undefined);
        expect(await costOf(base, patch, upstream, merged as string)).toEqual({ lost: 0, undone: 0 });
      }),
      { numRuns: 2000 },
    );
  });

  test.each([
    ["a hunk that is left out", { 20: "up", 5: "one" }, { lost: 2, lostRemovals: 1, undone: 0 }],
    ["upstream's change that is taken back", { 5: "one", 30: "two" }, { lost: 0, undone: 2, undoneRemovals: 1 }],
    ["a line of one's own on top", { 5: "one", 20: "up", 30: "two", 31: "more" }, { lost: 0, undone: 0 }],
  ])("show %s", async (_, result, cost) => {
    const [patched, target] = [numbered(40, { 5: "one", 30: "two" }), numbered(40, { 20: "up" })];
    expect(await costOf(numbered(40), patched, target, numbered(40, result))).toEqual(cost);
  });

  test("take a change with no lines as one line", async () => {
    const empty = Tree.empty(treeOf({}).reader);
    const old = [
      { path: "bin", after: file("\0") },
      { path: "empty", after: file("") },
    ];
    expect(lineCounts((await audit([{ old, now: [] }], { base: empty, target: empty }))[0]).lost).toBe(2);
  });
});

describe("a patch's report", () => {
  test.each([
    ["patch", { lost: 0, undone: 3 }],
    ["upstream", { lost: 1, undone: 0 }],
    ["both", { lost: 0, undone: 0 }],
  ])("says what taking %s costs", async (side, cost) => {
    const w = await applied();
    await w.exits(3, "rebase", "--to", w.upstream.commit(text({ 5: "x\ny\nz" })));
    await w.ok("resolve", "--take", side);
    expect((await w.report(0, "resolve", "--continue")).patches).toMatchObject([cost, { lost: 0, undone: 0 }]);
  });

  test("counts nothing as lost that upstream took and then changed", async () => {
    const w = await applied([text(), text({ 5: "limit = 1" })]);
    w.upstream.commit(text({ 5: "limit = 1" }));
    const to = w.upstream.commit(text({ 5: "limit = 1 /* enough */" }));
    expect((await w.report(0, "rebase", "--to", to)).patches).toMatchObject([{ action: "dropped", lost: 0 }]);
  });
});

test("a remembered answer that undoes upstream's change to another file is refused, and nothing is written", async () => {
  const w = await applied([
    { ...text(), g: "old\n" },
    { ...text(ONE), g: "old\n" },
  ]);
  const to = w.upstream.commit({ ...text({ 5: "up" }), g: "fixed\n" });
  await w.exits(3, "rebase", "--to", to);
  w.edit({ ...text({ 5: "both" }), g: "old\n" });
  await w.exits(3, "rebase", "--continue");
  expect((await w.report(0, "rebase", "--continue", "--changed-by", "me")).patches).toMatchObject([{ undone: 3 }]);
  await w.ok("undo");
  const before = w.sources();
  expect((await w.json(2, "rebase", "--to", to)).error.code).toBe("audit-failed");
  expect(w.sources()).toEqual(before);
  await w.ok("rebase", "--to", to, "--accept-losses");
  expect(w.files().g).toBe("old\n");
});
