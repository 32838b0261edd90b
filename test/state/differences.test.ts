import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod/mini";
import { applyDifference, differenceOf } from "../../src/state/differences.js";
import { decodeRecord, encodeRecord, recordFormat } from "../../src/state/record.js";
import { numbered } from "../support/git.js";

const edit = fc.record({ at: fc.nat(), removed: fc.nat(3000), added: fc.string({ unit: "binary-ascii" }) });

test("a difference gives back the new text, whatever was edited", () => {
  const texts = fc.constantFrom("", numbered(3000), "same line\n".repeat(3000), "\0\xff".repeat(9000));
  fc.assert(
    fc.property(texts, fc.array(edit), (old, edits) => {
      const now = edits.reduce((text, { at, removed, added }) => {
        const start = at % (text.length + 1);
        return text.slice(0, start) + added + text.slice(start + removed);
      }, old);
      expect(applyDifference(old, differenceOf(old, now))).toBe(now);
    }),
  );
});

const file = z.optional(z.object({ data: z.string() }));
const schema = z.array(z.object({ before: file, after: file }));
const whole = recordFormat(schema);
const short = { ...recordFormat(schema, (older) => older), hasDifferences: true };
const stored = (format, value) => Buffer.from(encodeRecord(format, value).join(""), "latin1");
const versions = Array.from({ length: 30 }, (_, n) => ({
  data: numbered(3000, { [n + 1]: "top", [1000 + n]: "middle\nand more", [2900 + n]: "end" }),
}));
const changes = [
  ...versions.map((after, n) => ({ before: versions[n - 1], after })),
  { before: versions[29], after: versions[0] },
  { before: { data: "only its mode changes" }, after: { data: "only its mode changes" } },
  { before: versions[0], after: { data: "" } },
  { before: versions[0] },
];

test("a chain of changes to one file takes little more room than the file, and an older record still opens", () => {
  expect(stored(short, changes).length).toBeLessThan(2 * versions[0].data.length);
  for (const format of [short, whole]) expect(decodeRecord(short, stored(format, changes), "plan")).toEqual(changes);
});

test("a difference that reaches outside its file is damage", () => {
  const damaged = stored(short, changes).toString("latin1").replace('"runs":[[', '"runs":[[999999,5],[');
  expect(() => decodeRecord(short, Buffer.from(damaged, "latin1"), "plan")).toThrow("damaged");
});
