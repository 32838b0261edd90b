import { PatchqError } from "../base/error.js";
import { isAccepted } from "../conflicts/accepted.js";
import { Conflicts } from "../conflicts/conflicts.js";
import { declarations } from "../conflicts/declaring.js";
import { syncStages } from "../conflicts/index-stages.js";
import { isNewSite } from "../conflicts/model.js";
import { requireNoReset } from "../conflicts/paused-reset.js";
import { remember } from "../conflicts/record-resolutions.js";
import { resolutionOf, stageChosenModes } from "../conflicts/resolution.js";
import { findActivePatch } from "../manifest/queue.js";
import { onDisk } from "../manifest/queue-source.js";
import { withSweepHeaders } from "../merge/sweep-header.js";
import { assertUnchanged } from "../queue/inputs.js";
import { type Accepting, acceptNames } from "../replay/accept.js";
import { writesOf } from "../replay/files.js";
import type { TreeReport } from "../report/schema.js";
import type { Session } from "../session/session.js";
import type { FileWrite } from "../state/file-write.js";
import type { Pause } from "../state/pause.js";
import { editsEntry, firstPass, isEdits, laterPasses, type Plan, readPlan } from "../state/plan.js";
import { requireNoGitOperation } from "../tree/checkout.js";
import { loadEdits, namedFiles, warnOfUntracked } from "../tree/edits.js";
import { hasPausedTree, positionNow, saveWork } from "../tree/paused-tree.js";
import type { ChangedBy } from "../working-copy/model.js";
import { kindOf } from "./kinds.js";
import type { RunOptions } from "./model.js";
import { runPlan } from "./run-plan.js";

