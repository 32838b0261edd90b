import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { openConflicts } from "../../src/commands/resolve.js";
import { withMergedHunks } from "../../src/conflicts/merged-hunks.js";
import { mergeLines, regionLines } from "../../src/merge/three-way.js";
import type { LineConflict } from "../../src/replay/model.js";
import { numbered } from "../support/git.js";
import { text } from "../support/world.js";
import { open, paused } from "./screen.js";

const commentedOut = () =>
  paused([text(), text({ 5: "/* line 5", 15: "line 15 */", 30: "patched" })], text({ 5: "reworked" }));

it("cuts any merge into regions whose sides give upstream's file and the merged one", () => {
  const lines = fc.array(fc.constantFrom("a\n", "b\n", "c\n", "}\n", "\n"), { maxLength: 30, size: "max" });
  const edited = (base: string[], edits: [number, string[]][]) =>
    edits.reduce((now, [at, added]) => now.toSpliced(at % (now.length + 1), at % 3, ...added.slice(0, 2)), base);
  const edits = fc.array(fc.tuple(fc.nat(), lines), { maxLength: 4 });
  fc.assert(
    fc.property(lines, edits, edits, (base, one, other) => {
      const upstream = edited(base, one);
      const regions = mergeLines(base, upstream, edited(base, other));
      const pieces: (string | LineConflict)[] = [];
      for (const region of regions) {
        const { kind, base, upstream, patch, start } = region;
        if (kind === "conflict")
          pieces.push({ kind: "lines", path: "f", line: start.upstream + 1, base, upstream, patch });
        else if (typeof pieces.at(-1) === "string") pieces[pieces.length - 1] += regionLines(region).join("");
        else pieces.push(regionLines(region).join(""));
      }
      const cut = withMergedHunks({ path: "f", mode: "100644", pieces }, upstream.join("")).pieces;
      const joined = (side: "upstream" | "patch") =>
        cut.flatMap((one) => (typeof one === "string" ? one : one[one.kind === "merged" ? side : "upstream"])).join("");
      expect(joined("upstream")).toBe(upstream.join(""));
      expect(joined("patch")).toBe(regions.flatMap(regionLines).join(""));
    }),
    { seed: 1, numRuns: 500 },
  );
});

describe("without the screen", () => {
  it("warns of an unbalanced answer until the other half is left out", async () => {
    const world = await commentedOut();
    expect((await world.json(0, "status")).trees[0].pause).toMatchObject({ command: "rebase", conflicts: 1, open: 1 });
    const taken = await world.json(0, "resolve", "--take", "upstream");
    expect(taken.warnings).toMatchObject([{ code: "unbalanced", file: "vendor/lib/f", line: 15 }]);
    expect(taken.merged).toMatchObject([
      { number: 2, line: 15, state: "kept", patch: ["line 15 */"] },
      { number: 3, line: 30 },
    ]);
    expect((await world.json(0, "resolve", "--leave-out", "f:15")).warnings).toEqual([]);
    expect((await world.report(0, "resolve", "--continue")).warnings).toEqual([]);
    expect(await world.rebuilt()).toEqual(text({ 5: "reworked", 30: "patched" }));
  });

  it("continues with a file that is upstream's again, and restores that after git reset", async () => {
    const world = await commentedOut();
    await world.ok("resolve", "--take", "upstream", "--leave-out", "f:15");
    world.inTree("reset", "--hard");
    await world.exits(3, "resolve", "--changed-by", "git");
    expect(world.files()).toEqual(text({ 5: "reworked", 30: "patched" }));
    await world.ok("resolve", "--leave-out", "f", "--continue");
    expect(await world.rebuilt()).toEqual(text({ 5: "reworked" }));
  });

  it("warns once on continuing, also for a file that was edited by hand", async () => {
    const world = await commentedOut();
    world.edit(text({ 5: "mine", 15: "line 15 */" }));
    expect((await world.ok("resolve", "--list", "--continue")).match(/\[unbalanced]/g)).toHaveLength(1);
  });

  it("leaves out and puts back whole files, and keeps edits and answers around a hunk", async () => {
    const others = { gone: "gone\n", old: numbered(9), logo: "\0a", g: numbered(20) };
    const patched = { added: "new\n", renamed: numbered(9), logo: "\0b", g: numbered(20, { 3: "x", 18: "y" }) };
    const world = await paused(
      [
        { ...text(), ...others },
        { ...text({ 5: "five" }), ...patched },
      ],
      { ...text({ 5: "early" }), ...others },
    );
    const atPause = world.files();
    const all = (await world.json(0, "resolve", "--hunks")).merged.map(({ number }: { number: number }) => `${number}`);
    await world.ok("resolve", ...all.flatMap((number: string) => ["--leave-out", number]));
    expect(world.files()).toEqual({ ...others, f: atPause.f });
    expect((await openConflicts({ cwd: world.root })).withHunksLeftOut()).toContain("added");
    await world.ok("resolve", ...all.flatMap((number: string) => ["--put-back", number]));
    expect(world.files()).toEqual(atPause);
    await world.exits(2, "resolve", "--leave-out", "1");

    world.edit({ g: `top\n${patched.g}` });
    await world.ok("resolve", "--take", "patch", "--leave-out", "g:18", "--leave-out", "gone", "--leave-out", "added");
    await world.ok("resolve", "--continue");
    const { added, ...kept } = patched;
    const g = `top\n${numbered(20, { 3: "x" })}`;
    expect(await world.rebuilt()).toEqual({ ...text({ 5: "five" }), ...kept, gone: "gone\n", g });
  });
});

describe("on the screen", () => {
  it("asks before continuing with an unbalanced file, and leaves a hunk out", async () => {
    const world = await commentedOut();
    const screen = await open(world);
    expect(await screen.press("1 c")).toContain("[unbalanced] f:15");
    expect(screen.outcome()).toBeUndefined();
    expect(await screen.press("n H Space")).not.toContain("[unbalanced]");
    expect(await screen.press("j Space z")).toMatch(/\[ ] left out +f:15.*\[x] kept +f:30/s);
    await screen.press("Esc c");
    expect(screen.outcome()).toBe("done");
    expect(await world.rebuilt()).toEqual(text({ 5: "reworked", 30: "patched" }));
  });
});
