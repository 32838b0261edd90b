import { type Bytes, Joiner } from "../base/bytes.js";
import { count } from "../base/text.js";
import { disguiseAt } from "./disguise.js";
import { hasSign, linesIn } from "./hunk-body.js";
import { isEnvelope } from "./mail.js";
import type { Hunk } from "./model.js";
import { isContextHunk, readContextHunk } from "./read-context.js";
import type { Reader } from "./reader.js";

const HUNK_HEADER = /^@@ -(\d{1,15})(?:,(\d{1,15}))? \+(\d{1,15})(?:,(\d{1,15}))? @@/;
const USUAL_CONTEXT = 3;
const RECOUNT = "Correct the counts in the @@ line, or get an undamaged copy of the patch.";

interface Body {
  hunks: Hunk[];
  repaired: boolean;
  crlf: boolean;
}

/** Reads all the hunks of one section. The reader stands just after the `+++` line. */
export function readHunks(reader: Reader): Body {
  const body: Body = { hunks: [], repaired: false, crlf: false };
  const first = reader.at;
  const isContext = isContextHunk(reader, first);
  const startsHunk = (index: number): boolean =>
    isContext ? isContextHunk(reader, index) : reader.line(index).startsWith("@@");
  for (let next = reader.skipBlank(); startsHunk(next); next = reader.skipBlank()) {
    body.repaired ||= next > reader.at || isContext;
    reader.at = next;
    body.hunks.push(isContext ? readContextHunk(reader) : readHunk(reader, body));
  }
  // A true patch to a CRLF file has LF after `+++`. Subversion on Windows has CRLF there, and true content.
  body.crlf = true;
  for (let index = first - 1; index < reader.at && body.crlf; index++) body.crlf = !endsInBareLf(reader.raw(index));
  body.repaired ||= reader.raw(first - 1).endsWith("\r\n");
  if (body.crlf) for (const hunk of body.hunks) hunk.body = hunk.body.replaceAll("\r\n", "\n");
  if (body.hunks.length > 0) passSpareLines(reader, body, isContext);
  return body;
}

function readHunk(reader: Reader, body: Body): Hunk {
  const index = reader.at;
  const match = HUNK_HEADER.exec(reader.line());
  if (!match) throw reader.fault('This hunk header is not of the form "@@ -1,2 +1,3 @@".');
  const [oldLine, newLine] = [Number(match[1]), Number(match[3])];
  let [oldLeft, newLeft] = [Number(match[2] ?? 1), Number(match[4] ?? 1)];
  const hunk: Hunk = {
    line: index + 1,
    oldStart: Math.max(oldLeft === 0 ? oldLine : oldLine - 1, 0),
    newStart: Math.max(newLeft === 0 ? newLine : newLine - 1, 0),
    heading: reader.line().slice(match[0].length + 1),
    body: "",
    trimmed: 0,
  };
  let [oldEnded, newEnded, hasContext] = [false, false, false];
  let [previous, isWhole] = ["", true];
  for (reader.at++; oldLeft > 0 || newLeft > 0; ) {
    const raw = reader.raw();
    const line = signedLine(raw, previous);
    if (!line || (line[0] === "-" && startsSomethingElse(reader, oldLeft, newLeft, hasContext))) break;
    const [inOld, inNew] = [line[0] !== "+", line[0] !== "-"];
    if ((inOld && --oldLeft < 0) || (inNew && --newLeft < 0)) {
      throw reader.fault(`The hunk at line ${hunk.line} has other lines than its @@ line counts.`, { hint: RECOUNT });
    }
    if ((inOld && oldEnded) || (inNew && newEnded)) {
      throw reader.fault('This line follows one that is marked "No newline at end of file".');
    }
    body.repaired ||= raw[0] === "\t" || raw === "\r\n" || !raw.endsWith("\n");
    isWhole &&= line === raw;
    hasContext ||= line[0] === " ";
    previous = line;
    reader.at++;
    if (reader.raw().startsWith("\\ ")) {
      previous = line.slice(0, -1);
      oldEnded ||= inOld;
      newEnded ||= inNew;
      reader.at++;
    }
  }
  hunk.body = (isWhole ? reader.unmarked(index + 1, reader.at) : undefined) ?? mended(reader, index + 1);
  if (oldLeft > 0 || newLeft > 0) {
    restoreTrimmed(reader, hunk, oldLeft, newLeft);
    body.repaired = true;
  }
  if (hunk.body === "") throw reader.fault("The hunk has no lines.", { index });
  body.repaired ||= !hasSign(hunk, "+") && !hasSign(hunk, "-");
  return hunk;
}

/** A line of a hunk with its sign and its newline, whichever it lacks. Nothing for any other line. */
function signedLine(raw: Bytes, previous: Bytes): Bytes | undefined {
  const sign = raw[0];
  // The patch file's own last newline is missing. The line ends as the one before it does.
  const whole = raw.endsWith("\n") ? raw : raw + (raw.endsWith("\r") ? "\n" : endingOf(previous));
  if (sign === " " || sign === "-" || sign === "+") return whole;
  return sign === "\t" || raw === "\n" || raw === "\r\n" ? ` ${whole}` : undefined;
}

