import type { Bytes } from "../base/bytes.js";
import { hashOf } from "../base/hash.js";
import { needsPerson } from "../base/status.js";
import { sameVersion, type Version, versionId } from "../base/version.js";
import { markDoubled } from "../merge/doubled.js";
import { settle } from "./auto-resolve.js";
import type { Bump } from "./bump.js";
import { type Files, pathsOf, vacatedBy, writesOf } from "./files.js";
import { hunkFates } from "./hunk-results.js";
import { Workbench } from "./merge-buffer.js";
import { type FileMerge, mergeFile } from "./merge-file.js";
import type { HunkFate, Memory, Outcome, Step, Verdict, Write } from "./model.js";
import type { Names } from "./names.js";
import type { ScopedSweep } from "./sweep-scope.js";
import { findSites, withAnsweredSites } from "./sweep-sites.js";
import { isUndoneByQueue, nearbyVerdict, withShortfall } from "./upstream-match.js";

/** What a step is carried onto: the target with the earlier steps on it. */
interface Stage {
  files: Files;
  names: Names;
  bump: Bump;
  memory?: Memory;
}

/** One step's outcome. Its status is left to the caller, who knows whether an earlier step blocks it. */
export async function carryStep(
  step: Step,
  history: Verdict | undefined,
  sweeps: ScopedSweep[],
  stage: Stage,
): Promise<Omit<Outcome, "status">> {
  const { files, names, bump } = stage;
  const { decision } = step;
  const mergeAll = (leaving: ReadonlySet<Bytes>): FileMerge[] =>
    step.changes.map((change) => mergeFile(change, files, names, leaving));
  const hoped = mergeAll(vacatedBy(step.changes));
  // A file whose removal is in dispute has not made way for another.
  const vacated = vacatedBy(hoped.flatMap(({ change, conflict }) => (conflict ? [] : [change])));
  const merges = vacated.size < vacatedBy(step.changes).size ? mergeAll(vacated) : hoped;
  await files.load(merges.flatMap((merge) => merge.conflict?.patch.writes.map((write) => write.path) ?? []));
  const isBump = bump.base.id !== bump.target.id;
  const fromHistory = history && !isUndoneByQueue(merges, files) ? history : undefined;
  const whole = fromHistory ?? (isBump && step.cites ? nearbyVerdict(merges) : undefined);
  // A question about the whole patch covers its doubled lines.
  if (isBump && !whole) for (const merge of merges) merge.regions &&= markDoubled(merge.regions);
  const merged = new Workbench(files);
  const acceptProposals = step.acceptProposals && !decision;
  // What a person answered in this very operation is in memory too by now, and must be reported as theirs.
  const memory = decision ? undefined : stage.memory;
  const settlement = await settle(merges, merged, { files, bump, sweeps, memory, acceptProposals });
  const { verdict: found, hunks } = withShortfall(whole, hunkFates(step, merges, settlement), merges);

  const dropped = (fate: Partial<HunkFate>, verdict?: Verdict): Omit<Outcome, "status"> => ({
    ...{ step, verdict, changes: [], dropped: true, drafts: [], fileConflicts: [], sweeps: [] },
    hunks: hunks.map((hunk) => ({
      ...hunk,
      note: found?.status === "proposed" ? hunk.note : undefined,
      conflicts: [],
      ...fate,
    })),
  });
  const upstreamed = (verdict?: Verdict): Omit<Outcome, "status"> =>
    dropped({ status: "upstreamed", method: verdict?.method }, verdict && { ...verdict, status: "upstreamed" });
  if (decision?.kind === "drop")
    return found?.status === "proposed" ? upstreamed(found) : dropped({ status: "merged", method: "skipped" });
  const isAllThere = hunks.length > 0 && hunks.every((hunk) => hunk.status === "upstreamed");
  if (!decision && isAllThere && files.changesBy(merged.writes()).length === 0)
    return upstreamed(fromHistory && proved(fromHistory.unreverted ?? fromHistory));
  const verdict = decision ? undefined : found;
  if (verdict?.status === "upstreamed" || (verdict?.status === "proposed" && acceptProposals))
    return upstreamed(verdict);

  const key = verdict || hunks.some((hunk) => needsPerson(hunk.status)) ? mergeKey(merges) : undefined;
  const answer = decision?.writes ?? (key ? await recall(key, stage) : undefined);
  const result = (
    bench: Workbench,
    fields: Pick<Outcome, "hunks" | "fileConflicts" | "verdict">,
  ): Omit<Outcome, "status"> => {
    const left = findSites(sweeps, bench, step.extendSweeps === true, names);
    const findings = answer ? withAnsweredSites(left, findSites(sweeps, merged, true, names), answer) : left;
    const renames = new Map(merges.flatMap(({ source, path }) => (source === path ? [] : [[path, source]])));
    const changes = files.changesBy(bench.writes(), renames);
    const isEmptied =
      changes.length === 0 && step.changes.length > 0 && !fields.hunks.some((hunk) => needsPerson(hunk.status));
    return { step, key, changes, dropped: isEmptied, drafts: bench.drafts(), sweeps: findings, ...fields };
  };
  if (!answer) {
    const fileConflicts = merges.flatMap(({ conflict }) =>
      conflict && !settlement.settled.has(conflict) ? [conflict] : [],
    );
    // Hunks that are upstream keep their status, which shows what keeping the patch would leave of it.
    const isOpen = (hunk: HunkFate): boolean => isAllThere || hunk.status !== "upstreamed";
    const asked = (hunk: HunkFate): HunkFate =>
      verdict && isOpen(hunk) ? { ...hunk, status: verdict.status, method: verdict.method } : hunk;
    return result(merged, { hunks: hunks.map(asked), fileConflicts, verdict });
  }
  const answered = new Workbench(files);
  answered.write(answer);
  const settled = (hunk: HunkFate, index: number): HunkFate => {
    const method = decision ? (decision.methods?.[index] ?? "resolved") : "remembered";
    const wasAsked = needsPerson(hunk.status) || (verdict && hunk.status !== "upstreamed");
    return wasAsked ? { ...hunk, status: "merged", method, conflicts: [] } : hunk;
  };
  return result(answered, {
    hunks: hunks.map(settled),
    fileConflicts: [],
  });
}

/** The target has all of the patch, so what was only a proposal is now proved by content. */
function proved(verdict: Verdict): Verdict {
  return verdict.status === "upstreamed"
    ? verdict
    : { status: "upstreamed", method: "content", note: "upstream holds every hunk's result", commit: verdict.commit };
}

/** A person's answer to this very merge, if the other files that it touched are also as they were. */
async function recall(key: string, { memory, files }: Stage): Promise<Write[] | undefined> {
  const changes = memory?.patch(key);
  if (!changes) return undefined;
  await files.load(pathsOf(changes));
  const fits = changes.every((change) => sameVersion(files.read(change.oldPath ?? change.path), change.before));
  return fits ? writesOf(changes) : undefined;
}

function mergeKey(merges: readonly FileMerge[]): string {
  const name = (version?: Version): string => (version ? version.mode + versionId(version) : "");
  return hashOf(
    ...merges
      .map(({ change, path, upstream }) => [path, ...[change.before, change.after, upstream].map(name)].join("\0"))
      .sort(),
  );
}
