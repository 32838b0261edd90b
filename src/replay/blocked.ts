import { type Bytes, withoutSpace } from "../base/bytes.js";
import { addTo, groupBy } from "../base/collections.js";
import { needsPerson } from "../base/status.js";
import type { Range } from "../patch/model.js";
import { lineEdits, mapPosition } from "./changes.js";
import { renamesOf } from "./files.js";
import { WHOLE_FILE } from "./hunk-results.js";
import type { AppliedPatch, HunkResult } from "./model.js";
import type { Rejected } from "./rejects.js";

/** Marks a hunk as blocked by the first earlier patch whose unresolved hunk it lies on. */
function markBlocked<T extends { file: string }>(
  hunk: HunkResult,
  earlier: readonly T[],
  liesOn: (other: T) => boolean,
): void {
  const blocker = earlier.find(liesOn);
  if (blocker) Object.assign(hunk, { status: "blocked", method: undefined, blockedBy: blocker.file });
}

/** For a rebase: the lines that unresolved hunks wrote, followed through the queue as it was on its base. */
export class BlockedLines {
  private readonly byPath = new Map<Bytes, { range: Range; file: string }[]>();

  /** Whether `update` would mark any of these hunks. */
  blocksAny({ changes }: AppliedPatch, hunks: readonly HunkResult[]): boolean {
    const oldPaths = renamesOf(changes);
    return hunks.some((hunk) => {
      const { path } = hunk.placement;
      return this.byPath.get(oldPaths.get(path) ?? path)?.some(({ range }) => meets(hunk, range));
    });
  }

  /** Marks the patch's hunks that lie on such lines, and then adds its own unresolved ones. */
  update(applied: AppliedPatch, hunks: readonly HunkResult[]): void {
    const byPath = groupBy(hunks, (hunk) => hunk.placement.path);
    for (const change of applied.changes) {
      const earlier = this.byPath.get(change.oldPath ?? change.path) ?? [];
      const own = byPath.get(change.path) ?? [];
      for (const hunk of own) markBlocked(hunk, earlier, ({ range }) => meets(hunk, range));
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

/** For a queue that fails at its own base: the hunks that were rejected so far. */
export class BlockedRejects {
  private readonly byPath = new Map<Bytes, (Rejected & { file: string })[]>();

  update(file: string, hunks: readonly HunkResult[]): void {
    const rejects = hunks.filter(({ status }) => status === "conflict");
    for (const hunk of rejects)
      markBlocked(hunk, this.byPath.get(hunk.path) ?? [], (other) => liesOn(hunk.placement as Rejected, other));
    for (const { placement } of rejects) addTo(this.byPath, placement.path, { ...(placement as Rejected), file });
  }
}

/** With no base to measure in, a hunk lies on an earlier one if it wants that one's new lines or the same place. */
function liesOn(hunk: Rejected, earlier: Rejected): boolean {
  const [a, b] = [hunk.core ?? hunk.range, earlier.core ?? earlier.range];
  if (!a || !b) return earlier.rejection.kind !== "missing-file";
  const [old, found] = [new Set(earlier.rejection.expected), new Set(hunk.rejection.found)];
  const added = new Set(earlier.rejection.replacement.filter((line) => !old.has(line) && withoutSpace(line) !== ""));
  return (
    hunk.rejection.expected.some((line) => added.has(line) && !found.has(line)) || (a.start < b.end && b.start < a.end)
  );
}

/** A hunk that is itself open may be so because of lines that only touch it. */
function meets({ status, placement }: HunkResult, range: Range): boolean {
  const { start, end } = placement.core ?? WHOLE_FILE;
  return needsPerson(status) ? range.start <= end && start <= range.end : range.start < end && start < range.end;
}
