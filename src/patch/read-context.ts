import type { Bytes } from "../base/bytes.js";
import { bodyOf } from "./hunk-body.js";
import type { Hunk, HunkLine } from "./model.js";
import type { Reader } from "./reader.js";

const OLD_RANGE = /^\*\*\* (\d{1,15})(?:,(\d{1,15}))? \*\*\*\*/;
const NEW_RANGE = /^--- (\d{1,15})(?:,(\d{1,15}))? ----/;
/** A mark and a space or tab, of which an editor may have trimmed all from a blank line. */
const MARK = /^(?:([ +!-])[ \t]|([ +!-]?)(?=\r?\n))/;

/** The old or the new half of a hunk. A half with no changed line is written without its lines. */
interface Half {
  first: number;
  last?: number;
  rows: { mark: string; text: Bytes }[];
}

/** Reads one hunk of a context diff (`diff -c`), from its row of stars. */
export function readContextHunk(reader: Reader): Hunk {
  const index = reader.at++;
  const old = readHalf(reader, OLD_RANGE, "-", () => !NEW_RANGE.test(reader.line()));
  const isOnlyRemoval = old.rows.length > 0 && old.rows.every(({ mark }) => mark !== "!");
  const now = readHalf(reader, NEW_RANGE, "+", () => !isOnlyRemoval || addsLines(reader));
  const lines = interleave(old, now);
  const [oldStart, newStart] = lines ? [startOf(old, lines, "+"), startOf(now, lines, "-")] : [];
  if (!lines?.length || oldStart === undefined || newStart === undefined) {
    throw reader.fault("The two halves of this hunk do not agree with each other, or with their line numbers.", {
      index,
    });
  }
  return { line: index + 1, oldStart, newStart, body: bodyOf(lines), trimmed: 0 };
}

export function isContextHeader(reader: Reader, index: number): boolean {
  return (
    reader.line(index).startsWith("*** ") &&
    reader.line(index + 1).startsWith("--- ") &&
    isContextHunk(reader, index + 2)
  );
}

export function isContextHunk(reader: Reader, index: number): boolean {
  return reader.line(index).startsWith("***************") && /^\*\*\* \d/.test(reader.line(index + 1));
}

function readHalf(reader: Reader, range: RegExp, sign: "-" | "+", hasRows: () => boolean): Half {
  const match = range.exec(reader.line());
  if (!match) throw reader.fault(`This line is not of the form "${sign === "-" ? "*** 1,2 ****" : "--- 1,2 ----"}".`);
  const half: Half = { first: Number(match[1]), last: match[2] ? Number(match[2]) : undefined, rows: [] };
  reader.at++;
  const length = hasRows() ? (half.last ?? half.first) - half.first + 1 : 0;
  while (half.rows.length < length) {
    const raw = reader.raw();
    const found = MARK.exec(raw);
    const mark = found?.[1] || found?.[2] || " ";
    if (!found || ![" ", "!", sign].includes(mark)) throw reader.fault("The hunk is cut short at this line.");
    const text = raw.slice(found[0].length).replace(/\n$/, "");
    reader.at++;
    const isLast = half.rows.length === length - 1 && reader.raw().startsWith("\\ ");
    if (isLast) reader.at++;
    half.rows.push({ mark, text: isLast ? text : `${text}\n` });
  }
  return half;
}

function addsLines(reader: Reader): boolean {
  let index = reader.at;
  while (/^(?: |$)/.test(reader.line(index)) && index < reader.length) index++;
  return /^[+!](?:[ \t]|$)/.test(reader.line(index));
}

/** The halves as one run of lines. Undefined if their context differs. */
function interleave(old: Half, now: Half): HunkLine[] | undefined {
  const filled = (half: Half, other: Half): Half["rows"] =>
    half.rows.length > 0 ? half.rows : other.rows.filter(({ mark }) => mark === " ");
  const replaces = ({ rows }: Half): boolean => rows.some(({ mark }) => mark === "!");
  if (replaces(old) !== replaces(now)) return undefined;
  const [a, b] = [filled(old, now), filled(now, old)];
  const lines: HunkLine[] = [];
  for (let [i, j] = [0, 0]; i < a.length || j < b.length; ) {
    const [left, right] = [a[i], b[j]];
    if (left && left.mark !== " ") {
      lines.push({ sign: "-", text: left.text });
      i++;
    } else if (right && right.mark !== " ") {
      lines.push({ sign: "+", text: right.text });
      j++;
    } else if (left && left.text === right?.text) {
      lines.push({ sign: " ", text: left.text });
      [i, j] = [i + 1, j + 1];
    } else return undefined;
  }
  return lines;
}

/** From 0. One number alone is either the only line, or the line above an empty range. */
function startOf({ first, last }: Half, lines: readonly HunkLine[], without: "+" | "-"): number | undefined {
  const length = lines.filter(({ sign }) => sign !== without).length;
  if (length === 0) return last === undefined || last === 0 ? first : undefined;
  return first > 0 && (last ?? first) - first + 1 === length ? first - 1 : undefined;
}
