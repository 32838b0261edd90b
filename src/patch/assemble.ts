import { type Bytes, concat } from "../base/bytes.js";
import type { FileChange } from "../base/version.js";
import { sectionPaths } from "./apply.js";
import { nameForGit, nameForPatch } from "./choose-file.js";
import { type Dialect, dialectFor, dialectOf, headOf, needsGit, sectionDialect } from "./dialect.js";
import { readMail, withoutMark } from "./mail.js";
import { escapeQuotedDiff } from "./message.js";
import type { Patch, Section } from "./model.js";
import { withStat, writeStat } from "./stat.js";
import { isIdle, separated, sortChanges, writeDiff, writeHunksOf } from "./write.js";

/** The original's text with the `kept` sections as they are, the others gone, and sections for `changes` put in. */
export function assemble(
  original: Patch,
  header: Bytes,
  kept: ReadonlySet<Section>,
  changes: readonly FileChange[],
  usual: Dialect,
): Bytes {
  const dialect = dialectFor(changes, dialectOf(original, usual));
  const allowsPlain = !changes.some(needsGit);
  const { sections, text } = original;
  // New sections have LF, and a file with mixed endings would not survive the next editor.
  const prose = (part: Bytes): Bytes => escapeQuotedDiff(withoutMark(part).replaceAll("\r\n", "\n"));
  const trailer = prose(text.slice(sections.at(-1)?.span.end ?? original.header.length));
  const opening = closeHeader(prose(header));
  if (kept.size === 0 && changes.every(isIdle)) return emptied(opening) + signatureOf(trailer);
  const start = /^ 0 files changed$/m.test(opening) ? (withStat(opening, changes) ?? opening) : opening;
  if (sections.length === 0) return start + writeDiff(changes, dialect) + trailer;

  const replacements = assignChanges(sections, kept, changes);
  const mails: { message: Bytes; parts: Bytes[]; hasDiff: boolean }[] = [];
  sections.forEach((section, at) => {
    const previous = sections[at - 1];
    const gap = previous ? prose(text.slice(previous.span.end, section.span.start)) : start;
    const continues = section.mail === previous?.mail;
    const mail = (continues && mails.pop()) || { message: gap, parts: [], hasDiff: false };
    const { above = [], own = [], below = [] } = replacements.get(section) ?? {};
    const middle = kept.has(section)
      ? text.slice(section.span.start, section.span.end)
      : writeInPlaceOf(original, section, own, dialect, allowsPlain);
    const between = continues ? gap : "";
    let diff = "";
    for (const part of [writeDiff(above, dialect), middle, writeDiff(below, dialect)]) {
      diff += diff !== "" || (mail.hasDiff && between === "") ? separated(part, dialect) : part;
    }
    mail.parts.push(between, diff);
    mails.push({ ...mail, hasDiff: mail.hasDiff || diff !== "" });
  });
  const written = mails.map(({ message, parts, hasDiff }) => (hasDiff ? message : emptied(message)) + concat(parts));
  return concat(written) + trailer;
}

/** A file's new section, spelled as its old one. A plain diff keeps its very lines above the hunks, dates included. */
function writeInPlaceOf(
  patch: Patch,
  old: Section,
  changes: readonly FileChange[],
  dialect: Dialect,
  allowsPlain: boolean,
): Bytes {
  const own = sectionDialect(patch, old, dialect);
  const renames = changes.some(({ oldPath }) => oldPath !== undefined);
  if (own.kind === "git" || !allowsPlain || (renames && dialect.kind === "git"))
    return writeDiff(changes, { ...own, kind: "git" });
  const [change] = changes;
  const head = headOf(patch, old);
  if (
    !change ||
    changes.length > 1 ||
    renames ||
    isIdle(change) ||
    old.repaired ||
    old.mayExist ||
    /\r|^\*\*\* /m.test(head)
  )
    return writeDiff(changes, own);
  const isSameKind = (old.oldPath === undefined) === !change.before && (old.newPath === undefined) === !change.after;
  // Every tool must read the two names as this file's.
  const isClear = !old.names || [nameForGit(old.names), nameForPatch(old.names)].every((name) => name === change.path);
  // A date at the epoch would turn a file that is emptied into one that is deleted.
  const keepsHead = isSameKind && isClear && change.after?.data !== "";
  return keepsHead ? head + writeHunksOf(change, own) : writeDiff(changes, own);
}

/** The changes that are written above a section, in its place, and below it. */
type Replacements = Record<"above" | "own" | "below", FileChange[]>;

/** A file's new section stands where its old one stood. A file that had none goes in by name. */
function assignChanges(
  sections: readonly Section[],
  kept: ReadonlySet<Section>,
  changes: readonly FileChange[],
): Map<Section, Replacements> {
  const replacements = new Map<Section, Replacements>(
    sections.map((section) => [section, { above: [], own: [], below: [] }]),
  );
  const homes = new Map<Bytes | undefined, Section>();
  for (const section of sections.toReversed()) {
    if (!kept.has(section)) for (const path of sectionPaths(section)) homes.set(path, section);
  }
  const last = sections.filter((section) => section.mail === sections.at(-1)?.mail);
  let next = 0;
  for (const change of sortChanges(changes)) {
    const home = homes.get(change.path) ?? homes.get(change.oldPath);
    while (!home && next < last.length && (last[next]?.newPath ?? last[next]?.oldPath ?? "") < change.path) next++;
    const section = home ?? last[next] ?? last.at(-1);
    if (section) replacements.get(section)?.[home ? "own" : last[next] ? "above" : "below"].push(change);
  }
  return replacements;
}

/** Ends a header so that a diff can follow: with a newline, and with a blank line after a mail's fields. */
function closeHeader(header: Bytes): Bytes {
  const text = header === "" || header.endsWith("\n") ? header : `${header}\n`;
  const { envelope, rest } = readMail(text);
  return envelope !== "" && rest === "" ? `${text}\n` : text;
}

/** A header that says it is meant to have no diff below it. */
function emptied(header: Bytes): Bytes {
  return withStat(header, []) ?? `${header}${/(?:^|\n)---\n+$/.test(header) ? "" : "---\n"}${writeStat([])}`;
}

function signatureOf(trailer: Bytes): Bytes {
  return /^\n*-- ?\n/.test(trailer) ? trailer : "";
}
