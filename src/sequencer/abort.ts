import { required } from "../base/collections.js";
import { toPatchqError } from "../base/error.js";
import { Conflicts } from "../conflicts/conflicts.js";
import { onDisk } from "../manifest/queue-source.js";
import { changedInput } from "../queue/inputs.js";
import type { TreeReport } from "../report/schema.js";
import { Session } from "../session/session.js";
import { writeOver } from "../state/file-write.js";
import { readPlan } from "../state/plan.js";
import { saveCopies } from "../state/saved.js";
import { type StartingPoint, wasEditing } from "../state/snapshot.js";
import { commit } from "../transaction/transaction.js";
import { commitCheckout, planCheckout, requireNoGitOperation } from "../tree/checkout.js";
import { hasPausedTree, positionNow, saveWork, withGitsFiles } from "../tree/paused-tree.js";
import { recordSnapshot } from "../tree/snapshot.js";
import { wayBack } from "../tree/way-back.js";
import { clearPause } from "./pause.js";

/** Puts the tree back as the operation found it, with what the queue has gained since. Where there was none, the tree stays, at the pin and the queue. */
export async function abort(session: Session): Promise<TreeReport> {
  const { project, workingCopy } = session;
  const conflicts = new Conflicts(session);
  const { pause } = conflicts;
  const files = clearPause(session);
  const report = session.report("unchanged", { from: pause.report.from, to: pause.report.from });
  if (!(await hasPausedTree(session, pause))) {
    await commit(project, { tree: session.name, files });
    return report;
  }
  requireNoGitOperation(session);
  const work = await workingCopy.editsFrom(pause.position.content, conflicts.paths());
  saveWork(session, work);
  const { root } = pause.position;
  const plan = required(readPlan(project, session.manifest));
  // Git's merge wrote to the vendored files. Once git has given that up, its markers must not come back.
  const isGivenUp = changedInput(onDisk(project), plan.replaces) !== undefined;
  const found = pause.origin.position;
  const isMerging = pause.command === "merge" && !isGivenUp;
  const start =
    found && isGivenUp && !workingCopy.isQueueOfCommits
      ? { ...pause.origin, position: { ...found, content: found.head } }
      : pause.origin;
  const isAsFound = isMerging || (found && pause.command !== "merge" && !changedInput(session.source, pause.inputs));
  const origin = isAsFound
    ? start
    : ((await followQueue(session, start)) ?? (await withGitsFiles(session, start, pause, work)));
  const { position, applied } = origin;
  const { checkout, diff } = await planCheckout(
    session,
    await positionNow(session, pause, work),
    position ?? { root, head: root, content: root },
    { force: true },
  );
  const bare = {
    name: session.name,
    folder: session.manifest.tree,
    pin: plan.target,
    root,
    head: root,
    treeId: "",
    patches: [],
  };
  const record = position ? writeOver(project, workingCopy.snapshotFile, applied?.data) : recordSnapshot(session, bare);
  await commitCheckout(session, [...record, ...files], { checkout, diff }, wasEditing(origin));
  if (pause.command === "merge") {
    if (!position && isMerging)
      session.warn("does-not-apply", `${session.manifest.tree} holds upstream with no patches`);
    const when = isGivenUp ? "if git's merge goes on, " : "";
    return { ...report, next: `${when}the queues are still to be merged: patchq merge ${session.word}` };
  }
  return report;
}

/** An abort is the way out of any pause, so a queue that cannot be applied is only a warning. */
async function followQueue(session: Session, origin: StartingPoint): Promise<StartingPoint | undefined> {
  const state = origin.position
    ? "is as the operation found it, apart from what git has written since"
    : "holds upstream with no patches";
  const left = `${session.manifest.tree} ${state}`;
  try {
    const { project, name, options, warnings, source } = session;
    // The queue of a merge that git has given up is not the one that counts.
    const now = source.files.size > 0 ? await Session.open(project, name, options, warnings, new Map()) : session;
    const way = await wayBack(now, origin);
    if (!way) session.warn("does-not-apply", `the queue does not apply, so ${left}`);
    const what = "your edits that do not merge with the queue as it is now are";
    warnings.push(...saveCopies(project, name, what, way?.clashes ?? []));
    return way;
  } catch (thrown) {
    const { code, message } = toPatchqError(thrown);
    if (code === "interrupted" || code === "bug") throw thrown;
    session.warn(code, `${left}: ${message}`, { hint: `try again with: patchq apply ${session.word}` });
    return undefined;
  }
}
