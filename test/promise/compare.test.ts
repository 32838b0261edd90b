import fc from "fast-check";
import { expect, test } from "vitest";
import { mergeText } from "../../src/merge/three-way.js";
import { breachesOf } from "../../src/promise/compare.js";
import { breachesOfMerge, claimsOf, missingFrom, newLinesOf } from "../../src/promise/merge.js";
import { inverse } from "../../src/replay/files.js";

const lines = (letters: string) => [...letters].map((one) => `${one}\n`);
const file = (letters: string, mode = "100644") => ({ mode, data: lines(letters).join("") });
const patch = (before: string, after: string, path = "f") => [{ path, before: file(before), after: file(after) }];
const words = (breaches) =>
  breaches.map(({ path, line, isExtra }) =>
    line ? `${path}:${isExtra ? "+" : "-"}${line.trim()}` : `${path}: misplaced`,
  );
const judged = (comparison) => words(breachesOf(comparison));

const old = [patch("abcdefg", "aXbcdefg"), patch("aXbcdefg", "aXbcdefYg")];
const resulting = (letters: string) => [patch("abcdefg", letters)];

test.each([
  ["the same result from other patches", resulting("aXbcdefYg"), []],
  ["a patch that is left out", resulting("aXbcdefg"), ["f:-Y"]],
  ["a line in another place", resulting("abXcdefYg"), ["f: misplaced"]],
  ["a change to another file", [...old, patch("a", "ab", "g")], ["g:+b"]],
  [
    "a new mode",
    [...old, [{ path: "f", before: file("aXbcdefYg"), after: file("aXbcdefYg", "100755") }]],
    ["f:-(a file of mode 100644)", "f:+(a file of mode 100755)"],
  ],
])("move, squash, split and rename: %s", (_, now, breaches) => {
  expect(judged({ old, now })).toEqual(breaches);
});

test.each([
  ["the tree as it was left", "aXbcZefYg", []],
  ["half of the edit", "aXbcdZefYg", ["f:+d"]],
  ["the edit in another place", "aXbZcefYg", ["f: misplaced"]],
])("refresh and new: %s", (_, result, breaches) => {
  expect(judged({ old, now: resulting(result), asked: [patch("aXbcdefYg", "aXbcZefYg")] })).toEqual(breaches);
});

test("pick and import: a change that was written on another version must be there whole, once, and in its place", () => {
  const asked = [[...patch("QabcdefgQ", "QabcZdefgQ"), ...patch("h", "hH", "g")]];
  const header = patch("h", "hH", "g");
  expect(judged({ old, asked, now: [...resulting("aXbcZdefYg"), header] })).toEqual([]);
  expect(judged({ old, asked, now: resulting("aXbcZdefYg") })).toEqual(["g:-H"]);
  expect(judged({ old, asked, now: [...resulting("aXbcZZdefYg"), header] })).toEqual(["f:+Z"]);
  expect(judged({ old, asked, now: [...resulting("aXbcdZefYg"), header] })).toEqual(["f: misplaced"]);
});

test("drop: only that patch's change leaves, also from a file that a later patch renames", () => {
  const asked = [inverse(old[0])];
  expect(judged({ old, asked, now: resulting("abcdefYg") })).toEqual([]);
  expect(judged({ old, asked, now: old })).toEqual(["f:+X"]);
  expect(judged({ old, asked, now: [] })).toEqual(["f:-Y"]);
  const renaming = (letters: string) => [{ path: "g", oldPath: "f", before: file(letters), after: file(letters) }];
  const renamed = { old: [...old, renaming("aXbcdefYg")], asked };
  expect(judged({ ...renamed, now: [...resulting("abcdefYg"), renaming("abcdefYg")] })).toEqual([]);
  expect(judged({ ...renamed, now: [renaming("abcdefg")] })).not.toEqual([]);
});

test("an answer excuses its own region, and nothing else in the file or the patch", () => {
  const decided = [{ path: "f", lines: lines("XW") }];
  expect(judged({ old, decided, now: resulting("aWbcdefYg") })).toEqual([]);
  expect(judged({ old, decided, now: resulting("abcdefYg") })).toEqual([]);
  expect(judged({ old, decided, now: resulting("aWbcdefg") })).toEqual(["f:-Y"]);
  expect(judged({ old, decided, now: resulting("aWbcdeYfg") })).toEqual(["f: misplaced"]);
  expect(judged({ old, decided, now: [...old, patch("a", "aW", "g")] })).toEqual(["g:+W"]);
});

test("every clean merge of changes that differ passes, however its lines repeat", () => {
  const run = fc.stringMatching(/^[ab}]{0,3}$/);
  const slots = fc.array(fc.tuple(run, run, fc.constantFrom("", "", "queue", "asked")), { maxLength: 10 });
  const property = fc.property(slots, (parts) => {
    const side = (name: string) =>
      parts.map(([was, is, by]) => (by === name ? is + name[0].toUpperCase() : was)).join("");
    const [base, queue, asked] = [side("none"), side("queue"), side("asked")];
    const data = mergeText(file(base).data, file(queue).data, file(asked).data);
    fc.pre(data !== undefined);
    const now = [[{ path: "f", before: file(base), after: { mode: "100644", data } }]];
    const isShared = file(queue).data.length + file(asked).data.length - file(base).data.length !== data.length;
    fc.pre(!isShared);
    expect(judged({ old: [patch(base, queue)], now, asked: [patch(base, asked)] })).toEqual([]);
  });
  fc.assert(property, { numRuns: 500 });
});

