import { expect, test } from "vitest";
import { splitLines } from "../../src/base/bytes.js";
import { markDoubled } from "../../src/merge/doubled.js";
import { mergeLines } from "../../src/merge/three-way.js";
import { numbered } from "../support/git.js";

const file = (line: number, added?: string) =>
  splitLines(numbered(100, { 90: "return 0;", ...(added && { [line]: `line ${line}\n${added}` }) }));

test.each([
  ["the same line", "i++;", 7, "i++;", [[]]],
  ["the same line, which the file has elsewhere", "return 0;", 7, "return 0;", [[]]],
  ["one of upstream's list", "#include <a>", 7, "#include <a>\n#include <b>", [[]]],
  ["one of the patch's list", "#include <a>\n#include <b>", 7, "#include <a>", [["#include <b>\n"]]],
  ["a line far away", "i++;", 60, "i++;", []],
  ["a line of upstream's block", "free(p);", 7, "if (x) {\nfree(p);\n}", []],
  ["a line of the patch's block", "if x:\n  stop()", 7, "  stop()", []],
  ["a common line among others", "a();\nreturn 0;", 7, "b();\nreturn 0;", []],
  ["a brace", "}", 7, "}", []],
])("what is proposed when both sides add %s", (_, own, line, upstream, proposals) => {
  const regions = markDoubled(mergeLines(file(0), file(line, upstream), file(5, own)));
  expect(regions.filter(({ kind }) => kind === "conflict").map(({ proposal }) => proposal?.lines)).toEqual(proposals);
});
