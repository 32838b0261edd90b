import type { Bytes } from "../base/bytes.js";
import { hashOf } from "../base/hash.js";
import { foldersAbove } from "../base/paths.js";
import { needsPerson, worstStatus } from "../base/status.js";
import { isText, sameVersion, type Version, versionId } from "../base/version.js";
import { addedLinesTurnUp, NEAR } from "../merge/nearby.js";
import { blameConflicts } from "./blame.js";
import { Bump } from "./bump.js";
import { hunkFates, UnsettledLines } from "./fates.js";
import { Files, pathsOf, renamesOf, writesOf } from "./files.js";
import { type FileMerge, mergeFile, type Whereabouts } from "./merge-file.js";
import type { HunkFate, Memory, Outcome, Step, SweepFinding, Verdict, Write } from "./model.js";
import { settle } from "./settle.js";
import type { Commit, History } from "./source.js";
import { type ScopedSweep, scopeSweeps } from "./sweep-scope.js";
import { Timeline } from "./timeline.js";
import type { Tree } from "./tree.js";
import { findUpstreamed } from "./upstreamed.js";
import { Workbench } from "./workbench.js";

export interface Route {
  base: Tree;
  target: Tree;
  /** Missing when the pin stays, and for archives. */
  history?: History;
  /** Blamed for a conflict that history does not explain. */
  targetCommit?: Commit;
  memory?: Memory;
}

interface Run extends Route {
  files: Files;
  bump: Bump;
  /** Other names under which a file may be found: upstream's renames, and the queue's own where they did not happen. */
  aliases: Map<Bytes, Bytes>;
  movedFolders: Map<Bytes, Bytes>;
  unsettled: UnsettledLines;
}

/** Merges steps, one after another, onto a target. A conflict never ends the judging. */
export async function carry(steps: readonly Step[], route: Route): Promise<Outcome[]> {
  const bump = new Bump(route.base, route.target);
  const files = new Files(route.target);
  const paths = steps.flatMap((step) => pathsOf(step.changes));
  const moves = await bump.moves(paths);
  const run: Run = {
    ...route,
    files,
    bump,
    aliases: new Map(moves.files),
    movedFolders: moves.folders,
    unsettled: new UnsettledLines(),
  };
  const known = new Set(paths.flatMap((path) => [path, moves.files.get(path) ?? rehome(path, run)]));
  const decided = steps.flatMap(({ decision }) =>
    decision?.kind === "files" ? decision.writes.map((w) => w.path) : [],
  );
  const [commits, sweeps] = await Promise.all([
    route.history?.(known) ?? [],
    route.base.id === route.target.id ? [] : scopeSweeps(steps, bump),
    files.load([...known, ...decided]),
  ]);
  const timeline = new Timeline(commits, moves.files, route.target.reader);
  const [verdicts] = await Promise.all([
    findUpstreamed(steps, timeline, files),
    files.load(sweeps.flat().flatMap((sweep) => sweep.scope)),
  ]);

  const outcomes: Outcome[] = [];
  for (const [index, step] of steps.entries()) {
    const outcome = await carryStep(step, verdicts[index], sweeps[index] ?? [], run);
    // What history shows to be upstream is so whatever becomes of the patches under it.
    run.unsettled.judge(step, outcome.verdict?.status === "upstreamed" ? [] : outcome.hunks);
    const isDrop = outcome.dropped && outcome.hunks.every((hunk) => hunk.status !== "blocked");
    const status = isDrop ? outcome.status : worstStatus(outcome.hunks.map((hunk) => hunk.status));
    files.apply(outcome.changes);
    noteAliases(step, run);
    outcomes.push({ ...outcome, status, dropped: isDrop });
  }
  await blameConflicts(outcomes, timeline, route.targetCommit);
  return outcomes;
}

