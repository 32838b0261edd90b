import { type Bytes, LONGEST_NEEDLE } from "../base/bytes.js";
import { countWhile } from "../base/collections.js";
import type { Lines } from "../base/lines.js";

/** Plain scanning is quickest for the usual few searches. After this many passes over the file, an index pays. */
const SCAN_PASSES = 16;
const BASE = 0x01000193;
/** An index entry is one double: 25 bits of hash above 28 bits of position. */
const POSITIONS = 2 ** 28;

/** Finds runs of lines in one file, in time near to linear however many searches there are and however alike the lines. */
export class LineSearch {
  private budget: number;
  private index: RunIndex | undefined;

  constructor(readonly lines: Lines) {
    this.budget = SCAN_PASSES * lines.length;
  }

  matchesAt(run: readonly Bytes[], start: number): boolean {
    if (start < 0 || start + run.length > this.lines.length) return false;
    let same = 0;
    while (same < run.length && this.lines.is(start + same, run[same] as Bytes)) same++;
    if (same < run.length) this.budget -= same + 1;
    return same === run.length;
  }

  /** Whether `run`, which is at `start`, is nowhere else. */
  isOnlyAt(run: readonly Bytes[], start: number): boolean {
    // Mostly even a part of the run occurs once, which the engine's own search shows many times sooner.
    const { data } = this.lines;
    const text = run.join("");
    const from = Math.max(text.length - LONGEST_NEEDLE, 0) >> 1;
    const part = text.slice(from, from + LONGEST_NEEDLE);
    this.budget -= this.lines.length >> 3;
    if (this.budget > 0 && !data.includes(part, data.indexOf(part) + 1)) return true;
    const [, second] = this.find(run, start);
    return second === undefined;
  }

  /** Every start of `run`, nearest to `near` first, and the later of two that are equally near, as in git. */
  *find(run: readonly Bytes[], near: number): Generator<number> {
    const last = this.lines.length - run.length;
    const centre = Math.max(Math.min(near, last), 0);
    let [below, above] = [centre - 1, centre];
    while (below >= 0 || above <= last) {
      if (this.budget < 0 && run.length > 0) {
        this.index ??= new RunIndex(this.lines.slice());
        for (const start of this.index.candidates(run, centre)) {
          if ((start <= below || start >= above) && this.matchesAt(run, start)) yield start;
        }
        return;
      }
      const start = above <= last && (below < 0 || above - centre <= centre - below) ? above++ : below--;
      if (this.matchesAt(run, start)) yield start;
    }
  }
}

/** The hashes of all windows of 1, 2, 4… lines, each size sorted when it is first needed. */
class RunIndex {
  private readonly ids = new Map<Bytes, number>();
  private readonly prefixes: Int32Array;
  private readonly windows = new Map<number, Float64Array>();
  private readonly misses = new Map<number, number>();

  constructor(private readonly lines: readonly Bytes[]) {
    for (const line of lines) if (!this.ids.has(line)) this.ids.set(line, scramble(this.ids.size + 1));
    this.prefixes = this.prefixHashes(lines);
  }

  /** Starts whose lines hash as `run` does, nearest first. */
  *candidates(run: readonly Bytes[], centre: number): Generator<number> {
    const own = this.prefixHashes(run);
    // Both halves of a run may be common and the whole rare. A length that keeps missing gets windows of its own.
    const isCostly = (this.misses.get(run.length) ?? 0) > this.lines.length;
    const size = isCostly ? run.length : 2 ** Math.floor(Math.log2(run.length));
    const entries = this.sortedWindows(size);
    const firstFrom = (value: number): number => countWhile(entries, (entry) => entry < value);
    const bucket = (shift: number): Record<"key" | "shift" | "low" | "high", number> => {
      const key = keyOf(windowHash(own, shift, size, power(size)));
      return { key, shift, low: firstFrom(key), high: firstFrom(key + POSITIONS) };
    };
    const [head, tail] = [bucket(0), bucket(run.length - size)];
    const { key, shift, low, high } = head.high - head.low <= tail.high - tail.low ? head : tail;
    const startAt = (entry: number): number => (entries[entry] ?? 0) - key - shift;
    const scale = power(run.length);
    let above = firstFrom(key + shift + centre);
    let below = above - 1;
    while (below >= low || above < high) {
      const upwards = above < high && (below < low || startAt(above) - centre <= centre - startAt(below));
      const start = startAt(upwards ? above++ : below--);
      if (windowHash(this.prefixes, start, run.length, scale) === own[run.length]) yield start;
      else this.misses.set(run.length, (this.misses.get(run.length) ?? 0) + 1);
    }
  }

  private prefixHashes(lines: readonly Bytes[]): Int32Array {
    const hashes = new Int32Array(lines.length + 1);
    lines.forEach((line, at) => {
      hashes[at + 1] = Math.imul(hashes[at] ?? 0, BASE) + (this.ids.get(line) ?? 0);
    });
    return hashes;
  }

  private sortedWindows(size: number): Float64Array {
    let entries = this.windows.get(size);
    if (!entries) {
      const scale = power(size);
      entries = new Float64Array(Math.max(this.lines.length - size + 1, 0))
        .map((_, start) => keyOf(windowHash(this.prefixes, start, size, scale)) + start)
        .sort();
      this.windows.set(size, entries);
    }
    return entries;
  }
}

function windowHash(prefixes: Int32Array, start: number, size: number, scale: number): number {
  return ((prefixes[start + size] ?? 0) - Math.imul(prefixes[start] ?? 0, scale)) | 0;
}

function power(exponent: number): number {
  let result = 1;
  for (let step = 0; step < exponent; step++) result = Math.imul(result, BASE);
  return result;
}

function scramble(value: number): number {
  const mixed = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  return mixed ^ (mixed >>> 13);
}

function keyOf(hash: number): number {
  return (scramble(hash) >>> 7) * POSITIONS;
}
