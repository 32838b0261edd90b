import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { splitLines } from "../../src/base/bytes.js";
import { Lines } from "../../src/base/lines.js";
import { diffLines } from "../../src/patch/diff.js";
import { scratch } from "../support/git.js";
import { lines, spliced, splices, text } from "./texts.js";

const folder = scratch();

/** One character a line: kept, removed or added. Context stays on, since git trims the input without it. */
function gitMarks(a: string[], b: string[], readable: boolean) {
  writeFileSync(join(folder, "a"), a.join(""));
  writeFileSync(join(folder, "b"), b.join(""));
  const flags = ["--no-index", "-U1000000", readable ? "--indent-heuristic" : "--no-indent-heuristic"];
  const { stdout } = spawnSync("git", ["diff", ...flags, "a", "b"], { cwd: folder, maxBuffer: 1 << 28 });
  const body = stdout.toString().split("\n").slice(5, -1);
  return stdout.length > 0 ? body.map((row) => row[0]).join("") : " ".repeat(a.length);
}

function marks(a: string[], b: string[], readable: boolean) {
  let result = "";
  let done = 0;
  const edits = diffLines(a, b, { readable });
  expect(diffLines(new Lines(a.join("")), new Lines(b.join("")), { readable })).toEqual(edits);
  for (const edit of edits) {
    result += " ".repeat(edit.a.start - done) + "-".repeat(edit.a.end - edit.a.start);
    result += "+".repeat(edit.b.end - edit.b.start);
    done = edit.a.end;
  }
  return result + " ".repeat(a.length - done);
}

function random(seed: number) {
  let state = seed;
  return (below: number) => {
    state = (state * 48271) % 0x7fffffff;
    return state % below;
  };
}

test("edits name the ranges on both sides", () => {
  expect(diffLines(lines("a b c d"), lines("a x y c"))).toEqual([
    { a: { start: 1, end: 2 }, b: { start: 1, end: 3 } },
    { a: { start: 3, end: 4 }, b: { start: 4, end: 4 } },
  ]);
  expect(diffLines([], lines("a"))).toEqual([{ a: { start: 0, end: 0 }, b: { start: 0, end: 1 } }]);
  expect(diffLines([], [])).toEqual([]);
});

test.each([false, true])("chooses among equal diffs as git does (readable: %s)", (readable) => {
  const related = fc.tuple(text, splices).map(([a, changes]) => [a, spliced(a, changes)] as const);
  fc.assert(
    fc.property(fc.oneof(related, fc.tuple(text, text)), ([a, b]) => {
      expect(marks(a, b, readable)).toBe(gitMarks(a, b, readable));
    }),
    { numRuns: 200 },
  );
});

test("counts the lines of a long common head and tail, as git does", () => {
  const long = fc.array(text, { maxLength: 40, size: "max" }).map((parts) => parts.flat());
  fc.assert(
    fc.property(long, text, text, long, (head, one, other, tail) => {
      const [a, b] = [one, other].map((middle) => [...head, ...middle, ...tail]);
      expect(marks(a, b, false)).toBe(gitMarks(a, b, false));
    }),
    { numRuns: 60 },
  );
});

test("an indexed file has the lines that splitting it gives", () => {
  const data = fc.string({ unit: fc.constantFrom("a", "b", "\n", "\r") });
  fc.assert(
    fc.property(data, fc.nat(8), fc.nat(8), (bytes, start, end) => {
      const [indexed, split] = [new Lines(bytes), splitLines(bytes)];
      expect([indexed.length, indexed.slice(), indexed.slice(start, end)]).toEqual([
        split.length,
        split,
        split.slice(start, end),
      ]);
      expect([indexed.at(start), indexed.at(-end)]).toEqual([split.at(start), split.at(-end)]);
      expect(indexed.text(start, end)).toBe(split.slice(start, end).join(""));
    }),
  );
});

test("passes over common lines inside a rewritten block as git does", () => {
  const next = random(3);
  for (let round = 0; round < 20; round++) {
    const draw = () => Array.from({ length: 300 }, () => (next(5) === 0 ? "}\n" : `${next(4000)}\n`));
    const [a, b] = [draw(), draw()];
    expect(marks(a, b, false)).toBe(gitMarks(a, b, false));
  }
});

test.each([
  { size: 4000, alphabet: 40, oneIn: 1 },
  { size: 100_000, alphabet: 5000, oneIn: 30 },
])("takes git's short cuts on a costly diff of $size lines", ({ size, alphabet, oneIn }) => {
  const next = random(7);
  const a = Array.from({ length: size }, () => `${next(alphabet)}\n`);
  const b = a.flatMap((row) => (next(oneIn) ? [row] : Array.from({ length: next(3) }, () => a[next(size)] as string)));
  expect(marks(a, b, false) === gitMarks(a, b, false)).toBe(true);
});

test("words of decoded text differ even where their low bytes are the same", () => {
  const edits = diffLines(["a", "\u4e2d", "b"], ["x", "\u002d", "y"]);
  expect(edits).toEqual([{ a: { start: 0, end: 3 }, b: { start: 0, end: 3 } }]);
});
