import type { Bytes } from "../base/bytes.js";
import { memoize } from "../base/collections.js";
import type { Proposal, Region, Surroundings } from "./model.js";
import { wordsOf } from "./tokens.js";

/**
 * Whether a proposal brings back a name that upstream has removed from the whole file. The lines would merge,
 * but upstream has probably renamed what they refer to, so only a person can make them right.
 */
export function usesRetiredName({ lines }: Proposal, { regions, sweeps }: Surroundings): boolean {
  const retired = retiredNames(regions);
  if (retired.size === 0) return false;
  const intended = new Set(sweeps.flatMap((sweep) => wordsOf(sweep.to)));
  return wordsOf(lines.join("")).some((word) => retired.has(word) && !intended.has(word));
}

const retiredNames = memoize((regions: Region[]): Set<Bytes> => {
  const wordsIn = (side: "base" | "upstream"): Bytes[] =>
    wordsOf(regions.map((region) => region[side].join("")).join(""));
  const living = new Set(wordsIn("upstream"));
  // Only what is spelt like an identifier: a plain word may leave a comment and mean nothing by it.
  return new Set(wordsIn("base").filter((word) => !living.has(word) && /_|[a-z][A-Z]/.test(word)));
});
