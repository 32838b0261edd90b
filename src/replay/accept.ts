import { PROPOSAL_METHODS } from "../merge/model.js";

/** Every method that a proposal can have: for a conflict, or to drop a whole patch. */
const METHODS = [...PROPOSAL_METHODS, "subject", "cited", "reworked", "obsolete"] as const;

/** What `--accept` and the manifest's `accept` take. */
export const ACCEPT_NAMES = ["safe", ...METHODS] as const;

export type AcceptName = (typeof ACCEPT_NAMES)[number];

export const SAFE_METHODS: readonly string[] = [
  "adjacent",
  "whitespace",
  "sweep",
  "deleted",
  "block",
  "nearby",
  "subject",
  "cited",
  "reworked",
];

export function isSafe(method: string): boolean {
  return SAFE_METHODS.includes(method);
}
