import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { Conflicts } from "../conflicts/conflicts.js";
import { requireNoReset } from "../conflicts/paused-reset.js";
import { remember } from "../conflicts/record-resolutions.js";
import { resolutionOf, stageChosenModes } from "../conflicts/resolution.js";
import { findActivePatch } from "../manifest/queue.js";
import { assertUnchanged } from "../queue/inputs.js";
import { applyQueueAt, todoOf } from "../queue/replay-queue.js";
import { combine, inverse, writesOf } from "../replay/files.js";
import type { TreeReport } from "../report/schema.js";
import type { Session } from "../session/session.js";
import type { FileWrite } from "../state/file-write.js";
import type { Pause } from "../state/pause.js";
import type { Plan } from "../state/plan.js";
import { editsEntry, isEdits, readPlan } from "../state/plan.js";
import type { Position } from "../state/snapshot.js";
import { requireNoGitOperation } from "../tree/checkout.js";
import { loadEdits, namedFiles, warnOfUntracked } from "../tree/edits.js";
import { hasPausedTree, positionNow, saveWork } from "../tree/paused-tree.js";
import type { ChangedBy } from "../working-copy/model.js";
import { absorbFixups } from "./fixups.js";
import { runPlan } from "./run-plan.js";

export interface ResumeOptions {
  /** Drop the paused patch instead of taking what is in the tree. */
  skip?: boolean;
  /** For the paused patch and all after it. */
  acceptProposals?: boolean;
  extendSweeps?: boolean;
  /** The patch that takes the edits, if the operation has any. */
  into?: string;
  /** Untracked files or folders that are part of the answer. */
  add?: string[];
  /** As if the operation had been started with these. */
  verify?: boolean;
  commit?: boolean;
  acceptLosses?: boolean;
  /** Who put files of the paused tree back as they were before. For `git`, they are restored with their answers. */
  changedBy?: ChangedBy;
  /** Pause at new sweep sites too. */
  reviewSweeps?: boolean;
  force?: boolean;
}

/** Takes what is in the tree as the answer for the paused entry, and runs the plan on from there. */
export async function resume(given: Session, options: ResumeOptions): Promise<TreeReport> {
  const conflicts = Conflicts.open(given);
  const { pause } = conflicts;
  const plan = await checkedPlan(given, pause);
  const session = given.withVariants(plan.variants ?? []);
  const ofVariant = plan.variantTodo?.find(({ file }) => file === pause.labels.patch);
  const entry = ofVariant ?? plan.todo[pause.index];
  /** The last entry of `plan.todo` that is behind us. */
  const index = ofVariant ? plan.todo.length - 1 : pause.index;
  if (!options.skip && !conflicts.isDropped()) await requireNoReset(conflicts, options.changedBy);
  const open = (isSite: boolean): Conflicts["entries"] =>
    conflicts.entries.filter((e) => e.state === "open" && (e.conflict.kind === "site") === isSite);
  // An answer would cancel a drop.
  const isKept = !options.skip && !conflicts.isDropped();
  if (options.acceptProposals && isKept) conflicts.choose(conflicts.meantByAll(open(false), "proposal"), "proposal");
  if (options.extendSweeps && isKept) conflicts.choose(open(true), "proposal");
  await stageChosenModes(conflicts);
  const named = [...conflicts.paths(), ...(await namedFiles(session, options.add))];
  const work = await session.workingCopy.editsFrom(pause.position.content, named);
  const isDrop = options.skip || conflicts.isDropped();

  let files: FileWrite[] = [];
  if (!entry) {
    if (options.skip) throw new PatchqError("usage", "there is no patch to skip: it is `verify` that failed");
    if (work.length > 0) plan.todo.push(editsEntry(await loadEdits(session, work)));
  } else if (isDrop) {
    saveWork(session, work);
    // These are in no patch file, so nothing else would keep them.
    if (entry.action !== "pick" || entry.was)
      saveWork(session, entry.changes, "the files with the skipped changes are");
    entry.resolution = { kind: "drop" };
  } else {
    const changes = await loadEdits(session, await session.workingCopy.editsFrom(pause.position.head, named));
    entry.resolution = resolutionOf(conflicts, changes);
    files = remember(session, conflicts, changes, work);
  }
  // The other variants' answers are whole files, which may not fit what has just changed below them.
  if (!ofVariant && (entry || work.length > 0)) {
    for (const later of plan.variantTodo ?? []) later.resolution = undefined;
    if (!plan.merge) plan.variantTodo = undefined;
  }
  amendPlan(session, plan, index, options);
  if (plan.isRepair && plan.todo.at(-1)?.action === "fixup") await foldIntoRepair(session, plan);
  const now = await positionNow(session, pause, work);
  const start = async (): Promise<{ origin: Pause["origin"]; now?: Position }> => ({ origin: pause.origin, now });
  const reviewFrom = options.reviewSweeps ? index + 1 : undefined;
  const report = await runPlan(session, plan, { start, files, force: options.force, reviewFrom });
  if (report.outcome !== "paused") await warnOfUntracked(session);
  return acceptRepairs(session, plan, report, options.force);
}

