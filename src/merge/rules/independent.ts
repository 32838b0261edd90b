// Edits to different words of a line can still change each other's meaning. These are the ways that the text alone shows.
import type { Bytes } from "../../base/bytes.js";
import { countWhile } from "../../base/collections.js";
import type { Range } from "../../patch/model.js";
import { wordsAmong, wordsOf } from "../tokens.js";
import { isName } from "../values.js";

/** Bytes of the base, and what one side has in their place. */
export interface Splice extends Range {
  text: Bytes;
  onlySpace: boolean;
}

/** Not the `-` of a flag or the `/` of a path, which no space follows. */
const OPERATOR = /[!?+*%&|^]|[<>=]=|(?:^|[ \t\n])(?:[-/<>]{1,2}|and|or|not|-[ao])(?:[ \t\r\n]|$)/i;

/** Whether each side's splices, in order, mean the same after the other's. */
export function areIndependent(base: Bytes, upstream: readonly Splice[], patch: readonly Splice[]): boolean {
  const [one, other] = [upstream, patch].map((side) => side.filter(({ onlySpace }) => !onlySpace)) as [
    Splice[],
    Splice[],
  ];
  const key = ({ start, end, text }: Splice): string => `${start} ${end} ${text}`;
  const [inOne, inOther] = [new Set(one.map(key)), new Set(other.map(key))];
  const shared = one.filter((splice) => inOther.has(key(splice)));
  const [a, b] = [one.filter((each) => !inOther.has(key(each))), other.filter((each) => !inOne.has(key(each)))];
  return !(
    bringsBack(base, shared, [...a, ...b]) ||
    addsTwice(base, a, b) ||
    regroupsLines(base, a, b) ||
    regroupsLines(base, b, a) ||
    shareExpression(base, a, b)
  );
}

/** Both sides take a word from its place, and one puts it in another: it only moved what the other removed. */
function bringsBack(base: Bytes, shared: readonly Splice[], own: readonly Splice[]): boolean {
  const removed = new Set(shared.flatMap(({ start, end }) => wordsOf(base.slice(start, end))));
  return own.some(({ text }) => wordsOf(text).some((word) => removed.has(word)));
}

/** Both sides bring in one new word, at different places: that is one change, made in two ways. */
function addsTwice(base: Bytes, a: readonly Splice[], b: readonly Splice[]): boolean {
  const added = (side: readonly Splice[]): Set<Bytes> => new Set(side.flatMap(({ text }) => wordsOf(text)));
  const others = added(b);
  const twice = [...added(a)].filter((word) => others.has(word) && isName(word));
  return wordsAmong(twice, base).size < twice.length;
}

/** One side makes two statements of a line, or one of two, so that the other's words could land in either. */
function regroupsLines(base: Bytes, own: readonly Splice[], others: readonly Splice[]): boolean {
  return own.some(({ start, end, text }) => {
    const removed = base.slice(start, end);
    if (!(removed + text).includes("\n")) return false;
    const first = start === 0 ? 0 : base.lastIndexOf("\n", start - 1) + 1;
    const last = (base.indexOf("\n", end) + 1 || base.length + 1) - 1;
    const isBlank = (data: Bytes): boolean => /^[ \t\r]*$/.test(data);
    const isWhole = (edge: RegExp): boolean => [removed, text].every((data) => data === "" || edge.test(data));
    // Whole lines that come or go above or below leave the line as it is.
    if (isBlank(base.slice(first, start)) && isWhole(/\n[ \t]*$/)) return false;
    if (isBlank(base.slice(end, last)) && isWhole(/^\r?\n/)) return false;
    return (others[countWhile(others, (other) => other.end < first)]?.start ?? Infinity) <= last;
  });
}

/** Both sides edit one expression, and one changes its operators: `ok && a` and `a || force` do not make `ok && a || force`. */
function shareExpression(base: Bytes, a: readonly Splice[], b: readonly Splice[]): boolean {
  const hasOperator = ({ start, end, text }: Splice): boolean =>
    OPERATOR.test(text) || OPERATOR.test(base.slice(start, end));
  const withOperator = [a, b].map((side) => side.filter(hasOperator)) as [Splice[], Splice[]];
  if (withOperator.flat().length === 0) return false;
  const at = expressionsAt(
    base,
    [...a, ...b].flatMap(({ start, end }) => [start, end]),
  );
  const touched = (side: readonly Splice[]): unknown[] =>
    side.flatMap(({ start, end }) => [at.get(start), at.get(end)]);
  const meets = (some: readonly Splice[], others: readonly Splice[]): boolean => {
    const theirs = new Set(touched(others));
    return touched(some).some((expression) => theirs.has(expression));
  };
  return meets(withOperator[0], b) || meets(withOperator[1], a);
}

/** Numbers the expression at each offset. One ends at a comma or a semicolon, and those in its brackets are others. */
function expressionsAt(text: Bytes, offsets: number[]): Map<number, number> {
  const found = new Map<number, number>();
  const outer: number[] = [];
  let [current, last, at] = [0, 0, 0];
  for (const offset of offsets.sort((x, y) => x - y)) {
    for (; at < offset; at++) {
      const mark = text.charAt(at);
      if ("([{".includes(mark)) outer.push(current);
      if ("([{,;".includes(mark)) current = ++last;
      else if (")]}".includes(mark)) current = outer.pop() ?? ++last;
    }
    found.set(offset, current);
  }
  return found;
}
