import type { Bytes } from "../base/bytes.js";
import { groupBy, sure } from "../base/collections.js";
import { linesOf, type Version } from "../base/version.js";
import type { Proposal } from "../merge/model.js";
import { propose } from "../merge/propose.js";
import { mergeLines, regionLines } from "../merge/three-way.js";
import { diffLines } from "../patch/diff.js";
import type { AppliedPatch, Placement, ReadFile, Rejection } from "../patch/model.js";
import { mapPosition } from "./changes.js";
import type { Draft, FileConflict, LineConflict, Outcome } from "./model.js";

export type Rejected = Placement & { rejection: Rejection };

/** The hunks that fail at their own base, as conflicts that a person can settle. */
export function misfitsOf({ changes, hunks }: AppliedPatch, read: ReadFile): Pick<Outcome, "drafts" | "fileConflicts"> {
  const drafts: Draft[] = [];
  const fileConflicts: FileConflict[] = [];
  const rejected = hunks.filter((hunk): hunk is Rejected => hunk.rejection !== undefined);
  const byPath = new Map(changes.map((change) => [change.path, change]));
  for (const [path, misfits] of groupBy(rejected, (hunk) => hunk.path)) {
    const { before, after } = byPath.get(path) ?? { before: read(path), after: read(path) };
    const byLine = misfits.every(({ rejection }) => rejection.kind === "mismatch" || rejection.kind === "ambiguous");
    if (byLine && before && after) drafts.push(draftOf(path, before, after, misfits));
    else fileConflicts.push(fileConflictOf(path, after, misfits));
  }
  return { drafts, fileConflicts };
}

function draftOf(path: Bytes, before: Version, after: Version, misfits: Rejected[]): Draft {
  const lines = linesOf(after);
  const edits = diffLines(linesOf(before), lines);
  const pieces: Draft["pieces"] = [];
  let at = 0;
  for (const { range, rejection } of misfits.toSorted((a, b) => (a.range?.start ?? 0) - (b.range?.start ?? 0))) {
    const start = Math.max(at, mapPosition(range?.start ?? 0, edits, "end"));
    const end = Math.max(start, mapPosition(range?.end ?? 0, edits, "start"));
    pieces.push(lines.text(at, start), misfitOf(path, start + 1, rejection, lines.slice(start, end)));
    at = end;
  }
  return { path, mode: after.mode, pieces: [...pieces, lines.text(at)] };
}

/** The hunk's own lines stand in for a base, so its stale context does not overwrite what is there now. */
function misfitOf(path: Bytes, line: number, { kind, expected, replacement }: Rejection, found: Bytes[]): LineConflict {
  const regions = mergeLines(expected, found, replacement);
  let method: Proposal["method"] = "adjacent";
  const answers = regions.map((region) => {
    if (region.kind !== "conflict") return regionLines(region);
    const answer = propose(region, { path, regions, sweeps: [], others: [] });
    method = answer?.method ?? method;
    return answer?.relocations || answer?.method === "deleted" ? undefined : answer?.lines;
  });
  const patch = regions.flatMap((region, index) => answers[index] ?? region.patch);
  const isSettled = kind === "mismatch" && answers.every((answer) => answer !== undefined);
  const proposal = isSettled ? { method, lines: answers.flat() as Bytes[] } : undefined;
  return { kind: "misfit", path, line, base: expected, upstream: found, patch, replacement, proposal };
}

function fileConflictOf(path: Bytes, now: Version | undefined, misfits: Rejected[]): FileConflict {
  const { reason, wanted } = sure(misfits[0]).rejection;
  const joined = (side: "expected" | "replacement"): Version => ({
    mode: now?.mode ?? "100644",
    data: misfits.flatMap((hunk) => hunk.rejection[side]).join(""),
  });
  const upstream = { label: "leave this part of the patch out", writes: [{ path, version: now }] };
  const label = wanted ? "take the patch's file" : "delete the file";
  const patch =
    wanted === undefined ? { ...upstream, writes: [] } : { label, writes: [{ path, version: wanted ?? undefined }] };
  const versions = { base: joined("expected"), upstream: now, patch: wanted ?? joined("replacement") };
  return { kind: "file", path, note: reason, upstream, patch, versions };
}
