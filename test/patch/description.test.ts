import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { fromText, toText } from "../../src/base/bytes.js";
import { describePatch, upstreamStatus } from "../../src/patch/describe.js";
import { redescribe, writeHeader } from "../../src/patch/header.js";
import { writeDiff } from "../../src/patch/write.js";
import { git, numbered, Repo } from "../support/git.js";
import { changesBetween, checkOut, lines, parse, patched, patchedBy } from "./support.js";

const repo = new Repo();
const author = { name: "Zoë Test", email: "z@example.com" };
const date = "1700000000 +0100";
const FULL = { subject: "Fix it", body: "One.\n\nTwo.", author, date };
const WHO = fromText("Zoë Test <z@example.com>");
const HEADERS = {
  mail: lines(
    "From: =?ISO-8859-1?Q?Zo=EB?= =?UTF-8?B?IFRlc3Q=?= <z@example.com>",
    "Date: Tue, 14 Nov 2023 23:13:20 +0100",
    "Subject: [list] [PATCH v2 1/3] Fix",
    " it",
    "",
    "One.",
    "",
    "Two.",
    "---",
    " f | 1 +",
    "",
  ),
  forwarded: lines(
    "From: Sender <s@example.com>",
    "Subject: Fix it",
    "",
    `From: ${WHO}`,
    "Date: 2023-11-14T23:13:20+01:00",
    "",
    "One.",
    "",
    "Two.",
  ),
  show: lines(
    `commit ${"a".repeat(40)}`,
    `Author: ${WHO}`,
    "Date:   Tue Nov 14 23:13:20 2023 +0100",
    "",
    "    Fix it",
    "    ",
    "    One.",
    "",
    "    Two.",
    "",
  ),
  hg: lines("# HG changeset patch", `# User ${WHO}`, "# Date 1700000000 -3600", "Fix it", "", "One.", "", "Two.", ""),
};

describe("describePatch", () => {
  it.each(Object.entries(HEADERS))("reads %s", (_, header) => {
    expect(describePatch(header)).toEqual(FULL);
    expect(describePatch(`\xef\xbb\xbf${header.replaceAll("\n", "\r\n")}`)).toEqual(FULL);
  });

  it("reads DEP-3 and free text", () => {
    const dep3 = lines(
      "Description: Fix it",
      " One.",
      " .",
      " Two.",
      `Author: ${WHO}`,
      "Forwarded: no",
      "---",
      "A template.",
    );
    expect(describePatch(dep3)).toEqual({ subject: "Fix it", body: "One.\n\nTwo.\n\nForwarded: no", author });
    expect(describePatch(lines("", "net: fix it", "", "Why.", "", "Index: a/f", "=".repeat(67)))).toEqual({
      subject: "net: fix it",
      body: "Why.",
    });
    expect(describePatch("")).toEqual({ subject: "", body: "" });
  });

  it.each([
    ["14 Nov 2023 22:13:20", "1700000000 +0000"],
    ["Tue, 14 Nov 2023 17:13:20 EST", "1700000000 -0500"],
    ["Wed, 15 Nov 2023 03:43:20 +0530 (IST)", "1700000000 +0530"],
    ["Thu, 1 Jan 1970 00:00:00 +0100", undefined],
    ["Tue, 14 Nov 2023 22:13:20 +9900", undefined],
    ["31 Feb 2023", undefined],
    ["yesterday", undefined],
  ])("reads the date %s", (written, expected) => {
    expect(describePatch(`Subject: x\nDate: ${written}\n`).date).toBe(expected);
  });

  it("finds the upstream status", () => {
    const headers = [
      "Forwarded: no\nUpstream-Status: Pending\n",
      "Fix\n\nUpstream: https://example.com/1\r\n",
      "Fix\n",
    ];
    expect(headers.map(upstreamStatus)).toEqual([
      "Upstream-Status: Pending",
      "Upstream: https://example.com/1",
      undefined,
    ]);
  });
});

