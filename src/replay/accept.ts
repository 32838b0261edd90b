import { PatchqError } from "../base/error.js";
import { PROPOSAL_METHODS } from "../merge/model.js";
import { SAFE_RULES } from "../merge/rules/rule.js";

/** What `--accept` and the manifest's `accept` take: a set, or the method of a proposal for a conflict or a whole patch. */
export const ACCEPT_NAMES = [
  ...(["safe", "none"] as const),
  ...PROPOSAL_METHODS.filter((method) => method !== "expression"),
  ...(["subject", "cited", "reworked", "obsolete"] as const),
];

type AcceptName = (typeof ACCEPT_NAMES)[number];

const SAFE_METHODS: readonly string[] = [...SAFE_RULES, "subject", "cited", "reworked"] satisfies AcceptName[];

/** Which proposals are taken without asking. */
export interface Accepting {
  /** All of them. */
  acceptProposals?: boolean;
  /** `safe`, `none`, or the names of methods. */
  accept?: string[];
}

/** A match of a whole patch, or its report. */
interface Partly {
  partial?: boolean;
}

/** The names in lists as people type them, with commas. */
export function acceptNames(typed: readonly string[] | undefined): string[] | undefined {
  const names = typed?.flatMap((list) => list.split(",")).map((name) => name.trim());
  const unknown = names?.find((name) => !ACCEPT_NAMES.some((known) => known === name));
  if (unknown === undefined) return names;
  throw new PatchqError("usage", `--accept has no method "${unknown}"`, {
    hint: `it takes ${ACCEPT_NAMES.join(", ")}`,
  });
}

export function accepts({ acceptProposals, accept = [] }: Accepting, method: string, about?: Partly): boolean {
  return acceptProposals === true || accept.includes(method) || (accept.includes("safe") && isSafe(method, about));
}

/** A subject or a citation says nothing about a hunk that was added to a backport, so such a drop is never safe. */
export function isSafe(method: string, about?: Partly): boolean {
  return SAFE_METHODS.includes(method) && !about?.partial;
}
