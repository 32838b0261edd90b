import type { Bytes } from "../base/bytes.js";
import { memoize } from "../base/collections.js";
import { commonEnds, type LineList, Lines } from "../base/lines.js";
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

/** The lines between the common head and tail, equal ones with equal numbers, and how often each text has each number. */
interface Numbered {
  a: number[];
  b: number[];
  inA: number[];
  inB: number[];
}

/** Nothing, if the middles share no line. Hashing lines is most of a typical diff's cost, so it is avoided where possible. */
function numberLines(a: LineList, b: LineList, head: number, tail: number): Numbered | undefined {
  const numbered: Numbered = { a: [], b: [], inA: [], inB: [] };
  const { inA, inB } = numbered;
  const numbers = new Map<Bytes, number>();
  const firstInA: number[] = [];
  const number = (line: Bytes, indexInA: number): number => {
    const known = numbers.get(line);
    if (known !== undefined) return known;
    numbers.set(line, firstInA.length);
    inA.push(0);
    inB.push(0);
    return firstInA.push(indexInA) - 1;
  };
  const middle = a.slice(head, a.length - tail);
  for (let i = 0; i < middle.length; i++) {
    const id = number(middle[i] as Bytes, i);
    numbered.a.push(id);
    (inA[id] as number)++;
  }
  let sharesLine = false;
  for (let i = head, twin = 0; i < b.length - tail; i++, twin++) {
    const line = b.at(i) as Bytes;
    // Mostly a line of `b` is the one that follows in `a`, and comparing is cheaper than hashing.
    const isTwin = twin < middle.length && middle[twin] === line;
    const id = isTwin ? (numbered.a[twin] as number) : number(line, -1);
    numbered.b.push(id);
    (inB[id] as number)++;
    if (!isTwin) twin = firstInA[id] as number;
    sharesLine ||= twin >= 0;
  }
  if (!sharesLine) return undefined;
  const mayRecur = head + tail > 2 * numbers.size ? sketchOf(numbers.keys()) : undefined;
  for (let i = 0; i < head + tail; i++) {
    const line = a.at(i < head ? i : i + middle.length) as Bytes;
    const id = !mayRecur || mayRecur(line) ? numbers.get(line) : undefined;
    if (id === undefined) continue;
    (inA[id] as number)++;
    (inB[id] as number)++;
  }
  return numbered;
}

/** A quick filter: false means that a line is not among these. */
function sketchOf(lines: Iterable<Bytes>): (line: Bytes) => boolean {
  const seen = new Uint8Array(1 << 14);
  const bucket = (line: Bytes): number =>
    (line.length * 251 + line.charCodeAt(line.length >> 1) * 23 + line.charCodeAt((line.length * 3) >> 2)) &
    (seen.length - 1);
  for (const line of lines) seen[bucket(line)] = 1;
  return (line) => seen[bucket(line)] === 1;
}

const NEIGHBOURHOOD = 100;

/**
 * The lines of a middle that the search should see. One that the other text lacks cannot match, and a
 * very common one (a blank, a brace) amid such lines would only cut a rewritten block into pieces.
 */
function worthMatching(ids: number[], inOther: number[], length: number): { lines: number[]; ids: number[] } {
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
  const kept = { lines: [] as number[], ids: [] as number[] };
  for (let line = 0; line < ids.length; line++) {
    const count = matches(line);
    if (count === 0 || (count >= often && amidUnmatched(line))) continue;
    kept.lines.push(line);
    kept.ids.push(ids[line] as number);
  }
  return kept;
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
