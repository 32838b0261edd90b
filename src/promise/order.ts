// Counts of lines cannot show a line that is in the wrong place. So the lines that nobody else touched must keep their order.
import type { Bytes } from "../base/bytes.js";
import { type FileChange, type FileVersion, isText, linesOf, sameVersion } from "../base/version.js";
import { sameLines } from "../merge/three-way.js";
import { tally } from "../merge/tokens.js";
import { addedLines, lineEdits, mapPosition, removedLines } from "../replay/changes.js";
import type { PatchResult } from "../replay/model.js";
import type { Leeway } from "./leeway.js";

type Versions = Pick<FileChange, "before" | "after">;
type IsFree = (line: Bytes) => boolean;

/** The files in which a replayed patch has a line in another place than it had. */
export function misplacedBy({ applied, changes, hunks }: PatchResult, leeway: () => Leeway): Bytes[] {
  const oldPaths = new Map(hunks.map(({ path, placement }) => [path, placement.path]));
  const written = new Map(applied.changes.map((change) => [change.path, change]));
  return changes.flatMap((now) => {
    const old = written.get(now.path) ?? written.get(oldPaths.get(now.path) ?? "");
    if (!old || sameVersion(old.after, now.after) || !old.before !== !now.before || isOnlyShifted(old, now)) return [];
    const beneath = new Set(touchedBy([{ before: old.before, after: now.before }]));
    const isFree = leeway().within([old.path, now.path]);
    return isInOrder(old.after, now.after, (line) => beneath.has(line) || isFree(line)) ? [] : now.path;
  });
}

/** Whether the lines that two versions have equally often, and that are not free, stand in the same order. */
export function isInOrder(one: FileVersion | undefined, other: FileVersion | undefined, isFree: IsFree): boolean {
  if (!isText(one) || !isText(other) || one.data === other.data) return true;
  const bound = (version: FileVersion): Bytes[] =>
    linesOf(version)
      .slice()
      .filter((line) => !isFree(line));
  const [a, b] = [bound(one), bound(other)];
  if (sameLines(a, b)) return true;
  const [inA, inB] = [tally(a), tally(b)];
  const judged = (lines: Bytes[]): Bytes[] => lines.filter((line) => inA.get(line) === inB.get(line));
  return sameLines(judged(a), judged(b));
}

/** The lines that some changes add, remove or move. */
export function touchedBy(changes: readonly Versions[]): Bytes[] {
  return changes.flatMap((change) => {
    const found = sameVersion(change.before, change.after) ? undefined : lineEdits(change);
    return found ? [...removedLines(found), ...addedLines(found)] : [];
  });
}

/** The usual case, which needs no look at the rest of the file: the same edits, where the changes beneath have pushed them. */
function isOnlyShifted(old: Versions, now: Versions): boolean {
  const [was, is, beneath] = [old, now, { before: old.before, after: now.before }].map(lineEdits);
  if (!was || !is || !beneath) return true;
  const isSame = ({ a, b }: (typeof was.edits)[number], index: number): boolean => {
    const twin = is.edits[index];
    return (
      twin?.a.start === mapPosition(a.start, beneath.edits, "start") &&
      twin.a.end - twin.a.start === a.end - a.start &&
      is.b.text(twin.b.start, twin.b.end) === was.b.text(b.start, b.end)
    );
  };
  return was.edits.length === is.edits.length && was.edits.every(isSame);
}
