import { type Bytes, withoutSpace } from "../base/bytes.js";
import { diffIgnoringSpace } from "./align.js";
import type { Region } from "./model.js";
import { within } from "./ranges.js";
import { hasWord, tally, tokenTexts, wordsAmong } from "./tokens.js";
import { newWords } from "./windows.js";

/** In bytes. Every line is compared with every place, and in a longer text a short line would be found by chance. */
const LONGEST_CONFLICT = 1 << 14;

/**
 * Whether upstream's side of a conflict says all that the patch's says, and perhaps more. It has the tokens of each line
 * that the patch adds, in their order, and no word or line that the patch takes out.
 */
export function holdsChange({ base, upstream, patch }: Pick<Region, "base" | "upstream" | "patch">): boolean {
  const texts = [base, upstream, patch].map((lines) => lines.join("")) as [Bytes, Bytes, Bytes];
  if (texts.some((text) => text.length > LONGEST_CONFLICT)) return false;
  const edits = diffIgnoringSpace(base, patch);
  const added = edits.flatMap(({ b }) => within(patch, b)).filter(hasWord);
  const removed = edits.flatMap(({ a }) => within(base, a)).filter(hasWord);
  const [inUpstream, inPatch] = [tally(upstream.map(withoutSpace)), tally(patch.map(withoutSpace))];
  const surplus = (line: Bytes): number =>
    (inUpstream.get(withoutSpace(line)) ?? 0) - (inPatch.get(withoutSpace(line)) ?? 0);
  if (added.length === 0 || removed.some((line) => surplus(line) > 0)) return false;
  if (wordsAmong(newWords(patch, base), texts[1]).size > 0) return false;
  const [before, after] = [tokenTexts(texts[0]), tokenTexts(texts[1])];
  // A line whose tokens the base had too, as where the patch only takes one out, must be there as it is.
  return added.every((line) => surplus(line) >= 0 || (isSpreadIn(after, line) && !isSpreadIn(before, line)));
}

/** Whether some tokens have a line's in order, among no more others than that, of which none is a negation. */
function isSpreadIn(tokens: readonly Bytes[], line: Bytes): boolean {
  const wanted = tokenTexts(line);
  return tokens.some((first, start) => {
    let found = 0;
    for (const token of first === wanted[0] ? tokens.slice(start, start + 2 * wanted.length) : []) {
      if (token === wanted[found]) found++;
      else if (token === "!" || token.toLowerCase() === "not") break;
      if (found === wanted.length) return true;
    }
    return false;
  });
}
