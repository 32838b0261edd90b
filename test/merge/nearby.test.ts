import { expect, test } from "vitest";
import { addedLinesTurnUp } from "../../src/merge/nearby.js";
import { numbered } from "../support/git.js";

const CHECK = "if (size > capacity)\n  return too_large;";
const base = numbered(100);
const after = (line: number, added = CHECK) => numbered(100, { [line]: `line ${line}\n${added}` });
const replacing = (line: number) => numbered(100, { [line]: CHECK });

test.each([
  ["two lines further on", after(5), after(7), true],
  ["indented otherwise, among other lines", after(5), after(5, `log();\n\t${CHECK}`), true],
  ["wrapped otherwise", after(5), after(5, CHECK.replace("\n", "")), true],
  ["in place of the same line", replacing(5), replacing(5), true],
  ["far away", after(5), after(80), false],
  ["only in part", after(5), after(5, "if (size > capacity)\n  abort();"), false],
  ["while the removed line stays", replacing(5), replacing(9), false],
  ["once, where the patch adds them twice", after(5, `${CHECK}\nline 6\n${CHECK}`), after(5), false],
  ["as the same short line", after(5, "break;"), after(6, "break;"), true],
  ["as a short line of a larger block", after(5, "break;"), after(6, "case 1:\nbreak;"), false],
  ["as a brace", after(5, "}"), after(6, "}"), false],
])("the added lines turn up %s", (_, patch, upstream, expected) => {
  expect(addedLinesTurnUp([{ base, patch, upstream }])).toBe(expected);
});

test("lines that were there already do not count", () => {
  const old = after(7);
  const patch = old.replace("line 5\n", `line 5\n${CHECK}\n`);
  expect(addedLinesTurnUp([{ base: old, patch, upstream: `${old}more\n` }])).toBe(false);
});

test("every file of the patch must agree", () => {
  const taken = { base, patch: after(5), upstream: after(6) };
  expect(addedLinesTurnUp([taken, { base, patch: after(5), upstream: base }])).toBe(false);
  expect(addedLinesTurnUp([taken, { base, patch: after(5, "}"), upstream: after(6, "other") }])).toBe(false);
  expect(addedLinesTurnUp([])).toBe(false);
});
