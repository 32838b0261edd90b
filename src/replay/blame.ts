import type { Bytes } from "../base/bytes.js";
import { groupBy } from "../base/collections.js";
import { needsPerson } from "../base/status.js";
import type { FileVersion } from "../base/version.js";
import type { Commit } from "../objects/model.js";
import type { FileConflict, LineConflict, PatchResult } from "./model.js";
import type { Timeline } from "./timeline.js";

/** Names, on each open conflict and its hunk, the upstream commit that changed those lines. */
export async function blameConflicts(
  results: readonly PatchResult[],
  timeline: Timeline,
  fallback?: Commit,
): Promise<void> {
  const open = results.flatMap((result) => result.hunks.filter((hunk) => needsPerson(hunk.status)));
  const byFile = groupBy(new Set(open.flatMap((hunk) => hunk.conflicts)), (conflict) => conflict.path);
  await Promise.all([...byFile].map(([path, conflicts]) => blameLines(path, conflicts, timeline)));
  for (const result of results) {
    for (const conflict of result.fileConflicts) conflict.commit = blameFile(conflict, timeline) ?? fallback;
    const wholeFile = new Map(result.fileConflicts.map((conflict) => [conflict.path, conflict.commit]));
    for (const hunk of result.hunks.filter(({ status }) => status === "conflict" || status === "proposed")) {
      for (const conflict of hunk.conflicts) conflict.commit ??= fallback;
      const own = hunk.conflicts[0]?.commit ?? wholeFile.get(hunk.path);
      hunk.commit = result.match?.commit ?? own ?? timeline.of(hunk.path).at(-1)?.commit ?? fallback;
    }
  }
}

/**
 * Blames the first commit that takes away the lines that the patch was written on. Where upstream
 * only added lines, or the patch's lines are an earlier patch's, blames the last that brings upstream's lines.
 */
async function blameLines(path: Bytes, conflicts: LineConflict[], timeline: Timeline): Promise<void> {
  const touches = timeline.of(path);
  const suspects = conflicts.map((conflict) => ({
    conflict,
    lost: conflict.upstream.join("").includes(conflict.base.join("")) ? "" : conflict.base.join(""),
    brought: conflict.upstream.join(""),
    breaker: undefined as Commit | undefined,
    bringer: undefined as Commit | undefined,
  }));
  const moveCommits = new Set(touches.filter((touch) => !touch.after).map((touch) => touch.commit));
  for await (const { touch, before, after } of timeline.walk(touches)) {
    if (!after) continue;
    const isArrival = !before && moveCommits.has(touch.commit);
    for (const suspect of suspects) {
      const left = occurrences(after, suspect.lost);
      if (suspect.lost && (isArrival ? left === 0 : left < occurrences(before, suspect.lost)))
        suspect.breaker ??= touch.commit;
      const gained = occurrences(after, suspect.brought) > occurrences(before, suspect.brought);
      if (gained && !(isArrival && suspect.bringer)) suspect.bringer = touch.commit;
    }
  }
  for (const { conflict, breaker, bringer } of suspects) conflict.commit = breaker ?? bringer ?? touches.at(-1)?.commit;
}

function blameFile({ path, versions }: FileConflict, timeline: Timeline): Commit | undefined {
  const touches = timeline.of(path);
  const telling = touches.findLast((touch) =>
    versions.upstream ? touch.before?.mode !== touch.after?.mode : !touch.after,
  );
  return (telling ?? touches.at(-1))?.commit;
}

function occurrences(version: FileVersion | undefined, lines: Bytes): number {
  if (!version || !lines) return 0;
  let found = 0;
  for (let at = version.data.indexOf(lines); at >= 0; at = version.data.indexOf(lines, at + lines.length)) {
    if (at === 0 || version.data[at - 1] === "\n") found++;
  }
  return found;
}
