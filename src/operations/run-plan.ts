import { needsPerson } from "../base/status.js";
import { count, shellWord, shortId } from "../base/text.js";
import type { FileWrite, Origin } from "../project/log.js";
import type { Position } from "../project/move.js";
import { pinName, samePlace } from "../project/pin.js";
import type { Plan } from "../project/plan.js";
import { commit } from "../project/transaction.js";
import type { Revision } from "../project/upstream.js";
import type { Outcome } from "../replay/model.js";
import type { TreeReport } from "../report/schema.js";
import { compose } from "./compose.js";
import { assertUnchanged, inputsOf } from "./inputs.js";
import { carryOver, isSettled, itemsOf, lay, patchReports } from "./judge.js";
import { logged } from "./logging.js";
import { clearPause, pauseAt } from "./pause.js";
import { pinReport, type Session } from "./session.js";
import { buildSnapshot, positionOf, recordApplied } from "./snapshot.js";
import { planMove } from "./tree-move.js";

/** How one run of a plan goes. Unlike the plan, none of it outlives a pause. */
export interface Run {
  /** The tree as the operation first found it, and as it is now. */
  start: () => Promise<{ origin: Origin; now?: Position }>;
  dryRun?: boolean;
  force?: boolean;
  /** From this item on, also pause for new sweep sites, because a person is there to review them. */
  reviewFrom?: number;
  /** `verify` has passed on this very result. */
  isVerified?: boolean;
  /** Written with whatever comes of the run. */
  files?: FileWrite[];
}

export interface Replayed {
  plan: Plan;
  base: Revision;
  target: Revision;
  outcomes: Outcome[];
}

/** Every change to a queue goes through here: replay the plan, then pause for a person or write the result. */
export async function runPlan(session: Session, plan: Plan, run: Run): Promise<TreeReport> {
  const replayed = await replayPlan(session, plan);
  const { base, target, outcomes } = replayed;
  const pins = { from: pinReport(base), to: pinReport(target) };
  if (run.dryRun) {
    if (!isSettled(outcomes))
      return session.report("failed", { ...pins, patches: await patchReports(session, outcomes) });
    return session.report("judged", {
      ...pins,
      patches: (await compose(session, replayed.plan, outcomes, target)).patches,
    });
  }
  const hasSites = (outcome: Outcome, index: number): boolean =>
    index >= (run.reviewFrom ?? Number.POSITIVE_INFINITY) && !outcome.step.decision && outcome.drafts.length > 0;
  const stop = outcomes.findIndex((outcome, index) => needsPerson(outcome.status) || hasSites(outcome, index));
  if (stop >= 0) return pauseAt(session, { ...replayed, plan }, stop, run);

  const { layers, files, patches } = await compose(session, replayed.plan, outcomes, target);
  if (plan.verify && !run.isVerified) return pauseAt(session, { ...replayed, plan }, outcomes.length, run);
  const { origin, now } = await run.start();
  const hasTree = now !== undefined || session.manifest.mode !== "checkout";
  const applied = hasTree ? await buildSnapshot(session, target, layers) : undefined;
  const isSubmodule = session.manifest.mode === "submodule";
  const to = applied && { ...positionOf(applied), gitlink: isSubmodule ? target.commit.id : undefined };
  const losesWork = origin.position !== undefined && origin.position.content !== origin.position.head;
  const log = files.length > 0 || losesWork ? logged(session, summaryOf(replayed), files, origin) : undefined;
  const planned = to && (await planMove(session, now, to, { force: run.force, keep: log?.keep }));
  assertUnchanged(session, await inputsOf(session));
  const writes = [
    ...files,
    ...(applied ? recordApplied(session, applied) : []),
    ...(run.files ?? []),
    ...clearPause(session),
    ...(log?.files ?? []),
  ];
  await commit(session.project, { tree: session.name, files: writes, move: planned?.move }, planned?.route);
  warnOfSites(session, replayed);
  return session.report(files.length > 0 ? "done" : "unchanged", { ...pins, patches, treeId: applied?.treeId });
}

async function replayPlan(session: Session, plan: Plan): Promise<Replayed> {
  const base = await session.upstream.revision(plan.base);
  const target = await session.upstream.target(plan.target);
  if (!plan.isRepair) return { plan, base, target, outcomes: await carryOver(session, plan.items, base, target, true) };
  const queue = (await session.queue()).map((queued, index) => ({ ...queued, decision: plan.items[index]?.decision }));
  const laid = await lay(session, base, queue);
  const items = itemsOf(laid);
  return { plan: { ...plan, items }, base, target, outcomes: laid };
}

function summaryOf({ plan, base, target }: Replayed): string {
  const name = ({ pin, commit }: Revision): string => pinName(pin) ?? shortId(commit.id);
  if (!samePlace(base.pin, target.pin)) return `${plan.command} from ${name(base)} to ${name(target)}`;
  return plan.subject ? `${plan.command} ${plan.subject}` : plan.command;
}

function warnOfSites(session: Session, { outcomes, plan }: Replayed): void {
  const open = outcomes.flatMap((outcome) => outcome.sweeps).filter((sweep) => !sweep.extended);
  const sites = open.reduce((sum, sweep) => sum + sweep.sites.length, 0);
  if (sites === 0) return;
  const to =
    plan.command === "rebase" && plan.target.kind === "git"
      ? ` --to ${shellWord(plan.target.ref ?? plan.target.id)}`
      : "";
  const hint = `to take them in: patchq undo && patchq ${plan.command} ${session.word}${to} --extend-sweeps`;
  session.warn(
    "new-sweep-sites",
    `upstream added ${count(sites, "place")} that a patch's repeated edit does not cover`,
    { hint },
  );
}
