import { spawnSync } from "node:child_process";
import { gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { fromBuffer, toBuffer } from "../../src/base/bytes.js";
import { applyPatch } from "../../src/patch/apply.js";
import { writeHeader } from "../../src/patch/header.js";
import { parsePatch } from "../../src/patch/parse.js";
import { rewritePatch } from "../../src/patch/rewrite.js";
import { type Files, numbered, Repo } from "../support/git.js";
import {
  apply,
  changesBetween,
  checkOut,
  lines,
  mail,
  parse,
  patched,
  patchedBy,
  plain,
  reader,
  refusal,
  textEntry,
} from "./support.js";

const repo = new Repo();
const BEFORE = { f: numbered(20), g: "g\n" };
const AFTER = { ...BEFORE, f: numbered(20, { 5: "five" }) };
const DIFF = repo.diff(BEFORE, AFTER);
const OTHER = repo.diff({ g: "g\n" }, { g: "G\n" });
const margin = (start: string, text: string) => text.replace(/^(?=.)/gm, start);
const notes = (source: string) => parse(source).blemishes.map(({ code, line }) => [code, line]);
const guesses = (source: string, files: Files) => apply(source, files).hunks.flatMap(({ guess }) => guess?.code ?? []);
const rewritten = (source: string, before: Files, after: Files, more: { unpacked?: string; file?: string } = {}) =>
  rewritePatch(
    parsePatch(source, { file: "x.patch.gz", unpacked: more.unpacked }),
    changesBetween(before, after),
    reader(before),
    {
      strip: 1,
      undisturbed: () => false,
      file: more.file,
    },
  );

describe("a blemish", () => {
  it.each<[string, string, number]>([
    ["extra context", `${DIFF} line 9\n\n line 10\n`, 14],
    ["a made-up index line", DIFF.replace(/index \S+/, "index 1234567..abcdefg"), 2],
    ["an index line below the names", DIFF.replace(/(index .*\n)(.*\n.*\n)/, "$2$1"), 4],
    ["no --- and +++", DIFF.replace(/--- .*\n.*\n/, ""), 3],
    ["a blank line for an index line", DIFF.replace(/index .*/, ""), 2],
  ])("%s is ignored with a note, and goes with a rewrite", (_, source, line) => {
    expect(patched(source, BEFORE)).toEqual(AFTER);
    expect(patchedBy("patch", source, BEFORE)).toEqual(AFTER);
    expect(notes(source)).toEqual([["patch-blemish", line]]);
    expect(notes(rewritten(source, BEFORE, { ...AFTER, g: "G\n" }))).toEqual([]);
  });

  it.each(["-line 10\n", "+more\n", "\n-line 10\n", "@@ -12 +12 @@\n-line 12\n+x\n"])(
    "extra context hides no %j",
    (rest) => {
      expect(refusal(`${DIFF} line 9\n${rest}`).code).toBe("patch-malformed");
    },
  );
});

describe("a diff in disguise", () => {
  it.each<[string, string]>([
    ["spaces", margin("    ", OTHER)],
    ["a tab", margin("\t", plain("g", "@@ -1 +1 @@", "-g", "+G"))],
    ["X", margin("X", OTHER)],
    ["no-break spaces", margin("\xc2\xa0\xc2\xa0", OTHER)],
    ["Latin-1 no-break spaces", margin("\xa0", OTHER)],
    ["an em space", margin("\xe2\x80\x83", OTHER)],
    ["a zero-width space", margin("\xe2\x80\x8b", OTHER)],
    ["no-break spaces for all spaces", OTHER.replaceAll(" ", "\xc2\xa0")],
    ["an indented rename", margin(" ", repo.diff({ g: "g\n" }, { h: "g\n" }))],
    ["colour", margin("\x1b[1m", OTHER)],
    ["UTF-16", fromBuffer(Buffer.from(OTHER, "utf16le"))],
    ["CR", OTHER.replaceAll("\n", "\r")],
    ["gzip", fromBuffer(gzipSync(OTHER))],
    ["an indented normal diff", margin("  ", lines("1c1", "< g", "---", "> G"))],
    ["an ed script", lines("1c", "G", ".")],
  ])("with %s is refused below another", (_, hidden) => {
    for (const gap of ["", "\nand also:\n\n"]) expect(refusal(DIFF + gap + hidden).code).toBe("patch-malformed");
  });

  it("is noted where it may be a comment", () => {
    for (const source of [
      margin("  ", OTHER) + DIFF,
      mail("Fix", margin("  ", OTHER), DIFF),
      margin("> ", OTHER) + DIFF,
      DIFF + margin("> ", OTHER),
      `${DIFF}Files a/x and b/x differ\n`,
      `${DIFF}Only in b: new.c\n`,
      `Only in b/my files: new one.c\n${DIFF}`,
      `${DIFF}Common subdirectories: a/src and b/src\n`,
      `${DIFF}Submodule lib 1234567..89abcde:\n`,
      DIFF + margin("# ", OTHER),
      DIFF + margin("12:00:01 | ", plain("g", "@@ -1 +1 @@", "-g", "+G")),
      DIFF + margin("// ", repo.diff({ g: "g\n" }, { h: "g\n" })),
    ]) {
      expect(patched(source, BEFORE)).toEqual(AFTER);
      expect(notes(source)).toEqual([["diff-skipped", expect.any(Number)]]);
    }
  });

  it("gives no warning when a mail's message quotes it, or patchq wrote it there", () => {
    expect(notes(mail("Fix", margin("> ", OTHER), DIFF))).toEqual([]);
    expect(notes(mail("Fix", "Only in debug builds: check the size.\n", DIFF))).toEqual([]);
    for (const body of [OTHER, margin("    ", OTHER)])
      expect(notes(writeHeader({ subject: "Fix", body }) + DIFF)).toEqual([]);
  });
});

describe("a context diff", () => {
  const contextDiff = (before: string, after: string, ...flags: string[]) =>
    spawnSync("diff", [...flags, "a/f", "b/f"], { cwd: checkOut({ "a/f": before, "b/f": after }), encoding: "latin1" })
      .stdout;
  const text = textEntry.filter((entry): entry is string => typeof entry === "string");

  it("gives the file that it was made from", () => {
    const flags = fc.constantFrom(["-c"], ["-C1"], ["-C0"], ["-cp"], ["-cT"], ["-c", "--suppress-blank-empty"]);
    fc.assert(
      fc.property(text, text, text, text, flags, (top, old, now, bottom, flags) => {
        const [before, after] = [top + old + bottom, top + now + bottom];
        fc.pre(before !== after);
        expect(patched(contextDiff(before, after, ...flags), { f: before })).toEqual({ f: after });
      }),
      { numRuns: 150 },
    );
  });

  it("is read beside a unified one, and rewritten for GNU patch", () => {
    const source = contextDiff(BEFORE.f, AFTER.f, "-c") + OTHER;
    expect(patched(source, BEFORE)).toEqual({ ...AFTER, g: "G\n" });
    const wanted = { ...AFTER, g: "other\n" };
    expect(patchedBy("patch", rewritten(source, BEFORE, wanted), BEFORE)).toEqual(wanted);
  });

  it("is refused if a line is missing or extra", () => {
    const source = contextDiff(BEFORE.f, AFTER.f, "-c");
    for (const damaged of [
      source.replace("! five\n", ""),
      source.replace("  line 3\n", "  other\n"),
      `${source}! more\n`,
    ])
      expect(refusal(damaged).code).toBe("patch-malformed");
  });
});

describe("a compressed patch", () => {
  const source = fromBuffer(gzipSync(DIFF));
  const wanted = { ...AFTER, g: "G\n" };

  it("keeps its bytes, or is packed again, unless its name changes", () => {
    expect(rewritten(source, BEFORE, AFTER, { unpacked: DIFF })).toBe(source);
    expect(rewritten(source, BEFORE, AFTER, { unpacked: DIFF, file: "y.patch" })).toBe(DIFF);
    const packed = rewritten(source, BEFORE, wanted, { unpacked: DIFF });
    expect(patchedBy("git", fromBuffer(gunzipSync(toBuffer(packed))), BEFORE)).toEqual(wanted);
  });
});

describe("names", () => {
  const add = ["@@ -0,0 +1 @@", "+x"];
  it.each<[string, Files]>([
    [lines("--- a/n", "+++ b/n.new", ...add), {}],
    [lines("--- a/n.orig", "+++ b/n", ...add), {}],
    [lines("--- a/n", "+++ b/n.new", ...add), { n: "" }],
    [lines("--- /dev/null", "+++ b/n 2020-01-01", ...add), {}],
    [lines("--- a/n.orig", "+++ b/n\t1970-01-01 00:00:00 +0000", "@@ -1 +0,0 @@", "-a"), { n: "a\n", "n.orig": "a\n" }],
  ])("%j is for the file that git and GNU patch take", (source, files) => {
    const after = patched(source, files);
    expect([patchedBy("git", source, files), patchedBy("patch", source, files)]).toEqual([after, after]);
    expect(guesses(source, files)).toEqual([]);
  });

  it("are a guess where those two disagree", () => {
    const source = lines("--- a/n.old", "+++ b/n.new", ...add);
    expect([patched(source, {}), guesses(source, {})]).toEqual([{ "n.new": "x\n" }, ["file-guessed"]]);
  });

  it("with an empty old side add lines at the top of a file that exists, but only once", () => {
    const source = plain("f", ...add);
    expect([patched(source, { f: "a\n" }), guesses(source, { f: "a\n" })]).toEqual([
      { f: "x\na\n" },
      ["place-guessed"],
    ]);
    expect(apply(source, { f: "x\na\n" }).rejections).toHaveLength(1);
    const isRefused = (patch: string) =>
      applyPatch(parse(patch), reader({ f: "a\n", g: "a\n" }), { refuses: () => true }).hunks[0].rejection !==
      undefined;
    expect([source, source + plain("g", "@@ -1 +1,2 @@", " a", "+b")].map(isRefused)).toEqual([false, true]);
    expect(apply(source.replace("a/f", "/dev/null"), { f: "a\n" }).rejections).toHaveLength(1);
  });
});

describe("a hunk among look-alikes", () => {
  const block = (name: string, middle = "m") => lines(name, "1", "2", "3", middle, "5", "6", "7", "8");
  const file = (head: string, b: string) => ({ f: head + block("A") + block("B", b) });
  const source = repo.diff(file("", "m"), file("", "patched"));

  it("is confirmed by its index line or its heading, and is otherwise a guess", () => {
    const headless = source.replace("@@ B", "@@");
    const needsBase = (patch: string, added: number) =>
      apply(patch, file("new\n".repeat(added), "m")).hunks[0]?.guess?.needsBase;
    expect([0, 1, 9].map((added) => needsBase(source, added))).toEqual([undefined, undefined, false]);
    expect([0, 1, 9].map((added) => needsBase(headless, added))).toEqual([undefined, false, true]);
  });

  it("is confirmed, or put in doubt, by how far its neighbour moved", () => {
    const both = repo.diff(file(BEFORE.f, "m"), file(AFTER.f, "patched"));
    expect(guesses(both, file(`new\n${BEFORE.f}`, "m"))).toEqual([]);
    expect(guesses(both, file("new\n".repeat(9) + BEFORE.f, "m"))).toEqual(["place-guessed"]);
  });

  it("never lands in the wrong block unannounced, if the file's top has moved it", () => {
    fc.assert(
      fc.property(fc.integer({ min: 0, max: 30 }), (added) => {
        const head = "new\n".repeat(added);
        const both = repo.diff(file(BEFORE.f, "m"), file(AFTER.f, "patched"));
        const isRight = patched(both, file(head + BEFORE.f, "m")).f === file(head + AFTER.f, "patched").f;
        expect(guesses(both, file(head + BEFORE.f, "m"))).toHaveLength(isRight ? 0 : 1);
      }),
      { numRuns: 20 },
    );
  });
});
