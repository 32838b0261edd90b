import fc from "fast-check";
import { expect, test } from "vitest";
import { changedWords } from "../../src/merge/words.js";

function marked(a: string, b: string) {
  const ranges = changedWords(a, b);
  return [ranges.a.map(({ start, end }) => a.slice(start, end)), ranges.b.map(({ start, end }) => b.slice(start, end))];
}

test.each([
  ["run(op, rules);", "runAll(op, rules, x);", ["run"], ["runAll", ", x"]],
  ["a b c d", "a x y d", ["b c"], ["x y"]],
  ["  a", "\ta", ["  "], ["\t"]],
  ["café 😀", "cafè 😁", ["café 😀"], ["cafè 😁"]],
  ["打开文件", "打包文件", ["开"], ["包"]],
  ["same", "same", [], []],
])("marks whole words of %j and %j", (a, b, inA, inB) => {
  expect(marked(a, b)).toEqual([inA, inB]);
});

test("a very long line is marked from its first difference to its last", () => {
  const middle = " x".repeat(100_000);
  expect(changedWords(`=a${middle} a=`, `=b${middle} b=`).a).toEqual([{ start: 1, end: middle.length + 4 }]);
  expect(marked(`${middle} old${middle}`, `${middle} new${middle}`)).toEqual([["old"], ["new"]]);
});

test("what is left unmarked is the same on both sides", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b", " ", "(", "é", "😀", "😁"), maxLength: 30 });
  const unmarked = (whole: string, ranges: { start: number; end: number }[]) =>
    ranges.reduceRight((rest, { start, end }) => rest.slice(0, start) + rest.slice(end), whole).replaceAll(" ", "");
  fc.assert(
    fc.property(text, text, (a, b) => {
      const ranges = changedWords(a, b);
      expect(unmarked(a, ranges.a)).toBe(unmarked(b, ranges.b));
    }),
  );
});
