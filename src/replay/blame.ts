import type { Bytes } from "../base/bytes.js";
import { getOrCreate, groupBy, memoize } from "../base/collections.js";
import { commonBytes } from "../base/lines.js";
import { needsPerson } from "../base/status.js";
import type { FileVersion } from "../base/version.js";
import { substance } from "../merge/tokens.js";
import type { Commit } from "../objects/model.js";
import type { FileConflict, LineConflict, PatchResult } from "./model.js";
import type { Timeline } from "./timeline.js";

const DISTINCTIVE = 5;
const MOST_FOLLOWED = 8;

/** Names the upstream commit that caused each open conflict, and for each patch all those that changed its lines. */
export async function blameConflicts(
  results: readonly PatchResult[],
  timeline: Timeline,
  fallback?: Commit,
): Promise<void> {
  const open = results.flatMap((result) => result.hunks.filter((hunk) => needsPerson(hunk.status)));
  const byFile = groupBy(new Set(open.flatMap((hunk) => hunk.conflicts)), (conflict) => conflict.path);
  const blamed = await Promise.all([...byFile].map(([path, conflicts]) => blameLines(path, conflicts, timeline)));
  const touching = new Map(blamed.flat());
  for (const result of results) {
    for (const conflict of result.fileConflicts) conflict.commit = blameFile(conflict, timeline) ?? fallback;
    const wholeFile = new Map(result.fileConflicts.map((conflict) => [conflict.path, conflict.commit]));
    for (const hunk of result.hunks.filter(({ status }) => status === "conflict" || status === "proposed")) {
      for (const conflict of hunk.conflicts) conflict.commit ??= fallback;
      const own = hunk.conflicts[0]?.commit ?? wholeFile.get(hunk.path);
      hunk.commit = result.match?.commit ?? own ?? timeline.of(hunk.path).at(-1)?.commit ?? fallback;
    }
    result.touchedBy = touchedBy(result, touching, timeline);
  }
}

function touchedBy(
  { hunks, match, fileConflicts }: PatchResult,
  touching: ReadonlyMap<LineConflict, Commit[]>,
  timeline: Timeline,
): Commit[] | undefined {
  const open = hunks.filter(({ status }) => needsPerson(status));
  const conflicts = open.flatMap((hunk) => hunk.conflicts);
  const commits = new Set([
    ...[match?.commit, match?.revert],
    ...[...conflicts, ...fileConflicts].map(({ commit }) => commit),
    ...conflicts.flatMap((conflict) => touching.get(conflict) ?? []),
  ]);
  const paths = open.length > 0 ? [...new Set(hunks.map(({ path }) => path))] : [];
  const found = timeline.commitsOf(paths).filter((commit) => commits.has(commit));
  return found.length > 0 ? found : undefined;
}

/**
 * Blames the first commit that takes away the lines that the patch was written on. Where upstream
 * only added lines, or the patch's lines are an earlier patch's, blames the last that brings upstream's lines.
 * Returns, for each conflict, all the commits that add or remove one of the lines in which upstream differs from the base.
 */
async function blameLines(
  path: Bytes,
  conflicts: LineConflict[],
  timeline: Timeline,
): Promise<[LineConflict, Commit[]][]> {
  const touches = timeline.of(path);
  const suspects = conflicts.map((conflict) => ({
    conflict,
    lost: conflict.upstream.join("").includes(conflict.base.join("")) ? "" : conflict.base.join(""),
    brought: conflict.upstream.join(""),
    changed: changedLines(conflict),
    commits: [] as Commit[],
    breaker: undefined as Commit | undefined,
    bringer: undefined as Commit | undefined,
  }));
  const moveCommits = new Set(touches.filter((touch) => !touch.after).map((touch) => touch.commit));
  for await (const { touch, before, after } of timeline.walk(touches)) {
    if (!after) continue;
    const isArrival = !before && moveCommits.has(touch.commit);
    const [removed, added] = differingLines(before, after);
    for (const suspect of suspects) {
      const { lost, brought, changed } = suspect;
      if (lost && !suspect.breaker) {
        const left = occurrencesIn(after, lost);
        if (isArrival ? left === 0 : left < occurrencesIn(before, lost)) suspect.breaker = touch.commit;
      }
      const gained = occurrencesIn(after, brought) > occurrencesIn(before, brought);
      if (gained && !(isArrival && suspect.bringer)) suspect.bringer = touch.commit;
      if (!isArrival && changed.some((line) => occurrences(added, line) !== occurrences(removed, line)))
        suspect.commits.push(touch.commit);
    }
  }
  for (const { conflict, breaker, bringer } of suspects) conflict.commit = breaker ?? bringer ?? touches.at(-1)?.commit;
  return suspects.map(({ conflict, commits }) => [conflict, commits]);
}

/** The longest lines that only the base or only upstream has. A short line would also be counted elsewhere in the file. */
function changedLines({ base, upstream }: LineConflict): Bytes[] {
  const [old, fresh] = [new Set(base), new Set(upstream)];
  return [...old, ...fresh]
    .filter((line) => old.has(line) !== fresh.has(line) && substance(line, DISTINCTIVE) >= DISTINCTIVE)
    .sort((a, b) => b.length - a.length)
    .slice(0, MOST_FOLLOWED);
}

function blameFile({ path, versions }: FileConflict, timeline: Timeline): Commit | undefined {
  const touches = timeline.of(path);
  const telling = touches.findLast((touch) =>
    versions.upstream ? touch.before?.mode !== touch.after?.mode : !touch.after,
  );
  return (telling ?? touches.at(-1))?.commit;
}

/** Two versions without the lines that they share at each end. A single line is counted alike in those. */
function differingLines(before: FileVersion | undefined, after: FileVersion): [Bytes, Bytes] {
  const [a, b] = [before?.data ?? "", after.data];
  const { head, tail } = commonBytes(a, b);
  const start = head > 0 ? a.lastIndexOf("\n", head - 1) + 1 : 0;
  const middle = (data: Bytes): Bytes => data.slice(start, data.indexOf("\n", data.length - tail) + 1 || data.length);
  return [middle(a), middle(b)];
}

/** What one commit leaves, the next one starts from, so counts are kept with the version. */
const counted = memoize((_: FileVersion) => new Map<Bytes, number>());

function occurrencesIn(version: FileVersion | undefined, lines: Bytes): number {
  return version ? getOrCreate(counted(version), lines, () => occurrences(version.data, lines)) : 0;
}

function occurrences(data: Bytes, lines: Bytes): number {
  let found = 0;
  for (let at = lines ? data.indexOf(lines) : -1; at >= 0; at = data.indexOf(lines, at + lines.length)) {
    if (at === 0 || data[at - 1] === "\n") found++;
  }
  return found;
}
