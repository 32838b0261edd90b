import fc from "fast-check";
import { expect, it } from "vitest";
import { findImbalance } from "../../src/merge/balance.js";

const check = (result: string, path = "f.c", side = "int a;\n") =>
  findImbalance(path, { base: "", upstream: side, patch: "", result });

it.each([
  ["a\nb */\n", "*/", 2],
  ["/* a\nb\n", "/*", 1],
  ["x\n/* a\n{\n/* b */\n", "/*", 2],
  ["#ifdef A\na\n", "#if", 1],
  ["a\n  #  endif\n", "#endif", 2],
  ["f() {\n  if (a) {\n}\n", "{", 1],
  ["f(a,\n  b));\n", ")", 2],
  ["a[1;\n", "[", 1],
])("finds what has no partner in %j", (result, token, line) => {
  expect(check(result)).toEqual({ token, line });
});

it.each([
  ["f.c", 'puts("{ /*"); c = \'(\'; // [ */\n/* it\'s ( */ s = "\\"(";\n#include <a>\n#define iffy 1\n'],
  ["CMakeLists.txt", "file(GLOB a src/*.c) # if (\nset(b c)\n"],
  ["a.py", '"""\n1) one\n"""\n# if [\n'],
  ["a.sh", 'echo $# "("\nrm */a\n'],
])("does not count strings, comments and globs in %s", (path, result) => {
  expect(check(result, path)).toBeUndefined();
});

it("ignores a kind of pair that one side breaks too, and only that kind", () => {
  expect(check("a)\nb)\n", "a.sh", "a)\n")).toBeUndefined();
  expect(check("a)\n{\n", "a.sh", "a)\n")).toEqual({ token: "{", line: 2 });
});

it("accepts any nesting, and notices the loss of any one end", () => {
  const pairs = fc.constantFrom(["{", "}"], ["(", ")"], ["[", "]"], ["#if A", "#endif"]);
  fc.assert(
    fc.property(fc.array(pairs, { minLength: 1 }), fc.nat(), (nested, pick) => {
      const lines = [...nested.map(([open]) => open), "/*", "*/", ...nested.map(([, close]) => close).reverse()];
      expect(check(lines.join("\n"))).toBeUndefined();
      expect(check(lines.toSpliced(pick % lines.length, 1).join("\n"))).toBeDefined();
    }),
    { seed: 1 },
  );
});