/** A repair's proposals are made for one patch at a time, when it is paused at, so accepting them takes a resume. */
export async function acceptRepairs(
  session: Session,
  plan: Plan,
  report: TreeReport,
  force: boolean | undefined,
): Promise<TreeReport> {
  if (!plan.isRepair || report.outcome !== "paused") return report;
  const conflicts = new Conflicts(session);
  const open = conflicts.blocking();
  const isAllProposed = open.length > 0 && open.every((entry) => conflicts.offers(entry).includes("proposal"));
  const isWanted = plan.todo[conflicts.pause.index]?.acceptProposals;
  return isWanted && isAllProposed ? resume(session, { acceptProposals: true, force }) : report;
}

/** Options given with `--continue` hold for the rest of the operation. */
function amendPlan(session: Session, plan: Plan, index: number, options: ResumeOptions): void {
  plan.verify ||= options.verify;
  plan.commit ||= options.commit;
  plan.acceptLosses ||= options.acceptLosses;
  for (const later of [plan, ...plan.todo.slice(index + 1), ...(plan.variantTodo ?? [])]) {
    later.acceptProposals ||= options.acceptProposals;
    later.extendSweeps ||= options.extendSweeps;
  }
  if (options.into === undefined) return;
  const edits = plan.todo.findLast(isEdits);
  if (!edits) {
    throw new PatchqError("usage", `--into is for edits, and this ${plan.command} has none`, {
      hint: "what is in the tree goes to the paused patch; leave --into out",
    });
  }
  const patches = plan.todo.slice(0, plan.todo.indexOf(edits)).filter(({ action }) => action !== "fixup");
  edits.into = findActivePatch(session, patches, options.into).file;
}

/** A repair applies the patch files again and cannot hold a fixup, so edits become part of each patch's resolution. */
async function foldIntoRepair(session: Session, plan: Plan): Promise<void> {
  const edits = required(plan.todo.pop());
  const queue = (await session.queue()).map((queued, index) => ({
    ...queued,
    resolution: plan.todo[index]?.resolution,
  }));
  const atBase = await applyQueueAt(session, await session.upstream.revision(plan.base), queue);
  const results = [...atBase, { ...required(atBase[0]), changes: edits.changes }];
  const members = absorbFixups(session, { ...plan, todo: [...todoOf(session, atBase), edits] }, results);
  for (const [index, { changes, result }] of members.entries()) {
    if (combine([inverse(result.changes), changes]).length === 0) continue;
    required(plan.todo[index]).resolution = { kind: "files", writes: writesOf(changes) };
  }
}

/** Completes a plan whose result has passed `verify`. Whatever the command changed in the tree stays there, as edits. */
export async function completeVerified(session: Session): Promise<TreeReport> {
  const { pause } = new Conflicts(session);
  const plan = await checkedPlan(session, pause);
  return runPlan(session, plan, {
    start: async () => ({ origin: pause.origin, now: pause.position }),
    isVerified: true,
  });
}

/** The paused operation's plan, if its files and its tree are still there. */
export async function checkedPlan(session: Session, pause: Conflicts["pause"]): Promise<Plan> {
  assertUnchanged(session, pause.inputs);
  requireNoGitOperation(session);
  const plan = readPlan(session.project, session.manifest);
  if (plan?.merge) assertUnchanged(session.onDisk(), plan.merge.onDisk);
  if (plan && (await hasPausedTree(session, pause))) return plan;
  const hint = `start over after: patchq resolve ${session.word} --abort`;
  throw new PatchqError("tree-unusable", `${session.manifest.tree} was removed while the operation was paused`, {
    hint,
  });
}
