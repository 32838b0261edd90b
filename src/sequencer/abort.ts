import { required } from "../base/collections.js";
import { toPatchqError } from "../base/error.js";
import { Conflicts } from "../conflicts/conflicts.js";
import type { TreeReport } from "../report/schema.js";
import { Session } from "../session/session.js";
import { writeOver } from "../state/file-write.js";
import { readPlan } from "../state/plan.js";
import { type StartingPoint, wasEditing } from "../state/snapshot.js";
import { commit } from "../transaction/transaction.js";
import { commitCheckout, planCheckout, requireNoGitOperation } from "../tree/checkout.js";
import { hasPausedTree, positionNow, saveWork, withGitsFiles } from "../tree/paused-tree.js";
import { recordSnapshot } from "../tree/snapshot.js";
import { wayBack } from "../tree/way-back.js";
import { kindOf } from "./kinds.js";
import { clearPause } from "./pause.js";

/** Puts the tree back as the operation found it, with what git has brought since. A tree that it made stays, with the queue. */
export async function abort(session: Session): Promise<TreeReport> {
  const { project, workingCopy, name, manifest } = session;
  const conflicts = new Conflicts(session);
  const { pause } = conflicts;
  const files = clearPause(session);
  const report = session.report("unchanged", { from: pause.report.from, to: pause.report.from });
  if (!(await hasPausedTree(session, pause))) {
    await commit(project, { tree: name, files });
    return report;
  }
  requireNoGitOperation(session);
  const work = await workingCopy.editsFrom(pause.position.content, conflicts.paths());
  saveWork(session, work);
  const plan = required(readPlan(project, manifest));
  const { origin, isAsFound, next } = kindOf(plan).aborted(session, plan, pause);
  const to = (isAsFound ? undefined : await followQueue(session, origin)) ?? origin;
  const { root } = pause.position;
  const position = await withGitsFiles(
    session,
    to.position ?? { root, head: root, content: root },
    { ...pause, origin },
    work,
  );
  const planned = await planCheckout(session, await positionNow(session, pause, work), position, { force: true });
  const bare = { name, folder: manifest.tree, pin: plan.target, root, head: root, treeId: "", patches: [] };
  const record = to.position
    ? writeOver(project, workingCopy.snapshotFile, to.applied?.data)
    : recordSnapshot(session, bare);
  if (!to.position) session.warn("does-not-apply", `${manifest.tree} holds upstream with no patches`);
  await commitCheckout(session, [...record, ...files], planned, wasEditing(to));
  return { ...report, next };
}

/** An abort is the way out of any pause, so a queue that cannot be applied is only a warning. */
async function followQueue(session: Session, origin: StartingPoint): Promise<StartingPoint | undefined> {
  const { project, name, options, warnings, source, word } = session;
  const left = `${session.manifest.tree} does not follow the queue`;
  try {
    // The queue of a merge that git has given up is not the one that counts.
    const now = source.files.size > 0 ? await Session.open(project, name, options, warnings, new Map()) : session;
    const way = await wayBack(now, origin);
    if (!way && origin.position) session.warn("does-not-apply", `${left}, which does not apply`);
    session.save("your edits that do not merge with the queue as it is now are", way?.clashes ?? []);
    return way;
  } catch (thrown) {
    const { code, message } = toPatchqError(thrown);
    if (code === "interrupted" || code === "bug") throw thrown;
    session.warn(code, `${left}: ${message}`, { hint: `try again with: patchq apply ${word}` });
    return undefined;
  }
}
