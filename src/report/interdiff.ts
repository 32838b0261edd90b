import { type Bytes, toText } from "../base/bytes.js";
import { countWhile, getOrCreate, required } from "../base/collections.js";
import type { LineList, Lines } from "../base/lines.js";
import { type FileChange, type FileVersion, isText, sameVersion } from "../base/version.js";
import { diffLines } from "../patch/diff.js";
import type { Edit, Range } from "../patch/model.js";
import { shownLine } from "./outcomes.js";
import { factsOf, signedLines, textEdits } from "./own-lines.js";
import { remerged } from "./remerge.js";

/** One of a patch's own lines, which begins with its sign, and whether the old or the new patch has it. */
interface Row {
  side: "-" | "+";
  line: Bytes;
}

interface Comparison {
  /** How the old patch's own lines differ from what they become on the new file. */
  rows: Row[];
  /** What a person changed besides, as it is shown. */
  edited?: string[];
}

/**
 * How a patch differs from what the old one gives on the same files, as in `git show --remerge-diff`. Context and line
 * numbers make no difference. With `isExact` every edit has its place, so no two results look the same.
 */
export function interdiff(
  before: readonly FileChange[],
  after: readonly FileChange[],
  moved: ReadonlyMap<Bytes, Bytes>,
  { isExact = false }: { isExact?: boolean } = {},
): string[] | undefined {
  const now = new Map(after.map((change) => [change.path, change]));
  const old = new Map(before.map((change) => [change.path, change]));
  for (const change of before) {
    const path = moved.get(change.path);
    if (path === undefined || old.has(path)) continue;
    old.delete(change.path);
    old.set(path, change);
  }
  const lines = [...new Set([...old.keys(), ...now.keys()])].sort().flatMap((path) => {
    const was = old.get(path);
    const { rows, edited = [] } = compare(was, now.get(path), isExact);
    const shown = [...rows.flatMap(shownRow), ...edited];
    if (was && was.path !== path) return [`## ${toText(was.path)} => ${toText(path)}`, ...shown];
    return shown.length > 0 ? [`## ${toText(path)}`, ...shown] : [];
  });
  return lines.length > 0 ? lines : undefined;
}

function compare(was: FileChange | undefined, is: FileChange | undefined, isExact: boolean): Comparison {
  const linesIn = (change?: FileChange): LineList => (change ? signedLines(factsOf(change), textEdits(change)) : []);
  if (!is) return { rows: differing(linesIn(was), []), edited: isExact ? [" (no longer changed)"] : [] };
  const isOnSameFile = was !== undefined && sameVersion(was.before, is.before);
  if (isOnSameFile && sameVersion(was.after, is.after) && was.oldPath === is.oldPath) return { rows: [] };
  if (!isText(is.after)) return { rows: withoutMoves(differing(linesIn(was), linesIn(is))) };
  const textOf = (version?: FileVersion): Bytes => (isText(version) ? version.data : "");
  const under = textOf(is.before);
  const data = isText(was?.after) ? remerged(textOf(was.before), under, was.after.data) : under;
  const carried = { ...is, after: { ...is.after, data } };
  const rows =
    isOnSameFile && isText(was.after)
      ? differing(factsOf(was), factsOf(is))
      : withoutMoves(differing(linesIn(was), linesIn(carried)));
  return { rows, edited: data === is.after.data ? [] : editedLines(carried, is, isExact) };
}

function differing(a: LineList, b: LineList): Row[] {
  return diffLines(a, b).flatMap((edit): Row[] => [
    ...fromRemoval(a, edit.a).map((line): Row => ({ side: "-", line })),
    ...fromRemoval(b, edit.b).map((line): Row => ({ side: "+", line })),
  ]);
}

function withoutMoves(all: readonly Row[]): Row[] {
  const reordered = paired(all);
  const rows = all.filter((row) => !reordered.has(row));
  // A diff may remove a line and add it again, and whether it does depends on the lines around.
  const idle = paired(
    rows,
    ({ side, line }) => side + line.slice(1),
    ({ line }) => line.charAt(0),
  );
  return rows.filter((row) => !idle.has(row));
}

