import type { Bytes } from "../base/bytes.js";
import { memoize } from "../base/collections.js";
import type { Proposal, Region, Surroundings } from "./model.js";
import { wordsAmong, wordsOf } from "./tokens.js";
import { newWords } from "./windows.js";

/**
 * Whether a proposal brings back a name that upstream has removed from the whole file. The lines would merge,
 * but upstream has probably renamed what they refer to, so only a person can make them right.
 */
export function usesRetiredName({ lines }: Proposal, { regions, sweeps }: Surroundings): boolean {
  const retired = retiredNames(regions);
  if (retired.size === 0) return false;
  const intended = new Set(sweeps.flatMap((sweep) => wordsOf(sweep.to)));
  return (
    wordsAmong(
      [...retired].filter((name) => !intended.has(name)),
      lines.join(""),
    ).size > 0
  );
}

const retiredNames = memoize((regions: Region[]): Set<Bytes> => {
  const changed = regions.filter(({ kind }) => kind !== "same" && kind !== "patch");
  const gone = newWords(
    changed.flatMap(({ upstream }) => upstream),
    changed.flatMap(({ base }) => base),
  );
  // Only what is spelt like an identifier: a plain word may leave a comment and mean nothing by it.
  const names = gone.filter((word) => /_|[a-z][A-Z]/.test(word));
  const living = wordsAmong(names, names.length > 0 ? regions.map(({ upstream }) => upstream.join("")).join("") : "");
  return new Set(names.filter((name) => !living.has(name)));
});
