import { memoize } from "../base/collections.js";
import { commonEnds, type LineList, Lines } from "../base/lines.js";
import { type Middle, numberLines } from "./diff-number.js";
import { matchShortestEdit, roughRoot } from "./diff-search.js";
import { slideGroups } from "./diff-slide.js";
import type { Edit } from "./model.js";

/**
 * The edits that turn `a` into `b`, in order and never touching. Among equally short answers this
 * chooses as git does, because a merge built on another choice can be clean and still differ from git's.
 * `readable` places an edit that could slide where the indentation suggests, for patches that people read.
 */
export function diffLines(a: LineList, b: LineList, options: { readable?: boolean } = {}): readonly Edit[] {
  if (a instanceof Lines && b instanceof Lines && !options.readable) return fileEdits(b)(a);
  return findEdits(a, b, options.readable === true);
}

/** A replay asks for a patch's own edits several times: to look for them upstream, to merge, and to report. */
const fileEdits = memoize((b: Lines) => memoize((a: Lines) => findEdits(a, b, false)));

/** Reused, because most diffs are of a few words, and making a typed array costs more than such a diff. */
const scratch = new Uint8Array(1 << 16);

function findEdits(a: LineList, b: LineList, readable: boolean): Edit[] {
  const { head, tail } = commonEnds(a, b);
  if (head === a.length && head === b.length) return [];
  const size = a.length + b.length + 2;
  const flags = size <= scratch.length ? scratch.fill(0, 0, size) : new Uint8Array(size);
  const left = flags.subarray(0, a.length + 1).fill(1, head, a.length - tail);
  const right = flags.subarray(a.length + 1, size).fill(1, head, b.length - tail);
  const middles = head + tail < Math.min(a.length, b.length) ? numberLines(a, b, head, tail) : undefined;
  if (middles) {
    const keptLeft = worthMatching(middles.a, middles.inB, a.length);
    const keptRight = worthMatching(middles.b, middles.inA, b.length);
    matchShortestEdit(keptLeft.ids, keptRight.ids, (x, y) => {
      left[head + (keptLeft.lines[x] as number)] = 0;
      right[head + (keptRight.lines[y] as number)] = 0;
    });
  }
  slideGroups(a, left, right, readable);
  slideGroups(b, right, left, readable);
  return collectEdits(left, right);
}

const NEIGHBOURHOOD = 100;

/**
 * The lines of a middle that the search should see. One that the other text lacks cannot match, and a
 * very common one (a blank, a brace) amid such lines would only cut a rewritten block into pieces.
 * It overwrites the middle.
 */
function worthMatching(
  { ids, room }: Middle,
  inOther: Int32Array,
  length: number,
): Record<"lines" | "ids", Int32Array> {
  const often = Math.min(roughRoot(length), 1024);
  const matches = (line: number): number => inOther[ids[line] as number] as number;
  const amidUnmatched = (line: number): boolean => {
    let unmatched = 0;
    let common = 2;
    for (let step = -1; step <= 1; step += 2) {
      const before = unmatched;
      for (let at = line + step; at >= 0 && at < ids.length && Math.abs(at - line) <= NEIGHBOURHOOD; at += step) {
        if (matches(at) === 0) unmatched++;
        else if (matches(at) >= often) common++;
        else break;
      }
      if (unmatched === before) return false;
    }
    return unmatched > 3 * common;
  };
  let kept = 0;
  for (let line = 0; line < ids.length; line++) {
    const count = matches(line);
    if (count === 0 || (count >= often && amidUnmatched(line))) continue;
    room[kept++] = line;
  }
  for (let n = 0; n < kept; n++) ids[n] = ids[room[n] as number] as number;
  return { lines: room.subarray(0, kept), ids: ids.subarray(0, kept) };
}

function collectEdits(a: Uint8Array, b: Uint8Array): Edit[] {
  const edits: Edit[] = [];
  const next = (flags: Uint8Array, from: number): number => {
    const found = flags.indexOf(1, from);
    return found < 0 ? Infinity : found;
  };
  for (let x = 0, y = 0, nextX = next(a, 0), nextY = next(b, 0); Math.min(nextX, nextY) < Infinity; ) {
    const same = Math.min(nextX - x, nextY - y);
    const edit = {
      a: { start: x + same, end: a.indexOf(0, x + same) },
      b: { start: y + same, end: b.indexOf(0, y + same) },
    };
    edits.push(edit);
    x = edit.a.end;
    y = edit.b.end;
    if (nextX < x) nextX = next(a, x);
    if (nextY < y) nextY = next(b, y);
  }
  return edits;
}
