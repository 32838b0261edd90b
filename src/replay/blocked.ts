import type { Bytes } from "../base/bytes.js";
import { groupBy } from "../base/collections.js";
import { needsPerson } from "../base/status.js";
import type { Range } from "../patch/model.js";
import { lineEdits, mapPosition } from "./changes.js";
import { WHOLE_FILE } from "./hunk-results.js";
import type { AppliedPatch, HunkResult } from "./model.js";

/** The lines that unsettled hunks wrote, followed through the queue as it was on its base. */
export class BlockedLines {
  private readonly byPath = new Map<Bytes, { range: Range; file: string }[]>();

  /** Marks the step's hunks that lie on such lines as blocked, and then takes in the step's own. */
  update(applied: AppliedPatch, hunks: readonly HunkResult[]): void {
    const byPath = groupBy(hunks, (hunk) => hunk.placement.path);
    for (const change of applied.changes) {
      const earlier = this.byPath.get(change.oldPath ?? change.path) ?? [];
      const own = byPath.get(change.path) ?? [];
      for (const hunk of own) {
        const core = hunk.placement.core ?? WHOLE_FILE;
        const isOpen = needsPerson(hunk.status);
        const under = earlier.find(({ range }) =>
          isOpen ? touches(range, core) : range.start < core.end && core.start < range.end,
        );
        if (under) Object.assign(hunk, { status: "blocked", method: undefined, blockedBy: under.file });
      }
      const open = own.filter((hunk) => needsPerson(hunk.status));
      if (earlier.length + open.length === 0) continue;
      const edits = lineEdits(change)?.edits;
      const all = [
        ...earlier,
        ...open.map((hunk) => ({ range: hunk.placement.core ?? WHOLE_FILE, file: applied.file })),
      ];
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
