import { PatchqError } from "../base/error.js";
import { type Disguise, disguiseAt } from "./disguise.js";
import { isEnvelope } from "./mail.js";
import type { Section } from "./model.js";
import { isContextHeader, isContextHunk } from "./read-context.js";
import { isFileHeader, isSeparator, isSignature, isStatLine } from "./read-hunks.js";
import { BINARY_STUB, binaryStub, readSection } from "./read-section.js";
import type { Reader } from "./reader.js";

/** No message quotes this many broken diffs, and each costs an exception. */
const MOST_FAULTS = 1000;
const ED_LOOKAHEAD = 100;
const NEXT_HEADER = /^(?:Subject: |Description: |commit [0-9a-f]{40}|# HG changeset patch)/;
/** What diff, git, Subversion, CVS and Bazaar print in place of a change that they do not show. */
const UNSHOWN = [
  /^(?:Files|Symbolic links) .{1,9000} differ$/,
  /^File .{1,4500} is a [a-z ]{1,30} while file /,
  /^Common subdirectories: /,
  /^Submodule .{1,4500} (?:[0-9a-f]{7,64}\.{2,3}[0-9a-f]{7,64}|contains (?:modified|untracked) content$)/,
  /^\* Unmerged path /,
  /^Index: .{1,4500} \(deleted\)$/,
  /^(?:Added|Deleted): svn:(?:executable|special)$/,
  /^cvs (?:diff|server): .{1,4500} no comparison available$/,
  /^=== (?:renamed (?:file|directory) '|modified file '.{1,4500}' \(properties changed)/,
];
const UNIFIED = "Make the patch again with `diff -u` or `git diff`.";

/** One message and its diff: a mail of an mbox, or one of several patches that were joined. */
interface Part {
  /** Its first line, from 0. */
  start: number;
  sections: Section[];
  /** Not thrown at once, because a message may quote any part of a diff. */
  fault?: PatchqError;
  hasSubject?: boolean;
  hasSender?: boolean;
  separated?: boolean;
  /** The line of a diffstat that follows the separator. */
  diffstat?: number;
  /** The line of the separator above which a diff was taken as quoted. */
  quotedAbove?: number;
  /** The line of a separator that may or may not end the message. */
  unclear?: number;
  /** A header came after the diff, in a mail that has had no separator. */
  maybeJoined?: boolean;
  /** The first diff of each disguise that the message holds. */
  disguised?: Map<Disguise, number>;
}

/** Finds the sections that are to be applied. Throws at anything that would leave part of a diff unapplied. */
export function scanSections(reader: Reader): Section[] {
  const parts: Part[] = [];
  let part: Part = { start: 0, sections: [] };
  let [floor, faults] = [0, 0];
  /** The `floor` at which Subversion last listed properties, whose values look like hunks. */
  let properties = -1;
  const closePart = (): void => {
    checkPart(reader, part);
    if (part.sections.length > 0) parts.push(part);
    part = { start: reader.at, sections: [] };
  };
  while (reader.at < reader.length) {
    const index = reader.at;
    const line = reader.line();
    try {
      if (line.startsWith("diff --git ") || isFileHeader(reader, index) || isContextHeader(reader, index)) {
        const section = readSection(reader, floor);
        if (section && part.unclear !== undefined) part.fault ??= unclear(reader, part.unclear);
        if (section) part.sections.push(section);
        floor = reader.at;
        continue;
      }
      refuseOtherFormats(reader);
      checkDisguise(reader, part);
      if (namesUnshownChange(reader, part))
        reader.note("this line names a change, but the patch holds no diff of it", index, "diff-skipped");
      if (line.startsWith("Property changes on: ")) properties = floor;
      if (part.sections.length > 0 && line.startsWith("+") && properties !== floor) {
        throw reader.fault("This added line belongs to no hunk.");
      }
    } catch (error) {
      if (!(error instanceof PatchqError) || error.code === "too-large") throw error;
      part.fault ??= error;
      floor = index + 1;
      if (++faults > MOST_FAULTS) throw part.fault;
    }
    const hasDiff = part.sections.length > 0;
    if (isEnvelope(line) || (hasDiff && isSignature(reader, index))) closePart();
    else if (hasDiff && NEXT_HEADER.test(line)) {
      if (isMail(part) && !part.separated) part.maybeJoined = true;
      else closePart();
    } else if (isSeparator(reader, index)) separate(reader, part, index);
    else if (part.separated && !hasDiff && isStatLine(line) && !line.startsWith(" 0 ")) part.diffstat ??= index;
    part.hasSubject ||= line.startsWith("Subject:");
    part.hasSender ||= line.startsWith("From:") || isEnvelope(line);
    reader.at = index + 1;
  }
  closePart();
  return parts.flatMap(({ sections }, mail) => sections.map((section) => Object.assign(section, { mail })));
}

function namesUnshownChange(reader: Reader, part: Part): boolean {
  const line = reader.line();
  if (!/^Only in .{1,4500}: ./.test(line)) return UNSHOWN.some((pattern) => pattern.test(line));
  // A sentence of the message may start with the same words as this line of `diff -r`.
  const isBesideDiff = part.sections.length > 0 || /^(?:diff |--- |Only in )/.test(reader.line(reader.at + 1));
  return isBesideDiff || /^Only in [^ ]+: [^ ]+$/.test(line);
}

function isMail(part: Part): boolean {
  return part.hasSubject === true && part.hasSender === true;
}

/** Decides what a `---` line makes of the diffs above it: quoted text, a patch of their own, or an open question. */
function separate(reader: Reader, part: Part, index: number): void {
  const next = reader.line(reader.skipBlank(index + 1));
  if (isMail(part) && !part.separated && !part.maybeJoined) {
    if (part.sections.length > 0 || part.fault) part.quotedAbove = index;
    part.sections = [];
    part.fault = undefined;
    // No tool acts on a quoted diff, and here it is plainly part of the message.
    part.disguised?.delete("quoted");
    while (reader.blemishes.at(-1)?.code === "patch-blemish" && (reader.blemishes.at(-1)?.line ?? 0) > part.start) {
      reader.blemishes.pop();
    }
  } else if (part.hasSubject && part.sections.length > 0 && (part.diffstat === undefined || isStatLine(next))) {
    part.unclear ??= index;
  }
  if (next.startsWith(" 0 files changed")) part.quotedAbove = undefined;
  part.separated = true;
}

function checkPart(reader: Reader, part: Part): void {
  if (part.fault) throw part.fault;
  for (const [disguise, index] of part.disguised ?? []) {
    const others = disguise === "indented" ? ", though GNU patch may apply it" : "";
    reader.note(`this diff is ${disguise}, so it is taken for a comment and left out${others}`, index, "diff-skipped");
  }
  if (part.sections.length > 0) return;
  if (part.quotedAbove !== undefined) throw unclear(reader, part.quotedAbove);
  if (part.diffstat !== undefined && isMail(part)) {
    throw reader.fault("The mail is cut short: it has a diffstat, but no diff.", { index: part.diffstat });
  }
}

function unclear(reader: Reader, index: number): PatchqError {
  return reader.fault('The diff above this "---" may be part of the patch, or only quoted in its message.', {
    index,
    hint: 'Delete this line to apply that diff, or put ">" before each of its lines to leave it out.',
  });
}

/** A message may show a diff, indented or quoted. Anywhere else, and in any other disguise, it was meant to be applied. */
function checkDisguise(reader: Reader, part: Part): void {
  const disguise = disguiseAt(reader, reader.at);
  if (!disguise) return;
  const isInMessage = part.sections.length === 0 && !part.separated;
  // In a message, patchq itself puts a bare ">" before those lines of a diff that a tool would act on.
  const isEscaped = /^>+[^ >]/.test(reader.line()) || !reader.line(reader.at + 1).includes(">");
  if (isInMessage && disguise === "quoted" && isEscaped) return;
  part.disguised ??= new Map();
  if (!part.disguised.has(disguise)) part.disguised.set(disguise, reader.at);
  const isComment = disguise === "quoted" || disguise === "prefixed with other text";
  if (isComment || (disguise === "indented" && isInMessage)) return;
  throw reader.fault(`This diff is ${disguise}, and cannot be applied as it stands.`, {
    hint: "Make it a plain diff, as `git diff --no-color --output=FILE` writes one, or delete it.",
  });
}

function refuseOtherFormats(reader: Reader): void {
  const line = reader.line();
  if (/^(?:diff --(?:cc|combined) |@@@+ -\d)/.test(line)) {
    throw reader.fault("This is a combined diff of a merge, which cannot be applied.", {
      hint: "Make the patch again against one parent, with `git show --first-parent`.",
    });
  }
  if (/^@@ ?-\d/.test(line)) throw reader.fault("This hunk has no --- and +++ lines above it to name its file.");
  if (/^@? ?-\d+(?:,\d+)? \+\d+(?:,\d+)? @@/.test(line))
    throw reader.fault('This hunk header does not start with "@@".');
  if (line === "GIT binary patch") throw reader.fault('This binary data has no "diff --git" header to name its file.');
  if (BINARY_STUB.test(line)) throw binaryStub(reader);
  if (isContextHunk(reader, reader.at))
    throw reader.fault("This hunk has no *** and --- lines above it to name its file.");
  if (/^\d+(?:,\d+)?[acd]\d+(?:,\d+)?$/.test(line) && /^[<>]/.test(reader.line(reader.at + 1))) {
    throw reader.fault("This is a normal diff, made without -u, which cannot be applied.", { hint: UNIFIED });
  }
  if (/^\d+(?:,\d+)?[acd]$/.test(line) && isEdScript(reader)) {
    throw reader.fault("This is an ed script (diff -e), which cannot be applied.", { hint: UNIFIED });
  }
}

/** A command alone could be a word of the message, so a header must stand above it, or a closing "." below it. */
function isEdScript(reader: Reader): boolean {
  if (reader.at === 0 || /^(?:diff |Index: |={20})/.test(reader.line(reader.at - 1))) return true;
  for (let ahead = 1; ahead <= ED_LOOKAHEAD; ahead++) if (reader.line(reader.at + ahead) === ".") return true;
  return false;
}
