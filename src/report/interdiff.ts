import { type Bytes, toText } from "../base/bytes.js";
import { countWhile, getOrCreate, required } from "../base/collections.js";
import { hashOf } from "../base/hash.js";
import type { LineList, Lines } from "../base/lines.js";
import { count } from "../base/text.js";
import { type FileChange, isText, sameVersion } from "../base/version.js";
import { mergeText } from "../merge/three-way.js";
import { diffLines } from "../patch/diff.js";
import type { Edit, Range } from "../patch/model.js";
import type { LineEdits } from "../replay/changes.js";
import { shownLine } from "./outcomes.js";
import { factsOf, signedLines, textEdits } from "./own-lines.js";

/** One of a patch's own lines, which begins with its sign, and whether the old or the new patch has it. */
interface Row {
  side: "-" | "+";
  line: Bytes;
}

interface Comparison {
  /** The lines that differ, of which a bump may have moved some to another file. */
  rows: Row[];
  /** What a person changed besides, as it is shown. */
  edited?: string[];
  /** It has lines in another place or order, which are not among the rows. */
  isElsewhere?: boolean;
}

/**
 * How a patch's own removed and added lines differ from before. Context and line numbers make no difference, and nor
 * do lines that moved with upstream's. Those that a bump took to another file are counted, and not shown.
 */
export function interdiff(
  before: readonly FileChange[],
  after: readonly FileChange[],
  moved: ReadonlyMap<Bytes, Bytes>,
  { isBump }: { isBump: boolean },
): string[] | undefined {
  const now = new Map(after.map((change) => [change.path, change]));
  const old = new Map(before.map((change) => [change.path, change]));
  for (const change of before) {
    const path = moved.get(change.path);
    if (path === undefined || old.has(path)) continue;
    old.delete(change.path);
    old.set(path, change);
  }
  const files = [...new Set([...old.keys(), ...now.keys()])].sort().map((path) => {
    const [was, is] = [old.get(path), now.get(path)];
    return { path, was, ...compare(was, is) };
  });
  const acrossFiles = paired(isBump ? files.flatMap(({ rows }) => rows.filter(isTelling)) : []);
  const lines = files.flatMap(({ path, was, rows, edited = [], isElsewhere }) => {
    const crossing = (side: Row["side"], words: string): string[] => {
      const amount = rows.filter((row) => row.side === side && acrossFiles.has(row)).length;
      return amount > 0 ? [` (${count(amount, "line")} moved ${words} another file)`] : [];
    };
    const shown = [
      ...rows.flatMap((row) => (acrossFiles.has(row) ? [] : shownRow(row))),
      ...edited,
      ...crossing("-", "to"),
      ...crossing("+", "here from"),
      ...(isElsewhere ? [" (some lines are in another place or order; read the patch)"] : []),
    ];
    if (was && was.path !== path) return [`## ${toText(was.path)} => ${toText(path)}`, ...shown];
    return shown.length > 0 ? [`## ${toText(path)}`, ...shown] : [];
  });
  return lines.length > 0 ? lines : undefined;
}

