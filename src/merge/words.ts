import { diffLines } from "../patch/diff.js";
import type { Range } from "../patch/model.js";

/** Han, kana and Thai are written without spaces, so each character stands alone. */
const UNSPACED = "[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}]";
const PIECE = new RegExp(`(?:(?!${UNSPACED})[\\p{L}\\p{M}\\p{N}_]){1,200}|\\s+|[^]\\p{M}*`, "gu");
/** Past this many characters between the first difference and the last, all of them are marked. */
const MOST_COMPARED = 4000;
const MARGIN = 200;

/** The character ranges in which two decoded texts differ, widened to whole words. */
export function changedWords(a: string, b: string): { a: Range[]; b: Range[] } {
  const shorter = Math.min(a.length, b.length);
  let head = 0;
  while (head < shorter && a[head] === b[head]) head++;
  let tail = 0;
  while (head + tail < shorter && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  const differing = (text: string, margin: number): Range => ({
    start: Math.max(head - margin, 0),
    end: text.length - Math.max(tail - margin, 0),
  });
  if (Math.max(a.length, b.length) - head - tail > MOST_COMPARED) {
    return { a: joined(a, [differing(a, 0)]), b: joined(b, [differing(b, 0)]) };
  }
  const [left, right] = [pieces(a, differing(a, MARGIN)), pieces(b, differing(b, MARGIN))];
  const edits = diffLines(left.texts, right.texts);
  return {
    a: joined(
      a,
      edits.map((edit) => left.characters(edit.a)),
    ),
    b: joined(
      b,
      edits.map((edit) => right.characters(edit.b)),
    ),
  };
}

function pieces(text: string, { start, end }: Range): { texts: string[]; characters: (range: Range) => Range } {
  const found = [...text.slice(start, end).matchAll(PIECE)];
  const offset = (index: number): number => start + (found[index]?.index ?? end - start);
  return {
    texts: found.map((match) => match[0]),
    characters: (range) => ({ start: offset(range.start), end: offset(range.end) }),
  };
}

/** Drops empty ranges, joins those that only spaces part, and never cuts a surrogate pair. */
function joined(text: string, ranges: Range[]): Range[] {
  const splitsPair = (index: number): number => Number((text.codePointAt(index - 1) ?? 0) > 0xffff);
  const result: Range[] = [];
  for (const { start, end } of ranges) {
    if (start === end) continue;
    const last = result.at(-1);
    if (last && /^[ \t]*$/.test(text.slice(last.end, start))) last.end = end + splitsPair(end);
    else result.push({ start: start - splitsPair(start), end: end + splitsPair(end) });
  }
  return result;
}
