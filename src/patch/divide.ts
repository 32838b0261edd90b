import type { Bytes } from "../base/bytes.js";
import { type FileChange, isText, linesOf } from "../base/version.js";
import { linesIn } from "./hunk-body.js";
import type { Hunk, Range } from "./model.js";

export interface PlacedHunk {
  hunk: Hunk;
  /** From its first to its last changed line, in the file before the patch. */
  core: Range;
  isChosen: boolean;
}

/**
 * One change as two in a row: first without the chosen hunks, and then those. The lines come from the two files and
 * not from the hunks, whose white space may differ. Nothing if the hunks do not lie side by side in a text file.
 */
export function divideChange(change: FileChange, hunks: readonly PlacedHunk[]): [FileChange, FileChange] | undefined {
  const { path, before, after } = change;
  if (!isText(before) || !isText(after)) return undefined;
  const [old, now] = [linesOf(before), linesOf(after)];
  const pieces: Bytes[] = [];
  let [oldEnd, newEnd] = [0, 0];
  for (const { hunk, core, isChosen } of hunks.toSorted((a, b) => a.core.start - b.core.start)) {
    const start = newEnd + core.start - oldEnd;
    const end = start + core.end - core.start + growthOf(hunk);
    if (core.start < oldEnd || end < start || end > now.length) return undefined;
    const between = old.text(oldEnd, core.start);
    if (between !== now.text(newEnd, start)) return undefined;
    pieces.push(between, isChosen ? old.text(core.start, core.end) : now.text(start, end));
    [oldEnd, newEnd] = [core.end, end];
  }
  if (old.text(oldEnd) !== now.text(newEnd)) return undefined;
  const middle = { mode: after.mode, data: pieces.join("") + old.text(oldEnd) };
  return [
    { ...change, after: middle },
    { path, before: middle, after },
  ];
}

function growthOf(hunk: Hunk): number {
  return linesIn(hunk).reduce((sum, { sign }) => sum + Number(sign === "+") - Number(sign === "-"), 0);
}
