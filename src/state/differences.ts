// A plan holds every patch's files, before and after. In a long queue those are mostly versions of a few large files.
import { type Bytes, concat, LONGEST_NEEDLE } from "../base/bytes.js";
import { commonBytes } from "../base/lines.js";

/** A run of the new text: where it starts in the old one, or -1 if it is new, and its length. */
export type Run = [start: number, length: number];

export interface Difference {
  runs: Run[];
  /** The bytes of the new runs. */
  fresh: Bytes;
}

/** Where a stretch is sampled to find it in the old text, as shares of its length. */
const SAMPLES = [1 / 2, 1 / 4, 3 / 4];
/** Each level reads the texts a few times at most, so this bounds the time. */
const MOST_LEVELS = 16;

/** Says `now` in terms of `old`. It is quick and not always short; a line diff would cost more than it saves. */
export function differenceOf(old: Bytes, now: Bytes): Difference {
  const runs: Run[] = [];
  const fresh: Bytes[] = [];
  const copy = (start: number, length: number): void => {
    const last = runs.at(-1);
    if (last && last[0] >= 0 && last[0] + last[1] === start) last[1] += length;
    else if (length > 0) runs.push([start, length]);
  };
  const compare = (a: Bytes, offset: number, b: Bytes, level: number): void => {
    const { head, tail } = commonBytes(a, b);
    const [left, right] = [a.slice(head, a.length - tail), b.slice(head, b.length - tail)];
    copy(offset, head);
    const shared = level < MOST_LEVELS ? sharedPlace(left, right) : undefined;
    if (shared) {
      const [x, y] = shared;
      compare(left.slice(0, x), offset + head, right.slice(0, y), level + 1);
      compare(left.slice(x), offset + head + x, right.slice(y), level + 1);
    } else if (right !== "") {
      runs.push([-1, right.length]);
      fresh.push(right);
    }
    copy(offset + a.length - tail, tail);
  };
  compare(old, 0, now, 0);
  return { runs, fresh: concat(fresh) };
}

/** Copies nothing until the result is read, so a reader that wants only a plan's target pays for no file. */
export function applyDifference(old: Bytes, { runs, fresh }: Difference): Bytes {
  let used = 0;
  const parts = runs.map(([start, length]) => {
    if (start < 0) used += length;
    const part = start < 0 ? fresh.slice(used - length, used) : old.slice(start, start + length);
    if (part.length !== length) throw new RangeError("a run lies outside its text");
    return part;
  });
  return concat(parts);
}

/** A place in each text from which they go on alike. */
function sharedPlace(a: Bytes, b: Bytes): [number, number] | undefined {
  if (Math.min(a.length, b.length) < 4 * LONGEST_NEEDLE) return undefined;
  for (const share of SAMPLES) {
    const at = Math.floor(share * b.length);
    const sample = b.slice(at, at + LONGEST_NEEDLE);
    // It has moved by about the difference in length at most. A look-alike further off would be a bad cut.
    const reach = Math.abs(a.length - b.length) + 8 * LONGEST_NEEDLE;
    const from = Math.max(0, at - reach);
    const found = a.slice(from, at + reach).indexOf(sample);
    if (found >= 0) return [from + found, at];
  }
  return undefined;
}
