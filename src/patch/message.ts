import { type Bytes, splitLines } from "../base/bytes.js";
import { decodeMail, isEnvelope, readMail, splitMbox, withoutMark } from "./mail.js";
import { PREAMBLE } from "./read-section.js";
import { findStat } from "./stat.js";

/** Lines at which `git am` ends a message, or that `git apply` or GNU `patch` (which allows an indent) would act on. */
const ACTIVE =
  /^(?:---(?:[ \t\r\n]|$)|\+\+\+ |diff -|Index: |[ \tX]*(?:@@+ ?-\d|diff --git |\*{15})|GIT binary patch|Binary file|Cannot display: |-- ?\r?$|\d+(?:,\d+)?[acd][\d,]*$| 0 files changed)/;
/** At the top of a body these replace the mail's own fields. */
const IN_BODY_FIELD = /^(?:From|Subject|Date):|^\[PATCH\]/i;

/** A header as its message and its tail: the `---`, notes and diffstat that are no part of the message. */
export function splitHeader(header: Bytes): { message: Bytes; tail: Bytes } {
  // An mbox may start with a cover letter, which is not the first patch's message.
  const lines = splitLines(decodeMail(withoutMark(splitMbox(header).at(-1) ?? "")).replaceAll("\r\n", "\n"));
  while (PREAMBLE.test(lines.at(-1)?.replace("\n", "") ?? "") || lines.at(-1)?.startsWith("Only in ")) lines.pop();
  const stat = findStat(lines)?.start;
  const separator = lines.findLastIndex((line) => /^---[ \t]*\n?$/.test(line));
  const hasFields = readMail(lines.join("")).fields.length > 0;
  const isLast = lines.slice(separator + 1, stat).every((line) => /^[ \t]*\n?$/.test(line));
  const end = separator >= 0 && (hasFields || isLast) ? separator : (stat ?? lines.length);
  return { message: lines.slice(0, end).join(""), tail: lines.slice(end).join("") };
}

/** Puts ">" before lines that a tool would take for more than text, in a way that `unescapeBody` undoes exactly. */
export function escapeBody(body: string): string {
  return splitLines(body)
    .map((line, at) => (isActive(line, at) ? `>${line}` : line))
    .join("");
}

export function unescapeBody(body: string): string {
  return splitLines(body)
    .map((line, at) => (line.startsWith(">") && isActive(line, at) ? line.slice(1) : line))
    .join("");
}

/** Makes a diff that a message quotes harmless to `git apply`, and leaves every other header as it is. */
export function escapeQuotedDiff(header: Bytes): Bytes {
  return /^(?:@@ -\d|diff --git )/m.test(header)
    ? header.replace(/^(?=diff --git |--- [^\n]|\+\+\+ |@@ -\d)/gm, ">")
    : header;
}

function isActive(line: string, at: number): boolean {
  const bare = line.replace(/^>+/, "").replace(/\r?\n$/, "");
  return ACTIVE.test(bare) || isEnvelope(bare) || (at === 0 && IN_BODY_FIELD.test(bare));
}
