import { required } from "../../base/collections.js";
import type { Trial } from "./trials.js";

/** A long run of commits at which the queue conflicts is not worth trying one by one. */
const MOST_SKIPS = 40;

/**
 * Finds the first bad one of `count` things, where the last is known to be bad and whatever comes before the first is
 * good. Gives all that it can be, in order: more than one where some had to be skipped.
 */
export async function firstBad(
  count: number,
  test: (index: number, left: number) => Promise<Trial["result"]>,
): Promise<number[]> {
  let [good, bad] = [-1, count - 1];
  let skipped: number[] = [];
  while (skipped.length < MOST_SKIPS) {
    const known = [good, ...skipped, bad];
    const gaps = known.slice(1).map((end, n) => ({ start: required(known[n]), end }));
    const { start, end } = gaps.reduce((a, b) => (b.end - b.start > a.end - a.start ? b : a));
    if (end - start < 2) break;
    const index = (start + end) >> 1;
    const result = await test(index, Math.ceil(Math.log2(bad - good)) - 1);
    if (result === "good") good = index;
    else if (result === "bad") bad = index;
    skipped = [...skipped, index].filter((one) => good < one && one < bad).sort((a, b) => a - b);
  }
  return Array.from({ length: bad - good }, (_, n) => good + 1 + n);
}
