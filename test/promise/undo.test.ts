import { expect, test } from "vitest";
import { breachesOfUndo } from "../../src/promise/undo.js";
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
