import { required } from "../base/collections.js";
import { Conflicts } from "../conflicts/conflicts.js";
import { orphanOf, pathsInDispute } from "../conflicts/file-conflict.js";
import { syncStages } from "../conflicts/index-stages.js";
import { withMarkers } from "../conflicts/markers.js";
import { nextStep } from "../conflicts/next-step.js";
import { currentPatch } from "../conflicts/pause-report.js";
import { writeCommits } from "../git/commits.js";
import { type Pin, withoutSecretsOf } from "../manifest/pin.js";
import { Tree } from "../objects/tree.js";
import { inputsOf } from "../queue/inputs.js";
import { patchReports } from "../queue/queue-report.js";
import { writesOf } from "../replay/files.js";
import type { FileConflict } from "../replay/model.js";
import type { TreeReport } from "../report/schema.js";
import type { Session } from "../session/session.js";
import { type FileWrite, writeOver } from "../state/file-write.js";
import { clearSource, keepSource } from "../state/merging.js";
import { encodePause, type Pause } from "../state/pause.js";
import { encodePlan } from "../state/plan.js";
import { commitCheckout, planCheckout } from "../tree/checkout.js";
import { notingHost } from "../tree/paused-tree.js";
import { writeQueue } from "../tree/snapshot.js";
import { linkCache } from "../working-copy/supply.js";
import { kindOf } from "./kinds.js";
import type { Replay, RunOptions } from "./model.js";
import { pinsOf } from "./replay-plan.js";

/**
 * Puts the tree at the replay's stop or, for `verify`, at its end. That entry has its clean parts and conflict
 * markers as uncommitted changes. The plan is recorded. The manifest and the patch files stay as they are.
 */
export async function pauseAt(session: Session, replay: Replay, run: RunOptions): Promise<TreeReport> {
  const { project, workingCopy } = session;
  const { plan, target, passes, stop } = replay;
  const pass = required(passes.at(stop === undefined ? 0 : -1));
  const { results } = pass;
  const index = stop ?? results.length;
  const result = results[index];
  const { changes: changed = [], conflictedFiles = [], fileConflicts = [], match, key } = result ?? {};
  const [base, upstream] = kindOf(plan).labels(replay, index);
  const labels = { base, upstream, patch: result?.applied.file ?? "" };
  const done = results.slice(0, index).filter(({ dropped }) => !dropped);
  const { root, head, treeId } = await writeQueue(
    session,
    target,
    done.map(({ applied, changes }) => ({ ...applied, changes })),
  );
  // Going on reads the same history, which may have been fetched after the tree was first given this revision.
  await linkCache(workingCopy, session.upstream, root);
  const drafted = conflictedFiles.map((file) => ({
    path: file.path,
    version: { mode: file.mode, data: withMarkers(file, labels) },
  }));
  const writes = new Map(
    [...writesOf(changed), ...drafted, ...fileConflicts.flatMap(orphanOf)].map(({ path, version }) => [path, version]),
  );
  const changes = [...writes].map(([path, after]) => ({ path, after }));
  const [marked] = await writeCommits(
    workingCopy.worktree.gitDir,
    head,
    result ? [{ description: result.applied.description, changes }] : [],
  );

  const disputed = fileConflicts.flatMap(pathsInDispute);
  const onDisk = new Tree(workingCopy.worktree.reader, marked?.tree ?? treeId);
  const shown = await Promise.all(disputed.map(async (path) => ({ path, id: (await onDisk.entry(path))?.id })));

  const origin = await run.origin();
  const next = nextStep(session, plan.command, result);
  const report = session.report("paused", { ...pinsOf(replay), patches: await patchReports(session, results), next });
  const pause: Pause = {
    ...(result
      ? { kind: "conflict", entry: pass === passes[0] ? index : plan.todo.indexOf(required(pass.todo[index])) }
      : { kind: "verify" }),
    ...{
      command: plan.command,
      origin: await notingHost(session, origin),
      labels,
      index,
      shown,
      match,
      key,
      conflictedFiles,
    },
    position: { root, head, content: marked?.commit ?? head },
    inputs: inputsOf(await session.readQueue()),
    report: { ...report, warnings: [] },
    gitlinks: changed.filter(({ before, after }) => before?.mode === "160000" || after?.mode === "160000"),
    fileConflicts: await Promise.all(fileConflicts.map((one) => withWayBack(one, onDisk))),
  };
  const approved = (await run.approve?.(pause)) ?? [];
  const keep = {
    "refs/patchq/paused": pause.position.content,
    ...(origin.position && { "refs/patchq/paused-from": origin.position.content }),
  };
  const planned = await planCheckout(session, run.now ?? origin.position, pause.position, { force: run.force, keep });
  const recorded = (pin: Pin): Pin => withoutSecretsOf(pin, session.manifest.pin);
  const files = [
    ...(run.files ?? []),
    ...approved,
    ...keepSource(session.source, session.name),
    ...writeOver(project, session.stateFile("choices"), undefined),
    ...writeOver(
      project,
      session.stateFile("plan"),
      encodePlan({ ...plan, base: recorded(plan.base), target: recorded(plan.target) }),
    ),
    ...writeOver(project, session.stateFile("pause"), encodePause(pause)),
  ];
  await commitCheckout(session, files, planned, true);
  await kindOf(plan).paused?.(session);
  if (!result) return report;
  const conflicts = new Conflicts(session);
  await syncStages(conflicts);
  return { ...report, patches: report.patches.with(index, currentPatch(conflicts)), pausedAt: index };
}

export function clearPause({ project, name }: Session): FileWrite[] {
  const records = ["answer", "choices", "pause", "plan"].flatMap((file) =>
    writeOver(project, project.stateFile(name, file), undefined),
  );
  return [...records, ...clearSource(project, name)];
}

/** The patch's choice may clear other files out of its way, and upstream's must then put them back. */
async function withWayBack(conflict: FileConflict, paused: Tree): Promise<FileConflict> {
  const { upstream, patch } = conflict;
  const own = new Set(upstream.writes.map(({ path }) => path));
  const cleared = patch.writes.flatMap(({ path, version }) => (version || own.has(path) ? [] : [path]));
  const versions = await paused.versions(cleared);
  const writes = [...upstream.writes, ...cleared.map((path, index) => ({ path, version: versions[index] }))];
  return { ...conflict, upstream: { ...upstream, writes } };
}
