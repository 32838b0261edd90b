import type { Bytes } from "../base/bytes.js";
import { markShortestEdit, roughRoot } from "./diff-search.js";
import { slideGroups } from "./diff-slide.js";
import type { Edit } from "./model.js";

/**
 * The edits that turn `a` into `b`, in order and never touching. Among equally short answers this
 * chooses as git does, because a merge built on another choice can be clean and still differ from git's.
 * `readable` places an edit that could slide where the indentation suggests, for patches that people read.
 */
export function diffLines(a: readonly Bytes[], b: readonly Bytes[], options: { readable?: boolean } = {}): Edit[] {
  const numbers = new Map<Bytes, number>();
  const shorter = Math.min(a.length, b.length);
  let head = 0;
  while (head < shorter && a[head] === b[head]) head++;
  if (head === a.length && head === b.length) return [];
  let tail = 0;
  while (head + tail < shorter && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;

  const left = { lines: a, ids: numberLines(a, numbers), changed: new Uint8Array(a.length + 1) };
  const right = { lines: b, ids: numberLines(b, numbers), changed: new Uint8Array(b.length + 1) };
  const keptLeft = worthMatching(left.ids, tally(right.ids, numbers.size), head, a.length - tail);
  const keptRight = worthMatching(right.ids, tally(left.ids, numbers.size), head, b.length - tail);
  const marks = markShortestEdit(
    keptLeft.map((line) => left.ids[line] as number),
    keptRight.map((line) => right.ids[line] as number),
  );
  left.changed.fill(1, head, a.length - tail);
  right.changed.fill(1, head, b.length - tail);
  for (let i = 0; i < keptLeft.length; i++) left.changed[keptLeft[i] as number] = marks.a[i] as number;
  for (let i = 0; i < keptRight.length; i++) right.changed[keptRight[i] as number] = marks.b[i] as number;

  slideGroups(left, right.changed, options.readable === true);
  slideGroups(right, left.changed, options.readable === true);
  return collectEdits(left.changed, right.changed);
}

function numberLines(lines: readonly Bytes[], numbers: Map<Bytes, number>): Int32Array {
  const ids = new Int32Array(lines.length);
  for (let i = 0; i < lines.length; i++) {
    const line = lines[i] as Bytes;
    let id = numbers.get(line);
    if (id === undefined) {
      id = numbers.size;
      numbers.set(line, id);
    }
    ids[i] = id;
  }
  return ids;
}

function tally(ids: Int32Array, size: number): Int32Array {
  const counts = new Int32Array(size);
  for (const id of ids) counts[id] = (counts[id] as number) + 1;
  return counts;
}

const NEIGHBOURHOOD = 100;

/**
 * The lines from `start` to `end` that the search should see. One that the other text lacks cannot match,
 * and a very common one (a blank, a brace) amid such lines would only cut a rewritten block into pieces.
 */
function worthMatching(ids: Int32Array, inOther: Int32Array, start: number, end: number): Int32Array {
  const often = Math.min(roughRoot(ids.length), 1024);
  const matches = (line: number): number => inOther[ids[line] as number] as number;
  const amidUnmatched = (line: number): boolean => {
    let unmatched = 0;
    let common = 2;
    for (let step = -1; step <= 1; step += 2) {
      const before = unmatched;
      for (let at = line + step; at >= start && at < end && Math.abs(at - line) <= NEIGHBOURHOOD; at += step) {
        if (matches(at) === 0) unmatched++;
        else if (matches(at) >= often) common++;
        else break;
      }
      if (unmatched === before) return false;
    }
    return unmatched > 3 * common;
  };
  const kept = new Int32Array(end - start);
  let size = 0;
  for (let line = start; line < end; line++) {
    if (matches(line) > 0 && (matches(line) < often || !amidUnmatched(line))) kept[size++] = line;
  }
  return kept.subarray(0, size);
}

function collectEdits(a: Uint8Array, b: Uint8Array): Edit[] {
  const edits: Edit[] = [];
  for (let x = 0, y = 0; x < a.length; x++, y++) {
    if (!a[x] && !b[y]) continue;
    const edit = { a: { start: x, end: a.indexOf(0, x) }, b: { start: y, end: b.indexOf(0, y) } };
    edits.push(edit);
    x = edit.a.end;
    y = edit.b.end;
  }
  return edits;
}
