import { type Bytes, fromText } from "../base/bytes.js";
import { listPaths } from "../base/paths.js";
import { shellWord } from "../base/text.js";
import { withTrueName } from "../manifest/pin.js";
import { inputsOf } from "../queue/inputs.js";
import { findRecipeBase } from "../queue/recipe/base.js";
import { needsNoPerson, type QueueResult, queueReport, replayAtPin } from "../queue/replay-queue.js";
import { staleness } from "../queue/staleness.js";
import { requireTrueName } from "../queue/true-name.js";
import type { TreeReport } from "../report/schema.js";
import { inTurn, writing } from "../session/access.js";
import type { Options } from "../session/options.js";
import type { Session } from "../session/session.js";
import { chooseTrees, projectOf } from "../session/trees.js";
import { logged } from "../state/log.js";
import type { Snapshot } from "../state/snapshot.js";
import { anyWrittenBetween, signatures, type Witness, writeStamp } from "../state/stamp.js";
import { readBytes } from "../system/files.js";
import { isCheckedOut } from "../working-copy/supply.js";
import { commitCheckout, planCheckout, requireNoWork, startingPointOf } from "./checkout.js";
import { fetchHistory } from "./history.js";
import { inspectTree } from "./inspect.js";
import { fillTree, requireFilled } from "./lfs-files.js";
import { positionOf, recordSnapshot, snapshotOf } from "./snapshot.js";
import { isLasting, type QueueStamp, queueWitnesses, treeWitnesses } from "./stamps.js";

export interface ApplyOptions extends Options {
  names?: string[];
  /** Write plain files into this build folder instead of the tree. For one tree at a time. */
  into?: string;
  /** Also fetch upstream's history into the checkout. */
  history?: boolean;
  /** Overwrite edits and commits in the tree, saving them first. */
  force?: boolean;
  /** Succeed, changing nothing, when the queue is applied and the tree has edits on top. */
  keepEdits?: boolean;
}

/** Set for the `verify` command, whose build may well call `patchq apply` on the tree being verified. */
export const VERIFYING = "PATCHQ_VERIFYING";

export async function applyTrees(options: ApplyOptions): Promise<TreeReport[]> {
  const project = projectOf(options);
  return inTurn(project, chooseTrees(project, options.names, options), (name) =>
    writing(project, name, { ...options, variant: options.variant ?? [] }, async (session) => {
      // A pause is when `git blame` is most wanted, and its tree must stay as it is.
      const isHistoryOnly = options.history && session.isPaused();
      const report = isHistoryOnly ? session.report("unchanged") : await applyTree(session, options);
      if (options.history && report.outcome !== "failed") await fetchHistory(session);
      return report;
    }),
  );
}

