import fs from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { applyPatch } from "../../src/patch/apply.js";
import { git, numbered } from "../support/git.js";
import { checkOut, lines, parse, plain, reader } from "./support.js";

const loosely = (source: string, f: string, fuzz = 0) => {
  const { changes, hunks } = applyPatch(parse(source), reader({ f }), { fuzz, whitespace: "ignore" });
  const uses = hunks.map((hunk) => (hunk.rejection ? "rejected" : hunk.ignoresSpace ? "loose" : "exact"));
  return { data: changes[0]?.after?.data, uses, guesses: hunks.flatMap(({ guess }) => guess?.code ?? []) };
};
const crlf = (text: string) => text.replaceAll("\n", "\r\n");
const HUNK = plain("f", "@@ -2,3 +2,3 @@", " line 2", "-line 3", "+three", " line 4");

it("keeps the file's context, and gives added lines its line ends", () => {
  expect(loosely(HUNK, crlf(numbered(6, { 2: "line\t\t2" })))).toMatchObject({
    data: crlf(numbered(6, { 2: "line\t\t2", 3: "three" })),
    uses: ["loose"],
  });
  const hasCrlf = plain("f", "@@ -2,3 +2,3 @@", " line 2\r", "-line 3\r", "+three\r", " line 4\r");
  expect(loosely(hasCrlf, numbered(6)).data).toBe(numbered(6, { 3: "three" }));
});

it("leaves a hunk that matches exactly as it is, even if it changes a line end", () => {
  expect(loosely(HUNK.replace("three", "line 3\r"), numbered(6))).toMatchObject({
    data: numbered(6, { 3: "line 3\r" }),
    uses: ["exact"],
  });
});

it("goes together with fuzz", () => {
  const source = plain("f", "@@ -2,5 +2,5 @@", " other", " line 3", "-line 4", "+four", " line 5", " line 6");
  expect(loosely(source, crlf(numbered(8))).uses).toEqual(["rejected"]);
  expect(loosely(source, crlf(numbered(8)), 1).data).toBe(crlf(numbered(8, { 4: "four" })));
});

it("deletes a file that differs in white space only", () => {
  const source = lines("--- a/f", "+++ /dev/null", "@@ -1 +0,0 @@", "-a b");
  expect([loosely(source, "a\tb\r\n").uses, loosely(source, "ab\n").uses]).toEqual([["loose"], ["rejected"]]);
});

it("says when the place among look-alikes is a guess", () => {
  const block = (space: string) => lines(`line${space}2`, "line 3", "line 4");
  expect(loosely(HUNK, `${lines("a", "b")}${block("\t")}${block("  ")}`).guesses).toEqual(["place-guessed"]);
});

it.each([
  ["a.py", "+  c", true],
  ["src/Makefile.in", "+  c", true],
  ["script", "+  c", true],
  ["a.py", "+c", false],
  ["a.c", "+  c", false],
])("in %s, %j below lines of another depth is a guess: %s", (name, added, isGuess) => {
  const patch = parse(plain(name, "@@ -1,2 +1,3 @@", "   a", added, "   b"));
  const options = { whitespace: "ignore", refuses: () => true } as const;
  const { hunks, changes } = applyPatch(patch, reader({ [name]: "    a\n    b\n" }), options);
  expect([hunks[0].rejection !== undefined, changes.length]).toEqual([isGuess, isGuess ? 0 : 1]);
});

it("matches the lines that git matches, with the same result", () => {
  const space = fc.constantFrom("", " ", "\t", "  \t");
  const spaced = fc.tuple(space, space, space).map(([start, middle, end]) => `${start}x${middle}y${end}`);
  const similar = spaced.map((line): [string, string] => [line, line.replace(/\s+/g, "\t ")]);
  fc.assert(
    fc.property(fc.oneof(similar, fc.tuple(spaced, spaced)), ([inFile, inPatch]) => {
      const f = numbered(6, { 2: inFile });
      const source = HUNK.replace(" line 2", ` ${inPatch}`);
      const folder = checkOut({ f });
      let expected: string | undefined;
      try {
        git(folder, ["apply", "--ignore-whitespace"], source);
        expected = fs.readFileSync(`${folder}/f`, "latin1");
      } catch {}
      expect(loosely(source, f).data).toBe(expected);
    }),
    { seed: 1, numRuns: 40 },
  );
});
