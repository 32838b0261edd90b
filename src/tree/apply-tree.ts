import { listPaths } from "../base/paths.js";
import { shellWord } from "../base/text.js";
import { inputsOf } from "../queue/inputs.js";
import { queueReport } from "../queue/queue-report.js";
import { findRecipeBase } from "../queue/recipe/base.js";
import { needsNoPerson, type QueueResult, replayAtPin } from "../queue/replay-queue.js";
import { requireTrueName, staleness } from "../queue/staleness.js";
import type { TreeReport } from "../report/schema.js";
import { inTurn, writing } from "../session/access.js";
import type { Options } from "../session/options.js";
import type { Session } from "../session/session.js";
import { chooseTrees, projectOf, readOthersOnce } from "../session/trees.js";
import { logged } from "../state/log.js";
import type { Snapshot } from "../state/snapshot.js";
import { isCheckedOut } from "../working-copy/supply.js";
import { commitCheckout, planCheckout, requireNoWork, startingPointOf } from "./checkout.js";
import { fetchHistory } from "./history.js";
import { inspectTree } from "./inspect.js";
import { fillTree, requireFilled } from "./lfs-files.js";
import { positionOf, recordSnapshot, snapshotOf } from "./snapshot.js";
import { beginStamp } from "./stamps.js";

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
  const names = chooseTrees(project, options.names, options);
  readOthersOnce(project);
  return inTurn(project, names, (name) =>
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
  const { project, manifest, upstream, workingCopy } = session;
  const { force } = options;
  if (session.isPaused() && process.env[VERIFYING] === project.path(manifest.tree)) return session.report("unchanged");
  session.assertNotPaused();
  const stamp = upTo === undefined ? beginStamp(session) : undefined;
  await findRecipeBase(session);
  await requireTrueName(session);
  const pin = session.queue().then(() => upstream.whole(session.pin));
  // On a large tree, looking for edits takes as long as all else, so the two overlap. Plain files and submodules are compared with the pin, so they must wait for it.
  const inspecting = workingCopy.isQueueOfCommits ? inspectTree(session) : pin.then(() => inspectTree(session));
  const building = pin.then(async (target): Promise<[QueueResult, Snapshot?]> => {
    const atPin = await replayAtPin(session, target);
    if (!needsNoPerson(atPin.results)) return [atPin];
    if (!isCheckedOut(workingCopy)) await inspecting;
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
    const what = state.hasCommits ? "commits" : `edits in ${listPaths(state.edits.map((e) => e.path))}`;
    session.warn("tree-edited", `${manifest.tree} keeps its own ${what}`);
    return report;
  }
  const work = isThere && workingCopy.isQueueOfCommits ? { ...state, hasCommits: false } : state;
  const typed = upTo === undefined ? `apply ${session.word}` : `edit ${session.word} ${shellWord(upTo)}`;
  await requireNoWork(session, work, force, typed);
  const hasWork = work.edits.length > 0 || work.hasCommits;
  const files = recordSnapshot(session, snapshot);
  const needsMove = !isThere || hasWork || files.length > 0 || workingCopy.isIncomplete();
  if (needsMove) {
    const origin = await startingPointOf(session, state);
    const read = hasWork && { inputs: inputsOf(await session.readQueue()), left: snapshot };
    const log = read ? logged(session, "apply --force", [], origin, read) : undefined;
    const planned = await planCheckout(session, origin.position, positionOf(snapshot), { force, keep: log?.keep });
    options.progress?.(`Writing ${manifest.tree}`);
    await commitCheckout(session, [...files, ...(log?.files ?? [])], planned, upTo !== undefined);
    options.progress?.();
  } else {
    await fillTree(session, snapshot.root);
  }
  if (upTo === undefined) requireFilled(session);
  await stamp?.(report, needsMove);
  return isThere && !hasWork ? report : { ...report, outcome: "done" };
}
