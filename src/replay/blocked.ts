import type { Bytes } from "../base/bytes.js";
import { groupBy } from "../base/collections.js";
import { needsPerson } from "../base/status.js";
import type { Range } from "../patch/model.js";
import { lineEdits, mapPosition } from "./changes.js";
import { WHOLE_FILE } from "./hunk-results.js";
import type { HunkFate, Step } from "./model.js";

/** The lines that unsettled hunks wrote, followed through the queue as it was on its base. */
export class UnsettledLines {
  private readonly byPath = new Map<Bytes, { range: Range; file: string }[]>();

  /** Marks the step's hunks that lie on such lines as blocked, and then takes in the step's own. */
  judge(step: Step, fates: readonly HunkFate[]): void {
    const byPath = groupBy(fates, (fate) => fate.placement.path);
    for (const change of step.changes) {
      const earlier = this.byPath.get(change.oldPath ?? change.path) ?? [];
      const own = byPath.get(change.path) ?? [];
      for (const fate of own) {
        const core = fate.placement.core ?? WHOLE_FILE;
        const isOpen = needsPerson(fate.status);
        const under = earlier.find(({ range }) =>
          isOpen ? touches(range, core) : range.start < core.end && core.start < range.end,
        );
        if (under) Object.assign(fate, { status: "blocked", method: undefined, blockedBy: under.file });
      }
      const open = own.filter((fate) => needsPerson(fate.status));
      if (earlier.length + open.length === 0) continue;
      const edits = lineEdits(change)?.edits;
      const all = [...earlier, ...open.map((fate) => ({ range: fate.placement.core ?? WHOLE_FILE, file: step.file }))];
      const follow = ({ start, end }: Range): Range =>
        edits ? { start: mapPosition(start, edits, "start"), end: mapPosition(end, edits, "end") } : WHOLE_FILE;
      this.byPath.set(
        change.path,
        all.map(({ range, file }) => ({ range: follow(range), file })),
      );
    }
  }
}

function touches(a: Range, b: Range): boolean {
  return a.start <= b.end && b.start <= a.end;
}
