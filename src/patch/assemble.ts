import type { Bytes } from "../base/bytes.js";
import type { FileChange } from "../base/version.js";
import { sectionPaths } from "./apply.js";
import { readMail, withoutMark } from "./mail.js";
import { escapeQuotedDiff } from "./message.js";
import type { Patch, Section } from "./model.js";
import { withStat, writeStat } from "./stat.js";
import { isIdle, sortChanges, writeDiff } from "./write.js";

/** The original's text with the `kept` sections as they are, the others gone, and sections for `changes` put in. */
export function assemble(
  original: Patch,
  header: Bytes,
  kept: ReadonlySet<Section>,
  changes: readonly FileChange[],
  strip: number,
): Bytes {
  const { sections, text } = original;
  // New sections have LF, and a file with mixed endings would not survive the next editor.
  const prose = (part: Bytes): Bytes => escapeQuotedDiff(withoutMark(part).replaceAll("\r\n", "\n"));
  const trailer = prose(text.slice(sections.at(-1)?.span.end ?? original.header.length));
  const opening = closeHeader(prose(header));
  if (kept.size === 0 && changes.every(isIdle)) return emptied(opening) + signatureOf(trailer);
  const start = /^ 0 files changed$/m.test(opening) ? (withStat(opening, changes) ?? opening) : opening;
  if (sections.length === 0) return start + writeDiff(changes, { strip }) + trailer;

  const slots = assignSlots(sections, kept, changes);
  const mails: { message: Bytes; parts: Bytes[]; hasDiff: boolean }[] = [];
  sections.forEach((section, at) => {
    const previous = sections[at - 1];
    const gap = previous ? prose(text.slice(previous.span.end, section.span.start)) : start;
    const continues = section.mail === previous?.mail;
    const mail = (continues && mails.pop()) || { message: gap, parts: [], hasDiff: false };
    const { above = [], own = [], below = [] } = slots.get(section) ?? {};
    const middle = kept.has(section) ? text.slice(section.span.start, section.span.end) : writeDiff(own, { strip });
    const diff = writeDiff(above, { strip }) + middle + writeDiff(below, { strip });
    mail.parts.push(continues ? gap : "", diff);
    mails.push({ ...mail, hasDiff: mail.hasDiff || diff !== "" });
  });
  const written = mails.map(({ message, parts, hasDiff }) => (hasDiff ? message : emptied(message)) + parts.join(""));
  return written.join("") + trailer;
}

type Slot = Record<"above" | "own" | "below", FileChange[]>;

/** A file's new section stands where its old one stood. A file that had none goes in by name. */
function assignSlots(
  sections: readonly Section[],
  kept: ReadonlySet<Section>,
  changes: readonly FileChange[],
): Map<Section, Slot> {
  const slots = new Map<Section, Slot>(sections.map((section) => [section, { above: [], own: [], below: [] }]));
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
    if (section) slots.get(section)?.[home ? "own" : last[next] ? "above" : "below"].push(change);
  }
  return slots;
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
