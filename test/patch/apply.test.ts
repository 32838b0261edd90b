import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Lines } from "../../src/base/lines.js";
import { LineSearch } from "../../src/patch/search.js";
import { numbered, Repo } from "../support/git.js";
import { apply, lines, mail, patched, patchedBy, plain } from "./support.js";

const repo = new Repo();
const TEXT = { f: numbered(40) };
const text = (changes: Record<number, string>) => ({ f: numbered(40, changes) });
const FIFTH = repo.diff(TEXT, text({ 5: "five" }));

describe("placement", () => {
  it("chooses among look-alikes as git does", () => {
    const rows = fc.array(fc.constantFrom("a", "a", "b"), { minLength: 12, maxLength: 30 });
    fc.assert(
      fc.property(rows, rows, fc.nat(6), fc.nat(20), (old, extra, at, cut) => {
        const diff = repo.diff({ f: lines(...old) }, { f: lines(...old.with(at + 3, "X")) }, "-U1");
        const moved = { f: lines(...extra.slice(cut), ...old, ...extra) };
        fc.pre(!diff.includes("@@ -1,") && !/\n[-+].*\n$/.test(diff));
        expect(patched(diff, moved)).toEqual(patchedBy("git", diff, moved));
      }),
      { numRuns: 50 },
    );
  });

  it("holds a hunk to the end or the start of the file when it has no context there", () => {
    const append = plain("f", "@@ -2,2 +2,3 @@", " a", " b", "+c");
    expect(patched(append, { f: lines("x", "a", "b", "a", "b") })).toEqual({ f: lines("x", "a", "b", "a", "b", "c") });
    expect(apply(append, { f: lines("x", "a", "b", "z") }).rejections[0]?.reason).toMatch(/end of the file/);
    const prepend = plain("f", "@@ -1,2 +1,3 @@", "+c", " a", " b");
    expect(apply(prepend, { f: lines("z", "a", "b") }).rejections[0]?.reason).toMatch(/start of the file/);
  });

  it("lets a hunk with even context leave line 1, as GNU patch does, if one place fits", () => {
    const source = plain("f", "@@ -1,3 +1,3 @@", " a", "-b", "+B", " c");
    const files = { f: lines("z", "a", "b", "c") };
    expect(patched(source, files)).toEqual(patchedBy("patch", source, files));
    expect(apply(source, { f: files.f.repeat(2) }).rejections[0]?.kind).toBe("ambiguous");
  });

  it("lets hunks share context, but not changed lines", () => {
    const first = ["@@ -2,3 +2,3 @@", " line 2", "-line 3", "+x", " line 4"];
    expect(patched(plain("f", ...first, "@@ -4,3 +4,3 @@", " line 4", "-line 5", "+y", " line 6"), TEXT)).toEqual(
      text({ 3: "x", 5: "y" }),
    );
    expect(apply(plain("f", ...first, ...first), TEXT).rejections[0]?.reason).toMatch(/Another hunk/);
  });

  it("matches a last context line that has gained a newline, as git does", () => {
    const diff = repo.diff({ f: "a\nb\nc" }, { f: "A\nb\nc" });
    for (const f of ["a\nb\nc\n", "a\nb\nc\r\n"]) expect(patched(diff, { f })).toEqual(patchedBy("git", diff, { f }));
  });

  it("never joins two lines", () => {
    expect(apply(plain("f", "@@ -1,0 +2 @@", "+b"), { f: "a" }).rejections).toHaveLength(1);
    expect(apply(plain("f", "@@ -1 +1 @@", "-a", "+b", "\\ No newline"), { f: "a\nc\n" }).rejections).toHaveLength(1);
  });

  it("does not trust a bare line number once other hunks have moved", () => {
    const diff = repo.diff(TEXT, text({ 5: "five", 20: "line 20\nadded" }), "-U0");
    expect(apply(diff, text({ 1: "0\n1" })).hunks.map((hunk) => hunk.rejection?.kind)).toEqual([
      undefined,
      "ambiguous",
    ]);
  });

  it("copes with thousands of failing hunks in a long file of identical lines", () => {
    const hunks = Array.from({ length: 3000 }, (_, at) =>
      lines(`@@ -${at * 9 + 2},3 +${at * 9 + 2},3 @@`, " x", "-y", "+z", " x"),
    );
    expect(apply(plain("f") + hunks.join(""), { f: "x\n".repeat(200_000) }, { fuzz: 1 }).rejections).toHaveLength(3000);
  });

  it("copes when every part of a hunk is common and the whole is nowhere", () => {
    const hunk = `@@ -2,7 +2,6 @@\n${" x\n".repeat(3)}-x\n${" x\n".repeat(3)}`;
    const files = { f: lines(..."xxxxy").repeat(40_000) };
    expect(apply(plain("f") + hunk.repeat(5000), files).rejections).toHaveLength(5000);
  });

  it("finds the same places with its index as by scanning", () => {
    const rows = (minLength: number, maxLength: number) =>
      fc.array(fc.constantFrom("a\n", "b\n"), { minLength, maxLength, size: "max" });
    fc.assert(
      fc.property(
        rows(0, 60),
        fc.array(fc.tuple(rows(1, 7), fc.nat(70)), { minLength: 40, maxLength: 40 }),
        (file, queries) => {
          const search = new LineSearch(new Lines(file.join("")));
          for (const [run, near] of queries) {
            const all = file.flatMap((_, start) => (run.every((row, at) => file[start + at] === row) ? [start] : []));
            expect([...search.find(run, near)]).toEqual(
              all.sort((a, b) => Math.abs(a - near) - Math.abs(b - near) || b - a),
            );
          }
        },
      ),
    );
  });
});

