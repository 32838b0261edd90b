import { expect, test } from "vitest";
import { afterAbort, breachesOfUndo } from "../../src/promise/undo.js";
import { numbered } from "../support/git.js";

const file = (changes = {}) => ({ mode: "100644" as const, data: numbered(20, changes) });
const moments = { path: "f", found: file(), left: file({ 3: "own" }), now: file({ 3: "own", 15: "later" }) };

test("an undo that takes back its own change and leaves a later one passes", () => {
  expect(breachesOfUndo([{ ...moments, result: file({ 15: "later" }) }])).toEqual([]);
});

test.each([
  ["reverts the later change too", { ...moments, result: file() }],
  ["leaves its own change", { ...moments, result: moments.now }],
  ["reverts a file that it never touched", { ...moments, left: file(), now: file({ 15: "later" }), result: file() }],
  ["deletes a later file", { path: "f", now: file() }],
])("an undo that %s is refused", (_, undoing) => {
  expect(breachesOfUndo([undoing])).not.toEqual([]);
});

const version = (letters: string) => ({ mode: "100644", data: [...letters].map((one) => `${one}\n`).join("") });

// The pause wrote U in place of b, and a conflict, <P>, in place of the patch's P.
test.each([
  ["an answer goes", "aUcdAefg", "abcdPefg", "abcdPefg"],
  ["an edit goes", "aUcd<P>efE", "abcdPefg", "abcdPefg"],
  ["a pulled line stays", "aUcd<P>efL", "abcdPefL", "abcdPefL"],
  ["it stays beside an answer", "aUcdAefL", "abcdPefL", "abcdPefL"],
  ["it stays where the paused tree was stashed, also next to the pause's lines", "abLcdPefg", "abLcdPefg", "abLcdPefg"],
  ["a commit of the paused tree is taken back", "aUcdAefg", "aUcdAefg", "abcdPefg"],
])("--abort: %s", (_, now, committed, result) => {
  const [found, paused] = [version("abcdPefg"), version("aUcd<P>efg")];
  const file = { unedited: found, found, back: found, committedThen: found, paused };
  expect(afterAbort({ ...file, now: version(now), committed: version(committed) })).toEqual(version(result));
});
