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
  const shorter = Math.min(a.length, b.length);
  let head = 0;
  while (head < shorter && a[head] === b[head]) head++;
  if (head === a.length && head === b.length) return [];
  let tail = 0;
  while (head + tail < shorter && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;

  const { size, ...ids } = numberLines(a, b, head, tail);
  const left = { lines: a, ids: ids.a, changed: new Uint8Array(a.length + 1) };
  const right = { lines: b, ids: ids.b, changed: new Uint8Array(b.length + 1) };
  const keptLeft = worthMatching(left.ids, tally(right.ids, size), head, a.length - tail);
  const keptRight = worthMatching(right.ids, tally(left.ids, size), head, b.length - tail);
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

/**
 * Gives equal lines equal numbers. Hashing lines is most of a typical diff's cost, so it is spared where it can be:
 * a line of the common head or tail matters only if it recurs in the middle, and otherwise gets 0.
 */
function numberLines(
  a: readonly Bytes[],
  b: readonly Bytes[],
  head: number,
  tail: number,
): { a: Int32Array; b: Int32Array; size: number } {
  const ids = { a: new Int32Array(a.length), b: new Int32Array(b.length) };
  const numbers = new Map<Bytes, number>();
  const firstInA = [-1];
  const sketches = new Uint8Array(1 << 12);
  const sketch = (line: Bytes): number =>
    (line.length * 61 + line.charCodeAt(line.length >> 1) * 7 + line.charCodeAt(line.length - 3)) & 0xfff;
  const number = (line: Bytes, indexInA: number): number => {
    const known = numbers.get(line);
    if (known !== undefined) return known;
    sketches[sketch(line)] = 1;
    numbers.set(line, firstInA.length);
    return firstInA.push(indexInA) - 1;
  };
  for (let i = head; i < a.length - tail; i++) ids.a[i] = number(a[i] as Bytes, i);
  for (let i = head, twin = head; i < b.length - tail; i++, twin++) {
    // Mostly a line of `b` is the one that follows in `a`, and comparing is cheaper than hashing.
    const isTwin = twin < a.length - tail && a[twin] === b[i];
    const id = isTwin ? (ids.a[twin] as number) : number(b[i] as Bytes, -1);
    ids.b[i] = id;
    if (!isTwin) twin = Math.max(firstInA[id] as number, head);
  }
  const recurring = (line: Bytes): number => (sketches[sketch(line)] ? (numbers.get(line) ?? 0) : 0);
  for (let i = 0; i < head; i++) ids.b[i] = ids.a[i] = recurring(a[i] as Bytes);
  for (let i = 1; i <= tail; i++) ids.b[b.length - i] = ids.a[a.length - i] = recurring(a[a.length - i] as Bytes);
  return { ...ids, size: firstInA.length };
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
