import { type Bytes, toText, withoutSpace } from "../base/bytes.js";
import { groupBy, once } from "../base/collections.js";
import { listPaths } from "../base/paths.js";
import { needsPerson } from "../base/status.js";
import { count } from "../base/text.js";
import { type FileChange, isText, linesOf, sameVersion } from "../base/version.js";
import type { Region } from "../merge/model.js";
import { deletesBlock, markMovedDeletions, movedDeletions } from "../merge/moved-deletions.js";
import { addedLinesTurnUp, NEAR } from "../merge/nearby.js";
import { mergeLines } from "../merge/three-way.js";
import { lineKeys, longestWord } from "../merge/tokens.js";
import type { Placement } from "../patch/model.js";
import type { Bump } from "./bump.js";
import { ChangeProbe } from "./change-probe.js";
import { addedLines, lineEdits } from "./changes.js";
import type { Files } from "./files.js";
import { regionsByHunk, WHOLE_FILE } from "./hunk-results.js";
import type { FileMerge } from "./merge-file.js";
import type { HunkResult, UpstreamMatch } from "./model.js";
import { contentOf, keptSearch, mergeName } from "./verdicts.js";

const NAMED_PLACES = 3;

/** How a hunk that is not upstream stands there: the words for several in the patch's note, and for one in its own. */
const SHORTFALLS = {
  absent: { some: "lacks", one: "upstream lacks this hunk" },
  partly: { some: "lacks a part of", one: "upstream's commit lacks a part of this hunk" },
  different: { some: "differs from", one: "upstream changed these lines in another way" },
  elsewhere: { some: "has another place for", one: "upstream has this hunk's new lines in another place" },
};

/** History speaks of upstream alone. It proves nothing about a change that an earlier patch takes out again. */
export function isUndoneByQueue(merges: readonly FileMerge[], files: Files): boolean {
  return merges.some(({ change, source, upstream }) => {
    const bare = files.upstream(source);
    if (sameVersion(bare, upstream)) return false;
    const probe = new ChangeProbe(change);
    return probe.undoneIn(upstream) !== "none" && probe.undoneIn(bare) === "none";
  });
}

/** Whether upstream only moved lines that the patch deletes. Where the merge of those was clean, it becomes a conflict. */
export async function findMovedDeletions(
  merges: readonly FileMerge[],
  bump: Bump,
  history: UpstreamMatch | undefined,
): Promise<boolean> {
  const isTaken = (history?.unreverted ?? history)?.method === "patch-id";
  const changes = merges.map(({ change }) => change);
  const addedByPatch = once(() => addedKeys(changes));
  const found = merges.map(async (merge) => {
    const { path, source, upstream, change } = merge;
    // A file that is the same on both sides was not merged by line.
    const isSame = isText(change.before) && isText(upstream) && sameVersion(upstream, change.after) && !merge.conflict;
    const regions = isSame
      ? mergeLines(linesOf(change.before), linesOf(upstream), linesOf(upstream))
      : (merge.regions ?? []);
    const shared = regions.filter(({ kind }) => kind === "both" || kind === "conflict");
    if (shared.length === 0) return false;
    const search = async (): Promise<Pick<Region, "kind" | "proposal">[] | undefined> => {
      const others = shared.some(deletesBlock) ? await bump.neighbours(source) : [];
      // If upstream did not take the patch, both may move the lines to one file, where they would then stand twice.
      const added = isTaken ? addedByPatch() : addedKeys([change]);
      const around = { path, regions, sweeps: [], others, added, isTaken };
      if (shared.every((region) => movedDeletions(region, around).length === 0)) return undefined;
      return markMovedDeletions(around).map(({ kind, proposal }) => ({ kind, proposal }));
    };
    const marks = await keptSearch(
      bump,
      () => ["moved deletions", mergeName(merge, regions), isTaken && contentOf(changes)],
      search,
    );
    if (!marks) return false;
    merge.regions = regions.map((region, n) => (marks[n]?.kind === region.kind ? region : { ...region, ...marks[n] }));
    return true;
  });
  return (await Promise.all(found)).includes(true);
}

function addedKeys(changes: readonly FileChange[]): Set<Bytes> {
  const edits = changes.flatMap((change) => lineEdits(change) ?? []);
  return new Set(edits.flatMap(addedLines).map(withoutSpace));
}

