import type { Bytes } from "../base/bytes.js";
import { groupBy, required } from "../base/collections.js";
import { type FileVersion, linesOf } from "../base/version.js";
import type { Proposal } from "../merge/model.js";
import { propose } from "../merge/propose.js";
import { mergeLines, regionLines } from "../merge/three-way.js";
import { diffLines } from "../patch/diff.js";
import type { ApplyResult, Placement, ReadFile, Rejection } from "../patch/model.js";
import { mapPosition } from "./changes.js";
import type { ConflictedFile, FileConflict, LineConflict, PatchResult } from "./model.js";

export type Rejected = Placement & { rejection: Rejection };

/** The hunks that fail at their own base, as conflicts that a person can resolve. */
export function rejectsOf(
  { changes, hunks }: ApplyResult,
  read: ReadFile,
): Pick<PatchResult, "conflictedFiles" | "fileConflicts"> {
  const conflictedFiles: ConflictedFile[] = [];
  const fileConflicts: FileConflict[] = [];
  const rejected = hunks.filter((hunk): hunk is Rejected => hunk.rejection !== undefined);
  const byPath = new Map(changes.map((change) => [change.path, change]));
  for (const [path, rejects] of groupBy(rejected, (hunk) => hunk.path)) {
    const { before, after } = byPath.get(path) ?? { before: read(path), after: read(path) };
    const byLine = rejects.every(({ rejection }) => rejection.kind === "mismatch" || rejection.kind === "ambiguous");
    if (byLine && before && after) conflictedFiles.push(conflictedFileOf(path, before, after, rejects));
    else fileConflicts.push(fileConflictOf(path, after, rejects));
  }
  return { conflictedFiles, fileConflicts };
}

function conflictedFileOf(path: Bytes, before: FileVersion, after: FileVersion, rejects: Rejected[]): ConflictedFile {
  const lines = linesOf(after);
  const edits = diffLines(linesOf(before), lines);
  const pieces: ConflictedFile["pieces"] = [];
  let at = 0;
  for (const { range, rejection } of rejects.toSorted((a, b) => (a.range?.start ?? 0) - (b.range?.start ?? 0))) {
    const start = Math.max(at, mapPosition(range?.start ?? 0, edits, "end"));
    const end = Math.max(start, mapPosition(range?.end ?? 0, edits, "start"));
    pieces.push(lines.text(at, start), rejectOf(path, start + 1, rejection, lines.slice(start, end)));
    at = end;
  }
  return { path, mode: after.mode, pieces: [...pieces, lines.text(at)] };
}

/** The hunk's own lines stand in for a base, so its stale context does not overwrite what is there now. */
function rejectOf(path: Bytes, line: number, { kind, expected, replacement }: Rejection, found: Bytes[]): LineConflict {
  const regions = mergeLines(expected, found, replacement);
  let method: Proposal["method"] = "adjacent";
  const merged = regions.map((region) => {
    if (region.kind !== "conflict") return regionLines(region);
    const proposed = propose(region, { path, regions, sweeps: [], others: [] });
    method = proposed?.method ?? method;
    return proposed?.relocations || proposed?.method === "deleted" ? undefined : proposed?.lines;
  });
  const patch = regions.flatMap((region, index) => merged[index] ?? region.patch);
  const isResolved = kind === "mismatch" && merged.every((proposed) => proposed !== undefined);
  const proposal = isResolved ? { method, lines: merged.flat() as Bytes[] } : undefined;
  return { kind: "misfit", path, line, base: expected, upstream: found, patch, replacement, proposal };
}

function fileConflictOf(path: Bytes, now: FileVersion | undefined, rejects: Rejected[]): FileConflict {
  const { reason, wanted } = required(rejects[0]).rejection;
  const joined = (side: "expected" | "replacement"): FileVersion => ({
    mode: now?.mode ?? "100644",
    data: rejects.flatMap((hunk) => hunk.rejection[side]).join(""),
  });
  const upstream = { label: "leave this part of the patch out", writes: [{ path, version: now }] };
  const label = wanted ? "take the patch's file" : "delete the file";
  const patch =
    wanted === undefined ? { ...upstream, writes: [] } : { label, writes: [{ path, version: wanted ?? undefined }] };
  const versions = { base: joined("expected"), upstream: now, patch: wanted ?? joined("replacement") };
  return { kind: "file", path, note: reason, upstream, patch, versions };
}
