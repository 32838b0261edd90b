// Text that remembers where each part of it is written, so that it can be changed there.

import { type Bytes, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { LIMITS } from "../base/limits.js";

export interface Source {
  path: string;
  text: Bytes;
}

export interface Place {
  source: Source;
  start: number;
  end: number;
}

export interface Piece {
  text: Bytes;
  /** Where these very bytes are written. A computed piece has no place. */
  place?: Place;
  /** The reference, such as `${VERSION}`, that brought the piece here. */
  site?: Place;
  /** Why the piece cannot be known. `text` is then only how it is spelled. */
  doubt?: string;
  when?: Condition;
}

/** The variants with which something holds. It is empty for a condition that no list of variants can say. */
export type Condition = readonly string[];

export type Value = readonly Piece[];

export function placeIn(source: Source, start: number, end: number): Place {
  return { source, start, end };
}

export function written(place: Place): Value {
  return [{ text: place.source.text.slice(place.start, place.end), place }];
}

export function fixed(text: Bytes): Value {
  return [{ text }];
}

export function unknown(site: Place, doubt?: string): Value {
  const text = site.source.text.slice(site.start, site.end);
  return [{ text, site, doubt: doubt ?? `only the build can work out ${toText(text.slice(0, 60))}` }];
}

/** What a reference stands for. The words of a list keep their own places, so that they are edited where they are listed. */
export function referenced(value: Value | undefined, site: Place): Value {
  if (!value) return unknown(site, `${toText(textOf(written(site)).slice(0, 60))} is not set in this recipe`);
  return SPACE.test(textOf(value)) ? value : value.map((piece) => (piece.doubt ? piece : { ...piece, site }));
}

/** A value that is computed from others. `compute` gives nothing where it cannot tell. */
export function derived(
  site: Place,
  inputs: readonly Value[],
  compute: (...texts: Bytes[]) => Bytes | undefined,
): Value {
  const doubted = inputs.flat().find(({ doubt }) => doubt);
  if (doubted) return [doubted];
  const texts = inputs.map(textOf);
  const isPlain = texts.every(({ length }) => length <= LONGEST_INPUT) && !inputs.flat().some(({ when }) => when);
  const text = isPlain ? compute(...texts) : undefined;
  return text === undefined ? unknown(site) : [{ text, site }];
}

const LONGEST_INPUT = 256;

export function join(...parts: readonly (Value | Bytes)[]): Value {
  return concat(parts.map((part) => (typeof part === "string" ? fixed(part) : part)));
}

export function concat(parts: readonly Value[]): Value {
  const pieces: Piece[] = [];
  let length = 0;
  for (const part of parts)
    for (const piece of part) {
      pieces.push(piece);
      length += piece.text.length;
    }
  budget -= pieces.length + length / 64;
  if (budget >= 0 && length <= LIMITS.manifestBytes) return pieces;
  throw new PatchqError("too-large", "the recipe's values grow past the limit when its variables are filled in");
}

/** How many more pieces the reading that is under way may put together. Every value is built by `concat`, so this bounds its time. */
let budget = Number.POSITIVE_INFINITY;

export function withBudget<T>(read: () => T): T {
  budget = 20 * LIMITS.recipeSteps;
  try {
    return read();
  } finally {
    budget = Number.POSITIVE_INFINITY;
  }
}

export function under(when: Condition | undefined, value: Value): Value {
  return when ? value.map((piece) => ({ ...piece, when: piece.when ? [] : when })) : value;
}

/** Of nested conditions. Only one on its own can be said as variants. */
export function allOf(conditions: readonly Condition[]): Condition | undefined {
  return conditions.length > 1 ? [] : conditions[0];
}

/** How a value is spelled, whether or not it is known. */
export function textOf(value: Value): Bytes {
  return value.reduce((all, { text }) => all + text, "");
}

/** The text of a value that must be the same in every build. */
export function known(value: Value): Bytes {
  const piece = value.find(({ doubt, when }) => doubt || when);
  if (piece) throw unread(piece.site ?? piece.place, piece.doubt ?? "this value depends on a condition");
  return short(value);
}

/** The text of one address, name or version. Patterns are tried on it, so it must not be long. */
function short(value: Value): Bytes {
  const text = textOf(value);
  if (text.length > LIMITS.pathBytes) throw unread(value, "this value is too long for an address or a name");
  return text;
}

export function slice(value: Value, start: number, end = Number.POSITIVE_INFINITY): Value {
  const pieces: Piece[] = [];
  let offset = 0;
  for (const piece of value) {
    const [from, to] = [Math.max(start - offset, 0), Math.min(end - offset, piece.text.length)];
    if (from < to) pieces.push(partOf(piece, from, to));
    offset += piece.text.length;
  }
  return pieces;
}

function partOf(piece: Piece, from: number, to: number): Piece {
  const { text, place } = piece;
  return {
    ...piece,
    text: text.slice(from, to),
    place: place && placeIn(place.source, place.start + from, place.start + to),
  };
}

const SPACE = /[ \t\r\n]/;

/** The parts between separators, without empty ones. An unknown piece is never divided. */
export function words(value: Value, word = /[^ \t\r\n]+/g): Value[] {
  const found: Piece[][] = [[]];
  for (const piece of value) {
    let end = 0;
    const spans = piece.doubt
      ? [[0, piece.text.length]]
      : [...piece.text.matchAll(word)].map((m) => [m.index, m.index + m[0].length]);
    for (const [from = 0, to = 0] of spans) {
      if (from > end) found.push([]);
      found.at(-1)?.push(partOf(piece, from, to));
      end = to;
    }
    if (end < piece.text.length) found.push([]);
  }
  return found.filter((pieces) => pieces.length > 0);
}

export function trim(value: Value): Value {
  const text = textOf(value);
  let [start, end] = [0, text.length];
  while (start < end && SPACE.test(text.charAt(start))) start++;
  while (start < end && SPACE.test(text.charAt(end - 1))) end--;
  return slice(value, start, end);
}

/** The first group of a pattern, which needs the flag `d`. */
export function group(value: Value | undefined, pattern: RegExp): Value | undefined {
  const span = value && pattern.exec(short(value))?.indices?.[1];
  return span && slice(value, ...span);
}

/** Each match in a file, as the places of the whole and of its groups. The pattern needs the flags `d` and `g`. */
export function matchesIn(source: Source, pattern: RegExp): Place[][] {
  return [...source.text.matchAll(pattern)].map(({ indices = [], index }) =>
    [...indices].map((span) => placeIn(source, ...(span ?? [index, index]))),
  );
}

/** Where a value stands as a whole, with its references. */
export function spanOf(value: Value): Place | undefined {
  const [first, last] = [value[0], value.at(-1)].map((piece) => piece?.site ?? piece?.place);
  return first && last && first.source === last.source && first.start <= last.end
    ? { ...first, end: last.end }
    : undefined;
}

export function lineOf({ source, start }: Place): number {
  let line = 1;
  for (let at = source.text.indexOf("\n"); at >= 0 && at < start; at = source.text.indexOf("\n", at + 1)) line++;
  return line;
}

export function whereIs(at: Place | Value | undefined): { file?: string; line?: number } {
  const place = at && ("source" in at ? at : at.map((piece) => piece.site ?? piece.place).find(Boolean));
  return place ? { file: place.source.path, line: lineOf(place) } : {};
}

/** The error for what a reader cannot know. */
export function unread(at: Place | Value | undefined, reason: string): PatchqError {
  const hint = "write a manifest for this tree instead: patchq init NAME SOURCE --patches FILE...";
  return new PatchqError("recipe-unread", reason, { ...whereIs(at), hint });
}

/** Counts the references that a reader follows, so that variables which refer to each other come to an end. */
export class Steps {
  private taken = 0;
  private depth = 0;

  follow(site: Place, expand: () => Value): Value {
    if (++this.taken > LIMITS.recipeSteps || this.depth > DEEPEST)
      throw unread(site, "variables refer to each other without end");
    this.depth++;
    const value = expand();
    this.depth--;
    return value;
  }
}

const DEEPEST = 40;

/** The index after the bracket that closes the one at `open`, or -1. */
export function closing(text: Bytes, open: number, limit = text.length): number {
  const [left, right] = text[open] === "(" ? "()" : "{}";
  for (let [at, depth] = [open, 0]; at < limit; at++) {
    if (text[at] === left) depth++;
    else if (text[at] === right && --depth === 0) return at + 1;
  }
  return -1;
}

/**
 * A stretch of a file with its references filled in. `special` finds where one may start; `read` gives its value and its
 * end, or nothing for plain text.
 */
export function expand(place: Place, special: RegExp, read: (at: number) => [Value, number] | undefined): Value {
  const { source, start, end } = place;
  const parts: Value[] = [];
  let done = start;
  for (const { index } of source.text.slice(start, end).matchAll(special)) {
    const found = start + index < done ? undefined : read(start + index);
    if (!found) continue;
    if (start + index > done) parts.push(written(placeIn(source, done, start + index)));
    parts.push(found[0]);
    done = found[1];
  }
  if (done < end) parts.push(written(placeIn(source, done, end)));
  return concat(parts);
}

/** Where a text holds a version or a commit as a whole, and not as a part of a longer number. */
export function occurrences(text: Bytes, word: Bytes): number[] {
  const found: number[] = [];
  for (let at = word ? text.indexOf(word) : -1; at >= 0; at = text.indexOf(word, at + word.length)) {
    const [before, after] = [text.slice(Math.max(at - 2, 0), at), text.slice(at + word.length, at + word.length + 2)];
    // A short number is also found in names, such as x11 and http2.
    const isInName = /^\d{1,3}$/.test(word) && /[a-uw-z]$/i.test(before);
    if (!/\d\.?$/.test(before) && !/^\.?\d/.test(after) && !isInName) found.push(at);
  }
  return found;
}
