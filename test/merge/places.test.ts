import fc from "fast-check";
import { expect, test } from "vitest";
import { withoutSpace } from "../../src/base/bytes.js";
import { ChunkSet, chunksOf } from "../../src/merge/chunks.js";
import { changedRowsIn, listingsOf, otherPlaces } from "../../src/merge/places.js";
import { spliced, splices, text } from "./texts.js";

test("a search of other files finds the rows that a list of all their lines has", () => {
  const respaced = fc.constantFrom("", "if(a){", "r are 1\r\n", "\x01}\n", "\xa0}\n");
  let found = 0;
  fc.assert(
    fc.property(fc.array(fc.tuple(text, splices, respaced), { maxLength: 4 }), (files) => {
      const others = files.map(([base, changes, last], n) => ({
        path: `f${n}`,
        base: base.join(""),
        upstream: spliced(base, changes).join("") + last,
      }));
      const keys = new Set(others.flatMap(({ base, upstream }) => `${base}${upstream}`.split("\n").map(withoutSpace)));
      const { bases, targets } = otherPlaces(others);
      for (const side of ["base", "upstream"] as const) {
        const searched = side === "base" ? bases : targets;
        const listed = changedRowsIn(() => others.map((file) => listingsOf(file)[side]));
        for (const key of keys) {
          const [rows, expected] = [searched.find(key), listed.find(key)];
          expect([searched.count(key), rows.length]).toEqual([expected.length, expected.length]);
          expect(rows.every((row, n) => row === expected[n])).toBe(true);
          found += rows.length;
        }
      }
    }),
  );
  expect(found).toBeGreaterThan(100);
});

test("a file's sought chunks are those of all its chunks that are in the set", () => {
  const tail = fc.constantFrom("", "x".repeat(64), `${"x".repeat(130)}\r\n`, "\0\r\n");
  fc.assert(
    fc.property(text, splices, tail, (lines, changes, end) => {
      const sought = chunksOf(lines.join("") + end);
      const other = spliced(lines, changes).join("") + end;
      const expected = [...chunksOf(other)].filter(([chunk]) => sought.has(chunk));
      expect([...chunksOf(other, new ChunkSet([...sought.keys()]))]).toEqual(expected);
    }),
  );
  expect([...chunksOf(`${"x".repeat(130)}\r\na`)]).toEqual([
    ["x".repeat(64), 128],
    ["xx\n", 3],
    ["a", 1],
  ]);
});
