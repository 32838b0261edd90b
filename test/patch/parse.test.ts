import { spawnSync } from "node:child_process";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { PatchqError } from "../../src/base/error.js";
import { describePatch } from "../../src/patch/describe.js";
import { redescribe } from "../../src/patch/header.js";
import { splitMbox } from "../../src/patch/mail.js";
import { quotePath, unquotePath, unsafeReason } from "../../src/patch/path.js";
import { numbered, Repo } from "../support/git.js";
import { apply, checkOut, lines, mail, parse, patched, plain, refusal } from "./support.js";

const repo = new Repo();
const BEFORE = { f: lines("\ta", "", "b", "c", "", ""), g: "g\n" };
const AFTER = { f: lines("\ta", "", "B = 1", "c", "", ""), g: "g\n" };
const DIFF = repo.diff(BEFORE, AFTER);
const OTHER = repo.diff({ g: "g\n" }, { g: "G\n" });
const crlf = (text: string) => text.replaceAll("\n", "\r\n");

describe("damage that is repaired", () => {
  it.each<[string, (diff: string) => string]>([
    ["blank context trimmed", (diff) => diff.replace(/^ $/gm, "")],
    ["blank context trimmed off the end", (diff) => `${diff.trimEnd()}\n`],
    ["the same, above a signature", (diff) => mail("Fix", "", `${diff.trimEnd()}\n`)],
    ["a space lost before a tab", (diff) => diff.replace("\n \t", "\n\t")],
    ["no last newline", (diff) => diff.trimEnd()],
    ["CRLF", crlf],
    ["CRLF and trimming", (diff) => crlf(diff.replace(/^ $/gm, "").trimEnd())],
    ["a mail with CRLF", (diff) => crlf(mail("Fix", "", diff))],
    ["a byte-order mark", (diff) => `\xef\xbb\xbf${diff}`],
    ["blank lines around it", (diff) => `\n\n${diff}\n\n`],
    ["a blank line after the index line", (diff) => diff.replace("\n---", "\n\n---")],
    ["./ and // in paths", (diff) => diff.replaceAll("/f", "/.//f")],
  ])("%s", (_, damage) => {
    expect(patched(damage(DIFF), BEFORE)).toEqual(AFTER);
  });

  it("needs the file to confirm lines that were trimmed off the end, even with fuzz", () => {
    const { rejections } = apply(DIFF.trimEnd(), { f: lines("\ta", "", "b", "c", "", "d") }, { fuzz: 2 });
    expect(rejections[0]?.reason).toMatch(/cut short/);
  });

  it("keeps a CRLF file's endings, however the patch was saved", () => {
    const [before, after] = [
      { f: crlf("a\nb\nc"), old: crlf("x\n") },
      { f: crlf("a\nB\nc"), new: crlf("n\n") },
    ];
    const diff = repo.diff(before, after);
    for (const saved of [diff, crlf(diff), diff.replace(/\r?\n/g, "\r\n")])
      expect(patched(saved, before)).toEqual(after);
  });
});

