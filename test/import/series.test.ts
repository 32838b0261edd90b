import fc from "fast-check";
import { expect, test } from "vitest";
import { fromText } from "../../src/base/bytes.js";
import { PatchqError } from "../../src/base/error.js";
import { LIMITS } from "../../src/base/limits.js";
import { parseSeries } from "../../src/import/series.js";

const SERIES =
  "# fixes\none.patch\n\n./sub/two.diff -p0 # why\n  three#3.patch\t-p 2  #-1 was bad\n#off.patch\nvier-ü -pab";

test.each([
  ["as written", SERIES],
  ["with CRLF", SERIES.replaceAll("\n", "\r\n")],
  ["with a byte order mark", `\ufeff${SERIES}\n\n`],
  ["with non-breaking spaces", SERIES.replaceAll(" ", "\u00a0")],
  ["with backslashes", SERIES.replaceAll("/", "\\")],
])("reads a series %s", (_, text) => {
  expect(parseSeries(fromText(text), "series")).toEqual([
    { file: "one.patch" },
    { file: "sub/two.diff", strip: 0 },
    { file: "three#3.patch", strip: 2 },
    { file: "vier-ü", strip: 1 },
  ]);
});

test.each([
  ["b.patch -R", "in reverse"],
  ["b.patch #+linux", "guard"],
  ["+linux b.patch", "guard"],
  ["a/../..", "not the name"],
  ["/b.patch", "outside"],
  ["C:\\b.patch", "outside"],
  ["./a.patch", "already listed on line 1"],
  ["b.patch -p", "strip level"],
  ["b.patch -p1 -p2", "twice"],
  ["b.patch c.patch", "not understood"],
  ["b\0.\0p\0", "UTF-8"],
])("refuses %j and names its line", (row, reason) => {
  expect(() => parseSeries(`a.patch\n${row}\n`, "series")).toThrow(
    expect.objectContaining({
      code: "series-invalid",
      message: expect.stringContaining(reason),
      details: { file: "series", line: 2 },
    }),
  );
});

test("refuses a series past the limit", () => {
  expect(() => parseSeries("#".repeat(LIMITS.seriesBytes + 1), "series")).toThrow(/4 MiB/);
});

test("any input gives distinct, tidy names, or a refusal", () => {
  const unit = fc.constantFrom(..."ab./\\# \t\r\n+1\xff\xa0", "..", "-p", "-R");
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 20 }), (text) => {
      try {
        const files = parseSeries(text, "series").map((entry) => entry.file);
        return (
          new Set(files).size === files.length &&
          files.every((file) => !/(^|\/)\.{0,2}(\/|$)/.test(file.replace(/^(\.\.\/)+/, "")))
        );
      } catch (error) {
        return error instanceof PatchqError && error.code === "series-invalid";
      }
    }),
    { numRuns: 3000 },
  );
});
