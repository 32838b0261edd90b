import { ALIKE } from "../align.js";
import { bracketDepth, hasWord, resemblance, tokenTexts, wordsOf } from "../tokens.js";
import type { Rule } from "./rule.js";

/** If upstream changed one of fewer lines, that change is often its own answer to the patch's problem. */
const FEWEST_LINES = 3;

/** The patch deletes a whole block, and upstream edited inside it: the block is deleted with those edits. */
export const block: Rule = (conflict, _around, next) => {
  const { base, upstream, patch } = conflict;
  if (patch.some(hasWord) || base.filter(hasWord).length < FEWEST_LINES) return next(conflict);
  const [before, after] = [base.join(""), upstream.join("")];
  const isSameBlock =
    resemblance(wordsOf(before), wordsOf(after)) >= ALIKE &&
    bracketDepth(tokenTexts(before)) === bracketDepth(tokenTexts(after));
  return isSameBlock ? { method: "block", lines: patch } : next(conflict);
};
