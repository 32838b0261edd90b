import type { Bytes } from "../base/bytes.js";
import { groupBy, remembered } from "../base/collections.js";
import { needsPerson } from "../base/status.js";
import { sameVersion } from "../base/version.js";
import type { Region } from "../merge/model.js";
import type { Placement, Range } from "../patch/model.js";
import type { FileMerge } from "./merge-file.js";
import { type FileConflict, type HunkFate, type LineConflict, type Step, touches } from "./model.js";
import { lineEdits, mapPosition } from "./step.js";

/** What is known of a step's conflicts: each one's value, and the method of those that are settled. */
export interface Settlement {
  conflicts: Map<Region, LineConflict>;
  settled: Map<LineConflict | FileConflict, string>;
}

const WHOLE_FILE: Range = { start: 0, end: Number.POSITIVE_INFINITY };

/** Tells each hunk of a patch file what the merge of its file came to. */
export function hunkFates(step: Step, merges: readonly FileMerge[], settlement: Settlement): HunkFate[] {
  const byPath = groupBy(step.hunks, (hunk) => hunk.path);
  const fates = new Map<Placement, HunkFate>();
  for (const merge of merges) {
    for (const fate of fatesInFile(byPath.get(merge.change.path) ?? [], merge, settlement))
      fates.set(fate.placement, fate);
  }
  return step.hunks.map((placement) => fates.get(placement) ?? plainFate(placement, placement.path));
}

function plainFate(placement: Placement, path: Bytes): HunkFate {
  const fate = { placement, path, line: (placement.range?.start ?? 0) + 1, conflicts: [] };
  return placement.fuzz > 0 ? { ...fate, status: "merged", method: "fuzz" } : { ...fate, status: "clean" };
}

function fatesInFile(hunks: Placement[], merge: FileMerge, { conflicts, settled }: Settlement): HunkFate[] {
  const { change, regions = [], conflict, upstream } = merge;
  const isMoved = merge.source !== (change.oldPath ?? change.path);
  const isThere =
    merge.source === merge.path && (!conflict ? merge.writes.every((w) => sameVersion(w.version, upstream)) : false);
  const own = regionsByHunk(hunks, regions);
  const shifts = regions
    .filter((region) => region.kind !== "same" && region.kind !== "patch")
    .map((region) => ({ a: rangeOf(region, "base"), b: rangeOf(region, "upstream") }));
  return hunks.map((placement): HunkFate => {
    const range = placement.range ?? { start: 0, end: 0 };
    const [start, end] = [mapPosition(range.start, shifts, "end"), mapPosition(range.end, shifts, "start")];
    const fate = { ...plainFate(placement, merge.path), line: start + 1 };
    const mine = own.get(placement) ?? [];
    const disputes = conflict ? [conflict] : mine.flatMap((region) => conflicts.get(region) ?? []);
    const open = disputes.filter((dispute) => !settled.has(dispute));
    if (open.length > 0) {
      const isProposed = open.every((dispute) => dispute.proposal);
      const method = isProposed ? open[0]?.proposal?.method : undefined;
      const lines = open.filter((dispute) => dispute.kind !== "file");
      const note =
        conflict?.note ?? (change.before ? undefined : "upstream and the patch both add this file, differently");
      return { ...fate, status: isProposed ? "proposed" : "conflict", method, note, conflicts: lines };
    }
    if (disputes[0]) return { ...fate, status: "merged", method: settled.get(disputes[0]), note: conflict?.note };
    if (isThere || (mine.length > 0 && mine.every((region) => region.kind === "both")))
      return { ...fate, status: "upstreamed" };
    if (isMoved) return { ...fate, status: "merged", method: "rename" };
    const isDisturbed =
      end - start !== range.end - range.start || shifts.some(({ a }) => a.start < range.end && range.start < a.end);
    return isDisturbed ? { ...fate, status: "merged", method: "three-way" } : fate;
  });
}

/** Gives each region that the patch changed to the hunks that it meets or, where a diff slid it away, to the nearest. */
function regionsByHunk(hunks: Placement[], regions: Region[]): Map<Placement, Region[]> {
  const own = new Map<Placement, Region[]>();
  const coreOf = (hunk: Placement): Range => hunk.core ?? hunk.range ?? WHOLE_FILE;
  const sorted = hunks.toSorted((a, b) => coreOf(a).start - coreOf(b).start);
  let first = 0;
  for (const region of regions.filter(({ kind }) => kind !== "same" && kind !== "upstream")) {
    const range = rangeOf(region, "base");
    const gap = (hunk?: Placement): number =>
      hunk ? Math.max(coreOf(hunk).start - range.end, range.start - coreOf(hunk).end, 0) : Number.POSITIVE_INFINITY;
    while (gap(sorted[first]) > 0 && gap(sorted[first + 1]) <= gap(sorted[first])) first++;
    for (let at = first; at === first || gap(sorted[at]) === 0; at++) {
      const hunk = sorted[at];
      if (hunk) remembered(own, hunk, () => []).push(region);
    }
  }
  return own;
}

function rangeOf(region: Region, side: "base" | "upstream"): Range {
  return { start: region.start[side], end: region.start[side] + region[side].length };
}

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
