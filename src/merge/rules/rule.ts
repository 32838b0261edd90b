import type { Proposal, Region, Surroundings } from "../model.js";

/**
 * A rule resolves a conflict, or refuses it, or hands it to the rules after it through `next`:
 * unchanged if it has nothing to say, or else simpler, with its own part dealt with.
 */
export type Rule = (conflict: Region, around: Surroundings, next: Next) => Proposal | undefined;

export type Next = (conflict: Region) => Proposal | undefined;

/** The rules from which no wrong code is known, on the real bumps of docs/maintainers/performance.md or elsewhere. */
export const SAFE_RULES = ["contained", "whitespace", "adjacent", "nearby", "sweep", "deleted", "block"] as const;

/** Least to most in need of a person's eye. The safe methods come first, so that no other hides under their names. */
const DOUBT: Proposal["method"][] = [...SAFE_RULES, "words", "moved"];

/** Any other method, such as a resolver's or a remembered answer, ranks above those of the rules. */
export function mostDoubtful(methods: readonly string[]): string | undefined {
  const rank = (method: string): number => (DOUBT as string[]).indexOf(method) + 1 || DOUBT.length + 1;
  return methods.toSorted((a, b) => rank(b) - rank(a))[0];
}

/** When several rules share a proposal, it has the name of the most doubtful. */
export function credit(method: Proposal["method"], proposal: Proposal | undefined): Proposal | undefined {
  return proposal && DOUBT.indexOf(method) > DOUBT.indexOf(proposal.method) ? { ...proposal, method } : proposal;
}
