// A minified file is one line of megabytes, in which a few bytes change. Its words are compared only near those bytes.
import { type Bytes, LONGEST_NEEDLE } from "../base/bytes.js";
import { commonBytes } from "../base/lines.js";
import type { Edit } from "../patch/model.js";
import { size } from "./ranges.js";
import { countWords, hasWord, overlap, wordsAmong, wordsOf } from "./tokens.js";

/** Texts up to this size are compared whole. */
const LONG = 1 << 16;
/** What two longer texts share beside a change is kept this far, for the rules that look at a change's neighbours. */
const MARGIN = 1024;
/** Two texts that differ in more than this, counting both, are a rewrite: a diff of their words would take minutes. */
const MOST_COMPARED = 1 << 20;
const ANCHOR_TRIES = [1 / 2, 1 / 4, 3 / 4];

/** A stretch of each of two texts. */
export interface Window {
  a: Bytes;
  b: Bytes;
  /** Where `a` starts in its text. */
  start: number;
}

/**
 * The stretches, in order, outside which two texts are the same. None starts or ends inside a word. Nothing if the texts
 * are too different to compare word by word.
 */
export function windowsOf(a: Bytes, b: Bytes, long = LONG, margin = MARGIN): Window[] | undefined {
  if (a.length + b.length <= long) return [{ a, b, start: 0 }];
  const isInWord = (at: number): boolean => hasWord(a.charAt(at - 1)) && hasWord(a.charAt(at));
  const spans: Edit[] = [];
  let total = 0;
  for (const change of changesIn(a, b, { a: { start: 0, end: a.length }, b: { start: 0, end: b.length } }, long)) {
    const last = spans.at(-1);
    let [start, end] = [Math.max(change.a.start - margin, 0), Math.min(change.a.end + margin, a.length)];
    while (start > (last?.a.end ?? 0) && isInWord(start)) start--;
    end = Math.max(end, last?.a.end ?? 0);
    while (isInWord(end)) end++;
    const joined = last && start <= last.a.end ? spans.pop() : undefined;
    const span = {
      a: { start: joined?.a.start ?? start, end },
      b: { start: joined?.b.start ?? start + change.b.start - change.a.start, end: end + change.b.end - change.a.end },
    };
    spans.push(span);
    total += size(change.a) + size(change.b);
    if (total > MOST_COMPARED) return undefined;
  }
  return spans.map((span) => ({
    a: a.slice(span.a.start, span.a.end),
    b: b.slice(span.b.start, span.b.end),
    start: span.a.start,
  }));
}

/** Takes off the common ends, and halves what is left at some bytes that each text has once. */
function* changesIn(a: Bytes, b: Bytes, box: Edit, long: number): Generator<Edit> {
  const { head, tail } = commonBytes(a.slice(box.a.start, box.a.end), b.slice(box.b.start, box.b.end));
  const inner = {
    a: { start: box.a.start + head, end: box.a.end - tail },
    b: { start: box.b.start + head, end: box.b.end - tail },
  };
  const [left, right] = [a.slice(inner.a.start, inner.a.end), b.slice(inner.b.start, inner.b.end)];
  for (const share of Math.min(left.length, right.length) > long / 8 ? ANCHOR_TRIES : []) {
    const x = Math.ceil(left.length * share);
    const anchor = left.slice(x, x + Math.min(LONGEST_NEEDLE, long / 8));
    const y = right.indexOf(anchor);
    if (y < 0 || right.includes(anchor, y + 1) || left.indexOf(anchor) < x || left.includes(anchor, x + 1)) continue;
    const [atA, atB] = [inner.a.start + x, inner.b.start + y];
    yield* changesIn(a, b, { a: { ...inner.a, end: atA }, b: { ...inner.b, end: atB } }, long);
    yield* changesIn(a, b, { a: { ...inner.a, start: atA }, b: { ...inner.b, start: atB } }, long);
    return;
  }
  if (left !== "" || right !== "") yield inner;
}

/** Whether the words of two texts have at least this `resemblance`, which must be above 0. */
export function resembles(a: Bytes, b: Bytes, least: number, windows = windowsOf(a, b)): boolean {
  if (!windows) return false;
  const [old, fresh] = [windows.flatMap((each) => wordsOf(each.a)), windows.flatMap((each) => wordsOf(each.b))];
  // Each word outside the windows is in both texts, so they are counted only until there are enough.
  const enough = Math.ceil((old.length + fresh.length + 1) / (1 - least));
  let [shared, done] = [0, 0];
  for (const { start, a: inside } of [...windows, { start: a.length, a: "" }]) {
    shared += countWords(a.slice(done, start), enough - shared);
    done = start + inside.length;
  }
  return (2 * (shared + overlap(old, fresh))) / (2 * shared + old.length + fresh.length || 1) >= least;
}

/** The different words that `after` has and `before` lacks. */
export function newWords(before: readonly Bytes[], after: readonly Bytes[], windowsIn = windowsOf): Bytes[] {
  const [a, b] = [before.join(""), after.join("")];
  const windows = windowsIn(a, b) ?? [{ a, b }];
  const near = new Set(windows.flatMap((each) => wordsOf(each.a)));
  const words = [...new Set(windows.flatMap((each) => wordsOf(each.b)))].filter((word) => !near.has(word));
  const old = windows[0]?.a.length === a.length ? undefined : wordsAmong(words, a);
  return words.filter((word) => !old?.has(word));
}
