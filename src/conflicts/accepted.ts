import { type Accepting, accepts } from "../replay/accept.js";
import type { Entry } from "./model.js";

/** Whether an entry's proposal, if it has one, is among those that are to be taken. */
export function isAccepted({ conflict }: Entry, accepting: Accepting): boolean {
  return conflict.kind === "question"
    ? accepts(accepting, conflict.method, conflict)
    : accepts(accepting, conflict.proposal?.method ?? "");
}
