import { type Bytes, splitLines } from "../../base/bytes.js";
import { alignLines, areAlike } from "../align.js";
import type { Sweep } from "../model.js";
import { applySweep, occurrences, sweepSites } from "../sweeps.js";
import { sameLines } from "../three-way.js";
import { hasWord, type Token, tokenize, tokenTexts } from "../tokens.js";
import { isName } from "../values.js";
import { windowsOf } from "../windows.js";
import type { Rule } from "./rule.js";

const MOST_LINES = 3;
const MOST_TOKENS = 12;

/** The patch changes one expression in each of a few lines, and each still occurs once in upstream's rewritten lines. */
export const expression: Rule = (conflict, _around, next) => {
  const { base, upstream, patch } = conflict;
  const edits = alignLines(base, patch);
  if (edits.length > MOST_LINES || edits.some(({ paired }) => !paired)) return next(conflict);
  let text = upstream.join("");
  for (const { a, b } of edits) {
    const line = base[a.start] as Bytes;
    const change = changedExpression(line, patch[b.start] as Bytes);
    // Upstream's own lines count too, or the expression might be one that an earlier edit wrote.
    const texts = [base.join(""), upstream.join(""), text];
    if (!change || texts.some((data) => occurrences(change, data).length !== 1)) return next(conflict);
    const found = splitLines(text)[sweepSites(change, text)[0] ?? 0] as Bytes;
    if (!areAlike(line, found)) return next(conflict);
    // A word that upstream put right beside the expression may be a part of it.
    if (!sameLines(wordsBeside(change, line), wordsBeside(change, found))) return next(conflict);
    text = applySweep(change, text);
  }
  return { method: "expression", lines: splitLines(text) };
};

/** The tokens between a line's unchanged start and end, if they are few and include a name. */
function changedExpression(line: Bytes, patched: Bytes): Sweep | undefined {
  const [window, other] = windowsOf(line, patched) ?? [];
  if (!window || other) return undefined;
  const { a: before, b: after } = window;
  const [old, fresh] = [tokenize(before), tokenize(after)];
  const head = old.findIndex((token, n) => token.text !== fresh[n]?.text);
  if (head < 0) return undefined;
  const [a, b] = [old.slice(head), fresh.slice(head)];
  while (a.length > 0 && a.at(-1)?.text === b.at(-1)?.text) for (const tokens of [a, b]) tokens.pop();
  if (a.length > MOST_TOKENS || !a.some(({ text }) => isName(text))) return undefined;
  const written = (line: Bytes, tokens: Token[]): Bytes => line.slice(tokens[0]?.start ?? 0, tokens.at(-1)?.end ?? 0);
  return { from: written(before, a), to: written(after, b), paths: [] };
}

/** The token before the expression and the token after it, each only if it is a word. */
function wordsBeside(change: Sweep, line: Bytes): Bytes[] {
  const [found] = occurrences(change, line);
  const tokens = [tokenTexts(line.slice(0, found?.start)).at(-1), tokenTexts(line.slice(found?.end))[0]];
  return tokens.map((token = "") => (hasWord(token) ? token : ""));
}
