import { type Bytes, withoutSpace } from "../../base/bytes.js";
import { diffLines } from "../../patch/diff.js";
import type { Region } from "../model.js";
import { livesOn } from "../places.js";
import { size, within } from "../ranges.js";
import { hasWord } from "../tokens.js";
import type { Rule } from "./rule.js";

/** Upstream deleted the lines that the patch edits, and nothing like them turns up elsewhere: the edit goes too. */
export const deleted: Rule = (conflict, around, next) => {
  const { base, upstream, patch } = conflict;
  const [cutByUpstream, cutByPatch] = [cuts(base, upstream), cuts(base, patch)];
  if (cutByUpstream && cutByPatch) {
    const cutByBoth = base.filter((_, line) => cutByUpstream[line] && cutByPatch[line]);
    const lines = base.filter((_, line) => !cutByUpstream[line] && !cutByPatch[line]);
    return livesOn(cutByBoth, around) ? undefined : { method: "deleted", lines };
  }
  if (base.length === 0 || withoutSpace(upstream.join("")) !== "") return next(conflict);
  const lines = patchedLines(conflict);
  return lines && !livesOn(lines, around) ? { method: "deleted", lines: upstream } : undefined;
};

/** The lines that the patch changes or inserts between; nothing if it adds code at an edge, which may stand alone. */
function patchedLines({ base, patch }: Region): Bytes[] | undefined {
  const edits = diffLines(base, patch);
  if (edits.some(({ a, b }) => size(b) > size(a) && (a.start === 0 || a.end === base.length))) return undefined;
  return edits.flatMap(({ a }) => {
    const own = within(base, a).filter(hasWord);
    return own.length > 0 ? own : base.slice(Math.max(a.start - 2, 0), a.end + 2);
  });
}

/** A flag for each line of the base that a side removed, if removing is all that it did. */
function cuts(base: Bytes[], side: Bytes[]): Uint8Array | undefined {
  const flags = new Uint8Array(base.length);
  for (const { a, b } of diffLines(base, side)) {
    if (size(b) > 0) return undefined;
    flags.fill(1, a.start, a.end);
  }
  return flags;
}
