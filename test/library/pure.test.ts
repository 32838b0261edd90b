import fc from "fast-check";
import { expect, test } from "vitest";
import { applyPatch, mergeFile, parsePatch } from "../../src/library/pure.js";
import { writeDiff } from "../../src/patch/write.js";

const bytes = (text: string) => Buffer.from(text);
const PATCH = "Subject: Raise the price\n\n--- a/é\n+++ b/é\n@@ -1,2 +1,2 @@\n tea\n-4 €\n+5 €\n";
const code = (code: string) => expect.objectContaining({ code });
const creating = (path: string) => `--- /dev/null\n+++ b/${path}\n@@ -0,0 +1 @@\n+x\n`;

test("parsePatch gives paths as text and lines as bytes", () => {
  const lines = [{ sign: " " }, { sign: "-" }, { sign: "+", data: bytes("5 €\n") }];
  expect(parsePatch(bytes(PATCH))).toMatchObject({
    description: { subject: "Raise the price" },
    files: [{ oldPath: "é", newPath: "é", hunks: [{ oldStart: 1, newStart: 1, lines }] }],
  });
});

test("bad input is refused", () => {
  expect(() => parsePatch(PATCH)).toThrow(code("usage"));
  expect(() => parsePatch(bytes(PATCH), { strip: -1 })).toThrow(code("usage"));
  expect(() => parsePatch("hello\n")).toThrow(code("not-a-patch"));
  expect(() => applyPatch(bytes(PATCH), [["é", "tea\n4 €\n"]])).toThrow(code("usage"));
  expect(() => applyPatch(creating("\xe9"), [])).toThrow(code("usage"));
  expect(() => applyPatch(creating("../x"), [])).toThrow(code("unsafe-path"));
  expect(() => mergeFile({ base: "", upstream: "😀", patch: "" })).toThrow(code("usage"));
});

test("applyPatch returns every file, or none if a hunk is rejected", () => {
  const other = { data: bytes("run\n"), mode: "100755" as const };
  expect(applyPatch(bytes(PATCH), Object.entries({ é: bytes("tea\n4 €\n"), other }))).toEqual({
    ok: true,
    files: new Map(Object.entries({ é: { data: bytes("tea\n5 €\n"), mode: "100644" }, other })),
    warnings: [],
  });
  expect(applyPatch(bytes(PATCH), [["é", "coffee\n"]])).toEqual({
    ok: false,
    rejects: [{ path: "é", line: 5, reason: expect.any(String) }],
    warnings: [],
  });
  expect(applyPatch(creating("a"), [["a/b", ""]]).ok).toBe(false);
  expect(applyPatch(creating("a/b"), [["a", { data: "..", mode: "120000" }]]).ok).toBe(false);
});

test("applying the diff of any two files to the first gives the second", () => {
  const content = fc.array(fc.constantFrom("a\n", "b\n", "\xff\r\n", "\n", "c", "\0")).map((parts) => parts.join(""));
  fc.assert(
    fc.property(content, content, (before, after) => {
      fc.pre(before !== after);
      const patch = writeDiff([
        { path: "f", before: { mode: "100644", data: before }, after: { mode: "100644", data: after } },
      ]);
      const result = applyPatch(Buffer.from(patch, "latin1"), [["f", Buffer.from(before, "latin1")]]);
      expect(result.ok && result.files.get("f")?.data).toEqual(Buffer.from(after, "latin1"));
    }),
  );
});

test("mergeFile merges separate changes, and reports the others as conflicts", () => {
  const base = "a\nb\nc\n";
  expect(mergeFile({ base, upstream: "A\nb\nc\n", patch: bytes("a\nb\n€\n") })).toEqual({
    ok: true,
    data: bytes("A\nb\n€\n"),
  });
  expect(mergeFile({ base, upstream: "a\nU\nc\n", patch: "a\nP\nc\n" })).toEqual({
    ok: false,
    conflicts: [{ line: 2, base: bytes("b\n"), upstream: bytes("U\n"), patch: bytes("P\n") }],
  });
  expect(mergeFile({ base: `${base}\0`, upstream: "A\nb\nc\n\0", patch: `${base}\0\0` }).ok).toBe(false);
});