describe("damage that is refused", () => {
  const hunk = ["@@ -1,2 +1,2 @@", " a", "-b", "+B"];
  it.each<[string, string, number, RegExp]>([
    ["a hunk cut short", plain("f", "@@ -1,3 +1,4 @@", " a", "-b", "+B"), 3, /cut short/],
    [
      "a short hunk above the next file",
      plain("f", "@@ -1,3 +1,3 @@", " a", "-b", "+B") + plain("g", ...hunk),
      3,
      /cut short/,
    ],
    ["a hunk with no change left", plain("f", "@@ -1,3 +1,3 @@", " a"), 3, /cut short/],
    ["a wrapped line", plain("f", "@@ -1,2 +1,2 @@", " a", "wrapped", "-b", "+B"), 3, /line 5 is no part/],
    ["counts that are too low", plain("f", ...hunk, "+more"), 7, /past the end/],
    ["the same after a blank line", plain("f", ...hunk, "", "-more"), 8, /past the end/],
    ["the same after other text", plain("f", ...hunk, "wrapped", "+more"), 8, /no hunk/],
    ["counts that do not add up", plain("f", "@@ -1,1 +1,3 @@", " a", "-b", "+B"), 5, /other lines/],
    ["a hunk with no file", lines(...hunk), 1, /no --- and \+\+\+/],
    ["a hunk cut off from its file", plain("f", ...hunk, "text", ...hunk), 8, /no --- and \+\+\+/],
    ["a hunk header that lost an @", plain("f", ...hunk, "@ -5 +4,0 @@", "-e"), 7, /@@/],
    ["a hunk header without numbers", plain("f", "@@", "-a"), 3, /hunk header/],
    ["a file header alone", plain("f"), 2, /no hunk/],
    ["a git header alone", DIFF.slice(0, DIFF.indexOf("---")), 1, /no hunk/],
    [
      "a new file without its lines",
      lines("diff --git a/f b/f", "new file mode 100644", "index 0000000..1234567"),
      1,
      /no hunk/,
    ],
    ["a mail without its diff", mail("Fix", "", " f | 2 +-\n"), 7, /diffstat/],
    ["a misplaced no-newline mark", plain("f", "@@ -1 +1,2 @@", "-a", "+b", "\\ No newline", "+c"), 7, /No newline/],
    [
      "a binary stub",
      lines("diff --git a/f b/f", "index 1234567..89abcde", "Binary files a/f and b/f differ"),
      3,
      /binary/,
    ],
    ["a plain binary stub", `${DIFF}Binary files a/x and b/x differ\n`, 13, /binary/],
    ["binary data cut short", lines("diff --git a/f b/f", "GIT binary patch", "literal 9", "Ac0000"), 3, /binary data/],
    ["half a context diff", lines("*** a/f", "--- b/f", "***************", "*** 1 ****", "! a"), 5, /form/],
    ["a normal diff", lines("1c1", "< a", "---", "> b"), 1, /normal diff/],
    ["an ed script", lines("1c", "b", "."), 1, /ed script/],
    ["a combined diff", lines("diff --cc f", "--- a/f", "+++ b/f", "@@@ -1 -1 +1 @@@"), 1, /combined/],
    ["UTF-16", Buffer.from(`\ufeff${DIFF}`, "utf16le").toString("latin1"), 1, /UTF-16/],
    ["UTF-16 without a mark", Buffer.from(DIFF, "utf16le").toString("latin1"), 1, /UTF-16/],
    ["CR line endings", DIFF.replaceAll("\n", "\r"), 1, /CR alone/],
    ["gzip", gzipSync(DIFF).toString("latin1"), 1, /compressed/],
    ["too few folders to strip", lines("--- f", "+++ f", ...hunk), 1, /stripping/],
  ])("%s", (_, source, line, cause) => {
    expect(refusal(source)).toMatchObject({
      code: "patch-malformed",
      file: "x.patch",
      line,
      message: expect.stringMatching(cause),
    });
  });

  it.each(["", "\n", "Just a note.\n", "Subject: Fix\n\n+added\n"])("%j is not a patch", (source) => {
    expect(refusal(source).code).toBe("not-a-patch");
  });

  it.each([
    DIFF.replace(/^[ +-](?!--|\+\+).*\n/gm, "$&\n"),
    DIFF.replace("100644", "100644 (file)"),
    "<!DOCTYPE html>\n<html><body>Sign in</body></html>\n",
    lines("src/f.c", "context", "- old();", "+ new();"),
  ])("points a saved page to import", (page) => {
    expect(refusal(page).hint).toContain("patchq import");
  });

  it("refuses binary data by its stated size, before inflating it", () => {
    expect(refusal(lines("diff --git a/f b/f", "GIT binary patch", "literal 999999999999")).code).toBe("too-large");
  });

  it("throws nothing but its own errors at mangled input", () => {
    const before = { ...BEFORE, bin: `\0${numbered(99)}`, old: numbered(9) };
    const after = { ...AFTER, bin: `\0${numbered(98)}`, moved: numbered(9, { 2: "x" }), é: "" };
    const rows = mail("=?UTF-8?q?Zo=C3=AB?=", OTHER, repo.diff(before, after)).split("\n");
    const edit = fc.tuple(
      fc.nat(rows.length),
      fc.nat(3),
      fc.constantFrom(...rows),
      fc.nat(30),
      fc.string({ maxLength: 2 }),
    );
    fc.assert(
      fc.property(fc.array(edit, { maxLength: 4 }), (edits) => {
        const mangled = [...rows];
        for (const [at, drop, row, column, junk] of edits)
          mangled.splice(at, drop, row.slice(0, column) + junk + row.slice(column + 1));
        try {
          apply(mangled.join("\n"), before, { fuzz: 2 });
          const { header } = parse(mangled.join("\n"));
          expect(describePatch(redescribe(header, { subject: "New", body: "" })).subject).toBe("New");
        } catch (error) {
          if (!(error instanceof PatchqError)) throw error;
          expect(error.details).toMatchObject({ file: "x.patch", line: expect.any(Number) });
        }
      }),
      { numRuns: 3000 },
    );
  });
});