/** Proposals and sweeps are accepted for the paused patch and all after it. */
export interface ResumeOptions extends Accepting {
  /** Drop the paused patch instead of taking what is in the tree. */
  skip?: boolean;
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
export async function resume(session: Session, given: ResumeOptions): Promise<TreeReport> {
  const options = { ...given, accept: acceptNames(given.accept) };
  const conflicts = Conflicts.open(session);
  const { pause } = conflicts;
  const paused = await checkedPlan(session, pause);
  if (options.commit) kindOf(paused).refuseCommit?.();
  const [own, others] = [firstPass(paused), laterPasses(paused)];
  const at = pause.kind === "conflict" ? pause.entry : own.length;
  const entry = pause.kind === "conflict" ? paused.todo[at] : undefined;
  /** The first entry that is not behind us. */
  const next = Math.min(at + 1, own.length);
  // An answer would cancel a drop.
  const isKept = !options.skip && !conflicts.isDropped();
  if (isKept) await requireNoReset(conflicts, options.changedBy);
  const open = (isSite: boolean): Conflicts["entries"] =>
    conflicts.entries.filter((e) => e.state === "open" && (e.conflict.kind === "site") === isSite);
  const accepted = open(false).filter((one) => isAccepted(one, options));
  if (accepted.length > 0 && isKept) conflicts.choose(conflicts.meantByAll(accepted, "proposal"), "proposal");
  if (options.extendSweeps && isKept)
    conflicts.choose(
      open(true).filter(({ conflict }) => isNewSite(conflict)),
      "proposal",
    );
  await syncStages(conflicts);
  await stageChosenModes(conflicts);
  const named = [...conflicts.paths(), ...(await namedFiles(session, options.add))];
  const work = await session.workingCopy.editsFrom(pause.position.content, named);

  let files: FileWrite[] = [];
  if (!entry) {
    if (options.skip) throw new PatchqError("usage", "there is no patch to skip: it is `verify` that failed");
    if (work.length > 0) own.push(editsEntry(await loadEdits(session, work)));
  } else if (options.skip || conflicts.isDropped()) {
    saveWork(session, work);
    // These are in no patch file, so nothing else would keep them.
    if (entry.action !== "pick" || entry.was)
      session.save("the files with the skipped changes are", writesOf(entry.changes));
    entry.resolution = { kind: "drop" };
  } else {
    const changes = await loadEdits(session, await session.workingCopy.editsFrom(pause.position.head, named));
    entry.resolution = resolutionOf(conflicts, changes);
    const headers = declarations(conflicts).flatMap((one) => (conflicts.isDeclared(one) ? [one.header] : []));
    if (headers.length > 0)
      Object.assign(entry, { description: withSweepHeaders(entry.description, headers), isReworded: true });
    files = remember(session, conflicts, changes, work);
  }
  // The other variants' answers are whole files, which may not fit what has just changed below them.
  if (at < own.length) for (const other of others) other.resolution = undefined;

  const amended = amendPlan(session, { ...paused, todo: [...own, ...others] }, next, options);
  const plan = (await kindOf(amended).withEdits?.(session, amended)) ?? amended;
  const now = await positionNow(session, pause, work);
  const reviewFrom = options.reviewSweeps ? next : undefined;
  const report = await runPlan(session, plan, { ...runOn(pause), now, files, force: options.force, reviewFrom });
  if (report.outcome !== "paused") await warnOfUntracked(session, report);
  return acceptRepairs(session, plan, report, options.force);
}

/** A repair's proposals are made for one patch at a time, when it is paused at, so accepting them takes a resume. */
export async function acceptRepairs(
  session: Session,
  plan: Plan,
  report: TreeReport,
  force: boolean | undefined,
): Promise<TreeReport> {
  if (!kindOf(plan).isFailing || report.outcome !== "paused") return report;
  const conflicts = new Conflicts(session);
  const open = conflicts.blocking();
  const isAllProposed = open.length > 0 && open.every((entry) => conflicts.offers(entry).includes("proposal"));
  const { acceptProposals, accept } = plan.todo[conflicts.pause.index] ?? {};
  const isWanted = open.every((entry) => isAccepted(entry, { acceptProposals, accept }));
  return isWanted && isAllProposed ? resume(session, { acceptProposals, accept, force }) : report;
}

/** Options given with `--continue` hold for the rest of the operation. */
function amendPlan(session: Session, given: Plan, next: number, options: ResumeOptions): Plan {
  const plan = { ...given, todo: given.todo.map((entry, index) => (index < next ? entry : { ...entry })) };
  for (const flag of ["verify", "commit", "acceptLosses"] as const) plan[flag] ||= options[flag];
  for (const later of [plan, ...plan.todo.slice(next)]) {
    later.acceptProposals ||= options.acceptProposals;
    if (options.accept)
      later.accept = options.accept.includes("none")
        ? options.accept
        : [...new Set([...(later.accept ?? []), ...options.accept])];
    later.extendSweeps ||= options.extendSweeps;
  }
  if (options.into === undefined) return plan;
  const edits = firstPass(plan).findLast(isEdits);
  if (!edits) {
    throw new PatchqError("usage", `--into is for edits, and this ${plan.command} has none`, {
      hint: "what is in the tree goes to the paused patch; leave --into out",
    });
  }
  const patches = plan.todo.slice(0, plan.todo.indexOf(edits)).filter(({ action }) => action !== "fixup");
  edits.into = findActivePatch(session.manifest, plan.variants, patches, options.into).file;
  return plan;
}

/** Completes a plan whose result has passed `verify`. Whatever the command changed in the tree stays there, as edits. */
export async function completeVerified(session: Session): Promise<TreeReport> {
  const { pause } = new Conflicts(session);
  return runPlan(session, await checkedPlan(session, pause), { ...runOn(pause), isVerified: true });
}

/** Pauses again at the same patch, now with a resolver's proposals. */
export async function askAgain(session: Session, conflicts: Conflicts): Promise<TreeReport> {
  const { pause } = conflicts;
  const plan = await checkedPlan(session, pause);
  const work = await session.workingCopy.editsFrom(pause.position.content, conflicts.paths());
  if (work.length > 0 || conflicts.isDropped()) {
    const message = "the paused patch already has answers, which the resolver's proposals would replace";
    const hint = `open them again with: patchq resolve ${session.word} --take open\nor give --resolver with --continue, for the patches after this one`;
    throw new PatchqError("usage", message, { hint });
  }
  if (pause.kind === "verify") return pause.report;
  // Nothing may be written here, so the plan must stop at this patch even if every conflict gets a proposal.
  const todo = plan.todo.map((entry, index) =>
    index === pause.entry ? { ...entry, acceptProposals: false, accept: undefined } : entry,
  );
  return runPlan(session, { ...plan, todo }, { ...runOn(pause), reviewFrom: pause.index });
}

function runOn({ origin, position }: Pause): RunOptions {
  return { origin: async () => origin, now: position };
}

/** The paused operation's plan, if its files and its tree are still there. */
export async function checkedPlan(session: Session, pause: Pause): Promise<Plan> {
  assertUnchanged(session, pause.inputs);
  requireNoGitOperation(session);
  const plan = readPlan(session.project, session.manifest);
  assertUnchanged(session, plan?.replaces, onDisk(session.project));
  if (plan && (await hasPausedTree(session, pause))) return plan;
  const hint = `start over after: patchq resolve ${session.word} --abort`;
  throw new PatchqError("tree-unusable", `${session.manifest.tree} was removed while the operation was paused`, {
    hint,
  });
}
