import { type Bytes, splitLines } from "../base/bytes.js";
import type { Region } from "../merge/model.js";
import { regionLines } from "../merge/three-way.js";
import { conflictKey } from "./merge-buffer.js";
import type { FileMerge } from "./merge-file.js";
import type { AppliedPatch, FileChoice, RecordedResolutions, Resolver } from "./model.js";
import type { Timeline } from "./timeline.js";

/**
 * Turns a resolver's merge of a file into a proposal for each conflict. If it changed other lines too, or the cut is in doubt,
 * the file becomes one conflict with the whole text as its proposal, so that none of those changes is lost or made unseen.
 */
export async function askResolver(
  resolver: Resolver,
  merge: FileMerge,
  { applied, timeline, recorded }: { applied: AppliedPatch; timeline: Timeline; recorded?: RecordedResolutions },
): Promise<void> {
  const { path, change, upstream, regions = [] } = merge;
  // A conflict that comes with a proposal merges cleanly by line, so a resolver would not see it.
  const isOpen = (region: Region): boolean =>
    region.kind === "conflict" &&
    !region.proposal &&
    recorded?.conflict(conflictKey({ ...region, path })) === undefined;
  if (merge.conflict || !upstream || !change.after || !regions.some(isOpen)) return;
  const commits = timeline.commitsOf([path, merge.source]);
  const text = await resolver(
    path,
    change.before?.data ?? "",
    upstream.data,
    change.after.data,
    applied,
    commits,
    regions.filter(isOpen),
  );
  if (text === undefined) return;

  const parts = cutAtConflicts(text, regions);
  if (parts) {
    for (const [region, part] of parts) region.proposal ??= { method: "resolver", lines: splitLines(part) };
    return;
  }
  const choice = (label: string, data: Bytes): FileChoice => ({
    label,
    writes: merge.writes.map(({ path, version }) => ({ path, version: version && { ...version, data } })),
  });
  const taking = (side: "upstream" | "patch"): Bytes =>
    regions.flatMap((region) => (region.kind === "conflict" ? region[side] : regionLines(region))).join("");
  merge.regions = undefined;
  merge.conflict = {
    kind: "file",
    path,
    note: "the resolver merged this file, and its changes cannot be divided among the conflicts",
    upstream: choice("take upstream's side of each conflict", taking("upstream")),
    patch: choice("take the patch's side of each conflict", taking("patch")),
    proposal: { method: "resolver", choice: choice("take the resolver's file", text) },
    versions: { base: change.before, upstream, patch: change.after },
  };
}

/**
 * What a text has in each conflict's place, if it has all the lines between the conflicts unchanged and in order, and in
 * only one way. Otherwise a part of one answer could go with the next, and be lost when that gets another answer.
 */
function cutAtConflicts(text: Bytes, regions: readonly Region[]): Map<Region, Bytes> | undefined {
  const between = [""];
  for (const region of regions) {
    if (region.kind === "conflict") between.push("");
    else between[between.length - 1] += regionLines(region).join("");
  }
  const [first = "", ...following] = between;
  if (!text.startsWith(first)) return undefined;
  const lines = `\n${text}`;
  const conflicts = regions.filter(({ kind }) => kind === "conflict");
  const parts = new Map<Region, Bytes>();
  const ends: number[] = [];
  let at = first.length;
  for (const [index, conflict] of conflicts.entries()) {
    const after = following[index] ?? "";
    const isLast = index === conflicts.length - 1;
    const end = isLast ? text.length - after.length : lines.indexOf(`\n${after}`, at);
    if (end < at || !text.startsWith(after, end) || (after !== "" && lines[end] !== "\n")) return undefined;
    parts.set(conflict, text.slice(at, end));
    at = end + after.length;
    ends.push(end);
  }
  // That took each stretch at its first place. From the back, its last place must be the same.
  for (let index = ends.length - 2; index >= 0; index--) {
    const after = following[index] ?? "";
    if (lines.lastIndexOf(`\n${after}`, (ends[index + 1] ?? 0) - after.length) !== ends[index]) return undefined;
  }
  return parts;
}