/** Two changes of one file differ only by a person's work, so all of that is shown. A moved line comes with its places. */
function editedLines(was: FileChange, is: FileChange, isExact: boolean): string[] {
  const { a, b, edits } = textEdits({ before: was.after, after: is.after });
  const rowsOf = (lines: Lines, { start, end }: Range, own: readonly Edit[], side: Row["side"]): Row[] =>
    lines.slice(start, end).map((line, offset) => {
      const isOwn = start + offset < (own[countWhile(own, (edit) => edit.b.start <= start + offset) - 1]?.b.end ?? 0);
      return isOwn ? { side, line: `+${line}` } : { side: side === "+" ? "-" : "+", line: `-${line}` };
    });
  const [old, now] = [textEdits(was).edits, textEdits(is).edits];
  const groups = edits.map((edit) => {
    const [left, joined] = [rowsOf(a, edit.a, old, "-"), rowsOf(b, edit.b, now, "+")];
    return { at: edit.b.start, left, joined };
  });
  const leaving = new Set(groups.flatMap(({ left }) => left));
  const all = [...leaving, ...groups.flatMap(({ joined }) => joined)];
  const moved = paired(
    all,
    ({ line }) => line.slice(1),
    (row) => (leaving.has(row) ? "-" : "+"),
  );
  const needsPlaces = isExact || moved.size === all.length || [...moved].some(isTelling);
  return groups.flatMap(({ at, left, joined }) => {
    const place = at === 0 ? " (at the start)" : ` (after line ${at}: ${shownLine(b.at(at - 1) ?? "").trim()})`;
    const rows = [...left, ...joined];
    // As in a patch, the old change comes first, and in each the removed lines.
    const rank = ({ side, line }: Row): number => ["--", "-+", "+-", "++"].indexOf(side + line.charAt(0));
    // Sorting would hide the order of new lines among those that come back.
    const isMixed = new Set(joined.map(rank)).size > 1;
    const inOrder = isMixed && isExact ? rows : rows.toSorted((x, y) => rank(x) - rank(y));
    return [...(needsPlaces ? [place] : []), ...inOrder.flatMap(shownRow)];
  });
}

/** A blank line or a lone brace that leaves one place and joins another has not moved. */
function isTelling({ line }: Row): boolean {
  return /^[-+].*\w/.test(line);
}

/** What cannot be seen in a line is said below it. */
function shownRow({ side, line }: Row): string[] {
  const shown = shownLine(line);
  const isUnclear = /[^\S\r]$/.test(shown) || shown.includes("\ufffd");
  const quoted = (): string =>
    JSON.stringify(line.slice(1)).replace(/[^ -~]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`);
  return [
    side + shown,
    ...(isUnclear ? [` (exactly: ${quoted()})`] : []),
    ...(/^[-+]/.test(line) && !line.endsWith("\n") ? [" (no line end)"] : []),
  ];
}

/** Where a patch repeats an edit, a run of its lines can be cut at several places. It reads best from a removed line. */
function fromRemoval(lines: LineList, { start, end }: { start: number; end: number }): Bytes[] {
  let back = 0;
  const canSlide = (last = lines.at(end - back - 1)): boolean =>
    last?.charAt(0) === "-" && last === lines.at(start - back - 1);
  while (lines.at(start)?.charAt(0) === "+" && back < Math.min(start, end - start) && canSlide()) back++;
  return lines.slice(start - back, end - back);
}

/** The rows that have a partner with the same key and the other sign. */
function paired(
  rows: readonly Row[],
  keyOf = (row: Row): Bytes => row.line,
  signOf = (row: Row): string => row.side,
): Set<Row> {
  const waiting = new Map<Bytes, Row[]>();
  const found = new Set<Row>();
  for (const row of rows) {
    const others = getOrCreate(waiting, keyOf(row), () => []);
    if (others[0] && signOf(others[0]) !== signOf(row)) found.add(row).add(required(others.pop()));
    else others.push(row);
  }
  return found;
}
