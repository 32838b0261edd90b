import fc from "fast-check";
import { expect, test } from "vitest";
import { Joiner, slicesOf } from "../../src/base/bytes.js";
import { applyPatch } from "../../src/patch/apply.js";
import { bodyOf, changedText, hasSign, leaves, linesIn, sideText, signsOf } from "../../src/patch/hunk-body.js";
import { parsePatch } from "../../src/patch/parse.js";

const SIGNS = [" ", "-", "+"] as const;

test("a hunk's body gives back its lines, whatever they begin with and however they end", () => {
  const text = fc.tuple(fc.constantFrom("", "a", "\\", "+", "-", "\r"), fc.constantFrom("\n", "\n", ""));
  const line = fc.record({ sign: fc.constantFrom(...SIGNS), text: text.map((parts) => parts.join("")) });
  fc.assert(
    fc.property(fc.array(line), (lines) => {
      const hunk = { body: bodyOf(lines) };
      const without = (other: string) => lines.filter(({ sign }) => sign !== other);
      expect(linesIn(hunk)).toEqual(lines);
      expect([signsOf(hunk), sideText(hunk, "before"), sideText(hunk, "after"), changedText(hunk)]).toEqual([
        lines.map(({ sign }) => sign).join(""),
        ...["+", "-"].map((other) => without(other).reduce((all, { text }) => all + text, "")),
        without(" ").reduce((all, { sign, text }) => all + sign + text, ""),
      ]);
      const after = sideText(hunk, "after");
      for (const other of [after, `${after}a`, after.slice(0, -1), after.replace("a", "b"), sideText(hunk, "before")])
        expect(leaves(hunk, other)).toBe(other === after);
      for (const sign of SIGNS) expect(hasSign(hunk, sign)).toBe(without(sign).length < lines.length);
    }),
  );
});

test.each([
  ["a blank line with no sign", "\n-a\n\\ No newline at end of file\n+b\n", [" \n", "-a", "+b\n"]],
  ["a byte order mark", " x\n\xef\xbb\xbf-a\n+b\n", [" x\n", "-a\n", "+b\n"]],
  ["no last newline", " x\r\n-a\r\n+b", [" x\r\n", "-a\r\n", "+b\r\n"]],
  ["no newline after the marker", " x\n-a\n+b\n\\ No newline at end of file", [" x\n", "-a\n", "+b"]],
])("a hunk with %s is read line for line", (_, body, expected) => {
  const { sections } = parsePatch(`--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n${body}`, { file: "p" });
  expect(linesIn(sections[0].hunks[0]).map(({ sign, text }) => sign + text)).toEqual(expected);
});

test("a wrong idea of a new file's content changes no result", () => {
  const patch = parsePatch("--- /dev/null\n+++ b/f\n@@ -0,0 +1,2 @@\n+a\n+b\n", { file: "p" });
  for (const data of ["a\nb\n", "a\nb", "a\nc\n", "a\nb\nc\n", ""]) {
    const { changes } = applyPatch(patch, () => undefined, { likely: () => ({ mode: "100755", data }) });
    expect(changes.map(({ after }) => after)).toEqual([{ mode: "100644", data: "a\nb\n" }]);
  }
});

test("many pieces and large slices keep their order", () => {
  const pieces = Array.from({ length: 10_000 }, (_, n) => `${n}`.padEnd(250));
  const joiner = new Joiner();
  for (const piece of pieces) joiner.add(piece);
  const slices = [...slicesOf(joiner.join())];
  expect([slices.length, slices.join("") === pieces.join("")]).toEqual([3, true]);
});
