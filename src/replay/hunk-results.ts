import type { Bytes } from "../base/bytes.js";
import { addTo, groupBy } from "../base/collections.js";
import { needsPerson } from "../base/status.js";
import { sameVersion } from "../base/version.js";
import type { Region } from "../merge/model.js";
import { mostDoubtful } from "../merge/rules/rule.js";
import type { Placement, Range } from "../patch/model.js";
import { mapPosition } from "./changes.js";
import type { FileMerge } from "./merge-file.js";
import type { AppliedPatch, FileConflict, HunkResult, LineConflict } from "./model.js";

/** A patch's conflicts by region, and the method of each that is resolved. */
export interface AutoResolution {
  conflicts: Map<Region, LineConflict>;
  methods: Map<LineConflict | FileConflict, string>;
}

export const WHOLE_FILE: Range = { start: 0, end: Number.POSITIVE_INFINITY };

/** The result of each hunk of a patch file, from the merge of its file. */
export function hunkResults(
  applied: AppliedPatch,
  merges: readonly FileMerge[],
  resolved: AutoResolution,
): HunkResult[] {
  const byPath = groupBy(applied.hunks, (hunk) => hunk.path);
  const hunks = new Map<Placement, HunkResult>();
  const unnamed: HunkResult[] = [];
  for (const merge of merges) {
    const { path } = merge.change;
    // A patch may change a file that no hunk names, as by renaming it onto another. A conflict there must still show.
    if (!byPath.has(path)) unnamed.push(...resultsInFile([{ path, patchLine: 1, fuzz: 0 }], merge, resolved));
    for (const hunkResult of resultsInFile(byPath.get(path) ?? [], merge, resolved))
      hunks.set(hunkResult.placement, hunkResult);
  }
  const named = applied.hunks.map((placement) => hunks.get(placement) ?? plainResult(placement, placement.path));
  return [...named, ...unnamed.filter((hunkResult) => needsPerson(hunkResult.status))];
}

function plainResult(placement: Placement, path: Bytes): HunkResult {
  const hunk = { placement, path, line: (placement.range?.start ?? 0) + 1, conflicts: [] };
  return placement.fuzz > 0 ? { ...hunk, status: "merged", method: "fuzz" } : { ...hunk, status: "clean" };
}

function resultsInFile(hunks: Placement[], merge: FileMerge, { conflicts, methods }: AutoResolution): HunkResult[] {
  const { change, regions = [], conflict, upstream } = merge;
  const isMoved = merge.source !== (change.oldPath ?? change.path);
  const isLinesOnly = merge.source === merge.path && merge.writes.at(-1)?.version?.mode === upstream?.mode;
  const isThere = isLinesOnly && !conflict && merge.writes.every((write) => sameVersion(write.version, upstream));
  const own = regionsByHunk(hunks, regions);
  const shifts = regions
    .filter((region) => region.kind !== "same" && region.kind !== "patch")
    .map((region) => ({ a: rangeOf(region, "base"), b: rangeOf(region, "upstream") }));
  return hunks.map((placement): HunkResult => {
    const range = placement.range ?? { start: 0, end: 0 };
    const [start, end] = [mapPosition(range.start, shifts, "end"), mapPosition(range.end, shifts, "start")];
    const mine = own.get(placement) ?? [];
    const disputes = conflict ? [conflict] : mine.flatMap((region) => conflicts.get(region) ?? []);
    const conflictLine = disputes.find((dispute) => dispute.kind !== "file")?.line;
    const hunk = { ...plainResult(placement, merge.path), line: start + 1, conflictLine };
    const open = disputes.filter((dispute) => !methods.has(dispute));
    if (open.length > 0) {
      const proposals = open.flatMap((dispute) => dispute.proposal ?? []);
      const isProposed = proposals.length === open.length;
      const method = isProposed ? mostDoubtful(proposals.map((proposal) => proposal.method)) : undefined;
      // All the hunks of a file share a conflict over the whole file, and the first shows its edits.
      const moved = conflict && placement !== hunks[0] ? [] : proposals.flatMap((each) => each.relocations ?? []);
      const relocations = moved.length > 0 ? moved : undefined;
      const lines = open.filter((dispute) => dispute.kind !== "file");
      const note =
        conflict?.note ?? (change.before ? undefined : "upstream and the patch both add this file, differently");
      return { ...hunk, status: isProposed ? "proposed" : "conflict", method, note, conflicts: lines, relocations };
    }
    if (disputes[0])
      return {
        ...hunk,
        status: "merged",
        method: mostDoubtful(disputes.flatMap((each) => methods.get(each) ?? [])),
        note: conflict?.note,
      };
    if (isThere || (isLinesOnly && mine.length > 0 && mine.every((region) => region.kind === "both")))
      return { ...hunk, status: "upstreamed" };
    if (isMoved) return { ...hunk, status: "merged", method: "rename" };
    const isDisturbed =
      end - start !== range.end - range.start || shifts.some(({ a }) => a.start < range.end && range.start < a.end);
    return isDisturbed ? { ...hunk, status: "merged", method: "three-way" } : hunk;
  });
}

/** Gives each region that the patch changed to the hunks that it meets or, where a diff slid it away, to the nearest. */
export function regionsByHunk(hunks: Placement[], regions: Region[]): Map<Placement, Region[]> {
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
      if (hunk) addTo(own, hunk, region);
    }
  }
  return own;
}

function rangeOf(region: Region, side: "base" | "upstream"): Range {
  return { start: region.start[side], end: region.start[side] + region[side].length };
}
