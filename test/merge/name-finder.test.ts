import fc from "fast-check";
import { expect, test } from "vitest";
import { hasWholeWord, nameFinder } from "../../src/merge/tokens.js";

const word = fc.nat(150).map((n) => `w${"_\xe9"[n % 2]}${n}`);
const name = fc
  .tuple(fc.array(word, { minLength: 1, maxLength: 2 }), fc.constantFrom(".", "::"))
  .map(([words, mark]) => words.join(mark));

test.each([0, 40])("a name is found where it overlaps a part of another, among %i more names", (more) => {
  const names = ["a.a", ...Array.from({ length: more }, (_, n) => `w${n}`)];
  expect(nameFinder(names)("xa.a.a")).toEqual(["a.a"]);
});

test("one pass finds the names that a search for each finds, however many there are", () => {
  let found = 0;
  fc.assert(
    fc.property(
      fc.uniqueArray(name, { maxLength: 120, size: "max" }),
      fc.array(name, { size: "medium" }),
      (names, others) => {
        const text = [...others, ...names.filter((_, n) => n % 3 === 0)].join(" (\n");
        const expected = names.filter((one) => hasWholeWord(text, one));
        expect(nameFinder(names)(text).sort()).toEqual(expected.sort());
        found += expected.length;
      },
    ),
  );
  expect(found).toBeGreaterThan(100);
});
