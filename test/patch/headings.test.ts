import { expect, test } from "vitest";
import { showsHeadings } from "../../src/patch/headings.js";
import { parsePatch } from "../../src/patch/parse.js";
import { rewritePatch } from "../../src/patch/rewrite.js";

const patchOf = (heading = "") =>
  parsePatch(`--- a/f\n+++ b/f\n@@ -2,3 +2,3 @@${heading}\n a\n-b\n+B\n c\n`, { file: "p" });
const change = (top: string) => ({
  path: "f",
  before: { mode: "100644", data: `${top}a\nb\nc\nd\n` },
  after: { mode: "100644", data: `${top}a\nB\nc\nd\n` },
});

test.each([
  [" int f()", "int f()\n", true],
  ["", "int f()\n", false],
  ["", "#include <x>\n", undefined],
])("a hunk with the heading %j below %j shows %s", (heading, top, shown) => {
  expect(showsHeadings(patchOf(heading), [change(top)])).toBe(shown);
});

test.each([
  [20, true, 2],
  [21, true, 23],
  [21, false, 2],
])("a hunk that moved by %i lines (for npm: %s) is stated at line %i", (moved, isForNpm, line) => {
  const next = change("#\n".repeat(1 + moved));
  const text = rewritePatch(patchOf(), [next], () => next.before, { strip: 1, undisturbed: () => false, isForNpm });
  expect(text).toContain(`@@ -${line},3`);
});
