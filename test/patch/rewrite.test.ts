import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Lines } from "../../src/base/lines.js";
import { describePatch } from "../../src/patch/describe.js";
import { regeneratePatch, rewritePatch } from "../../src/patch/rewrite.js";
import { LineSearch } from "../../src/patch/search.js";
import { type Files, numbered, Repo } from "../support/git.js";
import {
  changesBetween,
  lines,
  mail,
  parse,
  patched,
  patchedBy,
  plain,
  reader,
  textEntry,
  treePairs,
} from "./support.js";

const repo = new Repo();
const file = (changes: Record<number, string> = {}) => numbered(40, changes);
const BEFORE = { f: file(), h: file() };
const AFTER = { f: file({ 20: "x" }), h: file({ 20: "y" }) };
const STAT = " f | 2 +-\n h | 2 +-\n 2 files changed, 2 insertions(+), 2 deletions(-)\n\n";
const SOURCE = mail("Fix", "One.\n\n---\n\nTwo.\n", STAT + repo.diff(BEFORE, AFTER));

function rewrite(
  source: string,
  before: Files,
  after: Files,
  options: { undisturbed?: () => boolean; header?: string } = {},
) {
  return rewritePatch(parse(source), changesBetween(before, after), reader(before), {
    strip: 1,
    undisturbed: () => false,
    ...options,
  });
}