describe("writeHeader", () => {
  const [before, after] = [
    { f: numbered(9), g: "g\n" },
    { f: numbered(9, { 5: "x" }), g: "g\n", new: "n\n" },
  ];
  const changes = changesBetween(before, after);
  const quoted = repo.diff({ g: "g\n" }, { g: "G\n" });

  it("is read back exactly", () => {
    const words = fc
      .array(fc.constantFrom("[PATCH]", "[net]", "é文", "=?x?q?y?=", '"a,\\"', "a  b", "word".repeat(6)), {
        minLength: 1,
      })
      .map((all) => all.join(" "));
    const row = fc.constantFrom(
      ...quoted.split("\n"),
      "---",
      ">---",
      "-- ",
      "From: x",
      "Subject: y",
      " f | 1 +",
      "é",
      `From ${"1".repeat(40)} Mon Sep 17 00:00:00 2001`,
    );
    const body = fc.array(row).map((rows) => rows.join("\n").replace(/^\n+/, "").trimEnd());
    fc.assert(
      fc.property(words, words, body, fc.boolean(), (subject, name, body, isEmpty) => {
        const description = { subject, body, author: { ...author, name }, date };
        const source = isEmpty ? writeHeader(description) : writeHeader(description, changes) + writeDiff(changes);
        expect(describePatch(parse(source).header)).toEqual(description);
        expect(patched(source, before)).toEqual(isEmpty ? before : after);
      }),
      { numRuns: 500 },
    );
    expect(describePatch(writeHeader({ subject: "", body: "" }))).toEqual({ subject: "", body: "" });
  });

  it("is taken by git am, git apply and GNU patch, whatever the body quotes", () => {
    const subject = `Répare ${"it ".repeat(30)}now`;
    const source =
      writeHeader(
        { ...FULL, subject, body: `One.\n---\n${quoted}\n${quoted.replace(/^(?=.)/gm, "  ")}End.` },
        changes,
      ) + writeDiff(changes);
    for (const tool of ["git", "patch"] as const) expect(patchedBy(tool, source, before)).toEqual(after);
    const folder = checkOut(before);
    for (const args of [
      ["init", "-q"],
      ["add", "."],
      ["commit", "-qm", "Start"],
    ])
      git(folder, args);
    git(folder, ["am"], source);
    expect(toText(git(folder, ["log", "-1", "--date=raw", "--format=%an|%ad|%s"]))).toBe(
      `${author.name}|${date}|${subject}\n`,
    );
    expect(git(folder, ["log", "-1", "--format=%b"])).toContain("End.");
    expect(source).toContain(git(folder, ["diff", "--stat=72", "--summary", "HEAD^"]));
  });
});

describe("redescribe", () => {
  it.each([...Object.values(HEADERS), "Description: Old\nForwarded: no\n", "Old\n", ""])(
    "gives any header a new message",
    (header) => {
      const old = describePatch(header);
      expect(redescribe(header, old)).toBe(header);
      const description = { ...old, subject: "Nöw", body: "A.\n\n---\n\nB." };
      expect(describePatch(redescribe(header, description))).toEqual(description);
    },
  );

  it("keeps the style, the numbering and the diffstat", () => {
    expect(redescribe(HEADERS.mail, { ...FULL, subject: "New" })).toMatch(
      /\[PATCH v2 1\/3\] New\n.*\n---\n f \| 1 \+\n\n$/s,
    );
    const dep3 = "Description: Old\nForwarded: no\n\n";
    expect(redescribe(dep3, { ...describePatch(dep3), subject: "New" })).toBe(dep3.replace("Old", "New"));
  });
});

it.each(["Upstream-Status: Pending\n\n", "A note.\n\n"])("an author is found below %j", (above) => {
  const found = describePatch(`${above}Description: Mend it\nAuthor: Ann Other <ann@example.com>\n`);
  expect(found.author).toEqual({ name: "Ann Other", email: "ann@example.com" });
});
