import { type Bytes, withoutSpace } from "../base/bytes.js";
import { addTo, countWhile } from "../base/collections.js";
import type { Range, Rejection } from "./model.js";
import type { Unplaced } from "./place.js";
import type { LineSearch } from "./search.js";

/** A line votes from this many of its occurrences on each side of the stated place. */
const VOTERS = 16;
/** How many lines may have come or gone inside a hunk before its far end is no longer looked for. */
const SLACK = 30;

/** Shows where rejected hunks most nearly fit, keeping them apart from each other and from the changes that were made. */
export class Nearest {
  private readonly positions = new Map<Bytes, number[]>();
  private readonly claimed: Uint8Array;

  constructor(
    private readonly search: LineSearch,
    cores: readonly Range[],
  ) {
    for (const [at, key] of search.lines.slice().map(withoutSpace).entries()) {
      if (key !== "") addTo(this.positions, key, at);
    }
    this.claimed = new Uint8Array(search.lines.length);
    for (const core of cores) this.claimed.fill(1, core.start, core.end);
  }

  explain(failure: Unplaced): { range: Range; core: Range; rejection: Rejection } {
    const { hunk, image, kind } = failure;
    const [applied] = kind === "mismatch" && image.after.length > 0 ? this.search.find(image.after, hunk.oldStart) : [];
    const known = applied ?? failure.start;
    const length = (applied === undefined ? image.before : image.after).length;
    const whole = known === undefined ? this.locate(failure) : { start: known, end: known + length };
    const range = this.claim(whole, whole.start + image.leading);
    const start = clamp(whole.start + image.leading, range);
    const core = { start, end: clamp(whole.end - image.trailing, { start, end: range.end }) };
    const found = this.search.lines.slice(range.start, range.end);
    const reason =
      applied === undefined
        ? reasonFor(failure, this.search.lines.slice(whole.start, whole.end))
        : `The hunk's result is already there, at line ${applied + 1}.`;
    return { range, core, rejection: { kind, reason, expected: image.before, replacement: image.after, found } };
  }

  /** Each expected line votes for the start that would put it on a line like it; rare lines count for more. */
  private locate({ hunk, image }: Unplaced): Range {
    const occurrences = image.before.map((line) => this.positions.get(withoutSpace(line)) ?? []);
    const votes = new Map<number, number>();
    occurrences.forEach((positions, at) => {
      for (const position of around(positions, hunk.oldStart + at, VOTERS)) {
        if (!this.claimed[position])
          votes.set(position - at, (votes.get(position - at) ?? 0) + 1 + 1 / positions.length);
      }
    });
    let [best, most] = [Math.max(Math.min(hunk.oldStart, this.claimed.length - occurrences.length), 0), 0];
    for (const [start, score] of votes) {
      const nearer = Math.abs(start - hunk.oldStart) < Math.abs(best - hunk.oldStart);
      if (score > most || (score === most && nearer)) [best, most] = [start, score];
    }
    // Lines may have come or gone inside the hunk, so each end is aligned by the outermost line that is found.
    const shifts = occurrences.flatMap((positions, at) => {
      const near = around(positions, best + at, 1).map((position) => position - at - best);
      const [shift] = near.sort((a, b) => Math.abs(a) - Math.abs(b));
      const isRare =
        around(positions, best + at, 2).filter((other) => Math.abs(other - best - at) <= SLACK).length === 1;
      return shift === 0 || (shift !== undefined && isRare) ? [shift] : [];
    });
    const range = { start: best + (shifts[0] ?? 0), end: best + occurrences.length + (shifts.at(-1) ?? 0) };
    const { start, end } = range.start < range.end ? range : { start: best, end: best + occurrences.length };
    return { start: Math.max(start, 0), end: Math.max(end, 0) };
  }

  /** The unclaimed stretch of `wanted` that holds `centre`, or else the first one. */
  private claim(wanted: Range, centre: number): Range {
    const file = { start: 0, end: this.claimed.length };
    const [low, high] = [clamp(wanted.start, file), clamp(wanted.end, file)];
    let start = clamp(centre, { start: low, end: high });
    if (this.claimed[start]) start = low + Math.max(this.claimed.subarray(low, high).indexOf(0), 0);
    let end = start;
    while (start > low && !this.claimed[start - 1]) start--;
    while (end < high && !this.claimed[end]) end++;
    this.claimed.fill(1, start, end);
    return { start, end };
  }
}

function reasonFor({ kind, hunk, image }: Unplaced, found: readonly Bytes[]): string {
  if (kind === "ambiguous") return "The hunk fits more than one place, and nothing says which is meant.";
  const agree = (normal: (line: Bytes) => Bytes, length = image.before.length): boolean =>
    image.before.slice(0, length).every((line, at) => at < found.length && normal(line) === normal(found[at] ?? ""));
  if (image.before.length === 0) return "The line that the hunk adds to is not there.";
  if (agree((line) => line)) {
    if (image.trailing === 0) return "The hunk belongs at the end of the file, and its lines are not there.";
    if (hunk.oldStart === 0) return "The hunk belongs at the start of the file, and its lines are not there.";
    return "Another hunk already changes these lines.";
  }
  if (hunk.trimmed > 0 && agree((line) => line, image.before.length - hunk.trimmed)) {
    return "The hunk is cut short at the end of the patch, and the lines that it lacks are not blank in the file.";
  }
  if (agree((line) => line.replace(/\n$/, ""))) return "Only the newline at the end of the file differs.";
  if (agree((line) => line.replace(/\r?\n$/, ""))) return "Only the line endings differ (CRLF and LF).";
  if (agree(withoutSpace)) return "Only white space differs.";
  return "The lines that the hunk expects are not in the file.";
}

function around(positions: readonly number[], centre: number, each: number): number[] {
  const middle = countWhile(positions, (position) => position < centre);
  return positions.slice(Math.max(middle - each, 0), middle + each);
}

function clamp(value: number, { start, end }: Range): number {
  return Math.min(Math.max(value, start), end);
}
