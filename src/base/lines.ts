import type { Bytes } from "./bytes.js";

/** What a diff needs of a text: an array of lines or words, or `Lines`. */
export interface LineList {
  readonly length: number;
  at(index: number): Bytes | undefined;
  slice(start?: number, end?: number): Bytes[];
}

/** Reused, because the number of lines is known only after the scan. */
const scratch = new Int32Array(1 << 16);

/**
 * A whole file's lines, cut out only when asked for. A patch changes a few lines of a file that has
 * thousands, and making a string of each would be most of a replay's work.
 */
export class Lines implements LineList {
  readonly length: number;
  private readonly starts: Int32Array;

  constructor(readonly data: Bytes) {
    this.starts = lineStarts(data);
    this.length = this.starts.length - 1;
  }

  at(index: number): Bytes | undefined {
    const line = index < 0 ? index + this.length : index;
    return line >= 0 && line < this.length ? this.data.slice(this.starts[line], this.starts[line + 1]) : undefined;
  }

  slice(start = 0, end = this.length): Bytes[] {
    const lines: Bytes[] = [];
    for (let line = start; line < Math.min(end, this.length); line++) lines.push(this.at(line) as Bytes);
    return lines;
  }

  /** Where a line starts in `data`. The line after the last starts at its end. */
  offset(line: number): number {
    return this.starts[line] as number;
  }

  /** The same lines as `slice` gives, joined. */
  text(start: number, end = this.length): Bytes {
    return this.data.slice(this.starts[Math.min(start, this.length)], this.starts[Math.min(end, this.length)]);
  }

  /** Whether a line is exactly these bytes. */
  is(line: number, bytes: Bytes): boolean {
    const start = this.starts[line] as number;
    return (this.starts[line + 1] as number) - start === bytes.length && this.data.startsWith(bytes, start);
  }
}

/** Where each line starts, and then where the last one ends. */
export function lineStarts(data: Bytes): Int32Array {
  let starts = scratch;
  let count = 1;
  for (let at = 0; at < data.length; count++) {
    if (count === starts.length) {
      starts = new Int32Array(count + countLines(data, at));
      starts.set(scratch);
    }
    at = data.indexOf("\n", at) + 1 || data.length;
    starts[count] = at;
  }
  return starts === scratch ? starts.slice(0, count) : starts;
}

/** The lines from an offset on. The count stops at `most`. */
export function countLines(data: Bytes, from = 0, most = Number.POSITIVE_INFINITY): number {
  let count = 0;
  for (let at = from; at < data.length && count < most; count++) at = data.indexOf("\n", at) + 1 || data.length;
  return count;
}

/** How many lines two texts share at their start, and how many of the rest at their end. */
export function commonEnds(a: LineList, b: LineList): { head: number; tail: number } {
  const shorter = Math.min(a.length, b.length);
  if (a instanceof Lines && b instanceof Lines) {
    // Runs of lines are compared in one call. Different words can join to the same text, so words are compared singly.
    const head = longestRun(shorter, (start, end) => a.text(start, end) === b.text(start, end));
    const tail = longestRun(
      shorter - head,
      (start, end) => a.text(a.length - end, a.length - start) === b.text(b.length - end, b.length - start),
    );
    return { head, tail };
  }
  let head = 0;
  while (head < shorter && a.at(head) === b.at(head)) head++;
  let tail = 0;
  while (head + tail < shorter && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  return { head, tail };
}

/** How many bytes two texts share at their start, and how many of the rest at their end. */
export function commonBytes(a: Bytes, b: Bytes): { head: number; tail: number } {
  const shorter = Math.min(a.length, b.length);
  const head = longestRun(shorter, (start, end) => a.slice(start, end) === b.slice(start, end));
  const tail = longestRun(
    shorter - head,
    (start, end) => a.slice(a.length - end, a.length - start) === b.slice(b.length - end, b.length - start),
  );
  return { head, tail };
}

function longestRun(most: number, agrees: (start: number, end: number) => boolean): number {
  let run = 0;
  for (let step = 1024; step > 0; step >>= 2) {
    while (run + step <= most && agrees(run, run + step)) run += step;
  }
  return run;
}