/** The body of the hunk that was just read, when its text cannot serve as it stands. */
function mended(reader: Reader, first: number): Bytes {
  const body = new Joiner();
  for (let [index, previous] = [first, ""]; index < reader.at; index++) {
    const line = signedLine(reader.raw(index), previous);
    body.add(line ?? "\\\n");
    previous = line ?? "";
  }
  return body.join();
}

/** A signature and the next file's header both start with "-", and must not be read as lines of a hunk that is too short. */
function startsSomethingElse(reader: Reader, oldLeft: number, newLeft: number, hasContext: boolean): boolean {
  if (!reader.raw().startsWith("--")) return false;
  if (isSignature(reader, reader.at)) return oldLeft > 1 || newLeft > 0;
  const completes = oldLeft === 1 && newLeft === 1 && !hasContext;
  return isFileHeader(reader, reader.at) && reader.line(reader.at + 2).startsWith("@@ ") && !completes;
}

/** Editors trim blank lines off the end of a file, and with them the last hunk's blank context. */
function restoreTrimmed(reader: Reader, hunk: Hunk, oldLeft: number, newLeft: number): void {
  const atEnd = reader.at >= reader.length || isSignature(reader, reader.at) || isEnvelope(reader.line());
  const lines = linesIn(hunk);
  const [leading, last] = [lines.findIndex((line) => line.sign !== " "), lines.at(-1)];
  const plausible = oldLeft === newLeft && leading >= 0 && oldLeft <= Math.max(leading, USUAL_CONTEXT);
  if (!atEnd || !plausible || !last?.text.endsWith("\n")) {
    const lacks = `${count(oldLeft, "old line")} and ${count(newLeft, "new line")}`;
    const cause = atEnd ? "the patch ends" : `line ${reader.at + 1} is no part of a hunk`;
    throw reader.fault(`The hunk is cut short: it still lacks ${lacks} when ${cause}.`, {
      index: hunk.line - 1,
      hint: RECOUNT,
    });
  }
  hunk.trimmed = oldLeft;
  hunk.body += ` ${endingOf(last.text)}`.repeat(oldLeft);
}

/**
 * Git and GNU patch skip all that follows a hunk as commentary. That is harmless for context, but with a changed
 * line they apply half of a hunk whose counts are too low.
 */
function passSpareLines(reader: Reader, body: Body, isContext: boolean): void {
  const past = `past the end of the hunk at line ${body.hunks.at(-1)?.line}, whose counts are used up`;
  const first = reader.skipBlank();
  let index = first;
  for (; /^[ \t]/.test(reader.line(index)); index = reader.skipBlank(index)) {
    if (disguiseAt(reader, index)) break;
    index += reader.raw(index + 1).startsWith("\\ ") ? 2 : 1;
    // They count as the section's own, and so go when it is rewritten.
    reader.at = index;
  }
  const line = reader.line(index);
  const isOther = isFileHeader(reader, index) || isSignature(reader, index) || isSeparator(reader, index);
  if ((/^[+\\-]/.test(line) || (isContext && line.startsWith("!"))) && !isOther) {
    throw reader.fault(`This line lies ${past}.`, { index, hint: RECOUNT });
  }
  if (index === first) return;
  if (isDoubleSpaced(reader, body.hunks.at(-1)?.line ?? 0, index)) {
    throw reader.fault(`This line lies ${past}.`, { index: first, hint: RECOUNT });
  }
  reader.note(`this context is ignored: it lies ${past}`, first);
  body.repaired = true;
}

/** A browser's blank line after every line uses up a hunk's counts, and the remaining lines are not extra context. */
function isDoubleSpaced(reader: Reader, start: number, end: number): boolean {
  for (let index = start; index < end; index++)
    if (reader.line(index) && reader.line(index + 1) && index + 1 < end) return false;
  return true;
}

export function isFileHeader(reader: Reader, index: number): boolean {
  return reader.line(index).startsWith("--- ") && reader.line(index + 1).startsWith("+++ ");
}

/** The `-- ` above a mail's signature, as opposed to a removed line "- ": text follows it, not more of a diff. */
export function isSignature(reader: Reader, index: number): boolean {
  if (!/^-- ?$/.test(reader.line(index))) return false;
  const next = reader.skipBlank(index + 1);
  return next >= reader.length || (next === index + 1 && !/^(?:[ \t+\\-]|@@|diff |Index: )/.test(reader.line(next)));
}

/** The `---` that ends a message, as opposed to a removed line "--". */
export function isSeparator(reader: Reader, index: number): boolean {
  if (!/^---[ \t]*$/.test(reader.line(index))) return false;
  const next = reader.skipBlank(index + 1);
  const line = reader.line(next);
  return !/^(?:[ \t+\\-]|@@)/.test(line) || isStatLine(line) || isFileHeader(reader, next) || isSignature(reader, next);
}

/** A diffstat's line for one file, or its total. */
export function isStatLine(line: Bytes): boolean {
  return /^ \d+ files? changed/.test(line) || /^ [^|]+\| +(?:\d+(?: [-+!]*)?|Bin(?: [^|]*)?)\r?\n?$/.test(line);
}

function endingOf(line: Bytes): Bytes {
  return line.endsWith("\r\n") ? "\r\n" : "\n";
}

function endsInBareLf(raw: Bytes): boolean {
  return raw.endsWith("\n") && !raw.endsWith("\r\n");
}
