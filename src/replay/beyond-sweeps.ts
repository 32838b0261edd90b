import type { Bytes } from "../base/bytes.js";
import { groupBy } from "../base/collections.js";
import { type FileChange, type FileVersion, isText } from "../base/version.js";
import type { Sweep } from "../merge/model.js";
import { halfway } from "../merge/sweep-edits.js";
import { applySweeps, occurrences } from "../merge/sweeps.js";
import type { PatchResult } from "./model.js";

/**
 * A patch's changes before and after a rebase, without its sweeps. A sweep is a rule and no set of lines: to make it at
 * a new site undoes nothing of upstream's, and a site that upstream removed is no loss. Nor is it one to follow a rename.
 */
export function beyondSweeps(result: PatchResult): Record<"old" | "now", FileChange[]> {
  const { applied, changes, hunks, sweeps, followed = [] } = result;
  if (sweeps.length + followed.length === 0) return { old: applied.changes, now: changes };
  const moved = new Map(hunks.map(({ placement, path }) => [placement.path, path]));
  const hunksAt = groupBy(hunks, ({ path }) => path);
  const results = new Map(changes.map(({ path, after }) => [path, after]));
  const swept = sweptPaths(result);
  // Where the old text is still there, the sweep may have been given up, and its lines are counted like any others.
  const isComplete = (sweep: Sweep, path: Bytes): boolean => {
    const after = results.get(path);
    if (isText(after)) return swept.has(path) || occurrences(sweep, after.data).length === 0;
    return hunksAt.get(path)?.every(({ method }) => method === "sweep") === true;
  };
  const without = (change: FileChange, path: Bytes): FileChange => {
    const made = sweeps.filter((sweep) => isComplete(sweep, path));
    return { ...change, before: halfway(change, made, "sweeps") };
  };
  const renamed = (version?: FileVersion): FileVersion | undefined =>
    isText(version) && followed.length > 0 ? { ...version, data: applySweeps(followed, version.data) } : version;
  return {
    old: applied.changes.map(({ before, after, ...names }) =>
      without({ ...names, before: renamed(before), after: renamed(after) }, moved.get(names.path) ?? names.path),
    ),
    now: changes.map((change) => without(change, change.path)),
  };
}

/** The files in which a sweep was made at a new site. */
export function sweptPaths({ sweeps }: PatchResult): Set<Bytes> {
  return new Set(sweeps.flatMap(({ extended, sites }) => (extended ? sites.map(({ path }) => path) : [])));
}