describe("fuzz", () => {
  it("is opt-in, reported, and keeps the file's own context", () => {
    expect(apply(FIFTH, text({ 2: "two" })).rejections).toHaveLength(1);
    expect(apply(FIFTH, text({ 2: "two" }), { fuzz: 2 })).toMatchObject({
      files: text({ 2: "two", 5: "five" }),
      hunks: [{ fuzz: 1, range: { start: 1, end: 8 }, core: { start: 4, end: 5 } }],
    });
    expect(apply(FIFTH, text({ 3: "three" }), { fuzz: 1 }).rejections).toHaveLength(1);
  });

  it("never loosens removed lines, or chooses between places", () => {
    expect(apply(FIFTH, text({ 5: "other" }), { fuzz: 2 }).rejections[0]?.kind).toBe("mismatch");
    expect(apply(FIFTH, { f: text({ 2: "two" }).f.repeat(2) }, { fuzz: 1 }).rejections[0]?.kind).toBe("ambiguous");
  });

  it("does not append twice", () => {
    const after = { f: `${TEXT.f}more\n` };
    expect(apply(repo.diff(TEXT, after), after, { fuzz: 2 }).rejections[0]?.reason).toMatch(/already there/);
  });
});

describe("rejections", () => {
  it("reports on every hunk, and shows the nearest lines", () => {
    const diff = repo.diff(TEXT, text({ 5: "x", 20: "y", 35: "z" }));
    const upstream = { 1: "0\nline 1", 5: "other", 35: "two\nlines" };
    const { files, hunks } = apply(diff, text(upstream));
    expect(files).toEqual(text({ ...upstream, 20: "y" }));
    expect(hunks.map((hunk) => [hunk.patchLine, hunk.range, hunk.core, hunk.rejection?.found[3]])).toEqual([
      [5, { start: 2, end: 9 }, { start: 5, end: 6 }, "other\n"],
      [14, { start: 17, end: 24 }, { start: 20, end: 21 }, undefined],
      [23, { start: 32, end: 40 }, { start: 35, end: 37 }, "two\n"],
    ]);
  });

  it.each([
    [text({ 5: "five" }).f, /already there, at line 2/],
    [TEXT.f.replaceAll("\n", "\r\n"), /line endings/],
    [TEXT.f.replaceAll(" ", "\t"), /white space/],
    ["", /not in the file/],
  ])("names the cause, and changes nothing", (f, reason) => {
    const { changes, rejections } = apply(FIFTH, { f });
    expect(rejections[0]?.reason).toMatch(reason);
    expect(changes).toEqual([]);
  });

  it("rejects whole files with what the patch wanted", () => {
    const first = (...args: Parameters<typeof apply>) => apply(...args).rejections[0];
    expect(first(FIFTH, {})).toMatchObject({ kind: "missing-file" });
    expect(first(FIFTH, { f: ["120000", "g"] })?.reason).toMatch(/symlink/);
    expect(first(repo.diff({}, { f: "n\n" }), TEXT)).toMatchObject({ kind: "file-exists", wanted: { data: "n\n" } });
    expect(first(repo.diff(TEXT, {}), text({ 9: "x" }))).toMatchObject({ kind: "whole-file", wanted: null });
    expect(first(repo.diff({ f: "" }, {}), TEXT)).toMatchObject({ kind: "whole-file", wanted: null });
    expect(first(repo.diff({ f: "\0a" }, { f: "\0b" }), { f: "\0c" })).toMatchObject({ wanted: { data: "\0b" } });
    expect(first(repo.diff(TEXT, { g: TEXT.f }), { ...TEXT, g: "" })).toMatchObject({ kind: "file-exists" });
  });
});

describe("several sections", () => {
  const move = (kind: string, from: string, to: string) =>
    lines(`diff --git a/${from} b/${to}`, `${kind} from ${from}`, `${kind} to ${to}`);

  it("swaps names, and copies a source as it was before the mail", () => {
    expect(patched(move("rename", "a", "b") + move("rename", "b", "a"), { a: "1", b: "2" })).toEqual({
      a: "2",
      b: "1",
    });
    expect(patched(FIFTH + move("copy", "f", "g"), TEXT)).toEqual({ ...text({ 5: "five" }), g: TEXT.f });
    expect(patched(mail("1", "", FIFTH) + mail("2", "", move("copy", "f", "g")), TEXT).g).toBe(text({ 5: "five" }).f);
  });

  it("gives the net effect, in the lines of the file before the patch", () => {
    const grown = text({ 5: "1\n2\n3" });
    const mbox = [
      repo.diff(TEXT, grown),
      move("rename", "f", "g"),
      repo.diff({ g: grown.f }, { g: grown.f.replace("line 30", "x") }),
    ];
    const { changes, hunks } = apply(mbox.map((diff) => mail("Step", "", diff)).join(""), TEXT);
    expect(changes).toMatchObject([{ path: "g", oldPath: "f", before: { data: TEXT.f } }]);
    expect(hunks[2]?.core).toEqual({ start: 29, end: 30 });
    expect(apply(FIFTH + repo.diff(text({ 5: "five" }), TEXT), TEXT).changes).toEqual([]);
  });
});
