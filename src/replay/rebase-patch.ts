import type { Bytes } from "../base/bytes.js";
import { hashOf } from "../base/hash.js";
import { needsPerson } from "../base/status.js";
import { type FileVersion, sameVersion, versionId } from "../base/version.js";
import { markDoubled } from "../merge/doubled.js";
import { accepts } from "./accept.js";
import { autoResolve, unaccepted } from "./auto-resolve.js";
import type { BlockedLines } from "./blocked.js";
import type { Bump } from "./bump.js";
import { answeredRegions, editedRegions } from "./decisions.js";
import { type Declared, makeDeclared, settleConflicts, withLaterSites } from "./declared-sweeps.js";
import { combine, type Files, inverse, pathsOf, vacatedBy, writesOf } from "./files.js";
import { hunkResults } from "./hunk-results.js";
import { MergeBuffer } from "./merge-buffer.js";
import { type FileMerge, mergeFile } from "./merge-file.js";
import type {
  AppliedPatch,
  HunkResult,
  PatchResult,
  RecordedResolutions,
  Resolver,
  UpstreamMatch,
  Write,
} from "./model.js";
import type { Names } from "./names.js";
import { adviceFrom, obsoleteMatch, weighObsolete } from "./obsolete.js";
import { askResolver } from "./resolver.js";
import type { ScopedSweep } from "./sweep-scope.js";
import { findSites, withResolvedSites } from "./sweep-sites.js";
import type { Timeline } from "./timeline.js";
import { findMovedDeletions, isUndoneByQueue, nearbyMatch, withShortfall } from "./upstream-match.js";

/** What a patch is rebased onto: the target with the earlier patches applied. */
interface RebaseContext {
  files: Files;
  names: Names;
  bump: Bump;
  timeline: Timeline;
  blocked: BlockedLines;
  recorded?: RecordedResolutions;
  resolver?: Resolver;
}

