import { expect, test } from "vitest";
import { halfway, isRewrapped } from "../../src/merge/sweep-edits.js";
import { declaredSweeps, readSweep, scopeOf, writeSweep } from "../../src/merge/sweep-header.js";
import { describePatch } from "../../src/patch/describe.js";

test.each([
  ["a -> b", "a", "b", []],
  ["p->old → p->fresh in src, *.{c,h} ,!src/x", "p->old", "p->fresh", ["src", "*.{c,h}", "!src/x"]],
  ["`for x in a` -> `` in in", "for x in a", "", ["in"]],
  ['"a"   ->   "b"  \r', '"a"', '"b"', []],
])("reads and writes %j", (value, from, to, globs) => {
  expect(readSweep(`Sweep: ${value}`)).toEqual({ from, to, globs });
  expect(readSweep(writeSweep({ from, to, globs }) ?? "")).toEqual({ from, to, globs });
});

test.each(["dead code", "a->b", "a -> b -> c", "a ->", "a -> in src", "a -> b in", "a -> b in ,", "a -> a", "+ -> -"])(
  "%j declares nothing",
  (value) => expect(readSweep(`Sweep: ${value}`)).toBeUndefined(),
);

const LINE = "Sweep: a -> b in src,\n  lib\n";
const MAIL = "From: A <a@example.com>\nSubject: [PATCH] Title\n";

test.each([
  ["a mail's body", `${MAIL}\nWhy.\n\n${LINE}---\n`],
  ["a mail's fields", `${MAIL}${LINE}\nWhy.\n---\n`],
  ["the top of a mail", `${LINE}\nFrom ${"0".repeat(40)} Mon Sep 17 00:00:00 2001\n${MAIL}\n---\n`],
  ["DEP-3 fields", `Description: Title\n${LINE}`],
  ["free text, first", `${LINE}\nTitle\n`],
  ["free text with a BOM and CRLF", `\xef\xbb\xbfTitle\n\n${LINE}`.replaceAll("\n", "\r\n")],
])("the header is found in %s", (_, header) => {
  const description = describePatch(header);
  expect(description.subject).toBe("Title");
  expect(declaredSweeps(description)).toEqual([{ from: "a", to: "b", globs: ["src", "lib"] }]);
});

test("a scope has folders, globs and exceptions", () => {
  const paths = ["src/a.c", "src/x/b.c", "srcs/a.c", "doc/a.h"];
  const within = (...globs: string[]) => paths.filter(scopeOf({ from: "a", to: "b", globs }));
  expect(within("./src/", "**/*.h", "!src/x")).toEqual(["src/a.c", "doc/a.h"]);
  expect(within("!src")).toEqual(["srcs/a.c", "doc/a.h"]);
  expect(within()).toEqual(paths);
});

test("a statement may be wrapped anew, but not indented anew", () => {
  expect(isRewrapped("x = f(a, b);\n", "x =\n  f(\n    a,\n    b);\n")).toBe(true);
  expect(isRewrapped("f(a)\ng(b)\n", "f(a)\n  g(b)\n")).toBe(false);
  expect(isRewrapped('f("a  b")\n', 'f("a b")\n')).toBe(false);
});

test("a change parts into its sweep and the rest", () => {
  const file = (data: string) => ({ mode: "100644" as const, data });
  const change = {
    path: "f",
    before: file("a(1)\nx\n-\na(2)\n-\na(3)\n"),
    after: file("b(1)\ny\n-\nb(\n 2)\n-\nb(4)\n"),
  };
  const half = (made: "sweeps" | "others") => halfway(change, [{ from: "a", to: "b" }], made)?.data;
  expect(half("sweeps")).toBe("b(1)\nx\n-\nb(\n 2)\n-\na(3)\n");
  expect(half("others")).toBe("a(1)\ny\n-\na(2)\n-\nb(4)\n");
});
