import { type Bytes, withoutSpace } from "../../base/bytes.js";
import { indentOf } from "../../patch/indentation.js";
import { areAlike } from "../align.js";
import type { Region } from "../model.js";
import { bracketDepth, hasWord, tokenTexts } from "../tokens.js";
import type { Rule } from "./rule.js";

/** If upstream changed one of fewer lines, that change is often its own answer to the patch's problem. */
const FEWEST_LINES = 3;

/** The patch deletes a whole block, and upstream edited inside it: the block is deleted with those edits. */
export const block: Rule = (conflict, _around, next) => {
  const { base, upstream, patch } = conflict;
  if (patch.some(hasWord) || base.filter(hasWord).length < FEWEST_LINES) return next(conflict);
  const [before, after] = [base.join(""), upstream.join("")];
  const isSameBlock = areAlike(before, after) && bracketDepth(tokenTexts(before)) === bracketDepth(tokenTexts(after));
  return isSameBlock && !hasNewNeighbour(conflict) ? { method: "block", lines: patch } : next(conflict);
};

/** A new line at the block's outermost level is not inside it: it starts something of upstream's own, such as a function. */
function hasNewNeighbour({ base, upstream }: Region): boolean {
  const indents = (lines: Bytes[]): number[] =>
    lines.filter((line) => withoutSpace(line) !== "").map((line) => indentOf(line).length);
  const outermost = indents(base).reduce((a, b) => Math.min(a, b));
  const outer = (lines: Bytes[]): number => indents(lines).filter((indent) => indent <= outermost).length;
  return outer(upstream) > outer(base);
}
