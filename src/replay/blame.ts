import { type Bytes, withoutSpace } from "../base/bytes.js";
import { groupBy, memoize, required } from "../base/collections.js";
import type { Lines } from "../base/lines.js";
import { needsPerson } from "../base/status.js";
import { hasWord, substance, tally, tokenTexts } from "../merge/tokens.js";
import type { Commit } from "../objects/model.js";
import { indentationMatters, indentOf } from "../patch/indentation.js";
import type { Edit } from "../patch/model.js";
import { addedLines, type LineEdits, removedLines } from "./changes.js";
import type { FileConflict, LineConflict, PatchResult } from "./model.js";
import type { Timeline } from "./timeline.js";
import type { KeptBlame, Verdicts } from "./verdict-model.js";
import { keyOf } from "./verdicts.js";

const DISTINCTIVE = 5;
const MOST_FOLLOWED = 8;
const MOST_CAUSES = 6;

/** Names the upstream commit that caused each open conflict, and for each patch all those that changed its lines. */
export async function blameConflicts(
  results: readonly PatchResult[],
  timeline: Timeline,
  fallback?: Commit,
  verdicts?: Verdicts,
): Promise<void> {
  const open = results.flatMap((result) => result.hunks.filter((hunk) => needsPerson(hunk.status)));
  const byFile = groupBy(new Set(open.flatMap((hunk) => hunk.conflicts)), (conflict) => conflict.path);
  const blamed = await Promise.all(
    [...byFile].map(([path, conflicts]) => keptBlame(path, conflicts, timeline, verdicts)),
  );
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

/** Sets each conflict's commit, and returns all those that changed its lines. History is read only for a new conflict. */
async function keptBlame(
  path: Bytes,
  conflicts: LineConflict[],
  timeline: Timeline,
  verdicts: Verdicts = new Map(),
): Promise<[LineConflict, Commit[]][]> {
  const touches = timeline.of(path);
  const past = keyOf(touches.map(({ commit, before, after }) => [commit.id, before?.id, after?.id]));
  const keyFor = memoize(({ base, upstream }: LineConflict): string => keyOf([past, base, upstream]));
  const fresh = conflicts.filter((conflict) => !verdicts.get(keyFor(conflict)));
  for (const [conflict, blame] of fresh.length > 0 ? await blameLines(path, fresh, timeline) : [])
    verdicts.set(keyFor(conflict), { blame });
  const commits = new Map(touches.map(({ commit }) => [commit.id, commit]));
  return conflicts.map((conflict) => {
    const { cause = "", touching, reformats } = required(verdicts.get(keyFor(conflict))?.blame);
    conflict.causes = [...new Set([cause, ...touching.toReversed()])]
      .flatMap((id) => commits.get(id) ?? [])
      .map((commit) => ({ commit, onlyReformats: reformats.includes(commit.id) || undefined }))
      .sort((a, b) => Number(a.onlyReformats === true) - Number(b.onlyReformats === true))
      .slice(0, MOST_CAUSES);
    conflict.commit = conflict.causes[0]?.commit;
    return [conflict, touching.flatMap((id) => commits.get(id) ?? [])];
  });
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
): Promise<[LineConflict, KeptBlame][]> {
  const touches = timeline.of(path);
  const suspects = conflicts.map((conflict) => ({
    conflict,
    lost: conflict.upstream.join("").includes(conflict.base.join("")) ? "" : conflict.base.join(""),
    brought: conflict.upstream.join(""),
    changed: changedLines(conflict),
    commits: [] as Commit[],
    reformats: [] as string[],
    breaker: undefined as Commit | undefined,
    bringer: undefined as Commit | undefined,
  }));
  const moveCommits = new Set(touches.filter((touch) => !touch.after).map((touch) => touch.commit));
  for await (const { touch, before, after } of timeline.walk(touches)) {
    if (!after) continue;
    const isArrival = !before && moveCommits.has(touch.commit);
    const edited = timeline.editsOf(touch, { before, after });
    const gainOf = gainsOf(edited);
    for (const suspect of suspects) {
      const { lost, brought, changed } = suspect;
      if (lost && !suspect.breaker && (isArrival ? gainOf.run(lost) === 0 : gainOf.run(lost) < 0))
        suspect.breaker = touch.commit;
      if (gainOf.run(brought) > 0 && !(isArrival && suspect.bringer)) suspect.bringer = touch.commit;
      if (!isArrival && changed.some((line) => gainOf.line(line) !== 0)) suspect.commits.push(touch.commit);
      const isNamed = [suspect.breaker, suspect.bringer, suspect.commits.at(-1)].includes(touch.commit);
      if (isNamed && onlyReformats(path, edited, suspect.conflict)) suspect.reformats.push(touch.commit.id);
    }
  }
  return suspects.map(({ conflict, commits, reformats, breaker, bringer }) => [
    conflict,
    { cause: (breaker ?? bringer ?? touches.at(-1)?.commit)?.id, touching: commits.map(({ id }) => id), reformats },
  ]);
}

/** Whether a commit's edits to the lines of a conflict leave their tokens as they were. */
function onlyReformats(path: Bytes, { a, b, edits }: LineEdits, conflict: LineConflict): boolean {
  const own = new Set([...conflict.base, ...conflict.upstream].filter(hasWord));
  const keepsDepth = indentationMatters(path, b.data);
  const met = edits
    .map((edit) => [a.slice(edit.a.start, edit.a.end), b.slice(edit.b.start, edit.b.end)])
    .filter((sides) => sides.some((lines) => lines.some((line) => own.has(line))));
  const formOf = (lines: Bytes[]): string =>
    JSON.stringify([tokenTexts(lines.join("")), keepsDepth && lines.filter(hasWord).map(indentOf)]);
  // Most edits fail the first test, which needs no list of a long line's tokens.
  const isSame = ([before = [], after = []]: Bytes[][]): boolean =>
    withoutSpace(before.join("")) === withoutSpace(after.join("")) && formOf(before) === formOf(after);
  return met.length > 0 && met.every(isSame);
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

/** How many more times a file has a line, or a run of lines, after a commit. Only the text around its edits is searched. */
function gainsOf({ a, b, edits }: LineEdits): Record<"line" | "run", (text: Bytes) => number> {
  const [removed, added] = [tally(removedLines({ a, b, edits })), tally(addedLines({ a, b, edits }))];
  return {
    line: (line) => (added.get(line) ?? 0) - (removed.get(line) ?? 0),
    run: (run) => occurrencesNear(b, edits, "b", run) - occurrencesNear(a, edits, "a", run),
  };
}

/** Counts within a run's length of the edits. The text beside them is the same on both sides, and so is what it adds. */
function occurrencesNear(lines: Lines, edits: readonly Edit[], side: "a" | "b", run: Bytes): number {
  let [found, start, end] = [0, 0, 0];
  for (const edit of edits) {
    const from = lines.offset(edit[side].start) - run.length;
    if (from > end) {
      found += occurrences(lines.data, start, end, run);
      start = from;
    }
    end = lines.offset(edit[side].end) + run.length;
  }
  return found + occurrences(lines.data, start, end, run);
}

function occurrences(data: Bytes, start: number, end: number, run: Bytes): number {
  const text = data.slice(start, end);
  let found = 0;
  for (let at = run ? text.indexOf(run) : -1; at >= 0; at = text.indexOf(run, at + run.length)) {
    if (start + at === 0 || data[start + at - 1] === "\n") found++;
  }
  return found;
}
