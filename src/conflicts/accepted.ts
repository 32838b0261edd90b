import { type Accepting, accepts } from "../replay/accept.js";
import type { Entry } from "./model.js";

/** Whether an entry's proposal, if it has one, is among those that are to be taken. */
export function isAccepted({ conflict }: Entry, accepting: Accepting): boolean {
  const method = conflict.kind === "question" ? conflict.method : conflict.proposal?.method;
  return accepts(accepting, method ?? "");
}