async function carryStep(step: Step, known: Verdict | undefined, sweeps: ScopedSweep[], run: Run): Promise<Outcome> {
  const { files, bump, memory } = run;
  const leaving = new Set(step.changes.flatMap((change) => change.oldPath ?? (change.after ? [] : change.path)));
  const where: Whereabouts = { locate: (path) => locate(path, run), rehome: (path) => rehome(path, run), leaving };
  const merges = step.changes.map((change) => mergeFile(change, files, where));
  await files.load(merges.flatMap((merge) => merge.conflict?.patch.writes.map((write) => write.path) ?? []));
  const bench = new Workbench(files);
  const acceptProposals = step.acceptProposals && !step.decision;
  const settlement = await settle(merges, bench, { files, bump, sweeps, memory, acceptProposals });
  let hunks = hunkFates(step, merges, settlement);
  const outcome: Outcome = {
    step,
    status: "clean",
    changes: [],
    dropped: true,
    hunks,
    drafts: [],
    fileConflicts: [],
    sweeps: [],
  };
  const all = (fate: Partial<HunkFate>): HunkFate[] =>
    hunks.map((hunk) => ({ ...hunk, note: undefined, conflicts: [], ...fate }));

  if (step.decision?.kind === "drop" && known?.status !== "proposed")
    return { ...outcome, status: "merged", hunks: all({ status: "merged", method: "skipped" }) };
  const isDropAccepted = acceptProposals || step.decision?.kind === "drop";
  const isAllThere = hunks.length > 0 && hunks.every((hunk) => hunk.status === "upstreamed");
  let verdict = known ?? (isAllThere || step.decision ? undefined : nearbyVerdict(step, merges, run));
  if (isAllThere && verdict?.status !== "upstreamed")
    verdict = verdict && { ...verdict, status: "upstreamed", revert: undefined };
  if (
    verdict?.status === "upstreamed" ||
    (verdict?.status === "proposed" && isDropAccepted) ||
    (isAllThere && !step.decision)
  ) {
    return { ...outcome, status: "upstreamed", verdict, hunks: all({ status: "upstreamed", method: verdict?.method }) };
  }

  const needsAnswer = verdict !== undefined || hunks.some((hunk) => needsPerson(hunk.status));
  const key = needsAnswer ? mergeKey(merges) : undefined;
  const answer = step.decision?.kind === "files" ? step.decision.writes : key && (await recall(key, run));
  const final = answer ? new Workbench(files) : bench;
  if (answer) {
    final.write(answer);
    const method = step.decision ? "resolved" : "remembered";
    hunks = hunks.map((hunk) =>
      needsPerson(hunk.status) ? { ...hunk, status: "merged", method, conflicts: [] } : hunk,
    );
    verdict = undefined;
  } else if (verdict)
    hunks = hunks.map((hunk) => ({ ...hunk, status: verdict?.status ?? hunk.status, method: verdict?.method }));
  const findings = sweeps.map((sweep) => findSites(sweep, final, step.extendSweeps === true, run));
  const renames = new Map(
    merges.filter((merge) => merge.source !== merge.path).map((merge) => [merge.path, merge.source]),
  );
  const changes = files.changesBy(final.writes(), renames);
  const fileConflicts = answer
    ? []
    : merges.flatMap(({ conflict }) => (conflict && !settlement.settled.has(conflict) ? [conflict] : []));
  const dropped = changes.length === 0 && step.changes.length > 0 && !hunks.some((hunk) => needsPerson(hunk.status));
  return {
    ...outcome,
    status: "merged",
    changes,
    dropped,
    hunks,
    drafts: final.drafts(),
    fileConflicts,
    verdict,
    sweeps: findings,
    key,
  };
}

function nearbyVerdict(step: Step, merges: readonly FileMerge[], run: Run): Verdict | undefined {
  if (!step.cites || run.base.id === run.target.id || merges.length === 0) return undefined;
  // The merge already shows whether upstream changed anything near each edit, and mostly it did not.
  const isQuiet = ({ regions = [] }: FileMerge): boolean =>
    regions.some(
      (region, n) =>
        region.kind === "patch" && [-1, 1].every((way) => (regions[n + way]?.base.length ?? Infinity) > 2 * NEAR),
    );
  if (merges.some(isQuiet)) return undefined;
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

function findSites(sweep: ScopedSweep, bench: Workbench, extended: boolean, run: Run): SweepFinding {
  const paths = new Set(sweep.scope.map((path) => locate(path, run)));
  const sites = [...paths].sort().flatMap((path) => bench.sweep(sweep, path, extended));
  return { from: sweep.from, to: sweep.to, sites, extended: extended && sites.length > 0 };
}

/** A person's answer to this very merge, if the other files that it touched are also as they were. */
async function recall(key: string, { memory, files }: Run): Promise<Write[] | undefined> {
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

function locate(path: Bytes, { files, aliases }: Run): Bytes {
  const tried = new Set<Bytes>();
  for (let name: Bytes | undefined = path; name !== undefined && !tried.has(name); name = aliases.get(name)) {
    if (files.read(name)) return name;
    tried.add(name);
  }
  return path;
}

function rehome(path: Bytes, { movedFolders }: Run): Bytes {
  const folder = foldersAbove(path).findLast((name) => movedFolders.has(name));
  return folder === undefined ? path : `${movedFolders.get(folder)}${path.slice(folder.length)}`.replace(/^\//, "");
}

/** Later steps know a file by the name that this one gave it, whether or not that name came about. */
function noteAliases(step: Step, run: Run): void {
  for (const [path, oldPath] of renamesOf(step.changes)) if (!run.aliases.has(path)) run.aliases.set(path, oldPath);
  for (const { path, before } of step.changes) {
    if (!before && rehome(path, run) !== path) run.aliases.set(path, rehome(path, run));
  }
}