describe("mail", () => {
  const both = { ...AFTER, g: "G\n" };

  it("does not apply a diff that the message quotes, whole or in part", () => {
    for (const quoted of [OTHER, `${OTHER}\nMore.\n`, "@@ -1,9 +1,9 @@\n-g\n", OTHER.replace("-1 +1", "-1,7 +1,7")]) {
      const source = mail("Fix", quoted, ` f | 2 +-\n\n${DIFF}`);
      expect(patched(source, BEFORE)).toEqual(AFTER);
      expect(parse(source).header).toBe(source.slice(0, source.indexOf(DIFF)));
    }
  });

  it("applies all of several patches that were joined", () => {
    const bare = (diff: string) => `From: A <a@example.com>\nSubject: Fix\n\n---\n${diff}`;
    const styles = [
      (diff: string) => mail("Fix", "", diff),
      bare,
      (diff: string) => `Description: Fix\n---\n${diff}`,
      String,
    ];
    for (const first of styles)
      for (const second of styles) expect(patched(first(DIFF) + second(OTHER), BEFORE)).toEqual(both);
  });

  it.each([
    mail("Fix", `---\n${OTHER}\n`, DIFF),
    mail("Fix", `${OTHER}Subject: Another\n\n`, DIFF),
    mail("Fix", OTHER, ""),
    `Subject: Fix\n\n${OTHER}---\n${DIFF}`,
  ])("refuses to guess whether a diff is quoted", (source) => {
    expect(refusal(source).message).toMatch(/only quoted/);
  });

  it("decodes quoted-printable and base64", () => {
    const head = (encoding: string) => `Subject: Fix\nContent-Transfer-Encoding: ${encoding}\n\n`;
    const printable = DIFF.replaceAll("=", "=3D").replace(/ $/gm, "=20").replace("+B", "+=\nB");
    expect(patched(head("quoted-printable") + printable, BEFORE)).toEqual(AFTER);
    expect(patched(head("quoted-printable") + DIFF, BEFORE)).toEqual(AFTER);
    expect(patched(head("base64") + btoa(DIFF).replace(/.{60}/g, "$&\n"), BEFORE)).toEqual(AFTER);
    const attached = `Subject: Fix\nContent-Type: multipart/mixed; boundary=X\n\n--X\n\nHello\n--X\n${head("base64")}${btoa(DIFF)}\n--X--\n`;
    expect(patched(attached, BEFORE)).toEqual(AFTER);
  });

  it("splits an mbox at envelopes only", () => {
    const mails = [mail("One", "From here on\nNote: this\n", DIFF), mail("Two", "", OTHER)];
    expect(splitMbox(mails.join(""))).toEqual(mails);
    expect(splitMbox(DIFF)).toEqual([DIFF]);
  });

  it("takes a mail with no diff as an empty patch", () => {
    expect(parse(mail("Later", "- a list\n+ of things\n", "")).sections).toEqual([]);
  });
});