function compare(was: FileChange | undefined, is: FileChange | undefined): Comparison {
  const linesIn = (change?: FileChange): LineList => (change ? signedLines(factsOf(change), textEdits(change)) : []);
  if (!was || !is) return { rows: differing(linesIn(was), linesIn(is)) };
  if (sameVersion(was.before, is.before) && sameVersion(was.after, is.after) && was.oldPath === is.oldPath)
    return { rows: [] };
  const rebased = rebasedText(was, is);
  if (rebased === undefined || !is.after) {
    const [a, b] = [textEdits(was), textEdits(is)];
    const rows = withoutMoves(differing(signedLines(factsOf(was), a), signedLines(factsOf(is), b)));
    return { rows, isElsewhere: isPlacedAnew(a, b) };
  }
  const carried = { ...is, after: { ...is.after, data: rebased } };
  const rows = sameVersion(was.before, is.before)
    ? differing(factsOf(was), factsOf(is))
    : withoutMoves(differing(linesIn(was), linesIn(carried)));
  return { rows, edited: rebased === is.after.data ? [] : editedLines(carried, is) };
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
function editedLines(was: FileChange, is: FileChange): string[] {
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
  const needsPlaces = moved.size === all.length || [...moved].some(isTelling);
  return groups.flatMap(({ at, left, joined }) => {
    const place = at === 0 ? " (at the start)" : ` (after line ${at}: ${shownLine(b.at(at - 1) ?? "").trim()})`;
    const rows = [...left, ...joined];
    // As in a patch, the old change comes first, and in each the removed lines.
    const rank = ({ side, line }: Row): number => ["--", "-+", "+-", "++"].indexOf(side + line.charAt(0));
    return [...(needsPlaces ? [place] : []), ...rows.toSorted((x, y) => rank(x) - rank(y)).map(shownRow)];
  });
}

/**
 * Where the old change conflicts with the new file, a person may have put lines elsewhere. An edit is in its old place
 * if it removes the same lines, or has kept a neighbour.
 */
function isPlacedAnew(was: LineEdits, is: LineEdits): boolean {
  const textOf = ({ a, b }: LineEdits, edit: Edit): Bytes =>
    hashOf(a.text(edit.a.start, edit.a.end), b.text(edit.b.start, edit.b.end));
  const placesOf = (lines: LineEdits, edit: Edit): Bytes[] => {
    const [text, { start, end }] = [textOf(lines, edit), edit.a];
    return start < end ? [text] : [`${text}<${start > 0 && lines.a.at(start - 1)}`, `${text}>${lines.a.at(end)}`];
  };
  const notIn = (lines: LineEdits, other: LineEdits): LineEdits => {
    const places = new Set(other.edits.flatMap((edit) => placesOf(other, edit)));
    return { ...lines, edits: lines.edits.filter((edit) => !placesOf(lines, edit).some((one) => places.has(one))) };
  };
  const [old, now] = [notIn(was, is), notIn(is, was)];
  const texts = new Set(old.edits.map((edit) => textOf(old, edit)));
  if (now.edits.some((edit) => texts.has(textOf(now, edit)))) return true;
  // Upstream may part an edit in two, which mixes its removed and added lines anew. So each kind has its own order.
  const [a, b] = [signedLines([], old).slice(), signedLines([], now).slice()];
  const ofKind = (lines: Bytes[], sign: string): Bytes[] => lines.filter((line) => line.startsWith(sign));
  const rows = ["-", "+"].flatMap((sign) => differing(ofKind(a, sign), ofKind(b, sign))).filter(isTelling);
  return withoutMoves(rows).length < rows.length;
}

/** A blank line or a lone brace that leaves one place and joins another has not moved. */
function isTelling({ line }: Row): boolean {
  return /^[-+].*\w/.test(line);
}

function shownRow({ side, line }: Row): string {
  return side + shownLine(line) + (/^[-+]/.test(line) && !line.endsWith("\n") ? " (no line end)" : "");
}

/** Where a patch repeats an edit, a run of its lines can be cut at several places. It reads best from a removed line. */
function fromRemoval(lines: LineList, { start, end }: { start: number; end: number }): Bytes[] {
  let back = 0;
  const canSlide = (last = lines.at(end - back - 1)): boolean =>
    last?.charAt(0) === "-" && last === lines.at(start - back - 1);
  while (lines.at(start)?.charAt(0) === "+" && back < Math.min(start, end - start) && canSlide()) back++;
  return lines.slice(start - back, end - back);
}

/** What the old change makes of the file that the new one starts from, if it merges. */
function rebasedText(was: FileChange, is: FileChange): Bytes | undefined {
  if (![was.before, is.before, was.after, is.after].every((version) => !version || isText(version))) return undefined;
  return was.after && is.after && mergeText(was.before?.data ?? "", is.before?.data ?? "", was.after.data);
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
