import { type Bytes, withoutSpace } from "../base/bytes.js";
import { getOrCreate, once } from "../base/collections.js";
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
const HAS_LETTER = new RegExp(LETTER);
const LETTERS = Uint8Array.from({ length: 256 }, (_, byte) => Number(HAS_LETTER.test(String.fromCharCode(byte))));
/** A search for one word is about this many times as fast as a pass over all words. */
const MOST_SOUGHT_SINGLY = 32;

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

/** How many words a text has, or `most` if it has more. */
export function countWords(data: Bytes, most: number): number {
  const word = new RegExp(WORD);
  let count = 0;
  while (count < most && word.test(data)) count++;
  return count;
}

/** Those of some words that a text has. */
export function wordsAmong(words: readonly Bytes[], data: Bytes): Set<Bytes> {
  return new Set(nameFinder(words)(data));
}

/** Makes the search for some names in any text. A name ends in a word, and is found where no letter stands beside it. */
export function nameFinder(given: Iterable<Bytes>): (data: Bytes) => Bytes[] {
  const names = new Set(given);
  if (names.size <= MOST_SOUGHT_SINGLY) return (data) => [...names].filter((name) => hasWholeWord(data, name));
  // One pass over the text's words. A word is cut out only if its hash is that of a name's last word.
  // Thousands of names may end in one word, such as `h`, but they have few lengths.
  const lengths = new Map<Bytes, Set<number>>();
  for (const name of names) getOrCreate(lengths, wordsOf(name).at(-1) ?? "", () => new Set()).add(name.length);
  const isSought = new Uint8Array(64 << (32 - Math.clz32(Math.min(names.size, 1 << 16))));
  const scan = (data: Bytes, take: (bucket: number, start: number, end: number) => void): void => {
    for (let at = 0, start = 0, hash = 0; at <= data.length; at++) {
      const byte = at < data.length ? data.charCodeAt(at) : 0;
      if (LETTERS[byte] === 1) hash = (Math.imul(hash, 31) + byte) | 0;
      else {
        if (at > start) take(hash & (isSought.length - 1), start, at);
        start = at + 1;
        hash = 0;
      }
    }
  };
  scan([...lengths.keys()].join(" "), (bucket) => isSought.fill(1, bucket, bucket + 1));
  return (data) => {
    const found = new Set<Bytes>();
    scan(data, (bucket, start, end) => {
      if (isSought[bucket] !== 1) return;
      for (const length of lengths.get(data.slice(start, end)) ?? []) {
        const name = length > end || isLetterAt(data, end - length - 1) ? "" : data.slice(end - length, end);
        if (name && names.has(name)) found.add(name);
      }
    });
    return [...found];
  };
}

/** Tells whether a text has a word. It lists the text's words only once it has been asked often. */
export function wordFinder(data: Bytes): (word: Bytes) => boolean {
  const all = once(() => new Set(wordsOf(data)));
  let asked = 0;
  return (word) => (++asked > MOST_SOUGHT_SINGLY ? all().has(word) : hasWholeWord(data, word));
}

export function hasWholeWord(data: Bytes, word: Bytes): boolean {
  for (let at = data.indexOf(word); at >= 0; at = data.indexOf(word, at + 1)) {
    if (!isLetterAt(data, at - 1) && !isLetterAt(data, at + word.length)) return true;
    while (isLetterAt(data, at)) at++;
  }
  return false;
}

/** The word least likely to occur by chance: text that lacks it cannot hold these bytes. */
export function longestWord(data: Bytes): Bytes {
  let [start, length] = [0, 0];
  // A longer word that starts at `from` has a letter at `from + length`, so most bytes are never looked at.
  for (let from = 0; from + length < data.length; ) {
    let at = from + length;
    while (at >= from && isLetterAt(data, at)) at--;
    if (at >= from) from = at + 1;
    else {
      while (isLetterAt(data, from + length)) length++;
      start = from;
      from += length + 1;
    }
  }
  return data.slice(start, start + length);
}

function isLetterAt(data: Bytes, at: number): boolean {
  return at >= 0 && at < data.length && LETTERS[data.charCodeAt(at)] === 1;
}

export function hasWord(data: Bytes): boolean {
  return HAS_LETTER.test(data);
}

/** Lines as they are compared: those that have a word, without white space. */
export function lineKeys(lines: readonly Bytes[]): Bytes[] {
  return lines.filter(hasWord).map(withoutSpace);
}

/** How much a text says: its letters and digits, up to `enough`. Braces and blank lines match anywhere and prove nothing. */
export function substance(data: Bytes, enough = data.length): number {
  let letters = 0;
  for (let at = 0; at < data.length && letters < enough; at++) letters += LETTERS[data.charCodeAt(at)] ?? 0;
  return letters;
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