/** Each side is upstream's file and the patched one. */
function merged(ancestor, current, incoming, [target, result], decided = []) {
  const side = ([base, patched]) => ({ result: [patch(base, patched)], upstream: () => file(base) });
  const claims = claimsOf(side(ancestor), [side(current), side(incoming)], () => file(target));
  return words(breachesOfMerge(claims, [patch(target, result)], decided));
}

test.each([
  ["both sides' changes", "abcYZ", []],
  ["a new line that is left out", "abcY", ["f:-Z"]],
  ["a line that a side took out", "aXbcYZ", ["f:+X"]],
  ["a line that both sides have, left out", "abcZ", ["f:-Y"]],
  ["a line of upstream's, left out", "acYZ", ["f:-b"]],
])("merge: %s", (_, result, breaches) => {
  expect(merged(["abc", "aXbcY"], ["abc", "abcY"], ["abc", "aXbcYZ"], ["abc", result])).toEqual(breaches);
});

test("merge: a change that one side has from upstream is not one that it dropped", () => {
  const [ancestor, took, reverted] = [
    ["abc", "aXbc"],
    ["aXbc", "aXbc"],
    ["abcU", "aXbcU"],
  ];
  expect(merged(ancestor, took, reverted, ["abcU", "aXbcU"])).toEqual([]);
  expect(merged(ancestor, took, reverted, ["abcU", "abcU"])).toEqual(["f:-X"]);
  expect(merged(ancestor, took, ["abc", "abc"], ["aXbc", "aXbc"])).toEqual([]);
});

test("merge: an answer excuses only its lines, and a new line of a message must stay", () => {
  const sides = [
    ["abc", "abc"],
    ["abc", "aXbcY"],
    ["abc", "aWbc"],
  ];
  const decided = [{ path: "f", lines: lines("XW") }];
  expect(merged(...sides, ["abc", "aWbcY"], decided)).toEqual([]);
  expect(merged(...sides, ["abc", "aWbc"], decided)).toEqual(["f:-Y"]);
  const wanted = newLinesOf(["Fix", "Other"], ["Fix\n\nCVE: 1", "Other"]);
  expect([missingFrom(["Other\n\nFix\n\nCVE: 1"], wanted), missingFrom(["Other\n\nFix"], wanted)]).toEqual([
    [],
    ["CVE: 1"],
  ]);
});

test("merge: lines stay in their places, unless the other side has moved them", () => {
  const [ancestor, added] = [
    ["abcde", "abcde"],
    ["abcde", "aXbcde"],
  ];
  expect(merged(ancestor, added, ["abcde", "abcdYe"], ["abcde", "aXbcdYe"])).toEqual([]);
  expect(merged(ancestor, added, ["abcde", "abcdYe"], ["abcde", "abXcdYe"])).toEqual(["f: misplaced"]);
  expect(merged(ancestor, added, ["abcde", "abcdYe"], ["abcde", "aXbcYde"])).toEqual(["f: misplaced"]);
  expect(merged(ancestor, added, ["abcde", "abced"], ["abcde", "aXbced"])).toEqual([]);
  expect(merged(ancestor, added, ["abcde", "abced"], ["abcde", "aXbcde"])).toEqual(["f: misplaced"]);
});

test.each([
  [0, "aXbcY", []],
  [0, "aXbc", ["f:-Y"]],
  [1, "aXbc", []],
  [1, "abc", ["f:-X"]],
  [1, "aXXbc", ["f:+X"]],
])("merge: with side %i preferred, the disputed lines are as it has them, in %s", (side, result, breaches) => {
  const sides = ["aXbcY", "aXbc"].map((letters) => ({ result: [patch("abc", letters)], upstream: () => file("abc") }));
  const preference = { side, disputed: [{ path: "f", lines: lines("XY") }] };
  const claims = claimsOf(sides[1], sides, () => file("abc"), { preference });
  expect(words(breachesOfMerge(claims, [patch("abc", result)], []))).toEqual(breaches);
});

test("merge: a change that both sides make, and that was found to be made already, must be there", () => {
  const side = (letters) => ({ result: [patch("abc", letters)], upstream: () => file("abc") });
  const claims = claimsOf(side("abc"), [side("aXbc"), side("aXbc")], () => file("abc"));
  const present = [{ path: "f", lines: lines("X") }];
  expect(words(breachesOfMerge(claims, [], [], present))).toEqual(["f:-X"]);
});

test("merge: no clean merge has a line in another place, however its lines repeat or move", () => {
  const edits = fc.array(fc.tuple(fc.nat(12), fc.nat(2), fc.stringMatching(/^[abcdX]{0,2}$/)), { maxLength: 3 });
  const edited = (text, some) =>
    some.reduce((all, [at, gone, added]) => all.slice(0, at) + added + all.slice(at + gone), text);
  const property = fc.property(fc.stringMatching(/^[a-f]{12}$/), edits, edits, (base, one, other) => {
    const [a, b] = [edited(base, one), edited(base, other)];
    const data = mergeText(file(base).data, file(a).data, file(b).data);
    fc.pre(data !== undefined);
    expect(merged([base, base], [base, a], [base, b], [base, data.replaceAll("\n", "")])).not.toContain("f: misplaced");
  });
  fc.assert(property, { numRuns: 500 });
});

test.each([
  ["aXbc", []],
  ["abXc", ["f: misplaced"]],
  ["abc", ["f:-X"]],
])("merge: a file that neither side changed must stay as it is (%s)", (result, breaches) => {
  const side = ["abc", "aXbc"];
  expect(merged(side, side, side, ["abc", result])).toEqual(breaches);
});
