import { memoize } from "../base/collections.js";
import type { Proposal, Region, Surroundings } from "./model.js";
import { usesRetiredName } from "./retired.js";
import { adjacent } from "./rules/adjacent.js";
import { block } from "./rules/block.js";
import { contained } from "./rules/contained.js";
import { deleted } from "./rules/deleted.js";
import { moved } from "./rules/moved.js";
import type { Rule } from "./rules/rule.js";
import { sweep } from "./rules/sweep.js";
import { whitespace } from "./rules/whitespace.js";
import { words } from "./rules/words.js";
import { sameLines } from "./three-way.js";

/**
 * A move is looked for early, since a look-alike may stand where the code was.
 * `adjacent` cuts the conflict into pieces, and the rules after it see one piece at a time.
 */
const RULES: Rule[] = [contained, moved, sweep, whitespace, adjacent, contained, words, deleted, block];

/** A likely resolution of the whole conflict, or none. */
export function propose(conflict: Region, around: Surroundings): Proposal | undefined {
  const isInMerge = belongs(conflict, around.regions);
  const proposal = isInMerge
    ? tryRules(conflict, around, 0)
    : proposeAlone({ ...conflict, start: { base: 0, upstream: 0, patch: 0 } }, around);
  // Only a file's last line may lack its newline; anywhere else it would run into the next.
  const joinsLines = proposal?.lines.slice(0, -1).some((line) => !line.endsWith("\n"));
  return joinsLines || (proposal && isInMerge && usesRetiredName(proposal, conflict, around)) ? undefined : proposal;
}

/** A conflict made from a rejected hunk is part of no merge, and is then all that is known of its file. */
function belongs(conflict: Region, regions: Region[]): boolean {
  return startsOf(regions).get(conflict.base) === conflict.start.base;
}

const startsOf = memoize((regions: Region[]) => {
  const starts = new Map<Region["base"], number>();
  let line = 0;
  for (const { base } of regions) {
    starts.set(base, line);
    line += base.length;
  }
  return starts;
});

function proposeAlone(conflict: Region, around: Surroundings): Proposal | undefined {
  return tryRules(conflict, { ...around, regions: [conflict] }, 0);
}

function tryRules(conflict: Region, around: Surroundings, first: number): Proposal | undefined {
  const { base, upstream, patch } = conflict;
  if (sameLines(patch, base) || sameLines(patch, upstream)) return { method: "contained", lines: upstream };
  if (sameLines(upstream, base)) return { method: "contained", lines: patch };
  return RULES[first]?.(conflict, around, (rest) => tryRules(rest, around, first + 1));
}
