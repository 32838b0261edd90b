import fc from "fast-check";
import { expect, it } from "vitest";
import { dialectFor, dialectOf, gitDialect } from "../../src/patch/dialect.js";
import { rewritePatch } from "../../src/patch/rewrite.js";
import { writeDiff } from "../../src/patch/write.js";
import { type Files, numbered } from "../support/git.js";
import { changesBetween, lines, parse, patched, patchedBy, reader, textEntry, treePairs } from "./support.js";

const BEFORE = { f: numbered(40), g: numbered(40) };
const hunk = (line: number, text: string) =>
  lines(`@@ -${line - 1},3 +${line - 1},3 @@`, ` line ${line - 1}`, `-line ${line}`, `+${text}`, ` line ${line + 1}`);
const rewritten = (source: string, strip: number, after: Files, before: Files = BEFORE) =>
  rewritePatch(parse(source, strip), changesBetween(before, after), reader(before), {
    strip,
    undisturbed: () => false,
  });
const RULE = "=".repeat(67);

it.each<[string, number, string[], string[]]>([
  ["no prefix", 0, ["--- f", "+++ f"], ["diff -u g g", "--- g", "+++ g"]],
  [
    "a backup's name and dates",
    0,
    ["--- f.orig\t2020-01-01 10:00:00", "+++ f\t2020-01-02 10:00:00"],
    ["diff -u g g", "--- g", "+++ g"],
  ],
  [
    "two copies",
    1,
    ["diff -urN x.orig/f x/f", "--- x.orig/f", "+++ x/f"],
    ["diff -urN x.orig/g x/g", "--- x.orig/g", "+++ x/g"],
  ],
  [
    "quilt's lines",
    1,
    ["Index: x/f", RULE, "--- x.orig/f", "+++ x/f"],
    ["Index: x/g", RULE, "--- x.orig/g", "+++ x/g"],
  ],
  [
    "git's header without ids",
    2,
    ["diff --git a/c/f b/c/f", "--- a/c/f", "+++ b/c/f"],
    ["diff --git a/c/g b/c/g", "--- a/c/g", "+++ b/c/g"],
  ],
])("a patch with %s keeps its form, and a further file follows it", (_, strip, head, next) => {
  const after = { f: numbered(40, { 5: "edited" }), g: numbered(40, { 9: "nine" }) };
  const source = rewritten(lines(...head) + hunk(5, "five"), strip, after);
  expect(source.replace(/ @@ .*/g, " @@")).toBe(lines(...head) + hunk(5, "edited") + lines(...next) + hunk(9, "nine"));
  for (const tool of ["git", "patch"] as const) expect(patchedBy(tool, source, BEFORE, strip)).toEqual(after);
});

it.each([0, 1, 3, 6])("the width of ids and %i lines of context stay", (context) => {
  const diff = (text: string) =>
    writeDiff(changesBetween(BEFORE, { ...BEFORE, f: numbered(40, { 20: text }) }), { context, idWidth: 12 });
  expect(diff("a")).toMatch(/^index \w{12}\.\.\w{12} /m);
  expect(rewritten(diff("a"), 1, { ...BEFORE, f: numbered(40, { 20: "b" }) })).toBe(diff("b"));
});

it("a change of mode turns the whole of a plain patch into git's", () => {
  const after: Files = { f: ["100755", numbered(40)], g: numbered(40, { 5: "five" }) };
  const source = rewritten(lines("--- g", "+++ g") + hunk(5, "five"), 0, after);
  expect(source.match(/^diff .*/gm)).toEqual(["diff --git f f", "diff --git g g"]);
  for (const tool of ["git", "patch"] as const) expect(patchedBy(tool, source, BEFORE, 0)).toEqual(after);
});

it.each([
  [20, 4],
  [21, 25],
])("for patch-package, a hunk that has moved by %i lines states line %i", (shift, line) => {
  const top = "top\n".repeat(shift);
  const source = lines("--- a/node_modules/x/f", "+++ b/node_modules/x/f") + hunk(5, "five");
  expect(rewritten(source, 3, { f: top + numbered(40, { 5: "five" }) }, { f: top + numbered(40) })).toContain(
    `@@ -${line},3`,
  );
});

it("any change, written in any dialect, gives the same files with every tool", () => {
  const samples = fc.constantFrom<[string, number]>(
    [lines("--- f", "+++ f"), 0],
    [lines("Index: x/f", RULE, "--- x.orig/f", "+++ x/f"), 1],
    [lines("diff --git f f", "--- f", "+++ f"), 0],
    [lines("diff --git a/m/x/f b/m/x/f", "index 123456789..abcdef012", "--- a/m/x/f", "+++ b/m/x/f"), 3],
  );
  fc.assert(
    fc.property(
      treePairs(textEntry, ["f", "g", "dir/h", "dir/a b", "é 文"]),
      samples,
      ([before, after], [head, strip]) => {
        const changes = changesBetween(before, after);
        fc.pre(changes.length > 0);
        const dialect = dialectOf(parse(head + hunk(5, "five"), strip), gitDialect(strip));
        const source = writeDiff(changes, dialectFor(changes, dialect));
        expect(patched(source, before, { strip })).toEqual(after);
        expect(patchedBy("git", source, before, strip)).toEqual(after);
        expect(patchedBy("patch", source, before, strip)).toEqual(after);
      },
    ),
    { seed: 1, numRuns: 60 },
  );
});

it("a file that was empty keeps its change of mode in a diff without ids", () => {
  const after: Files = { f: ["100755", "x\n"] };
  expect(patched(writeDiff(changesBetween({ f: "" }, after), { idWidth: 0 }), { f: "" })).toEqual(after);
});

it("for patch-package, a rename with edits is a deletion and a new file", () => {
  const dialect = dialectOf(
    parse(
      lines("diff --git a/node_modules/x/f b/node_modules/x/f", "--- a/node_modules/x/f", "+++ b/node_modules/x/f") +
        hunk(5, "five"),
      3,
    ),
    gitDialect(3),
  );
  const moved = (data: string) =>
    writeDiff(
      [{ path: "h", oldPath: "f", before: { mode: "100644", data: "a\n" }, after: { mode: "100644", data } }],
      dialect,
    );
  expect(moved("a\n")).toContain("rename from node_modules/x/f\n");
  expect(moved("b\n").match(/^(?:rename|deleted|new)/gm)).toEqual(["deleted", "new"]);
});
