import type { Bytes } from "../base/bytes.js";
import type { LineList } from "../base/lines.js";
import { diffLines } from "../patch/diff.js";
import type { Edit, Range } from "../patch/model.js";
import { alignLines } from "./align.js";
import { size, within } from "./ranges.js";
import { bracketDepth, hasWord, type Token, tokenize, tokenTexts } from "./tokens.js";
import { isName, isWholeValue } from "./values.js";
import { windowsOf } from "./windows.js";

/** A few tokens replaced by others, as written. `key` is equal where only white space differs. */
export interface Replacement {
  from: Bytes;
  to: Bytes;
  key: Bytes;
  /** It gives a setting another value, and changes nothing else there. */
  isValue: boolean;
}

const MOST_TOKENS = 12;
/** A longer block with as many lines after as before is simply compared line by line. */
const MOST_ALIGNED = 50;
/** How far an insertion looks for a word to hold on to: `f` in `f(` + `context, `. */
const ANCHOR_REACH = 2;

/** Each small replacement in lines that otherwise stay as they were, with the ways to read it, likeliest first. */
export function replacementsIn(a: LineList, b: LineList): Replacement[][] {
  return diffLines(a, b).flatMap((edit) => {
    if (size(edit.a) === 0 || size(edit.b) === 0) return [];
    const [old, fresh] = [a.slice(edit.a.start, edit.a.end), b.slice(edit.b.start, edit.b.end)];
    const lineByLine = old.length === fresh.length ? old.map((line, i) => compare(line, fresh[i] as Bytes)) : undefined;
    if (old.length === 1 && lineByLine) return lineByLine[0] ?? [];
    const parts =
      lineByLine?.every((line) => line?.length === 1) || (lineByLine && old.length > MOST_ALIGNED)
        ? lineByLine
        : alignLines(old, fresh).map((part) => compare(within(old, part.a).join(""), within(fresh, part.b).join("")));
    return parts.flatMap((part) => part ?? []);
  });
}

/** Undefined when the text was rewritten: what a diff finds in common there is chance. */
function compare(before: Bytes, after: Bytes): Replacement[][] | undefined {
  const found = windowsOf(before, after)?.map(({ a, b }) => compareTokens(a, b));
  return found?.some((part) => part !== undefined) ? found.flatMap((part) => part ?? []) : undefined;
}

function compareTokens(before: Bytes, after: Bytes): Replacement[][] | undefined {
  if (before === "" || after === "") return undefined;
  const [a, b] = [tokenTexts(before), tokenTexts(after)];
  const edits = diffLines(a, b);
  const shorter = Math.min(a.length, b.length);
  const kept = a.length - edits.reduce((sum, edit) => sum + size(edit.a), 0);
  const oneForOne = a.length === b.length && kept === a.length - 1;
  if (2 * kept < shorter && !oneForOne) return undefined;

  const [placedA, placedB] = [tokenize(before), tokenize(after)];
  const written = (data: Bytes, tokens: Token[], range: Range): Bytes =>
    size(range) === 0 ? "" : data.slice(tokens[range.start]?.start, tokens[range.end - 1]?.end);
  return withWholeNames(edits, placedA, placedB)
    .map((edit, index, edits) => {
      if (size(edit.a) > MOST_TOKENS || size(edit.b) > MOST_TOKENS) return [];
      // Half of a wrapping, such as `check(` without its `)`, is no replacement on its own.
      if (bracketDepth(within(a, edit.a)) !== bracketDepth(within(b, edit.b))) return [];
      const free = { start: edits[index - 1]?.a.end ?? 0, end: edits[index + 1]?.a.start ?? a.length };
      return anchored(edit, a, free)
        .filter((reading) => within(a, reading.a).some(isName))
        .map((reading) => ({
          isValue: isWholeValue(a, reading.a),
          from: written(before, placedA, reading.a),
          to: written(after, placedB, reading.b),
          key: `${within(a, reading.a).join(" ")}\n${within(b, reading.b).join(" ")}`,
        }));
    })
    .filter((readings) => readings.length > 0);
}

/** `net.md` to `io.github` is one replacement. Read as two, it would make a sweep of every `net`. */
function withWholeNames(edits: readonly Edit[], a: Token[], b: Token[]): Edit[] {
  const joins = (tokens: Token[], left: Range, right: Range): boolean => {
    const [before, mark, after] = tokens.slice(left.end - 1, right.start + 1);
    const isAlone = size(left) > 0 && size(right) > 0 && right.start === left.end + 1;
    return isAlone && mark?.text === "." && before?.end === mark.start && mark.end === after?.start;
  };
  const joined: Edit[] = [];
  for (const edit of edits) {
    const last = joined.at(-1);
    if (last && joins(a, last.a, edit.a) && joins(b, last.b, edit.b))
      joined[joined.length - 1] = { a: { ...edit.a, start: last.a.start }, b: { ...edit.b, start: last.b.start } };
    else joined.push(edit);
  }
  return joined;
}

/** An edit that removes no word is widened to the word before it or the word after it. */
function anchored(edit: Edit, tokens: Bytes[], free: Range): Edit[] {
  if (within(tokens, edit.a).some(hasWord)) return [edit];
  const wordAt = (index: number): boolean => index >= free.start && index < free.end && hasWord(tokens[index] ?? "");
  const widened = (left: number, right: number): Edit => ({
    a: { start: edit.a.start - left, end: edit.a.end + right },
    b: { start: edit.b.start - left, end: edit.b.end + right },
  });
  const reaches = Array.from({ length: ANCHOR_REACH }, (_, index) => index + 1);
  const left = reaches.find((reach) => wordAt(edit.a.start - reach));
  const right = reaches.find((reach) => wordAt(edit.a.end + reach - 1));
  return [...(right ? [widened(0, right)] : []), ...(left ? [widened(left, 0)] : [])];
}
