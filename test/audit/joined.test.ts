import fc from "fast-check";
import { expect, test } from "vitest";
import { costOfAnswer } from "../../src/audit/audit.js";

/** `|` ends a line. */
const file = (rows: string) => (rows === "" ? "" : `${rows.replaceAll("|", "\n")}\n`);

function cost(...rows: string[]) {
  const [base, upstream, patch, result] = rows.map(file);
  const { lost, undone } = costOfAnswer({ base, upstream, patch, result });
  return [lost, undone];
}

test.each([
  ["different words of a line", "int n = f(1);", "const int n = f(1);", "int n = f(2);", "const int n = f(2);"],
  ["a word that each side takes out", "a b c d", "a c d", "a b c", "a c"],
  [
    "a rename, made in upstream's new lines",
    "old(1);",
    "old(1);|old(2);|old(3);",
    "now(1);",
    "now(1);|now(2);|now(3);",
  ],
  ["upstream's indentation", "  a|  b", "\ta|\tb", "  a|  new||  B b", "\ta|\tnew||\tB b"],
  ["upstream's line ends", "a|b", "a\r|b\r", "a|new|", "a\r|new\r|\r"],
  ["a line that upstream wrapped", "f(a, b, c);", "f(a,|  b, c);", "f(a, b, d);", "f(a,|  b, d);"],
  ["upstream's line, which has the patch's word", "cc -a x", "cc -a -b x y", "cc -a x y", "cc -a -b x y"],
])("it costs nothing to keep both changes: %s", (_, ...texts) => {
  expect(cost(...texts)).toEqual([0, 0]);
});

test.each<[string, string, string, string, string, number[]]>([
  ["the patch's side", "int n = f(1);", "const int n = f(1);", "int n = f(2);", "int n = f(2);", [0, 1]],
  ["the patch's side, where upstream took a word out", "a b c", "a c", "a b C", "a b C", [0, 1]],
  ["the patch's side, where upstream indented", "  f(1);", "    f(1);", "  f(2);", "  f(2);", [0, 1]],
  ["upstream's side, where the patch took a word out", "a b c", "A b c", "a c", "A b c", [1, 0]],
  ["upstream's side, which only moves that word", "a b c d", "a c d b", "a c d", "a c d b", [1, 0]],
  ["upstream's side, where the patch indented", "  f(1);", "  f(2);", "\tf(1);", "  f(2);", [1, 0]],
  ["one of two equal changes", "old|x|old", "other|x|old", "new|x|new", "other|x|new", [1, 0]],
  ["half of the patch's change", "f(a, b, c)", "f(a, B, c)", "f(A, b, C)", "f(A, B, c)", [1, 0]],
  ["a rename that also drops a call", "old(1);", "old(1);|x|old(2);", "now(1);", "now(1);|x", [0, 1]],
])("one side's change is given up by %s", (_, base, upstream, patch, result, expected) => {
  expect(cost(base, upstream, patch, result)).toEqual(expected);
});

test("a line costs something exactly when it lacks a side's word", () => {
  const slot = fc.tuple(fc.constantFrom("same", "upstream", "patch"), fc.boolean());
  fc.assert(
    fc.property(fc.array(slot, { minLength: 1, maxLength: 6 }), (slots) => {
      const line = (has: (by: string, isKept: boolean) => boolean) =>
        `f(${slots.map(([by, isKept], n) => `k${n}: ${by !== "same" && has(by, isKept) ? by : "base"}${n}`).join(", ")});`;
      const [upstream, patch] = ["upstream", "patch"].map((side) => line((by) => by === side));
      const lacks = (side: string) => slots.some(([by, isKept]) => by === side && !isKept);
      const [lost, undone] = cost(
        line(() => false),
        upstream,
        patch,
        line((_, isKept) => isKept),
      );
      expect([lost > 0, undone > 0]).toEqual([lacks("patch"), lacks("upstream")]);
    }),
  );
});
