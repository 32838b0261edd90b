import type { Bytes } from "../base/bytes.js";
import { hashOf } from "../base/hash.js";
import { needsPerson } from "../base/status.js";
import { count } from "../base/text.js";
import { isText, sameVersion, type Version, versionId } from "../base/version.js";
import type { Region } from "../merge/model.js";
import { addedLinesTurnUp, NEAR } from "../merge/nearby.js";
import { longestWord } from "../merge/tokens.js";
import type { Bump } from "./bump.js";
import { hunkFates } from "./fates.js";
import { type Files, pathsOf, vacatedBy, writesOf } from "./files.js";
import { ChangeProbe } from "./held.js";
import { type FileMerge, mergeFile } from "./merge-file.js";
import type { HunkFate, Memory, Outcome, Step, SweepFinding, Verdict, Write } from "./model.js";
import type { Names } from "./names.js";
import { settle } from "./settle.js";
import type { ScopedSweep } from "./sweep-scope.js";
import { Workbench } from "./workbench.js";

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
  const merged = new Workbench(files);
  const acceptProposals = step.acceptProposals && !decision;
  // What a person answered in this very operation is in memory too by now, and must be reported as theirs.
  const memory = decision ? undefined : stage.memory;
  const settlement = await settle(merges, merged, { files, bump, sweeps, memory, acceptProposals });
  const hunks = hunkFates(step, merges, settlement);
  const fromHistory = history && weigh(history, step, merges, hunks, files);

  const dropped = (fate: Partial<HunkFate>, verdict?: Verdict): Omit<Outcome, "status"> => ({
    ...{ step, verdict, changes: [], dropped: true, drafts: [], fileConflicts: [], sweeps: [] },
    hunks: hunks.map((hunk) => ({ ...hunk, note: undefined, conflicts: [], ...fate })),
  });
  const upstreamed = (verdict?: Verdict): Omit<Outcome, "status"> =>
    dropped({ status: "upstreamed", method: verdict?.method }, verdict && { ...verdict, status: "upstreamed" });
  if (decision?.kind === "drop") {
    return fromHistory?.status === "proposed"
      ? upstreamed(fromHistory)
      : dropped({ status: "merged", method: "skipped" });
  }
  const isAllThere = hunks.length > 0 && hunks.every((hunk) => hunk.status === "upstreamed");
  if (!decision && isAllThere && files.changesBy(merged.writes()).length === 0)
    return upstreamed(fromHistory?.unreverted ?? fromHistory);
  const verdict = decision ? undefined : (fromHistory ?? nearbyVerdict(step, merges, stage));
  if (verdict?.status === "upstreamed" || (verdict?.status === "proposed" && acceptProposals))
    return upstreamed(verdict);

  const key = verdict || hunks.some((hunk) => needsPerson(hunk.status)) ? mergeKey(merges) : undefined;
  const answer = decision?.writes ?? (key ? await recall(key, stage) : undefined);
  const result = (
    bench: Workbench,
    fields: Pick<Outcome, "hunks" | "fileConflicts" | "verdict">,
  ): Omit<Outcome, "status"> => {
    const findings = sweeps.map((sweep) => findSites(sweep, bench, step.extendSweeps === true, stage));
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
    const asked = verdict ? hunks.map((hunk) => ({ ...hunk, status: verdict.status, method: verdict.method })) : hunks;
    return result(merged, { hunks: asked, fileConflicts, verdict });
  }
  const answered = new Workbench(files);
  answered.write(answer);
  const settled = (hunk: HunkFate, index: number): HunkFate => {
    const method = decision ? (decision.methods?.[index] ?? "resolved") : "remembered";
    return needsPerson(hunk.status) || verdict ? { ...hunk, status: "merged", method, conflicts: [] } : hunk;
  };
  return result(answered, {
    hunks: hunks.map(settled),
    fileConflicts: [],
  });
}

/** History speaks of upstream alone, and of the patch as a whole. The merge knows what the queue and each hunk make of it. */
function weigh(
  verdict: Verdict,
  step: Step,
  merges: readonly FileMerge[],
  hunks: HunkFate[],
  files: Files,
): Verdict | undefined {
  const isUndoneByQueue = ({ change, source, upstream }: FileMerge): boolean => {
    const bare = files.upstream(source);
    if (sameVersion(bare, upstream)) return false;
    const probe = new ChangeProbe(change);
    return probe.undoneIn(upstream) !== "none" && probe.undoneIn(bare) === "none";
  };
  if (merges.some(isUndoneByQueue)) return undefined;
  const absent = hunks.filter(({ status }) => status === "clean" || status === "merged").length;
  if (verdict.method !== "subject" || absent === 0) return verdict;
  const note = `${verdict.note}, but upstream lacks ${absent} of the patch's ${count(hunks.length, "hunk")}`;
  // "Fix build" and "Update Makefile" are said by many commits.
  const isChance = absent === hunks.length && step.description.subject.trim().split(/\s+/).length <= 2;
  return { ...verdict, note, status: isChance ? "proposed" : verdict.status };
}

function nearbyVerdict(step: Step, merges: readonly FileMerge[], stage: Stage): Verdict | undefined {
  if (!step.cites || stage.bump.base.id === stage.bump.target.id || merges.length === 0) return undefined;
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

function findSites(sweep: ScopedSweep, bench: Workbench, extended: boolean, stage: Stage): SweepFinding {
  const paths = new Set(sweep.scope.map((path) => stage.names.locate(path)));
  const sites = [...paths].sort().flatMap((path) => bench.sweep(sweep, path, extended));
  return { from: sweep.from, to: sweep.to, sites, extended: extended && sites.length > 0 };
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
