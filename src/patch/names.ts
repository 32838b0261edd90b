import { type Bytes, toText } from "../base/bytes.js";
import { count, printable } from "../base/text.js";
import { trimSpace, trimSpaceEnd } from "./mail.js";
import { quotedLength, unquotePath, unsafeReason } from "./path.js";
import type { Reader } from "./reader.js";

/** A file's name as a header line gives it, before stripping. */
export interface Name {
  written: Bytes;
  /** What follows the name: a date or a revision. */
  stamp: Bytes;
  /** The header line, from 0. */
  index: number;
}

/** Longer than any path that a file system takes, even with every byte quoted. */
const LONGEST_HEADER = 40_000;
/** The start of a stamp whose tab became spaces. */
const STAMP =
  / (?:\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:|(?:\d\d)?\d\d-\d\d-\d\d(?: \d\d:\d\d:\d\d[.\d]*)?(?: [-+]\d\d:?\d\d)?$|[A-Z][a-z]{2} [A-Z][a-z]{2} +\d\d? \d\d:|\((?:revision \d+|working copy|nonexistent)\))/;

/** The name on a `---` or `+++` line. */
export function readName(reader: Reader, index: number): Name {
  const rest = headerLine(reader, index).slice(4).replace(/^ +/, "");
  const end = quotedLength(rest) || (rest.includes("\t") ? rest.indexOf("\t") : rest.search(STAMP));
  const written = end < 0 ? rest : rest.slice(0, end);
  const stamp = trimSpace(rest.slice(written.length));
  // Git ends a name that holds a space with a bare tab, so only there is a trailing space part of the name.
  return { written: unquotePath(rest.endsWith("\t") ? written : trimSpaceEnd(written)), stamp, index };
}

/** The name on a `diff --git` line. Spaces leave it readable only when both sides agree, which is when it is needed. */
export function readGitName(reader: Reader, index: number): Name | undefined {
  const rest = headerLine(reader, index).slice("diff --git ".length);
  const quoted = quotedLength(rest);
  const first = quoted > 0 ? unquotePath(rest.slice(0, quoted)) : undefined;
  for (let space = rest.indexOf(" ", quoted); space >= 0; space = rest.indexOf(" ", space + 1)) {
    const [left, right] = [first ?? rest.slice(0, space), unquotePath(rest.slice(space + 1))];
    const prefixes = Math.max(reader.strip, 1);
    const tail = stripPath(left, prefixes) ?? stripPath(left, 1);
    if (left === right || (tail !== undefined && tail === (stripPath(right, prefixes) ?? stripPath(right, 1)))) {
      return { written: right, stamp: "", index };
    }
  }
  return undefined;
}

function headerLine(reader: Reader, index: number): Bytes {
  const line = reader.line(index);
  if (line.length > LONGEST_HEADER) throw reader.fault("The file name is too long.", { index });
  return line;
}

/** The path in the tree that a name stands for. Throws when there is none, or when it is unsafe. */
export function treePath(reader: Reader, name: Name, strip = reader.strip): Bytes {
  const path = stripPath(name.written, strip);
  const shown = (): string => printable(toText(name.written));
  if (path === undefined) {
    const folders = name.written.split(/\/+/).length - 1;
    throw reader.fault(`Nothing is left of the path "${shown()}" after stripping ${count(strip, "folder")}.`, {
      index: name.index,
      ...(folders < strip ? { hint: `Set "strip: ${Math.min(folders, 1)}" for this patch in the manifest.` } : {}),
    });
  }
  const clean = path.replace(/\/+/g, "/").replace(/(?<=^|\/)\.\//g, "");
  const reason = unsafeReason(clean);
  if (reason) throw reader.fault(`The path "${shown()}" ${reason}.`, { index: name.index, code: "unsafe-path" });
  return clean;
}

/** As `patch -p`: a run of slashes counts once, and a leading one ends an empty first folder. */
export function stripPath(written: Bytes, strip: number): Bytes | undefined {
  let start = 0;
  for (let level = 0; level < strip; level++) {
    start = written.indexOf("/", start) + 1;
    if (start === 0) return undefined;
    while (written[start] === "/") start++;
  }
  return written.slice(start) || undefined;
}