/** With `upTo`, only the patches up to and including that one are applied. */
export async function applyTree(session: Session, options: ApplyOptions, upTo?: string): Promise<TreeReport> {
  const { project, manifest, upstream } = session;
  if (session.isPaused() && process.env[VERIFYING] === project.path(manifest.tree)) return session.report("unchanged");
  session.assertNotPaused();
  const start = Date.now();
  await findRecipeBase(session);
  await requireTrueName(session);
  const inputs = signatures(project, queueWitnesses(session) ?? []);
  // These two were read before their signatures were taken, so an edit in between must not be stamped as applied.
  const isAsRead =
    readBytes(project.path(manifest.file)) === manifest.source &&
    (!manifest.series || readBytes(project.path(manifest.series)) === manifest.seriesSource) &&
    inputs.length > 0 &&
    session.baseFile !== undefined &&
    readBytes(project.path(session.baseFile)) === session.baseSource;
  const pin = session.queue().then(() => upstream.whole(withTrueName(manifest.pin, session.recordedBase)));
  // On a large tree, looking for edits takes as long as all else, so the two overlap. Plain files and submodules are compared with the pin, so they must wait for it.
  const inspecting = session.workingCopy.isQueueOfCommits ? inspectTree(session) : pin.then(() => inspectTree(session));
  const building = pin.then(async (target): Promise<[QueueResult, Snapshot?]> => {
    const atPin = await replayAtPin(session, target);
    if (!needsNoPerson(atPin.results)) return [atPin];
    if (!isCheckedOut(session.workingCopy)) await inspecting;
    return [atPin, await snapshotOf(session, atPin, upTo)];
  });
  await Promise.allSettled([building, inspecting]);
  const [queueResult, snapshot] = await building;
  session.warnings.push(...staleness(session));
  if (!snapshot) {
    const report = await queueReport(session, queueResult, "failed");
    return { ...report, next: report.next ?? `rebase the queue with: patchq refresh ${session.word}` };
  }

  const state = await inspecting;
  const isThere = state.head === snapshot.head;
  const { treeId } = snapshot;
  const report = { ...(await queueReport(session, queueResult, "unchanged")), treeId, writtenTo: manifest.tree };
  if (options.keepEdits && state.snapshot?.head === snapshot.head && (state.edits.length > 0 || state.hasCommits)) {
    session.warn(
      "tree-edited",
      `${manifest.tree} keeps its own ${state.hasCommits ? "commits" : `edits in ${listPaths(state.edits.map((e) => e.path))}`}`,
    );
    return report;
  }
  const work = isThere && session.workingCopy.isQueueOfCommits ? { ...state, hasCommits: false } : state;
  const typed = upTo === undefined ? `apply ${session.word}` : `edit ${session.word} ${shellWord(upTo)}`;
  await requireNoWork(session, work, options.force, typed);
  const hasWork = work.edits.length > 0 || work.hasCommits;
  const files = recordSnapshot(session, snapshot);
  const needsMove = !isThere || hasWork || files.length > 0 || session.workingCopy.isIncomplete();
  let move: Move | undefined;
  if (needsMove) {
    const origin = await startingPointOf(session, state);
    const read = hasWork && { inputs: inputsOf(await session.readQueue()), left: snapshot };
    const log = read ? logged(session, "apply --force", [], origin, read) : undefined;
    const { checkout, diff } = await planCheckout(session, origin.position, positionOf(snapshot), {
      force: options.force,
      keep: log?.keep,
    });
    options.progress?.(`Writing ${manifest.tree}`);
    move = { at: Date.now() + 1, paths: diff.files.map(({ path }) => path) };
    await commitCheckout(session, [...files, ...(log?.files ?? [])], { checkout, diff }, upTo !== undefined);
    options.progress?.();
  } else {
    await fillTree(session, snapshot.root);
  }
  if (upTo === undefined) requireFilled(session);
  const hasPointers = session.warnings.some(({ code }) => code === "lfs-pointers");
  if (upTo === undefined && !hasPointers && isAsRead && session.variants.length === 0)
    await stamp(session, inputs, report, start, move);
  return isThere && !hasWork ? report : { ...report, outcome: "done" };
}

/** When a checkout began, and the tree's files that it wrote. */
interface Move {
  at: number;
  paths: Bytes[];
}

/** A file that someone wrote after `start` may have been looked at before that, so it leaves no stamp. */
async function stamp(
  session: Session,
  inputs: Witness[],
  report: TreeReport & { treeId: string },
  start: number,
  move: Move | undefined,
): Promise<void> {
  const { project, name, workingCopy } = session;
  const warnings = report.warnings.filter(isLasting);
  const { paths, large } = await treeWitnesses(session, move !== undefined);
  const witnesses = [...inputs, ...signatures(project, paths)];
  const folder = `${fromText(workingCopy.place.folder)}/`;
  const written = new Set(move?.paths.map((path) => folder + path));
  const others = paths.filter(
    (path) => path.startsWith(folder) && !path.startsWith(`${folder}.git/`) && !written.has(path),
  );
  if (!anyWrittenBetween(project, others, start, move?.at))
    writeStamp(project, name, "apply", { witnesses, large, value: { ...report, warnings } });
  if (warnings.length < report.warnings.length || staleness(session).length > 0) return;
  writeStamp<QueueStamp>(project, name, "queue", {
    witnesses: [...inputs, ...signatures(project, [fromText(workingCopy.snapshotFile)])],
    value: { treeId: report.treeId, warnings, isRecorded: true },
  });
}
