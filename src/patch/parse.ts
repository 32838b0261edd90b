import type { Bytes } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { formatSize, LIMITS } from "../base/limits.js";
import { shellWord } from "../base/text.js";
import { decodeMail, splitMbox } from "./mail.js";
import type { Patch } from "./model.js";
import { isSignature, isStatLine } from "./read-hunks.js";
import { Reader } from "./reader.js";
import { scanSections } from "./scan.js";

/** How files that are no text at all begin, and what to do about each. */
const ENCODINGS: [start: RegExp, cause: string, hint: string][] = [
  [
    /^(?:\xff\xfe|\xfe\xff|(?:[^\0]\0){4}|(?:\0[^\0]){4})/,
    "The patch is saved as UTF-16, as Windows PowerShell's > does.",
    "Save it as UTF-8, or make it again with `git diff --output=FILE`.",
  ],
  [/^(?:[^ -\xff]\x8b|\xfd7zXZ|BZh\d1AY|\(\xb5\/\xfd)/, "The patch is compressed.", "Decompress it first."],
  [/^[^\r\n]*\r[^\r\n]+\r[^\n]*$/, "The patch's lines end in CR alone.", "Save it with LF line endings."],
];

/** Marks that a browser leaves: markup, gitweb's notes on modes, a table's cells, or a blank line after every line. */
const PAGE_MARKS = [
  /^<(?:!doctype html|html|head|body|pre|div|span|table)\b/im,
  /^(?:index|new file|deleted file) [^\n]{1,150} \((?:file|symlink|executable)\)\r?$/m,
  /^[ \t]+@@ -\d/m,
  /^(?:[ +-][^\r\n]*\r?\n\r?\n){4}/m,
];

interface ParseOptions {
  file: string;
  strip?: number;
  unpacked?: Bytes;
  /** Quilt leaves a file with nothing in it for a patch that has no changes. Elsewhere, that is a patch that was lost. */
  mayBeBlank?: boolean;
}

/**
 * Reads a patch file, or for a compressed one what it holds. Damage is repaired for certain, noted as a blemish or
 * refused with its line: nothing is skipped in silence.
 */
export function parsePatch(source: Bytes, options: ParseOptions): Patch {
  const { file, strip = 1, unpacked } = options;
  const content = unpacked ?? source;
  if (content.length > LIMITS.patchBytes) {
    throw new PatchqError("too-large", `The patch is larger than ${formatSize(LIMITS.patchBytes)}.`, { file });
  }
  const [, cause, hint] = ENCODINGS.find(([start]) => start.test(content.slice(0, 4096))) ?? [];
  if (cause) throw new PatchqError("patch-malformed", cause, { file, line: 1, hint });
  const text = splitMbox(content).map(decodeMail).join("");
  const reader = new Reader(text, file, strip);
  try {
    const sections = scanSections(reader);
    const end =
      sections[0]?.span.start ??
      (options.mayBeBlank && !/[^ \t\r\n]/.test(text) ? text.length : endOfEmptyPatch(reader, text));
    return { source, unpacked, header: text.slice(0, end), sections, file, text, blemishes: reader.blemishes };
  } catch (error) {
    throw error instanceof PatchqError ? withPageHint(error, text, file) : error;
  }
}

/** Where the header of a patch with no diff ends. Throws unless the file was plainly meant to have none. */
function endOfEmptyPatch(reader: Reader, text: Bytes): number {
  let [hasSubject, saysEmpty, hasDiffLines, hasSignedLines] = [false, false, false, false];
  let end = 0;
  for (; end < reader.length && !(hasSubject && isSignature(reader, end)); end++) {
    const line = reader.line(end);
    hasSubject ||= line.startsWith("Subject:");
    if (line === " 0 files changed") saysEmpty = true;
    else if (line === "---") [hasSignedLines, hasDiffLines] = [false, false];
    else if (isStatLine(line) || /^[ \t>]*(?:@@ -\d|\+\+\+ |diff --git |Index: )/.test(line)) hasDiffLines = true;
    else hasSignedLines ||= /^(?:\+|-[^ -])/.test(line);
    if (saysEmpty && isSignature(reader, end + 1)) return reader.offset(end + 1);
  }
  if (saysEmpty || (hasSubject && !hasDiffLines && !hasSignedLines)) return reader.offset(end);
  const message = text === "" ? "The file is empty." : "The file holds no unified diff.";
  throw reader.fault(message, { index: 0, code: "not-a-patch" });
}

function withPageHint(error: PatchqError, text: Bytes, file: string): PatchqError {
  if (error.code !== "not-a-patch" && error.code !== "patch-malformed") return error;
  const hasBareLines = !/^\+\+\+ /m.test(text) && error.details.hint === undefined && /^[+-][^-]/m.test(text);
  if (!hasBareLines && !PAGE_MARKS.some((mark) => mark.test(text))) return error;
  const hint = `It looks like a saved web page. Recover the patch with \`patchq import NAME ${shellWord(file)}\`.`;
  return new SavedPageError(error.code, error.message, { ...error.details, hint });
}

/** A file that is no patch, and may be one that was saved from a web page. */
export class SavedPageError extends PatchqError {}
