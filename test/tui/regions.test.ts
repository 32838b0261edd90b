import fc from "fast-check";
import { expect, it } from "vitest";
import { splitLines } from "../../src/base/bytes.js";
import { CHOICES, type Choice, cutIntoRegions, textOf } from "../../src/conflicts/regions.js";
import type { ConflictedFile, LineConflict } from "../../src/replay/model.js";

const labels = { base: "v1", upstream: "v2", patch: "1.patch" };
// Few distinct lines, so that answers and merged text often look alike.
const line = fc.constantFrom("}\n", "\n", "a\n", "b\r\n", "=======\n");
const lines = fc.array(line, { maxLength: 3 });
const conflict = fc
  .record({ base: lines, upstream: lines, patch: lines })
  .map((sides): LineConflict => ({ kind: "lines", path: "f", line: 1, ...sides }));
const choice = fc.constantFrom(...CHOICES.filter((name) => name !== "proposal"));
const merged = fc.array(line, { minLength: 1, maxLength: 3 }).map((some) => some.join(""));
const answered = fc.array(fc.tuple(conflict, choice, merged), { minLength: 1, maxLength: 4 });

function fileWith(parts: [LineConflict, Choice, string][]) {
  const conflicted: ConflictedFile = {
    path: "f",
    mode: "100644",
    pieces: ["top\n", ...parts.flatMap(([one, , text]) => [one, text])],
  };
  const expected = ["top\n", ...parts.flatMap(([one, taken, text]) => [textOf(one, taken, labels) ?? "", text])];
  return { expected, cut: (texts: string[]) => cutIntoRegions(texts.join(""), conflicted, labels, expected) };
}

it("takes both sides of a hunk that does not fit without doubling its context", () => {
  const [base, upstream, patch] = ["expected", "found", "patched"].map((word) => ["above\n", `${word}\n`, "below\n"]);
  const reject: LineConflict = { kind: "misfit", path: "f", line: 1, base, upstream, patch };
  expect(textOf(reject, "both", labels)).toBe("above\nfound\npatched\nbelow\n");
  expect(textOf(reject, "both-patch-first", labels)).toBe("above\npatched\nfound\nbelow\n");
});

it("gives one text a piece, which join up to the file whatever was done to it", () => {
  const edits = fc.array(fc.tuple(fc.nat(40), fc.nat(4), fc.array(fc.oneof(line, fc.constant("no newline")))));
  const property = fc.property(answered, edits, (parts, splices) => {
    const { expected, cut } = fileWith(parts);
    const file = splitLines(expected.join(""));
    for (const [at, removed, added] of splices) file.splice(at, removed, ...added);
    expect(cut(file)).toHaveLength(expected.length);
    expect(cut(file).join("")).toBe(file.join(""));
  });
  fc.assert(property, { numRuns: 1000 });
});

it("finds an answer typed over one conflict, and leaves every other piece alone", () => {
  const property = fc.property(answered, fc.nat(), (parts, which) => {
    const { expected, cut } = fileWith(parts.map(([one, taken, text], n) => [one, taken, `${text}merged ${n}\n`]));
    const typed = expected.with(1 + 2 * (which % parts.length), "typed\n");
    expect(cut(typed)).toEqual(typed);
  });
  fc.assert(property, { numRuns: 1000 });
});

it("keeps an edit of merged text out of the open conflicts, even right next to one", () => {
  const property = fc.property(answered, fc.nat(), fc.nat(), fc.nat(1), (parts, which, at, removed) => {
    const { expected, cut } = fileWith(parts.map(([one, , text]) => [one, "open", text]));
    const index = 2 * (which % (parts.length + 1));
    const text = splitLines(expected[index]);
    const edited = expected.with(index, text.toSpliced(at % (text.length + 1), removed, "typed\n").join(""));
    expect(cut(edited)).toEqual(edited);
  });
  fc.assert(property, { numRuns: 1000 });
});
