import type { Bytes } from "../base/bytes.js";
import { packingOf } from "./packing.js";
import type { Reader } from "./reader.js";

/** What was done to a diff that makes it unreadable. */
export type Disguise =
  | "indented"
  | "quoted"
  | "prefixed with other text"
  | "written with no-break spaces"
  | "coloured"
  | "saved as UTF-16"
  | "saved with CR line ends"
  | "compressed";

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colours start with ESC
const COLOUR = /\x1b\[[\d;]{0,40}[mK]/g;
/** GNU patch takes an X for indentation, as shell archives have it, and "- " for a forwarded mail's escape. */
const MARGIN = /^(?:[ \tX>]|- (?=-)){1,200}/;
/** No-break, typographic and zero-width spaces in UTF-8, and the no-break space of Latin-1 and of HTML. */
const ODD_SPACE = /\xc2?\xa0|\xe2\x80[\x80-\x8d\xaf]|\xe2\x81[\x9f\xa0]|\xe3\x80\x80|\xef\xbb\xbf|&nbsp;|[\f\v]/g;
const UNIFIED_HUNK = /^@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@/;
const GIT_ACTION = /^(?:(?:old|new file|deleted file) mode |similarity index |(?:rename|copy) from |index \w+\.\.)/;
const NORMAL_HUNK = /^\d+(?:,\d+)?[acd]\d+(?:,\d+)?$/;
/** Enough of a line to tell what it is. */
const LINE_START = 1000;

/** How the diff that starts at a line is disguised, if one does. */
export function disguiseAt(reader: Reader, index: number): Disguise | undefined {
  const line = reader.line(index);
  if (packingOf(reader.raw(index))) return "compressed";
  if (/\r\+\+\+ [^\r]*\r@@ -\d/.test(line)) return "saved with CR line ends";
  const start = line.slice(0, LINE_START);
  const bare = undisguised(start);
  const near = (distance: number): Bytes => undisguised(reader.line(index + distance).slice(0, LINE_START));
  if (isPrefixedDiff(bare, near)) return "prefixed with other text";
  if (bare === start || !startsDiff(bare, () => near(1))) return undefined;
  // A margin before this line alone loses nothing: the --- and +++ lines below it name the file.
  if (bare.startsWith("diff --git ") && reader.line(index + 1).startsWith("index ")) return undefined;
  if (start.includes("\0")) return "saved as UTF-16";
  if (start.includes("\x1b")) return "coloured";
  const margin = MARGIN.exec(start.replace(ODD_SPACE, " "))?.[0];
  if (margin === undefined) return "written with no-break spaces";
  return margin.includes(">") ? "quoted" : "indented";
}

/** Whether the text holds a diff that patchq reads as it stands. */
export function holdsDiff(text: Bytes): boolean {
  return /^(?:diff --git |--- .*\r?\n\+\+\+ |\*\*\* .*\r?\n--- .*\r?\n\*{15})/m.test(text);
}

/** Whether the text holds a diff or a part of one, in any format and any disguise. */
export function resemblesDiff(text: Bytes): boolean {
  const lines = text.split(/\r\0?\n|[\r\n]/).map((line) => undisguised(line.slice(0, LINE_START)));
  return lines.some(
    (line, at) =>
      startsDiff(line, () => lines[at + 1] ?? "") ||
      isPrefixedDiff(line, (distance) => lines[at + distance] ?? "") ||
      /^(?:diff --(?:cc|combined) |Binary files .* differ$)/.test(line) ||
      // The margin takes the ">" off a normal diff's added lines.
      /^\d+a\d+(?:,\d+)?$/.test(line) ||
      (/^\d+(?:,\d+)?[acd]$/.test(line) && (at === 0 || /^(?:diff |Index: )/.test(lines[at - 1] ?? ""))),
  );
}

function startsDiff(line: Bytes, next: () => Bytes): boolean {
  if (line.startsWith("diff --git ")) return GIT_ACTION.test(next());
  if (line.startsWith("***************")) return /^\*\*\* \d/.test(next());
  return UNIFIED_HUNK.test(line) || (NORMAL_HUNK.test(line) && next().startsWith("< "));
}

/** A diff behind comment signs, line numbers, a log's time stamps or markup. */
function isPrefixedDiff(line: Bytes, near: (distance: number) => Bytes): boolean {
  const [hunk, git] = [line.indexOf("@@ -"), line.indexOf("diff --git ")];
  if (git > 0) return GIT_ACTION.test(near(1).slice(git));
  if (hunk <= 0 || !UNIFIED_HUNK.test(line.slice(hunk))) return false;
  return near(-1).includes("+++ ") || near(1).startsWith(line.slice(0, hunk).trimEnd());
}

function undisguised(line: Bytes): Bytes {
  return line
    .replace(/^(?:\xff\xfe|\xfe\xff)|\0/g, "")
    .replace(COLOUR, "")
    .replace(ODD_SPACE, " ")
    .replace(MARGIN, "");
}
