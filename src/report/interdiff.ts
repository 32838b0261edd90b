import { type Bytes, toText } from "../base/bytes.js";
import { countWhile, getOrCreate, required } from "../base/collections.js";
import type { LineList } from "../base/lines.js";
import { count } from "../base/text.js";
import { type FileChange, isText, sameVersion, versionId } from "../base/version.js";
import { mergeText } from "../merge/three-way.js";
import { diffLines } from "../patch/diff.js";
import { lineEdits } from "../replay/changes.js";
import { shownLine } from "./outcomes.js";

/** One of a patch's own lines, which begins with its sign, and whether the old or the new patch has it. */
interface Row {
  side: "-" | "+";
  line: Bytes;
}

/**
 * How a patch's own removed and added lines differ from before. Context, line numbers and the order of the lines make
 * no difference. Lines that the patch has put in another place or file are counted, and not shown.
 */
export function interdiff(
  before: readonly FileChange[],
  after: readonly FileChange[],
  moved: ReadonlyMap<Bytes, Bytes>,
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
  // A blank line or a lone brace that one file loses and another gains has not moved.
  const isTelling = ({ line }: Row): boolean => /^[-+].*\w/.test(line);
  const acrossFiles = paired(files.flatMap(({ rows }) => rows.filter(isTelling)));
  const lines = files.flatMap(({ path, was, rows, isElsewhere }) => {
    const crossing = (side: Row["side"], words: string): string[] => {
      const amount = rows.filter((row) => row.side === side && acrossFiles.has(row)).length;
      return amount > 0 ? [` (${count(amount, "line")} moved ${words} another file)`] : [];
    };
    const shown = [
      ...rows.flatMap((row) => (acrossFiles.has(row) ? [] : row.side + shownLine(row.line))),
      ...crossing("-", "to"),
      ...crossing("+", "here from"),
      ...(isElsewhere ? [" (the same lines, in another place or order)"] : []),
    ];
    if (was && was.path !== path) return [`## ${toText(was.path)} => ${toText(path)}`, ...shown];
    return shown.length > 0 ? [`## ${toText(path)}`, ...shown] : [];
  });
  return lines.length > 0 ? lines : undefined;
}

function compare(was: FileChange | undefined, is: FileChange | undefined): { rows: Row[]; isElsewhere?: boolean } {
  const isSame = sameVersion(was?.before, is?.before) && sameVersion(was?.after, is?.after);
  if (isSame && was?.oldPath === is?.oldPath) return { rows: [] };
  const [a, b] = [ownLineList(was), ownLineList(is)];
  const rebased = was && is && rebasedText(was, is);
  const isRebasedOnly = rebased !== undefined && rebased === is?.after?.data;
  const all = diffLines(a, b).flatMap((edit): Row[] => [
    ...fromRemoval(a, edit.a).map((line): Row => ({ side: "-", line })),
    ...fromRemoval(b, edit.b).map((line): Row => ({ side: "+", line })),
  ]);
  const reordered = paired(all);
  const rows = all.filter((row) => !reordered.has(row));
  // A diff may remove a line and add it again, and whether it does depends on the lines around.
  const idle = paired(
    rows,
    ({ side, line }) => side + line.slice(1),
    ({ line }) => line.charAt(0),
  );
  const left = rows.filter((row) => !idle.has(row));
  return { rows: left, isElsewhere: left.length === 0 && rebased !== undefined && !isRebasedOnly };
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

/** What a change does, without context: facts about the file, then each removed or added line after its sign. */
export function ownLines(change: FileChange | undefined): Bytes[] {
  return ownLineList(change).slice();
}

/** The lines are made when they are asked for: a patch may have millions, of which few have changed. */
function ownLineList(change: FileChange | undefined): LineList {
  if (!change) return [];
  const { before, after, oldPath } = change;
  const facts = [
    ...(oldPath === undefined ? [] : [` renamed from ${oldPath}`]),
    ...(before?.mode === after?.mode
      ? []
      : [after ? ` ${before ? "new mode" : "new file"} ${after.mode}` : " deleted file"]),
  ];
  const lines = lineEdits(change);
  if (!lines) return [...facts, ...(after && before?.data !== after.data ? [` content ${versionId(after)}`] : [])];
  const runs = [{ first: 0, sign: "", source: facts as LineList, start: 0 }];
  let length = facts.length;
  for (const { a, b } of lines.edits) {
    runs.push({ first: length, sign: "-", source: lines.a, start: a.start });
    length += a.end - a.start;
    runs.push({ first: length, sign: "+", source: lines.b, start: b.start });
    length += b.end - b.start;
  }
  const line = (index: number): Bytes => {
    const { first, sign, source, start } = required(runs[countWhile(runs, (run) => run.first <= index) - 1]);
    return sign + source.at(start + index - first);
  };
  return {
    length,
    at: (index) => (index >= -length && index < length ? line((index + length) % length) : undefined),
    slice: (start = 0, end = length) =>
      Array.from({ length: Math.min(end, length) - start }, (_, n) => line(start + n)),
  };
}
