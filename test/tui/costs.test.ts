import fc from "fast-check";
import { expect, it } from "vitest";
import { costOf } from "../../src/conflicts/answer-cost.js";
import { type Files, numbered } from "../support/git.js";
import { text, World } from "../support/world.js";
import { open, paused, twoConflicts } from "./screen.js";

/** The patch rewrites a line that upstream has made four of. */
const overNewCode = () => paused([text(), text({ 5: "patched" })], text({ 5: "early\nnew a\nnew b\nnew c" }));

it("gives the cost of each side before it is taken, and of the answer after", async () => {
  const world = await overNewCode();
  const costs = { upstream: { lost: 1, undone: 0 }, patch: { lost: 0, undone: 4 } };
  expect((await world.json(0, "resolve", "--list")).conflicts).toMatchObject([{ state: "open", costs }]);
  expect(await world.ok("resolve", "--list")).toMatch(/--take patch .*4 lines/);
  const screen = await open(world);
  expect(screen.text()).toMatch(/1 upstream .*1 line[\s\S]*2 patch .*4 lines/);
  expect(await screen.press("2")).toMatch(/result .*4 lines/);
  expect((await world.json(0, "resolve", "--take", "both", "--at", "1")).conflicts[0].cost).toEqual({
    lost: 0,
    undone: 0,
  });
  expect(await world.ok("resolve", "--take", "patch", "--at", "1")).toContain("4 lines");
});

it.each<[string, Files, Files, Files, object]>([
  ["the patch deletes", { g: "a\nb\n" }, {}, { g: "a\nb\nc\nd\ne\n" }, { upstream: { lost: 2 }, patch: { undone: 3 } }],
  ["upstream deletes", { g: "a\nb\n" }, { g: "a\nb\nc\n" }, {}, { upstream: { lost: 1 }, patch: { undone: 2 } }],
  [
    "a folder is in the way of",
    {},
    { g: "a\n" },
    { "g/x": "1\n2\n", "g/y": "3\n" },
    { upstream: { lost: 1 }, patch: { undone: 3 } },
  ],
  [
    "both sides change as binary",
    { g: "\0a" },
    { g: "\0b" },
    { g: "\0c" },
    { upstream: { overruled: "patch" }, patch: { overruled: "upstream" } },
  ],
])("gives the costs for a file that %s", async (_, base, patched, upstream, costs) => {
  const world = await paused(
    [
      { ...text(), ...base },
      { ...text(), ...patched },
    ],
    { ...text(), ...upstream },
  );
  expect((await world.json(0, "resolve", "--list")).conflicts.at(-1)).toMatchObject({ kind: "file", costs });
});

it("finds nothing given up of the side that is taken, and all of a side's change in the base", () => {
  const lines = fc
    .uniqueArray(fc.integer({ min: 0, max: 15 }))
    .map((all) => all.sort((a, b) => a - b).map((n) => `${n}\n`));
  fc.assert(
    fc.property(lines, lines, lines, (base, upstream, patch) => {
      const conflict = { kind: "lines" as const, path: "f", line: 1, base, upstream, patch };
      const cost = (result: string[]) => costOf({ number: 1, conflict, state: "edited", text: result.join("") });
      const changed = (side: string[]) =>
        [...base, ...side].filter((line) => base.includes(line) !== side.includes(line));
      // What both sides did counts once, as upstream's.
      const own = changed(patch).filter((line) => !changed(upstream).includes(line));
      expect([cost(upstream)?.undone, cost(patch)?.lost]).toEqual([0, 0]);
      const removals = (some: string[]) => some.filter((line) => base.includes(line)).length || undefined;
      expect(cost(base)).toEqual({
        ...{ lost: own.length, lostRemovals: removals(own) },
        ...{ undone: changed(upstream).length, undoneRemovals: removals(changed(upstream)) },
      });
    }),
  );
});

it("reports what is open now after q, and so does resolve later", async () => {
  const world = await twoConflicts();
  const screen = await open(world);
  await screen.press("2 q");
  const now = { status: "conflict", undone: 1, lost: 0, hunks: [{ method: "resolved" }, { status: "conflict" }] };
  expect(screen.controller.report?.trees[0].patches).toMatchObject([now]);
  expect((await world.report(3, "resolve")).patches).toMatchObject([now]);
  await world.ok("resolve", "--take", "upstream");
  expect((await world.report(3, "resolve")).patches).toMatchObject([{ status: "merged", undone: 1, lost: 1 }]);
  const again = await open(world);
  await again.press("d q");
  expect(again.controller.report?.trees[0].patches).toMatchObject([{ method: "skipped" }]);
});

it("reports answers to hunks that fail at their own pin, and to whole files", async () => {
  const world = new World();
  const diff = world.upstream.diff({ ...text(), g: "g\n" }, { ...text({ 5: "five", 30: "thirty" }), g: "h\n" });
  world.declare(world.upstream.commit({ f: numbered(40, { 5: "early", 30: "late" }) }), { "1.patch": diff });
  await world.exits(3, "resolve");
  const statuses = async () => (await world.report(3, "resolve")).patches[0].hunks.map(({ status }) => status);
  await world.ok("resolve", "--take", "patch", "--at", "3");
  expect(await statuses()).toEqual(["conflict", "merged", "conflict"]);
  await world.ok("resolve", "--take", "upstream", "--at", "g");
  expect(await statuses()).toEqual(["conflict", "merged", "merged"]);
});
