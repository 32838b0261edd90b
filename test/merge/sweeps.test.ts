import { describe, expect, test } from "vitest";
import type { FileChange } from "../../src/base/version.js";
import { applySweep, findSweeps, sweepSites } from "../../src/merge/sweeps.js";

const change = (path: string, before: string, after: string): FileChange => ({
  path,
  before: { mode: "100644", data: before },
  after: { mode: "100644", data: after },
});
/** Three separate sites, with `$` standing for something different at each. */
const thrice = (row: string) => ["a", "b", "c"].map((name) => `${row.replaceAll("$", name)}\nkeep ${name}\n`).join("");
const found = (before: string, after: string) =>
  findSweeps([change("f", before, after)]).map(({ from, to }) => [from, to]);
const sweep = (from: string, to: string) => ({ from, to, paths: [] });

describe("findSweeps", () => {
  test.each([
    ["a new name", "old($);", "fresh($);", "old", "fresh"],
    ["a new name in an assignment", "$ = old(1);", "$ = fresh(1);", "old", "fresh"],
    ["a qualifier", "x = f($);", "x = ns::f($);", "f", "ns::f"],
    ["a first argument", "f($);", "f(context, $);", "f(", "f(context,"],
    ["a removed option", "install -g wheel $ there", "install $ there", "-g wheel", ""],
    ["a statement wrapped anew", "old($, 1, 2);", "fresh($,\n    1, 2);", "old", "fresh"],
  ])("finds %s", (_, before, after, from, to) => {
    const sweeps = findSweeps([change("f", thrice(before), thrice(after))]);
    expect(sweeps).toHaveLength(1);
    expect(sweeps[0]?.from.replaceAll(" ", "")).toBe(from.replaceAll(" ", ""));
    expect(sweeps[0]?.to).toBe(to);
  });

  test("counts across files and names them", () => {
    const changes = ["x", "y", "z"].map((path) => change(path, "old(1);\n", "fresh(1);\n"));
    expect(findSweeps(changes)).toEqual([{ from: "old", to: "fresh", paths: ["x", "y", "z"] }]);
    expect(findSweeps(changes.slice(1))).toEqual([]);
  });

  test("finds one in a long unbroken block", () => {
    const block = Array.from({ length: 300 }, (_, index) => `old(${index});\n`).join("");
    expect(found(block, block.replaceAll("old", "fresh"))).toEqual([["old", "fresh"]]);
  });

  test.each([
    ["white space", "f($,1);", "f($, 1);"],
    ["rewritten lines", "int total = count($) + 1;", "return lookup[key].$ or die;"],
    ["a truth value", "use($, False);", "use($, True);"],
    ["a number", "retry($, 0x10);", "retry($, 0x20);"],
    ["a switch", "option($ OFF)", "option($ ON)"],
    ["a keyword", "static f($);", "extern f($);"],
    ["a sign beside a keyword", "return 1; // $", "return -1; // $"],
    ["a setting's value", "MODE_$ = slow", "MODE_$ = fast"],
    ["a quoted value", '$: "debug",', '$: "release",'],
    ["a qualified value", "opt_$ = Mode.STRICT", "opt_$ = Mode.LAX"],
    ["a value in a namespace", "$ = a::Mode::STRICT;", "$ = a::Mode::LAX;"],
    ["a value with no equals sign", "Allow$ deny", "Allow$ permit"],
    ["a value that is an argument", "set($, STRICT);", "set($, LAX);"],
    ["an element's value", "<$>deny</$>", "<$>permit</$>"],
    ["a macro's value", "#define $ SMALL", "#define $ LARGE"],
    ["half of a wrapping", "run($);", "check(run($));"],
    ["one name that becomes two", "old($); x; old(1);", "one($); x; two(1);"],
  ])("finds none in %s", (_, before, after) => {
    expect(found(thrice(before), thrice(after))).toEqual([]);
  });
});

describe("occurrences", () => {
  test("are whole tokens, with any white space between", () => {
    const data = "a.old(1) a.old(2)\nba.old a.older a.old\xc3\xa9\n\na .\n old\na.old";
    expect(sweepSites(sweep("a.old", "b"), data)).toEqual([0, 3, 5]);
    expect(applySweep(sweep("a.old", "$&"), data)).toBe("$&(1) $&(2)\nba.old a.older a.old\xc3\xa9\n\n$&\n$&");
  });

  test("inside the replacement do not count", () => {
    const data = "ns::f(1);\nf(2);\nns :: f(3);\n";
    expect(sweepSites(sweep("f", "ns::f"), data)).toEqual([1]);
    expect(applySweep(sweep("f", "ns::f"), data)).toBe("ns::f(1);\nns::f(2);\nns :: f(3);\n");
  });

  test("leave one space when removed, and never join words", () => {
    expect(applySweep(sweep("-g x", ""), "a -g x b\nc -g x\n")).toBe("a b\nc\n");
    expect(applySweep(sweep("f(", "f(void"), "f(x)")).toBe("f(void x)");
  });
});

test("a dotted name whose parts all change is one sweep", () => {
  const file = (name: string) => ({ mode: "100644" as const, data: `${name}.run();\n` });
  const changes = ["a", "b", "c"].map((path) => ({ path, before: file("net.md-5"), after: file("io.github.fork") }));
  expect(findSweeps(changes)).toMatchObject([{ from: "net.md-5", to: "io.github.fork" }]);
});

test("a BOM is no part of the first word", () => {
  expect(applySweep(sweep("old", "fresh"), "\xef\xbb\xbfold(\xc3\xa9old)\n")).toBe("\xef\xbb\xbffresh(\xc3\xa9old)\n");
});
