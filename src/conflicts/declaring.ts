// A person's request, during a pause, to declare one of the paused patch's inferred sweeps.
import { readSweep, scopeOf } from "../merge/sweep-header.js";
import { occurrences } from "../merge/sweeps.js";
import type { TreeReport } from "../report/schema.js";
import { type Entry, isGoneName } from "./model.js";

interface Paused {
  pause: { report: TreeReport; index: number };
  entries: Entry[];
}

export interface Declaration {
  /** Its number among the recorded choices, which is below those of the conflicts and of the whole patch. */
  number: number;
  header: string;
  /** The new sites and the proposals that it answers. */
  entries: Entry[];
}

export function declarations({ pause, entries }: Paused): Declaration[] {
  return (pause.report.patches[pause.index]?.sweeps ?? []).flatMap(({ header }, index) => {
    const sweep = header === undefined ? undefined : readSweep(header);
    if (header === undefined || !sweep) return [];
    const isAnswered = ({ conflict }: Entry): boolean => {
      if (conflict.kind === "question" || conflict.proposal?.method !== "sweep" || isGoneName(conflict)) return false;
      const text = conflict.kind === "file" ? (conflict.versions.base?.data ?? "") : conflict.base.join("");
      return scopeOf(sweep)(conflict.path) && occurrences(sweep, text).length > 0;
    };
    return [{ number: -1 - index, header, entries: entries.filter(isAnswered) }];
  });
}
