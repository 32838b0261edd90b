import type { Bytes } from "../base/bytes.js";
import type { LineList } from "../base/lines.js";

/**
 * A run of changed lines can slide when the line that it would gain equals the line that it would lose.
 * This joins runs that can meet, then leaves each opposite a change in the other text if it can be,
 * and otherwise as low as it goes or, when `readable`, where it best fits the indentation.
 * `changed` has one flag a line, and a last one that stays 0.
 */
export function slideGroups(lines: LineList, changed: Uint8Array, otherChanged: Uint8Array, readable: boolean): void {
  const group = new Group(changed);
  const opposite = new Group(otherChanged);
  const slideUp = (): boolean => {
    if (group.start === 0 || lines.at(group.start - 1) !== lines.at(group.end - 1)) return false;
    changed[--group.start] = 1;
    changed[--group.end] = 0;
    group.grow();
    opposite.previous();
    return true;
  };
  const slideDown = (): boolean => {
    if (group.end === lines.length || lines.at(group.start) !== lines.at(group.end)) return false;
    changed[group.start++] = 0;
    changed[group.end++] = 1;
    group.grow();
    opposite.skip(1);
    return true;
  };

  for (let start = changed.indexOf(1); start >= 0; start = changed.indexOf(1, group.end)) {
    opposite.skip(start - group.end);
    group.skip(start - group.end);
    let size: number;
    let highestEnd: number;
    let facingEnd: number | undefined;
    do {
      size = group.size;
      while (slideUp());
      highestEnd = group.end;
      facingEnd = undefined;
      do {
        if (opposite.size > 0) facingEnd = group.end;
      } while (slideDown());
    } while (size !== group.size);
    if (highestEnd === group.end) continue;
    const end = facingEnd ?? (readable ? mostReadableEnd(lines, size, highestEnd, group.end) : group.end);
    while (group.end > end) slideUp();
  }
}

/** A cursor over the runs of changed lines, counting the empty run between two unchanged lines. */
class Group {
  start = 0;
  end = 0;

  constructor(private readonly changed: Uint8Array) {
    this.grow();
  }

  get size(): number {
    return this.end - this.start;
  }

  grow(): void {
    while (this.start > 0 && this.changed[this.start - 1]) this.start--;
    while (this.end < this.changed.length && this.changed[this.end]) this.end++;
  }

  /** Moves on past some unchanged lines. */
  skip(lines: number): void {
    if (lines <= 0) return;
    let at = this.end;
    for (let left = lines; left > 0; at++) if (!this.changed[at]) left--;
    this.start = this.end = at;
    this.grow();
  }

  previous(): void {
    this.end = --this.start;
    this.grow();
  }
}

const BLANK = -1;
const MOST_POSITIONS = 100;
const MOST_BLANKS = 20;
const MOST_INDENT = 200;

/** The weights here and in `scoreBoundary` have git's values, so that a written patch reads like `git diff`. */
function mostReadableEnd(lines: LineList, size: number, highest: number, lowest: number): number {
  let best: { end: number; indent: number; penalty: number } | undefined;
  for (let end = Math.max(highest, lowest - size - 1, lowest - MOST_POSITIONS); end <= lowest; end++) {
    const top = scoreBoundary(lines, end - size);
    const bottom = scoreBoundary(lines, end);
    const indent = top.indent + bottom.indent;
    const penalty = top.penalty + bottom.penalty;
    if (!best || 60 * Math.sign(indent - best.indent) + penalty <= best.penalty) best = { end, indent, penalty };
  }
  return best?.end ?? lowest;
}

/** A boundary just above line `at` is good when it is shallow, follows blank lines and does not split a block. */
function scoreBoundary(lines: LineList, at: number): { indent: number; penalty: number } {
  const own = indentWidth(lines.at(at) ?? "");
  const above = nearestText(lines, at, -1);
  const below = nearestText(lines, at, 1);
  const indent = own === BLANK ? below.indent : own;
  const blanksBelow = own === BLANK ? below.blanks + 1 : 0;
  const blanks = above.blanks + blanksBelow;
  let penalty = 6 * blanksBelow - 30 * blanks;
  if (at === 0) penalty += 1;
  if (at === lines.length) penalty += 21;
  if (indent === BLANK || above.indent === BLANK || indent === above.indent) return { indent, penalty };
  if (indent > above.indent) penalty += blanks > 0 ? 10 : -4;
  else if (blanks > 0) penalty += 17;
  else penalty += below.indent > indent ? 24 : 23;
  return { indent, penalty };
}

function nearestText(lines: LineList, from: number, step: number): { indent: number; blanks: number } {
  for (let blanks = 0; blanks < MOST_BLANKS; blanks++) {
    const at = from + step * (blanks + 1);
    const line = at < 0 ? undefined : lines.at(at);
    const indent = indentWidth(line ?? "");
    if (line === undefined || indent !== BLANK) return { indent, blanks };
  }
  return { indent: 0, blanks: MOST_BLANKS };
}

function indentWidth(line: Bytes): number {
  let width = 0;
  for (const character of line) {
    if (character === " ") width++;
    else if (character === "\t") width += 8 - (width % 8);
    else if (character !== "\r" && character !== "\n") return width;
    if (width >= MOST_INDENT) return MOST_INDENT;
  }
  return BLANK;
}
