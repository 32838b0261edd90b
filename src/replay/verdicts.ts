// Every `--continue` replays the whole plan, and `rebase` follows `drift`. What took long to find out about a patch is
// kept under a hash of all that it depends on, so an entry is never out of date: it is only no longer asked for.

import type { Bytes } from "../base/bytes.js";
import { memoize, required } from "../base/collections.js";
import { hashOf } from "../base/hash.js";
import { type FileChange, type FileVersion, linesOf, versionId } from "../base/version.js";
import type { Region } from "../merge/model.js";
import type { Commit } from "../objects/model.js";
import { diffLines } from "../patch/diff.js";
import type { Edit } from "../patch/model.js";
import type { Bump } from "./bump.js";
import { type Files, vacatedBy } from "./files.js";
import type { AppliedPatch, PatchResult, UpstreamMatch } from "./model.js";
import type { Names } from "./names.js";
import type { Timeline, Touch } from "./timeline.js";
import type { KeptMatch, Verdicts } from "./verdict-model.js";

interface Context {
  files: Files;
  timeline: Timeline;
  bump: Bump;
}

type Rebased = Omit<PatchResult, "status">;

/** A longer answer is sought again. Every replay from its base would have to read it. */
const LONGEST_FOUND = 1 << 17;

/** What `search` finds. That must be plain data, and depend on nothing but the bump's two trees and `inputs`. */
export async function keptSearch<T>(
  { base, target, verdicts }: Bump,
  inputs: () => [question: string, ...unknown[]],
  search: () => Promise<T>,
): Promise<T> {
  // A watched tree must be asked every question.
  if (!verdicts || target.isWatched) return search();
  const key = keyOf([base.id, target.id, inputs()]);
  return (recall<T>(verdicts, key) ?? keep(verdicts, key, await search())).answer;
}

function recall<T>(verdicts: Verdicts, key: string): { answer: T } | undefined {
  const found = verdicts.get(key)?.found;
  return found === undefined ? undefined : JSON.parse(found);
}

function keep<T>(verdicts: Verdicts, key: string, answer: T): { answer: T } {
  const found = JSON.stringify({ answer });
  if (found.length <= LONGEST_FOUND) verdicts.set(key, { found });
  return { answer };
}

/** A smaller file is diffed as quickly as its answer is stored. */
const LARGE_FILE = 1 << 16;

/** The line diff between two versions of a large file. Each run merges a patch that is still open again. */
export function keptDiff(
  { verdicts }: Bump,
  from: FileVersion | undefined,
  to: FileVersion,
): readonly Edit[] | undefined {
  if (!verdicts || !from || from.data.length < LARGE_FILE) return undefined;
  const key = keyOf(["diff", nameOf(from), nameOf(to)]);
  return (recall<readonly Edit[]>(verdicts, key) ?? keep(verdicts, key, diffLines(linesOf(from), linesOf(to)))).answer;
}

/** Names a file's merge. The regions that the patch edits may have been marked or rewritten since it was made. */
export function mergeName(
  { path, source, change, upstream }: { path: Bytes; source: Bytes; change: FileChange; upstream?: FileVersion },
  regions: readonly Region[],
): string {
  return keyOf([
    [path, source, ...[change.before, change.after, upstream].map(nameOf)],
    regions.map((region) => (region.kind === "same" || region.kind === "upstream" ? region.kind : region)),
  ]);
}

/** What `find` says about a patch, from its changes, its subject and citations, its files' history and the target's files. */
export async function keptMatch(
  applied: AppliedPatch,
  { files, timeline, bump: { verdicts } }: Context,
  find: () => Promise<UpstreamMatch | undefined>,
): Promise<UpstreamMatch | undefined> {
  const touches = applied.changes.flatMap(({ path, oldPath }) => timeline.of(path, oldPath));
  if (!verdicts || touches.length === 0) return find();
  const atTarget = [...new Set(touches.map(({ path }) => path))].map((path) => timeline.finalPath(path));
  const key = keyOf([
    contentOf(applied.changes),
    [applied.description.subject, applied.cites],
    [applied.changes.map(({ path }) => timeline.finalPath(path)), timeline.agreesOnRenames(applied.changes)],
    touches
      .toSorted((a, b) => a.order - b.order)
      .map(touchName)
      .join(),
    atTarget.map((path) => [path, nameOf(files.upstream(path))]),
  ]);
  const kept = verdicts.get(key);
  if (kept) return kept.match && withCommits(kept.match, new Map(touches.map(({ commit }) => [commit.id, commit])));
  const match = await find();
  verdicts.set(key, { match: match && withIds(match) });
  return match;
}

/**
 * What `rebase` makes of a patch. One that history shows to be upstream is still merged, to see that nothing speaks
 * against dropping it and to find its hunks' lines. That depends on the two trees and on the files that it meets.
 */
export async function keptDrop(
  applied: AppliedPatch,
  match: UpstreamMatch | undefined,
  { files, names, bump }: Context & { names: Names },
  rebase: () => Promise<Rebased>,
): Promise<Rebased> {
  const { verdicts } = bump;
  if (!verdicts || match?.status !== "upstreamed" || applied.resolution || bump.target.isWatched) return rebase();
  const leaving = vacatedBy(applied.changes);
  const met = applied.changes.flatMap(({ path, oldPath = path, before }) => [
    path,
    before ? names.locate(oldPath) : path,
  ]);
  const key = keyOf([
    contentOf(applied.changes),
    [bump.base.id, bump.target.id, match.method],
    applied.hunks.map(({ path, range }) => [path, range]),
    met.map((path) => [path, nameOf(files.read(path)), files.obstacles(path, leaving)]),
  ]);
  const places = verdicts.get(key)?.places;
  if (places?.length === applied.hunks.length) {
    const hunks = applied.hunks.map((placement, n) => {
      const [path, line] = required(places[n]);
      return { placement, path, line, status: match.status, method: match.method, conflicts: [] };
    });
    return { applied, match, hunks, changes: [], dropped: true, conflictedFiles: [], fileConflicts: [], sweeps: [] };
  }
  const result = await rebase();
  if (result.dropped && result.match?.method === match.method)
    verdicts.set(key, { places: result.hunks.map(({ path, line }) => [path, line]) });
  return result;
}

/** Many patches share a file's history. */
const touchName = memoize(({ commit, path, before, after }: Touch): string =>
  JSON.stringify([commit.id, commit.mergeMessage, path, before?.id, after?.id]),
);

export const contentOf = memoize((changes: readonly FileChange[]): string =>
  keyOf(changes.map(({ path, oldPath, before, after }) => [path, oldPath, nameOf(before), nameOf(after)])),
);

export function keyOf(inputs: unknown): string {
  // A long line is hashed where it is, since writing it as JSON would copy it twice.
  const short = (_: string, value: unknown): unknown =>
    typeof value === "string" && value.length > LONGEST_FOUND ? { hash: hashOf(value) } : value;
  return hashOf(JSON.stringify(inputs, short));
}

function nameOf(version: FileVersion | undefined): string | undefined {
  return version && version.mode + versionId(version);
}

function withIds({ commit, revert, unreverted, ...rest }: UpstreamMatch): KeptMatch {
  return { ...rest, commit: commit?.id, revert: revert?.id, unreverted: unreverted && withIds(unreverted) };
}

function withCommits(
  { commit = "", revert = "", unreverted, ...rest }: KeptMatch,
  commits: ReadonlyMap<string, Commit>,
): UpstreamMatch {
  return {
    ...rest,
    commit: commits.get(commit),
    revert: commits.get(revert),
    unreverted: unreverted && withCommits(unreverted, commits),
  };
}
