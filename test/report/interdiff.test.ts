import fc from "fast-check";
import { expect, test } from "vitest";
import { renderReview } from "../../src/render/review-formats.js";
import { interdiff } from "../../src/report/interdiff.js";

const file = (data: string) => ({ mode: "100644" as const, data });
const change = (path: string, before: string, after: string) => {
  const lines = (letters: string) => file([...letters].map((one) => `${one}\n`).join(""));
  return { path, before: lines(before), after: lines(after) };
};
/** A note's wording is left out. */
const compared = (old, now) => interdiff(old, now, new Map())?.map((line) => (line.startsWith(" (") ? "note" : line));
const OLD = [change("f", "abcdef", "aXbcdeYf")];

test("a patch that has only followed upstream shows nothing", () => {
  expect(compared(OLD, [change("f", "ZabcQdef", "ZaXbcQdeYf")])).toBeUndefined();
  expect(compared(OLD, [change("f", "aBcdef", "aXBcdeYf")])).toBeUndefined();
});

test.each([
  ["its own line, beside another edit", OLD, "abcXdeZf", ["note", "-+X", "note", "++X", "note", "-+Y", "++Z"]],
  ["a line of upstream's", OLD, "XbcadeYf", ["note", "+-a", "note", "++a"]],
  ["a line of upstream's, in a new patch", [], "bcadef", ["note", "+-a", "note", "++a"]],
])("a patch that moves %s shows it", (_, old, after, lines) => {
  expect(compared(old, [change("f", "abcdef", after)])).toEqual(["## f", ...lines]);
});

test("a line that an answer to a conflict put elsewhere is shown with both places", () => {
  expect(compared(OLD, [change("f", "aBcdef", "aBcXdeYf")])).toEqual(["## f", "note", "-+X", "note", "++X"]);
});

test("an answer shows only what it changed in a long hunk", () => {
  const lines = compared([change("f", "abc", "aXYZc")], [change("f", "aBc", "aXYZc")]);
  expect(lines).toEqual(["## f", "--b", "+-B"]);
});

test("a line that one file loses and another gains is shown", () => {
  const now = [change("f", "abcdef", "aXbcdef"), change("g", "z", "zY")];
  expect(compared(OLD, now)).toEqual(["## f", "-+Y", "## g", "++Y"]);
});

test("a link's target is shown, and so is the text that replaces a link", () => {
  const link = { mode: "120000" as const, data: "../key" };
  expect(compared([], [{ path: "f", after: link }])?.join()).toContain("../key");
  expect(compared([], [{ path: "f", before: link, after: file("X\n") }])).toContain("++X");
});

test("for one old patch and one new file, two different results never get the same review", () => {
  const lines = ["a\n", "b\n", "}\n", "\n", "a \n", "a\r\n", "\xe9\n", "\xe8\n", "a"];
  const texts = fc.array(fc.constantFrom(...lines), { maxLength: 5 }).map((some) => some.join(""));
  const version = fc.oneof(
    { weight: 12, arbitrary: texts.map(file) },
    fc.constantFrom(undefined, file("\0"), file("\0a"), { mode: "100755", data: "a\n" }, { mode: "120000", data: "a" }),
  );
  const patchOf = (before, after) =>
    JSON.stringify(before) === JSON.stringify(after) ? [] : [{ path: "f", before, after }];
  const property = fc.property(
    version,
    version,
    version,
    fc.array(version, { minLength: 40 }),
    (base, old, target, results) => {
      const seen = new Map();
      for (const result of results) {
        const lines = interdiff(patchOf(base, old), patchOf(target, result), new Map(), { isExact: true });
        const patch = { file: "1.patch", subject: "", change: "changed", lost: 0, undone: 0, interdiff: lines };
        const trees = [{ name: "lib", patches: [patch], settings: [], warnings: [] }];
        for (const format of ["text", "markdown", "html"] as const) {
          const review = renderReview({ version: 1, command: "review", since: "", trees }, format);
          if (seen.has(review)) expect(result, review).toEqual(seen.get(review));
          seen.set(review, result);
        }
      }
    },
  );
  fc.assert(property, { numRuns: 150 });
});