/** One patch's result. Its status is left to the caller, which knows whether an earlier patch blocks it. */
export async function rebasePatch(
  applied: AppliedPatch,
  history: UpstreamMatch | undefined,
  { inferred, declared }: { inferred(): Promise<ScopedSweep[]>; declared: Declared },
  context: RebaseContext,
): Promise<Omit<PatchResult, "status">> {
  const { files, names, bump, timeline, resolver } = context;
  const { resolution } = applied;
  const mergeAll = (leaving: ReadonlySet<Bytes>): FileMerge[] =>
    applied.changes.map((change) => mergeFile(change, context, leaving));
  const firstTry = mergeAll(vacatedBy(applied.changes));
  // A file whose removal is in dispute has not made way for another.
  const vacated = vacatedBy(firstTry.flatMap(({ change, conflict }) => (conflict ? [] : [change])));
  const merges = vacated.size < vacatedBy(applied.changes).size ? mergeAll(vacated) : firstTry;
  await files.load(merges.flatMap((merge) => merge.conflict?.patch.writes.map((write) => write.path) ?? []));
  const isBump = bump.base.id !== bump.target.id;
  const isUndone = isUndoneByQueue(history ? merges : [], files);
  // Also where upstream took the patch: a later move of an old copy of the code brings the lines back, and does not say so.
  const isMoveOnly = isBump && (await findMovedDeletions(merges, bump, history));
  const isDoubted = isUndone || (isMoveOnly && (history?.status === "upstreamed" || history?.isPutBack));
  const fromHistory = isDoubted ? undefined : history;
  const whole = fromHistory ?? (isBump && applied.cites && !isMoveOnly ? nearbyMatch(merges) : undefined);
  // A question about the whole patch covers its doubled lines.
  if (isBump && !whole) for (const merge of merges) merge.regions &&= markDoubled(merge.regions);
  for (const merge of merges) settleConflicts(merge, declared);
  const merged = new MergeBuffer(files);
  const accepting = resolution ? {} : applied;
  // A resolution from this operation is already recorded, but must be reported as `resolved`, not as `remembered`.
  const recorded = resolution ? undefined : context.recorded;
  if (resolver && !resolution && whole?.status !== "upstreamed")
    for (const merge of merges) await askResolver(resolver, merge, { applied, timeline, recorded });
  const isSettled = whole?.status === "upstreamed" && !resolution && declared.sweeps.length === 0;
  const sweeps = isSettled ? [] : await inferred();
  const resolved = isSettled
    ? { conflicts: new Map(), methods: new Map(), accepted: new Set<never>() }
    : await autoResolve(merges, merged, { files, bump, sweeps, recorded, accepting });
  const made = makeDeclared(declared, merged, files, merges);
  // Whatever upstream took, a patch still has work to do while its declared sweep has a site.
  const taken = made.some(({ extended }) => extended) ? undefined : whole;
  const answered = hunkResults(applied, merges, resolved);
  // What is asked, recalled and advised must not depend on what is accepted, or `drift` could not predict it.
  const unanswered = resolved.accepted.size > 0 ? hunkResults(applied, merges, unaccepted(resolved)) : answered;
  const { match: found, hunks: offered } = withShortfall(taken, unanswered, merges);
  const hunks = answered.map((hunk, n) => (found ? { ...hunk, note: hunk.note ?? offered[n]?.note } : hunk));

  const dropped = (hunkResult: Partial<HunkResult>, match?: UpstreamMatch): Omit<PatchResult, "status"> => ({
    ...{ applied, match, changes: [], dropped: true, conflictedFiles: [], fileConflicts: [], sweeps: [] },
    hunks: hunks.map((hunk) => ({
      ...hunk,
      note: found?.status === "proposed" ? hunk.note : undefined,
      conflicts: [],
      ...hunkResult,
    })),
  });
  const upstreamed = (match?: UpstreamMatch): Omit<PatchResult, "status"> =>
    dropped({ status: "upstreamed", method: match?.method }, match && { ...match, status: "upstreamed" });
  if (resolution?.kind === "drop")
    return found?.status === "proposed" ? upstreamed(found) : dropped({ status: "merged", method: "skipped" });
  const isAllThere = hunks.length > 0 && hunks.every((hunk) => hunk.status === "upstreamed");
  if (!resolution && isAllThere && !fromHistory?.isPutBack && files.changesBy(merged.writes()).length === 0)
    return upstreamed(fromHistory && proved(fromHistory.unreverted ?? fromHistory));
  const known = resolution ? undefined : found;
  if (known?.status === "upstreamed" || (known?.status === "proposed" && accepts(accepting, known.method, known)))
    return upstreamed(known);

  const key = known || offered.some((hunk) => needsPerson(hunk.status)) ? mergeKey(merges) : undefined;
  const chosen = resolution?.writes ?? (key ? await recall(key, context) : undefined);
  // What upstream has undone speaks against dropping the patch.
  const isAdvised = known?.status !== "conflict" && !known?.isPutBack;
  // The conflicts of a blocked patch may come from the patch under it, and are no evidence about upstream.
  const mayBeObsolete = isAdvised && isBump && applied.cites && !chosen && !context.blocked.blocksAny(applied, offered);
  const evidence = mayBeObsolete ? await weighObsolete(offered, merges, context) : undefined;
  const match = known ?? obsoleteMatch(evidence);
  if (match?.method === "obsolete" && accepts(accepting, match.method))
    return dropped({ status: "merged", method: "obsolete" }, { ...match, status: "upstreamed" });
  const result = (
    buffer: MergeBuffer,
    fields: Pick<PatchResult, "hunks" | "fileConflicts" | "match">,
  ): Omit<PatchResult, "status"> => {
    // The sides of a conflict are shown swept, so old text in a line that a person wrote is meant.
    const sparing = { ...declared, sparing: new Set(declared.sweeps) };
    const swept = chosen ? withLaterSites(made, makeDeclared(sparing, buffer, files, merges)) : made;
    const left = findSites(sweeps, buffer, applied.extendSweeps === true, names);
    const findings = chosen ? withResolvedSites(left, findSites(sweeps, merged, true, names), chosen) : left;
    const renames = new Map(merges.flatMap(({ source, path }) => (source === path ? [] : [[path, source]])));
    const changes = files.changesBy(buffer.writes(), renames);
    const isEmptied =
      changes.length === 0 && applied.changes.length > 0 && !fields.hunks.some((hunk) => needsPerson(hunk.status));
    const byHand = chosen ? combine([inverse(files.changesBy(merged.writes())), changes]) : [];
    return {
      applied,
      key,
      decided: [
        ...answeredRegions(merges, resolved, { isAll: chosen !== undefined, recorded }),
        ...editedRegions(byHand),
      ],
      changes,
      dropped: isEmptied,
      conflictedFiles: buffer.conflictedFiles(),
      sweeps: [...swept, ...findings],
      ...fields,
    };
  };
  if (!chosen) {
    const fileConflicts = merges.flatMap(({ conflict }) =>
      conflict && !resolved.methods.has(conflict) ? [conflict] : [],
    );
    // Hunks that are upstream keep their status, which shows what keeping the patch would leave of it.
    const isOpen = (hunk: HunkResult): boolean => isAllThere || hunk.status !== "upstreamed";
    const note = known ? undefined : match?.note;
    const asked = (hunk: HunkResult): HunkResult =>
      match && isOpen(hunk) ? { ...hunk, status: match.status, method: match.method, note: hunk.note ?? note } : hunk;
    return {
      ...result(merged, { hunks: hunks.map(asked), fileConflicts, match }),
      advice:
        isAdvised && (match || hunks.some((hunk) => needsPerson(hunk.status)))
          ? adviceFrom(known, evidence)
          : undefined,
    };
  }
  const chosenFiles = new MergeBuffer(files);
  chosenFiles.write(chosen);
  const asResolved = (hunk: HunkResult, index: number): HunkResult => {
    const method = resolution ? (resolution.methods?.[index] ?? "resolved") : "remembered";
    const wasAsked = needsPerson(hunk.status) || (match && hunk.status !== "upstreamed");
    return wasAsked ? { ...hunk, status: "merged", method, conflicts: [] } : hunk;
  };
  return result(chosenFiles, {
    hunks: offered.map(asResolved),
    fileConflicts: [],
  });
}

/** The target has all of the patch, so what was only a proposal is now proved by content. */
function proved(match: UpstreamMatch): UpstreamMatch {
  return match.status === "upstreamed"
    ? match
    : { status: "upstreamed", method: "content", note: "upstream holds every hunk's result", commit: match.commit };
}

/** The recorded resolution of this exact merge, if the other files that it touched are also as they were. */
async function recall(key: string, { recorded, files }: RebaseContext): Promise<Write[] | undefined> {
  const changes = recorded?.patch(key);
  if (!changes) return undefined;
  await files.load(pathsOf(changes));
  const fits = changes.every((change) => sameVersion(files.read(change.oldPath ?? change.path), change.before));
  return fits ? writesOf(changes) : undefined;
}

function mergeKey(merges: readonly FileMerge[]): string {
  const name = (version?: FileVersion): string => (version ? version.mode + versionId(version) : "");
  return hashOf(
    ...merges
      .map(({ change, path, upstream }) => [path, ...[change.before, change.after, upstream].map(name)].join("\0"))
      .sort(),
  );
}
