// The promise of the commands that keep the pin: the result changes by exactly what was asked.
import type { FileChange } from "../base/version.js";
import { editedRegions } from "../replay/decisions.js";
import { inverse } from "../replay/files.js";
import type { AppliedPatch, PatchResult } from "../replay/model.js";
import { breachesOf, shortfallOf } from "./compare.js";
import { decisionsIn } from "./decisions.js";
import type { Breach, Result } from "./model.js";

/** An entry of a plan. `was` is what its patch did, if the entry now does something else. */
interface Step extends AppliedPatch {
  action: "pick" | "add" | "fixup" | "drop";
  was?: FileChange[];
}

interface Change {
  old: Result;
  now: Result;
  /** The entries that belong to this variant. */
  steps: readonly Step[];
  /** Edits that were made in another variant. This one has those that went into the patches which it shares. */
  elsewhere: readonly Step[];
  results: readonly PatchResult[];
}

export function breachesOfChange({ old, now, steps, elsewhere, results }: Change): Breach[] {
  // A drop is one of the asked changes, and needs no leeway.
  const replayed = results.filter(({ applied }) => !isSkipped(applied));
  const decided = [
    ...replayed.flatMap((one) => [...decisionsIn(one), ...shortfallOf(one.applied.changes, one.changes)]),
    ...elsewhere.flatMap(({ changes }) => editedRegions(changes)),
  ];
  return breachesOf({ old, now, asked: steps.flatMap(askedBy), decided });
}

/** What an entry is to change in the result. */
export function askedBy(step: Step): FileChange[][] {
  const { action, changes, was } = step;
  if (action === "add" || action === "fixup") return isSkipped(step) ? [] : [changes];
  if (isSkipped(step)) return [inverse(was ?? changes)];
  return was ? [inverse(was), changes] : [];
}

function isSkipped({ resolution }: AppliedPatch): boolean {
  return resolution?.kind === "drop";
}
