import { type Bytes, withoutSpace } from "../base/bytes.js";
import { diffLines } from "../patch/diff.js";
import type { Edit } from "../patch/model.js";
import { size, within } from "./ranges.js";
import { overlap, resemblance, tokenTexts, wordsOf } from "./tokens.js";
import { resembles } from "./windows.js";

/** `paired`: one line became one line that is recognisably the same. */
export interface LineEdit extends Edit {
  paired: boolean;
}

/** Lines that share this much of their words are taken for two forms of one line. */
export const ALIKE = 0.5;
const CLEARLY_MORE = 0.1;
/** Pairing compares every line with every other, so a larger block stays one edit. */
const MOST_COMPARISONS = 2500;

/** A diff in the smallest edits that can be told apart: a line that was reworded or respaced is an edit of its own. */
export function alignLines(a: readonly Bytes[], b: readonly Bytes[]): LineEdit[] {
  const edits: LineEdit[] = [];
  let x = 0;
  let y = 0;
  const respacedUpTo = (end: number): void => {
    for (; x < end; x++, y++) if (a[x] !== b[y]) edits.push(pair(x, y));
  };
  for (const edit of diffIgnoringSpace(a, b)) {
    respacedUpTo(edit.a.start);
    for (const part of refine(a, b, edit)) edits.push(part);
    x = edit.a.end;
    y = edit.b.end;
  }
  respacedUpTo(a.length);
  return edits;
}

export function diffIgnoringSpace(a: readonly Bytes[], b: readonly Bytes[]): readonly Edit[] {
  return diffLines(a.map(withoutSpace), b.map(withoutSpace));
}

export function sameText(a: Bytes = "", b: Bytes = ""): boolean {
  return withoutSpace(a) === withoutSpace(b);
}

/** Whether two texts share enough of their words to be two forms of one. */
export function areAlike(a: Bytes, b: Bytes): boolean {
  return resembles(a, b, ALIKE);
}

/** Whether a line of `a` became several that are about equally like it, so that none can be called its successor. */
export function multiplied(a: readonly Bytes[], b: readonly Bytes[]): boolean {
  if (b.length <= a.length) return false;
  if (a.length * b.length > MOST_COMPARISONS) return true;
  const candidates = b.map(wordsOf);
  return a.map(wordsOf).some((line) => {
    const [best = 0, second = 0] = candidates.map((other) => resemblance(line, other)).sort((x, y) => y - x);
    return second >= ALIKE && best - second < CLEARLY_MORE;
  });
}

function pair(x: number, y: number): LineEdit {
  return { a: { start: x, end: x + 1 }, b: { start: y, end: y + 1 }, paired: true };
}

function refine(a: readonly Bytes[], b: readonly Bytes[], edit: Edit): LineEdit[] {
  const whole = [{ ...edit, paired: false }];
  const comparisons = size(edit.a) * size(edit.b);
  if (comparisons === 0 || comparisons > MOST_COMPARISONS) return whole;
  if (comparisons === 1) return [{ ...edit, paired: areAlike(a[edit.a.start] as Bytes, b[edit.b.start] as Bytes) }];
  if (multiplied(within(a, edit.a), within(b, edit.b))) return whole;
  const parts: LineEdit[] = [];
  let x = edit.a.start;
  let y = edit.b.start;
  const unpairedUpTo = (endX: number, endY: number): void => {
    if (x < endX || y < endY) parts.push({ a: { start: x, end: endX }, b: { start: y, end: endY }, paired: false });
  };
  for (const [i, j] of bestPairs(within(a, edit.a).map(wordsOf), within(b, edit.b).map(wordsOf))) {
    const part = pair(edit.a.start + i, edit.b.start + j);
    unpairedUpTo(part.a.start, part.b.start);
    parts.push(part);
    x = part.a.end;
    y = part.b.end;
  }
  unpairedUpTo(edit.a.end, edit.b.end);
  if (parts.length === 1) return parts;
  // Where line breaks moved, words cross from line to line and pairing would count each of them twice.
  const tokensOf = (part: Edit): [Bytes[], Bytes[]] => [
    tokenTexts(within(a, part.a).join("")),
    tokenTexts(within(b, part.b).join("")),
  ];
  const inParts = parts.reduce((sum, part) => sum + tokensChanged(...tokensOf(part)), 0);
  const [before, after] = tokensOf(edit);
  // No diff keeps more than the tokens that both sides have, so most cases need no diff.
  const atLeast = before.length + after.length - 2 * overlap(before, after);
  return 2 * atLeast <= inParts && 2 * tokensChanged(before, after) <= inParts ? whole : parts;
}

/** The pairs, in order on both sides, whose resemblance adds up to the most. */
function bestPairs(a: Bytes[][], b: Bytes[][]): [number, number][] {
  const width = b.length + 1;
  const totals = new Float64Array((a.length + 1) * width);
  const total = (i: number, j: number): number => totals[i * width + j] as number;
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      const score = resemblance(a[i] as Bytes[], b[j] as Bytes[]);
      totals[i * width + j] = Math.max(
        total(i + 1, j),
        total(i, j + 1),
        score >= ALIKE ? score + total(i + 1, j + 1) : 0,
      );
    }
  }
  const pairs: [number, number][] = [];
  for (let i = 0, j = 0; total(i, j) > 0; ) {
    if (total(i, j) === total(i + 1, j)) i++;
    else if (total(i, j) === total(i, j + 1)) j++;
    else pairs.push([i++, j++]);
  }
  return pairs;
}

function tokensChanged(a: Bytes[], b: Bytes[]): number {
  return diffLines(a, b).reduce((sum, edit) => sum + size(edit.a) + size(edit.b), 0);
}
