import { expect, test } from "vitest";
import { pairRenames } from "../../src/merge/similarity.js";
import { Repo } from "../support/git.js";

type Files = Record<string, string>;

const body = (name: string, kept = 20) =>
  Array.from({ length: 20 }, (_, line) => `${line < kept ? name : name.toUpperCase()} ${line + 10}\n`).join("");
const listed = (files: Files) => Object.entries(files).map(([path, data]) => ({ path, data }));
const pairs = (gone: Files, added: Files) => Object.fromEntries(pairRenames(listed(gone), listed(added)));

test("pairs what git pairs", () => {
  const gone = {
    same: body("a"),
    most: body("b"),
    half: body("c"),
    less: body("d"),
    crlf: body("e"),
    "x/n": body("f"),
  };
  const added = {
    1: body("a"),
    2: body("a", 19),
    3: body("b", 18),
    4: body("b", 12),
    5: body("c", 10),
    6: body("d", 9),
    7: body("e").replaceAll("\n", "\r\n"),
    "y/n": body("f"),
  };
  const byGit = [...new Repo().diff(gone, added).matchAll(/^rename from (.*)\nrename to (.*)$/gm)];
  expect(byGit).toHaveLength(5);
  expect(pairs(gone, added)).toEqual(Object.fromEntries(byGit.map(([, from, to]) => [from, to])));
});

test("the path breaks ties", () => {
  expect(pairs({ "a/f": body("x") }, { "b/g": body("x", 15), "b/f": body("x", 15) })).toEqual({ "a/f": "b/f" });
  expect(pairs({ "a/x/L": "t", "a/y/L": "t" }, { "b/y/L": "t", "b/x/L": "t" })).toEqual({
    "a/x/L": "b/x/L",
    "a/y/L": "b/y/L",
  });
});

test("equally good candidates and empty files give no answer", () => {
  expect(pairs({ f: body("x") }, { g: body("x"), h: body("x"), worse: body("x", 15) })).toEqual({});
  expect(pairs({ f: body("x") }, { g: body("x", 18), h: body("x", 18), worse: body("x", 15) })).toEqual({});
  expect(pairs({ f: body("x"), g: body("x") }, { h: body("x", 18) })).toEqual({});
  expect(pairs({ f: "" }, { g: "" })).toEqual({});
});

test("a header that every file shares does not hide the pairs", () => {
  const numbers = Array.from({ length: 500 }, (_, index) => index);
  const files = (prefix: string, kept: number) =>
    Object.fromEntries(numbers.map((index) => [prefix + index, body("licence") + body(`file${index}`, kept)]));
  expect(pairs(files("old", 20), files("new", 10))).toEqual(
    Object.fromEntries(numbers.map((index) => [`old${index}`, `new${index}`])),
  );
});

test.each([
  ["a block comment", `/*\n${body("Licence")}*/\n`],
  ["line comments", body("# Licence")],
  ["a docstring", `"""\n${body("Licence")}"""\n`],
  ["imports", body("import module")],
])("%s in common is no rename, and hides none", (_, header) => {
  const [one, other] = ["int arm(void)\n{\n  return 1;\n}\n", "int main(int q)\n{\n  return q;\n}\n"];
  expect(pairs({ "a/f": header + one }, { "b/g": header + other })).toEqual({});
  expect(pairs({ "a/f": header + one }, { "b/f": header + other })).toEqual({});
  expect(pairs({ "a/f": header + one }, { "b/g": `${header + one}more;\n` })).toEqual({ "a/f": "b/g" });
});

test("a file that is only a licence is followed only with its folder", () => {
  const data = body("# Copyright");
  expect(pairs({ "a/init": data }, { "b/init": data })).toEqual({});
  expect(pairs({ "a/init": data }, { "src/a/init": data })).toEqual({ "a/init": "src/a/init" });
});