describe("other tools' headers", () => {
  it.each(["UTC0", "PST8"])("reads diff -Nurp made in zone %s", (TZ) => {
    const folder = checkOut({
      "a/f": "1\n",
      "a/gone": "x\n",
      "a/a b": "1\n",
      "b/f": "2\n",
      "b/new": "n\n",
      "b/a b": "",
    });
    const diff = spawnSync("diff", ["-Nurp", "a", "b"], {
      cwd: folder,
      env: { ...process.env, TZ },
      encoding: "latin1",
    }).stdout;
    for (const source of [diff, diff.replaceAll("\t", "    ")]) {
      expect(patched(source, { f: "1\n", gone: "x\n", "a b": "1\n" })).toEqual({ f: "2\n", new: "n\n", "a b": "" });
    }
  });

  it("reads Subversion's", () => {
    const section = (name: string, from: string, to: string) =>
      lines(`Index: ${name}`, "=".repeat(67), `--- ${name}\t(${from})`, `+++ ${name}\t(${to})`);
    const source =
      `${section("gone", "revision 4", "nonexistent")}@@ -1 +0,0 @@\n-x\n` +
      `${section("new", "nonexistent", "working copy")}@@ -0,0 +1 @@\n+n\n` +
      lines("", "Property changes on: new", "_".repeat(67), "Added: svn:keywords", "## -0,0 +1 ##", "+Id");
    expect(patched(source, { gone: "x\n" }, { strip: 0 })).toEqual({ new: "n\n" });
    expect(parse(source, 0).header).toBe("");
  });

  it("patches whichever of two names exists", () => {
    const source = lines("--- src/f.orig", "+++ src/f", "@@ -1 +1 @@", "-a", "+b");
    expect(patched(source, { f: "a\n", "f.orig": "a\n" })).toEqual({ f: "b\n", "f.orig": "a\n" });
    expect(patched(source, { "f.orig": "a\n" })).toEqual({ "f.orig": "b\n" });
  });
});

describe("paths", () => {
  it.each([
    "../x",
    "a/../../x",
    ".git/hooks/x",
    "a/.GIT/x",
    ".git./x",
    "GIT~1/x",
    ".git::$INDEX_ALLOCATION/x",
    ".g\xe2\x80\x8cit/x",
    "a\\..\\x",
    "a\\.git\\x",
  ])("refuses %j", (path) => {
    expect(refusal(lines("--- /dev/null", `+++ b/${path}`, "@@ -0,0 +1 @@", "+x"))).toMatchObject({
      code: "unsafe-path",
      line: 2,
    });
    expect(refusal(lines("diff --git a/f b/g", "rename from f", `rename to ${path}`)).code).toBe("unsafe-path");
  });

  it("tells safe paths from unsafe ones", () => {
    expect(["", "/x", "C:\\x", "a//b", "a/./b", "a/", "a\0b"].filter((path) => !unsafeReason(path))).toEqual([]);
    expect([".gitignore", "a..b", "x.git/f", "a\\b", "..."].filter(unsafeReason)).toEqual([]);
  });

  it("quotes as git does, and reads it back", () => {
    expect(["a b", 'a"\\\t\x7f\xe9'].map(quotePath)).toEqual(["a b", '"a\\"\\\\\\t\\177\\351"']);
    const path = fc.uint8Array().map((bytes) => Buffer.from(bytes).toString("latin1"));
    fc.assert(fc.property(path, (each) => unquotePath(quotePath(each)) === each));
  });
});