/** Adds to a proposal by subject or citation, and to each hunk, what dropping the patch would lose. */
export function withShortfall(
  match: UpstreamMatch | undefined,
  hunks: HunkResult[],
  merges: readonly FileMerge[],
): { match?: UpstreamMatch; hunks: HunkResult[] } {
  if (!match || match.isPutBack || !["subject", "cited", "reworked"].includes(match.method)) return { match, hunks };
  const elsewhere = hunksFoundElsewhere(hunks, merges);
  const isUntouched = ({ path, core = WHOLE_FILE }: Placement): boolean =>
    (match.untouched ?? []).some((edit) => edit.path === path && edit.start <= core.end && core.start <= edit.end);
  const kindOf = ({ status, placement }: HunkResult): keyof typeof SHORTFALLS => {
    if (needsPerson(status)) return isUntouched(placement) ? "partly" : "different";
    return elsewhere.has(placement) ? "elsewhere" : "absent";
  };
  const short = hunks.filter(({ status }) => status !== "upstreamed");
  const clauses = [...groupBy(short, kindOf)].map(([kind, some]) => {
    const places = some.slice(0, NAMED_PLACES).map(({ path, line }) => `${toText(path)}:${line}`);
    if (some.length > NAMED_PLACES) places.push("…");
    return `${SHORTFALLS[kind].some} ${some.length} of the patch's ${count(hunks.length, "hunk")} (${places.join(", ")})`;
  });
  const unmade = merges.filter(lacksNameOrMode).map(({ path }) => path);
  if (unmade.length > 0) clauses.push(`lacks the patch's new name or mode for ${listPaths(unmade)}`);
  const isShort = unmade.length > 0 || short.some((hunk) => ["absent", "partly"].includes(kindOf(hunk)));
  const partial = match.partial || isShort || undefined;
  const note = clauses.length > 0 ? `${match.note}, but upstream ${clauses.join(" and ")}` : match.note;
  return {
    match: { ...match, note, partial },
    hunks: hunks.map((hunk) =>
      hunk.status === "upstreamed" ? hunk : { ...hunk, note: hunk.note ?? SHORTFALLS[kindOf(hunk)].one },
    ),
  };
}

/** The part of a change that has no hunk, if the file's lines change too. */
function lacksNameOrMode({ change: { before, after, oldPath }, source, upstream }: FileMerge): boolean {
  if (!before || !after || !upstream) return false;
  return source === oldPath || (upstream.mode === before.mode && before.mode !== after.mode);
}

function hunksFoundElsewhere(hunks: readonly HunkResult[], merges: readonly FileMerge[]): Set<Placement> {
  const byPath = groupBy(
    hunks.map((hunk) => hunk.placement),
    (placement) => placement.path,
  );
  return new Set(
    merges.flatMap(({ change, regions = [] }) => {
      const fresh = once(
        () => new Set(regions.flatMap((region) => (region.kind === "upstream" ? lineKeys(region.upstream) : []))),
      );
      return [...regionsByHunk(byPath.get(change.path) ?? [], regions)].flatMap(([placement, own]) => {
        const added = own.flatMap((region) => (region.kind === "patch" ? lineKeys(region.patch) : []));
        return added.length > 0 && added.every((line) => fresh().has(line)) ? [placement] : [];
      });
    }),
  );
}

/** Proposes to drop a patch whose added lines are all new upstream, near the same place. */
export function nearbyMatch(merges: readonly FileMerge[]): UpstreamMatch | undefined {
  if (merges.length === 0) return undefined;
  // Nearly every patch has an edit that is far from all of upstream's, or adds a word that upstream lacks.
  const hasOwnEdit = ({ regions = [], upstream }: FileMerge): boolean => {
    const byUpstream = regions.filter(({ kind }) => kind !== "same" && kind !== "patch");
    const isFar = (a: Region, b: Region): boolean =>
      Math.max(a.start.base - b.start.base - b.base.length, b.start.base - a.start.base - a.base.length) > 2 * NEAR;
    const isOwn = (edit: Region): boolean =>
      byUpstream.every((other) => isFar(edit, other)) || !upstream?.data.includes(longestWord(edit.patch.join("")));
    return regions.some((region) => region.kind === "patch" && isOwn(region));
  };
  if (merges.some(hasOwnEdit)) return undefined;
  const texts = merges.map(({ change: { before, after, oldPath }, upstream }) => {
    const isPlainEdit = oldPath === undefined && (!before || (isText(before) && before.mode === after?.mode));
    if (!isPlainEdit || !isText(after) || !isText(upstream) || upstream.data === before?.data) return undefined;
    return { base: before?.data ?? "", patch: after.data, upstream: upstream.data };
  });
  if (!texts.every((text) => text !== undefined) || !addedLinesTurnUp(texts)) return undefined;
  return {
    status: "proposed",
    method: "nearby",
    note: "upstream now has all of the patch's added lines, near the same place",
  };
}