describe("rewritePatch", () => {
  it("keeps every byte when lines only shift, even in a damaged patch", () => {
    const shift = (files: typeof BEFORE) => ({ ...files, f: `new\n${files.f}` });
    for (const source of [SOURCE, SOURCE.replaceAll("\n", "\r\n")])
      expect(rewrite(source, shift(BEFORE), shift(AFTER))).toBe(source);
  });

  it("rewrites only the section whose context changed", () => {
    const [before, after] = [
      { f: `new\n${BEFORE.f}`, h: file({ 18: "up" }) },
      { f: `new\n${AFTER.f}`, h: file({ 18: "up", 20: "y" }) },
    ];
    const section = (a: string, b: string) => repo.diff({ h: a }, { h: b });
    expect(rewrite(SOURCE, before, after)).toBe(SOURCE.replace(section(BEFORE.h, AFTER.h), section(before.h, after.h)));
  });

  it("rewrites a hunk that has moved and has a look-alike, unless its file is undisturbed", () => {
    const [before, after] = [
      { ...BEFORE, f: `new\n${file()}${file()}` },
      { ...AFTER, f: `new\n${AFTER.f}${file()}` },
    ];
    expect(rewrite(SOURCE, before, after)).toContain("@@ -18,7 +18,7 @@");
    expect(rewrite(SOURCE, before, after, { undisturbed: () => true })).toBe(SOURCE);
    expect(rewrite(SOURCE, { ...BEFORE, f: file() + file() }, { ...AFTER, f: AFTER.f + file() })).toBe(SOURCE);
  });

  it("takes a run of lines for the only one exactly when it is", () => {
    const line = fc.constantFrom("a\n", "aa\n", "b\n", "\n", `${"x".repeat(300)}\n`, `${"x".repeat(300)}y\n`);
    fc.assert(
      fc.property(fc.array(line, { minLength: 1, maxLength: 30 }), fc.nat(), fc.nat(5), (all, at, more) => {
        const start = at % all.length;
        const run = all.slice(start, start + more + 1);
        const places = all.filter((_, from) => run.every((text, n) => all[from + n] === text));
        expect(new LineSearch(new Lines(all.join(""))).isOnlyAt(run, start)).toBe(places.length === 1);
      }),
      { numRuns: 2000 },
    );
  });

  it("rewrites a hunk at its stated line if an earlier offset would lead GNU patch to a look-alike", () => {
    const source = plain("f", "@@ -2,3 +2,3 @@", " a", "-b", "+B", " c", "@@ -9,3 +9,3 @@", " x", "-y", "+Y", " z");
    const [before, after] = [{ f: lines(..."1234abc5xyzxyz6") }, { f: lines(..."1234aBc5xYzxyz6") }];
    expect(patchedBy("patch", source, before)).not.toEqual(after);
    expect(patchedBy("patch", rewrite(source, before, after), before)).toEqual(after);
  });

  it("leaves an undisturbed section that needs fuzz until something else forces a rewrite", () => {
    const [before, after] = [
      { ...BEFORE, f: file({ 17: "up" }) },
      { ...AFTER, f: file({ 17: "up", 20: "x" }) },
    ];
    const options = { undisturbed: () => true };
    expect(rewrite(SOURCE, before, after, options)).toBe(SOURCE);
    expect(patchedBy("git", rewrite(SOURCE, before, { ...after, g: "g\n" }, options), before)).toEqual({
      ...after,
      g: "g\n",
    });
  });

  it("adds and removes sections in order", () => {
    const source = rewrite(SOURCE, BEFORE, { ...AFTER, f: BEFORE.f, a: "a\n", g: "g\n", z: "z\n" });
    expect(parse(source).sections.map((section) => section.newPath)).toEqual(["a", "g", "h", "z"]);
    expect(source.endsWith("+z\n-- \n2.39.5\n\n")).toBe(true);
  });

  it("takes a new header", () => {
    expect(rewrite(SOURCE, BEFORE, AFTER, { header: "New\n\n" })).toBe(
      `New\n\n${SOURCE.slice(parse(SOURCE).header.length)}`,
    );
  });

  it.each([SOURCE, repo.diff(BEFORE, AFTER), `Free text\n${repo.diff(BEFORE, AFTER)}`])(
    "empties a patch, and fills it again",
    (source) => {
      const empty = rewrite(source, BEFORE, BEFORE);
      expect(parse(empty).sections).toEqual([]);
      expect(rewrite(empty, BEFORE, BEFORE)).toBe(empty);
      const full = rewrite(empty, BEFORE, AFTER);
      expect(patchedBy("git", full, BEFORE)).toEqual(AFTER);
      expect(describePatch(parse(full).header)).toEqual(describePatch(parse(source).header));
    },
  );

  it("keeps every message of an mbox that touches a file twice", () => {
    const source = SOURCE + mail("Again", "", ` f | 2 +-\n\n${repo.diff(AFTER, { ...AFTER, f: file({ 20: "xx" }) })}`);
    const after = { ...AFTER, f: file({ 20: "xxx" }) };
    const result = rewrite(source, BEFORE, after);
    expect(result.match(/^Subject: .*/gm)).toHaveLength(2);
    expect(patchedBy("git", result, BEFORE)).toEqual(after);
  });

  it("stops other tools from applying a diff that the message quotes", () => {
    const source = mail("Fix", repo.diff({ h: file() }, { h: file({ 3: "no" }) }), repo.diff(BEFORE, AFTER));
    const result = rewrite(source, BEFORE, { ...AFTER, g: "g\n" });
    expect(patchedBy("git", result, BEFORE)).toEqual({ ...AFTER, g: "g\n" });
    expect(describePatch(parse(result).header)).toEqual(describePatch(parse(source).header));
  });

  it("turns any patch into one that every tool applies", () => {
    const damage = fc.constantFrom<(text: string) => string>(
      String,
      (text) => text.replaceAll("\n", "\r\n"),
      (text) => text.replaceAll("\n \t", "\n\t"),
    );
    fc.assert(
      fc.property(treePairs(textEntry), treePairs(textEntry), damage, ([from, to], [up, down], damage) => {
        const diff = repo.diff(from, to, "-C");
        const [before, after] = [
          { ...from, ...up },
          { ...to, ...down, extra: "x\n" },
        ];
        const result = rewrite(damage(mail("Fix", "", diff)), before, after);
        expect(patched(result, before)).toEqual(after);
        for (const tool of ["git", "patch"] as const) expect(patchedBy(tool, result, before)).toEqual(after);
        expect(rewrite(result, before, after)).toBe(result);
      }),
      { numRuns: 50 },
    );
  });
});

describe("regeneratePatch", () => {
  it("regenerates every section and renews the diffstat", () => {
    const [before, after] = [{ f: `new\n${BEFORE.f}` }, { f: `new\n${AFTER.f}` }];
    const stat = " f | 2 +-\n 1 file changed, 1 insertion(+), 1 deletion(-)\n\n";
    expect(regeneratePatch(parse(SOURCE), changesBetween(before, after), { strip: 1 })).toBe(
      mail("Fix", "One.\n\n---\n\nTwo.\n", stat + repo.diff(before, after)),
    );
  });
});
