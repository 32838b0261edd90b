import { type Bytes, concat, isBinary, Joiner } from "../base/bytes.js";
import { Lines } from "../base/lines.js";
import { type FileChange, type FileVersion, linesOf, sameVersion, versionId } from "../base/version.js";
import { writeLiteral } from "./binary.js";
import { canRename, type Dialect, gitDialect } from "./dialect.js";
import { diffLines } from "./diff.js";
import { trimSpaceEnd } from "./mail.js";
import type { Edit, Range } from "./model.js";
import { quotePath } from "./path.js";

const USUAL_CONTEXT = 3;
const HEADING_BYTES = 80;

/** The changes as `git diff --binary` prints them, or in another dialect. See `dialectFor` for a plain one's limits. */
export function writeDiff(changes: readonly FileChange[], options: Partial<Dialect> & { strip?: number } = {}): Bytes {
  const dialect = { ...gitDialect(options.strip), ...options };
  const parts = changes.filter((change) => !isIdle(change)).flatMap((change) => bySection(change, dialect));
  const sections = sortChanges(parts).map((change) => writeSection(change, dialect));
  return concat(sections.map((section, at) => (at > 0 ? separated(section, dialect) : section)));
}

/** The hunks of a change to a text file, with no lines above them. */
export function writeHunksOf({ before, after }: FileChange, dialect: Dialect): Bytes {
  const [a, b] = [linesOf(before), linesOf(after)];
  return writeHunks(a, b, diffLines(a, b, { readable: true }), dialect);
}

/** A diff that is to follow another directly, with a line above its `---` unless the dialect does without. */
export function separated(diff: Bytes, { allowsAdjacent }: Dialect): Bytes {
  const names = allowsAdjacent ? null : /^--- ([^\t\n]*)[^\n]*\n\+\+\+ ([^\t\n]*)/.exec(diff);
  return names ? `diff -u ${names[1]} ${names[2]}\n${diff}` : diff;
}

/** Git's order. The sort is stable, so a type change's deletion stays before its creation. */
export function sortChanges(changes: readonly FileChange[]): FileChange[] {
  return changes.toSorted((a, b) => (a.path < b.path ? -1 : Number(a.path > b.path)));
}

export function isIdle({ path, oldPath = path, before, after }: FileChange): boolean {
  return oldPath === path && sameVersion(before, after);
}

/**
 * A file that changes type is deleted and created. So is a symlink or gitlink that moves: a rename states no mode,
 * so GNU patch refuses it, and git does not see that a link has made way for a folder.
 */
function bySection(change: FileChange, dialect: Dialect): FileChange[] {
  const { path, oldPath = path, before, after } = change;
  const type = before?.mode.slice(0, 3);
  if (type === after?.mode.slice(0, 3) && (oldPath === path || (type === "100" && canRename(change, dialect))))
    return [{ path, oldPath, before, after }];
  return [...(before ? [{ path: oldPath, before }] : []), ...(after ? [{ path, after }] : [])];
}

function writeSection({ path, oldPath = path, before, after }: FileChange, dialect: Dialect): Bytes {
  const {
    prefixes: [oldPrefix, newPrefix],
    quotesNonAscii,
    preamble,
  } = dialect;
  const [oldText, newText] = [contentOf(before), contentOf(after)];
  const binary = isBinary(oldText) || isBinary(newText);
  const hasHunks = oldText !== newText && !binary;
  const [a, b] = [shownLines(hasHunks ? before : undefined), shownLines(hasHunks ? after : undefined)];
  const edits = diffLines(a, b, { readable: true });
  const escaped = (name: Bytes): Bytes => {
    const ascii = name.replace(/[\x80-\xff]/g, "");
    return !quotesNonAscii && quotePath(ascii) === ascii ? name : quotePath(name);
  };
  // With no --- and +++ lines to go by, GNU patch can read a name that holds a space only if it is quoted.
  const quote = (name: Bytes): Bytes => {
    const needs = edits.length === 0 && !binary ? name.includes(" ") : name.startsWith(" ") || name.endsWith(" ");
    return needs && escaped(name) === name ? `"${name}"` : escaped(name);
  };
  const [oldName, newName] = [quote(oldPrefix + oldPath), quote(newPrefix + path)];
  const label = (name: Bytes, version: FileVersion | undefined): Bytes =>
    version ? name + (name.includes(" ") ? "\t" : "") : "/dev/null";
  const body = `--- ${label(oldName, before)}\n+++ ${label(newName, after)}\n${writeHunks(a, b, edits, dialect)}`;
  if (dialect.kind === "plain") {
    const { index, rule, command } = preamble;
    const above = [index && index + escaped(path), rule, command && `${command} ${oldName} ${newName}`];
    return above.map((line) => (line ? `${line}\n` : "")).join("") + body;
  }

  let text = `diff --git ${oldName} ${newName}\n`;
  if (!before) text += `new file mode ${after?.mode}\n`;
  else if (!after) text += `deleted file mode ${before.mode}\n`;
  else if (before.mode !== after.mode) text += `old mode ${before.mode}\nnew mode ${after.mode}\n`;
  if (oldPath !== path) {
    const bare = (prefix: Bytes, name: Bytes): Bytes => escaped(prefix.slice(prefix.indexOf("/") + 1) + name);
    text += `similarity index ${similarity(oldText, newText, a, edits)}%\n`;
    text += `rename from ${bare(oldPrefix, oldPath)}\nrename to ${bare(newPrefix, path)}\n`;
  }
  if (before?.data === after?.data) return text;

  // Only the index line says that a file is a link, or that a deleted one is empty.
  const needsIds = edits.length === 0 || !(after ?? before)?.mode.startsWith("100");
  const width = binary ? 40 : dialect.idWidth || (needsIds ? gitDialect().idWidth : 0);
  const id = (version: FileVersion | undefined): string =>
    (version ? versionId(version) : "0".repeat(40)).slice(0, width);
  if (width > 0) text += `index ${id(before)}..${id(after)}${before?.mode === after?.mode ? ` ${after?.mode}` : ""}\n`;
  if (binary) return `${text}GIT binary patch\n${writeLiteral(newText)}${writeLiteral(oldText)}`;
  return edits.length === 0 ? text : text + body;
}

