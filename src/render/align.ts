import { changedWords } from "../merge/words.js";
import { diffLines } from "../patch/diff.js";
import type { Range } from "../patch/model.js";

/** A run of lines that two texts share, or in which they differ. */
export interface AlignedRun {
  same: boolean;
  before: string[];
  after: string[];
}

export interface Piece {
  text: string;
  changed: boolean;
}

export function align(before: string[], after: string[]): AlignedRun[] {
  const runs: AlignedRun[] = [];
  let done = 0;
  const shared = (end: number): void => {
    const lines = before.slice(done, end);
    if (lines.length) runs.push({ same: true, before: lines, after: lines });
  };
  for (const { a, b } of diffLines(before, after, { readable: true })) {
    shared(a.start);
    runs.push({ same: false, before: before.slice(a.start, a.end), after: after.slice(b.start, b.end) });
    done = a.end;
  }
  shared(before.length);
  return runs;
}

/** Lines that differ only in white space would look the same, so there it is drawn. */
export function revealed(run: AlignedRun): AlignedRun {
  if (run.same || !isSameButForSpace(run.before.join(""), run.after.join(""))) return run;
  const drawn = (lines: string[]): string[] =>
    lines.map((line) => line.replaceAll("\t", "→").replaceAll(" ", "·").replaceAll("\u00a0", "⍽"));
  return { same: false, before: drawn(run.before), after: drawn(run.after) };
}

/** Not by comparing copies without white space, which for a line of megabytes takes longer than a key may. */
function isSameButForSpace(a: string, b: string): boolean {
  let [left, right] = [0, 0];
  while (left < a.length || right < b.length) {
    if (a[left] === b[right]) {
      left++;
      right++;
    } else if (/\s/.test(a.charAt(left))) left++;
    else if (/\s/.test(b.charAt(right))) right++;
    else return false;
  }
  return true;
}

/** Each line of a run, cut where its words begin and cease to differ from the other side's. */
export function highlighted({ before, after }: AlignedRun): { before: Piece[][]; after: Piece[][] } {
  const { a, b } = before.length && after.length ? changedWords(before.join("\n"), after.join("\n")) : { a: [], b: [] };
  return { before: cut(before, a), after: cut(after, b) };
}

function cut(lines: string[], ranges: Range[]): Piece[][] {
  const edges = ranges.flatMap(({ start, end }) => [start, end]);
  let [passed, offset] = [0, 0];
  return lines.map((line) => {
    const pieces: Piece[] = [];
    for (let start = 0; start < line.length; ) {
      const edge = (edges[passed] ?? Number.POSITIVE_INFINITY) - offset;
      if (edge > start) pieces.push({ text: line.slice(start, edge), changed: passed % 2 === 1 });
      if (edge < line.length) passed++;
      start = Math.max(start, edge);
    }
    offset += line.length + 1;
    return pieces;
  });
}
