import type { Bytes } from "../base/bytes.js";
import type { Range } from "../patch/model.js";

/** A word or one mark of punctuation, and where it lies. White space is never a token. */
export interface Token extends Range {
  text: Bytes;
}

/** Bytes past ASCII count as letters, so that no UTF-8 character is cut in two. */
export const LETTER = "[\\w\\x80-\\xff]";
export const SPACE = "[ \\t\\r\\n\\f\\v]";

const TOKEN = new RegExp(`${LETTER}+|(?!${SPACE})[^]`, "g");
const WORD = new RegExp(`${LETTER}+`, "g");
const NOT_WORD = /[^\w\x80-\xff]+/g;
const HAS_LETTER = new RegExp(LETTER);

export function tokenize(data: Bytes): Token[] {
  let end = 0;
  return tokenTexts(data).map((text) => {
    const start = data.indexOf(text, end);
    end = start + text.length;
    return { text, start, end };
  });
}

export function tokenTexts(data: Bytes): Bytes[] {
  return data.match(TOKEN) ?? [];
}

export function wordsOf(data: Bytes): Bytes[] {
  return data.match(WORD) ?? [];
}

/** The different words that `after` has and `before` lacks. */
export function newWords(before: readonly Bytes[], after: readonly Bytes[]): Bytes[] {
  const old = new Set(wordsOf(before.join("")));
  return [...new Set(wordsOf(after.join("")))].filter((word) => !old.has(word));
}

/** The word least likely to occur by chance: text that lacks it cannot hold these bytes. */
export function longestWord(data: Bytes): Bytes {
  return wordsOf(data).reduce((a, b) => (b.length > a.length ? b : a), "");
}

export function hasWord(data: Bytes): boolean {
  return HAS_LETTER.test(data);
}

/** How much a text says: its letters and digits. Braces and blank lines match anywhere and prove nothing. */
export function substance(data: Bytes): number {
  return data.replace(NOT_WORD, "").length;
}

/** The share of two lists that is common to both, in any order, from 0 to 1. */
export function resemblance(a: readonly Bytes[], b: readonly Bytes[]): number {
  return (2 * overlap(a, b)) / (a.length + b.length || 1);
}

/** How many items two lists have in common, in any order. */
export function overlap(a: readonly Bytes[], b: readonly Bytes[]): number {
  const unused = tally(a);
  return b.filter((item) => take(unused, item)).length;
}

export function tally(items: readonly Bytes[]): Map<Bytes, number> {
  const counts = new Map<Bytes, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}

/** Uses up one of an item in a tally, if any is left. */
export function take(counts: Map<Bytes, number>, item: Bytes): boolean {
  const left = counts.get(item) ?? 0;
  if (left > 0) counts.set(item, left - 1);
  return left > 0;
}

/** How many more brackets some tokens open than they close. */
export function bracketDepth(tokens: readonly Bytes[]): number {
  return tokens.reduce((sum, text) => sum + Number("([{".includes(text)) - Number(")]}".includes(text)), 0);
}
