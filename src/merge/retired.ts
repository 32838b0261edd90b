import type { Bytes } from "../base/bytes.js";
import { memoize } from "../base/collections.js";
import type { Proposal, Region, Surroundings } from "./model.js";
import { wordFinder, wordsOf } from "./tokens.js";
import { newWords } from "./windows.js";

/**
 * Whether a proposal brings back a name that upstream has removed from the whole file. The lines would merge,
 * and the code would not compile: upstream renamed what the patch goes on using.
 */
export function usesRetiredName({ lines }: Proposal, conflict: Region, { regions, sweeps }: Surroundings): boolean {
  const intended = new Set(sweeps.flatMap((sweep) => wordsOf(sweep.to)));
  // Only what is spelt like an identifier: a plain word may leave a comment and mean nothing by it.
  const names = newWords(conflict.upstream, lines).filter((word) => /_|[a-z][A-Z]/.test(word) && !intended.has(word));
  return names.some((name) => inSide.base(regions)(name) && !inSide.upstream(regions)(name));
}

const inSide = { base: finderFor("base"), upstream: finderFor("upstream") };

function finderFor(side: "base" | "upstream"): (regions: Region[]) => (word: Bytes) => boolean {
  return memoize((regions: Region[]) => wordFinder(regions.map((region) => region[side].join("")).join("")));
}
