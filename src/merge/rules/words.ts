import { type Bytes, splitLines, withoutSpace } from "../../base/bytes.js";
import { diffLines } from "../../patch/diff.js";
import { areAlike, multiplied } from "../align.js";
import { size } from "../ranges.js";
import { type Token, tokenize, wordsOf } from "../tokens.js";
import { windowsOf } from "../windows.js";
import { areIndependent, type Splice } from "./independent.js";
import type { Rule } from "./rule.js";

/** The two sides changed different words of the same lines, and upstream's lines are still recognisable. */
export const words: Rule = (conflict, _around, next) => {
  const [base, upstream, patch] = [conflict.base.join(""), conflict.upstream.join(""), conflict.patch.join("")];
  const respaced = withoutSpace(base) === withoutSpace(upstream) && base !== "";
  const bothGrow = Math.min(conflict.upstream.length, conflict.patch.length) > conflict.base.length;
  const recognisable = !bothGrow && !multiplied(conflict.base, conflict.upstream) && areAlike(base, upstream);
  const merged = respaced || recognisable ? mergeWords(base, upstream, patch) : undefined;
  if (merged === undefined) return next(conflict);
  return { method: respaced ? "whitespace" : "words", lines: splitLines(merged) };
};

export function mergeWords(base: Bytes, upstream: Bytes, patch: Bytes, windowsIn = windowsOf): Bytes | undefined {
  const [byUpstream, byPatch] = [upstream, patch].map((side) =>
    windowsIn(base, side)?.flatMap(({ a, b, start }) =>
      splices(a, b).map((splice) => ({ ...splice, start: start + splice.start, end: start + splice.end })),
    ),
  );
  if (!byUpstream || !byPatch || !areIndependent(base, byUpstream, byPatch)) return undefined;
  const all = [...yieldingTo(byPatch, byUpstream), ...byPatch];
  let merged = "";
  let last: Splice | undefined;
  for (const splice of all.sort((a, b) => a.start - b.start || a.end - b.end)) {
    if (last?.start === splice.start && last.end === splice.end) {
      if (last.text === splice.text) continue;
      return undefined;
    }
    if (last && (splice.start < last.end || (splice.start === last.end && !apart(base, last, splice))))
      return undefined;
    merged += base.slice(last?.end ?? 0, splice.start) + splice.text;
    last = splice;
  }
  return merged + base.slice(last?.end ?? 0);
}

/** Upstream's splices, without its respacing of text that the patch rewrites. */
function yieldingTo(byPatch: Splice[], byUpstream: Splice[]): Splice[] {
  const rewrites = byPatch.filter((splice) => !splice.onlySpace);
  let index = 0;
  return byUpstream.filter((splice) => {
    while ((rewrites[index]?.end ?? Infinity) < splice.end) index++;
    return !splice.onlySpace || (rewrites[index]?.start ?? Infinity) > splice.start;
  });
}

/** Touching splices are different words only if white space parts them: `-` put before a changed number is not. */
function apart(base: Bytes, first: Splice, second: Splice): boolean {
  if (first.onlySpace || second.onlySpace) return true;
  if (size(first) > 0 && size(second) > 0) return false;
  // Words added at the edge of a phrase that the other side replaces may belong to that phrase.
  if (wordsOf(base.slice(first.start, second.end)).length > 1) return false;
  const before = first.text.at(-1) ?? base[first.start - 1] ?? " ";
  const after = second.text[0] ?? base[second.end] ?? " ";
  return withoutSpace(before + after).length < 2;
}

/** Only tokens are aligned, since spaces match anywhere; the gaps between them are compared afterwards. */
function splices(base: Bytes, side: Bytes): Splice[] {
  const a = withWholeNumbers(tokenize(base));
  const b = withWholeNumbers(tokenize(side));
  const gap = (data: Bytes, tokens: Token[], index: number): Bytes =>
    data.slice(tokens[index - 1]?.end ?? 0, tokens[index]?.start ?? data.length);
  const text = (token: Token): Bytes => token.text;
  const edits = new Map(diffLines(a.map(text), b.map(text)).map((edit) => [edit.a.start, edit]));
  const found: Splice[] = [];
  for (let x = 0, y = 0; x <= a.length; x++, y++) {
    const edit = edits.get(x);
    const [endX, endY] = edit ? [edit.a.end, edit.b.end] : [x, y];
    const from = { start: a[x - 1]?.end ?? 0, end: a[endX]?.start ?? base.length };
    const to = { start: b[y - 1]?.end ?? 0, end: b[endY]?.start ?? side.length };
    const [leading, trailing] = [gap(base, a, x), gap(base, a, endX)];
    if (leading === gap(side, b, y)) {
      from.start += leading.length;
      to.start += leading.length;
    }
    if (trailing === gap(side, b, endY) && Math.min(size(from), size(to)) >= trailing.length) {
      from.end -= trailing.length;
      to.end -= trailing.length;
    }
    if (size(from) + size(to) > 0) found.push({ ...from, text: side.slice(to.start, to.end), onlySpace: !edit });
    x = endX;
    y = endY;
  }
  return found;
}

/** `1.2.3` is one value: changes to two of its parts do not add up to a version that anyone meant. */
function withWholeNumbers(tokens: Token[]): Token[] {
  const joined: Token[] = [];
  tokens.forEach((token, index) => {
    const [before, dot] = [tokens[index - 2], tokens[index - 1]];
    const continues = dot?.text === "." && before?.end === token.start - 1;
    const head = continues && /\d$/.test(before.text) && /^\d/.test(token.text) && joined.splice(-2)[0];
    joined.push(head ? { text: `${head.text}.${token.text}`, start: head.start, end: token.end } : token);
  });
  return joined;
}