/** What a diff shows of a version. */
export function contentOf(version: FileVersion | undefined): Bytes {
  return version?.mode === "160000" ? `Subproject commit ${version.data}\n` : (version?.data ?? "");
}

function shownLines(version: FileVersion | undefined): Lines {
  return version?.mode === "160000" ? new Lines(contentOf(version)) : linesOf(version);
}

function similarity(oldText: Bytes, newText: Bytes, lines: Lines, edits: readonly Edit[]): number {
  if (oldText === newText) return 100;
  if (edits.length === 0) return 0;
  const removed = edits.reduce((sum, { a }) => sum + lines.text(a.start, a.end).length, 0);
  return Math.floor((100 * (oldText.length - removed)) / Math.max(oldText.length, newText.length));
}

function writeHunks(a: Lines, b: Lines, edits: readonly Edit[], dialect: Dialect): Bytes {
  // With no context, lines added or removed at the top would read as a whole file that is created or deleted.
  const isUnclear = edits[0]?.a.end === 0 || edits[0]?.b.end === 0;
  const context = dialect.context === 0 && isUnclear ? USUAL_CONTEXT : dialect.context;
  const out = new Joiner();
  const emit = (sign: string, lines: Lines, start: number, end: number): void => {
    for (let at = start; at < end; at++) {
      const line = lines.at(at) as Bytes;
      out.add(sign);
      out.add(line);
      if (!line.endsWith("\n")) out.add("\n\\ No newline at end of file\n");
    }
  };
  let [heading, searched] = ["", 0];
  for (const { first, last, group } of groupEdits(edits, context)) {
    const leading = Math.min(context, first.a.start);
    const trailing = Math.min(context, a.length - last.a.end);
    const old = { start: first.a.start - leading, end: last.a.end + trailing };
    const now = { start: first.b.start - leading, end: last.b.end + trailing };
    if (dialect.hasHeadings) heading = findHeading(a, searched, old.start) ?? heading;
    searched = old.start;
    out.add(`@@ -${writeRange(old)} +${writeRange(now)} @@${heading}\n`);
    let done = old.start;
    for (const edit of group) {
      emit(" ", a, done, edit.a.start);
      emit("-", a, edit.a.start, edit.a.end);
      emit("+", b, edit.b.start, edit.b.end);
      done = edit.a.end;
    }
    emit(" ", a, done, old.end);
  }
  return out.join();
}

/** Edits whose contexts touch share a hunk. */
function groupEdits(edits: readonly Edit[], context: number): { first: Edit; last: Edit; group: Edit[] }[] {
  const hunks: { first: Edit; last: Edit; group: Edit[] }[] = [];
  for (const edit of edits) {
    const open = hunks.at(-1);
    if (open && edit.a.start - open.last.a.end <= 2 * context) {
      open.last = edit;
      open.group.push(edit);
    } else hunks.push({ first: edit, last: edit, group: [edit] });
  }
  return hunks;
}

/** Git's default function name: the last line that starts like an identifier. */
export function findHeading(lines: Lines, start: number, end: number): Bytes | undefined {
  let at = end - 1;
  while (at >= start && !/[A-Za-z_$]/.test(lines.data.charAt(lines.offset(at)))) at--;
  if (at < start) return undefined;
  const line = lines.at(at) as Bytes;
  const cut = line.slice(0, HEADING_BYTES);
  const splitsCharacter = /[\x80-\xbf]/.test(line.charAt(HEADING_BYTES));
  return ` ${trimSpaceEnd(splitsCharacter ? cut.replace(/[\xc0-\xff][\x80-\xbf]*$/, "") : cut)}`;
}

function writeRange({ start, end }: Range): string {
  return end - start === 1 ? `${end}` : `${end === start ? start : start + 1},${end - start}`;
}
