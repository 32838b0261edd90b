import { toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { needsPerson } from "../base/status.js";
import { count, shellWord } from "../base/text.js";
import { together } from "../base/turn.js";
import type { FileChange } from "../base/version.js";
import type { Written } from "../git/commits.js";
import type { FileWrite, Origin } from "../project/log.js";
import type { Position } from "../project/move.js";
import { samePlace } from "../project/pin.js";
import type { Plan } from "../project/plan.js";
import { commit } from "../project/transaction.js";
import { type Revision, revisionName } from "../project/upstream.js";
import { combine, inverse, pathsOf } from "../replay/files.js";
import type { HunkFate, Outcome } from "../replay/model.js";
import type { TreeReport } from "../report/schema.js";
import { compose, outline } from "./compose.js";
import { assertUnchanged, inputsOf } from "./inputs.js";
import { carryOver, isSettled, itemsOf, lay, patchReports } from "./judge.js";
import { logged } from "./logging.js";
import { clearPause, pauseAt } from "./pause.js";
import { pinReport, type Session } from "./session.js";
import { positionOf, recordApplied, snapshotOf, writeLayers } from "./snapshot.js";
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
  const { verify, file } = session.manifest;
  if (plan.verify && !verify)
    throw new PatchqError("usage", "--verify needs a `verify` command in the manifest", { file });
  const { upstream, vendored } = session;
  const [base, target] = [await upstream.revision(plan.base), await upstream.target(plan.target)];
  const isEarly = !run.dryRun && vendored.isCheckedOut();
  const [replayed] = await together([
    replayPlan(session, plan, base, target),
    isEarly && vendored.supply(upstream, target),
  ]);
  const { outcomes } = replayed;
  const pins = { from: pinReport(base), to: pinReport(target) };
  if (plan.keepsTree && isSettled(outcomes)) await requireSameTree(session, replayed);
  if (run.dryRun && !isSettled(outcomes))
    return session.report("failed", { ...pins, patches: await patchReports(session, outcomes) });
  const hasSites = (outcome: Outcome, index: number): boolean =>
    index >= (run.reviewFrom ?? Number.POSITIVE_INFINITY) && !outcome.step.decision && outcome.drafts.length > 0;
  const stop = outcomes.findIndex((outcome, index) => needsPerson(outcome.status) || hasSites(outcome, index));
  if (stop >= 0 && !run.dryRun) return pauseAt(session, { ...replayed, plan }, stop, run);

  const members = await outline(session, replayed.plan, outcomes);
  const composing = compose(session, replayed.plan, members, target);
  if (run.dryRun || (plan.verify && !run.isVerified)) {
    const { patches } = await composing;
    if (run.dryRun) return session.report("judged", { ...pins, patches });
    return pauseAt(session, { ...replayed, plan }, outcomes.length, run);
  }
  // The patch files, the commits and the look at the tree go on side by side.
  const starting = run.start();
  const kept = members.filter((member) => !member.isDropped);
  const writing = async (): Promise<Written[] | undefined> =>
    isEarly || (await supplyLate(session, target, starting)) ? writeLayers(session, target, kept) : undefined;
  const [{ layers, files, patches }, { origin, now }, written] = await together([composing, starting, writing()]);
  const applied = written && snapshotOf(session, target, layers, written);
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
  const isStale = plan.isRepair && !samePlace(plan.base, session.manifest.pin);
  const next = isStale ? `carry the mended queue to the pin with: patchq refresh ${session.word}` : undefined;
  return session.report(files.length > 0 ? "done" : "unchanged", { ...pins, patches, treeId: applied?.treeId, next });
}

/** Supplies a repository that was not supplied beside the replay. A checkout that was never applied is not made. */
async function supplyLate(
  { manifest, vendored, upstream }: Session,
  target: Revision,
  starting: ReturnType<Run["start"]>,
): Promise<boolean> {
  const isWanted = (await starting).now !== undefined || manifest.mode !== "checkout";
  if (isWanted) await vendored.supply(upstream, target);
  return isWanted;
}

async function replayPlan(session: Session, plan: Plan, base: Revision, target: Revision): Promise<Replayed> {
  if (!plan.isRepair) {
    const outcomes = await carryOver(session, plan.items, base, target, true);
    return { plan, base, target, outcomes: samePlace(base.pin, target.pin) ? outcomes.map(atSamePin) : outcomes };
  }
  const queue = (await session.queue()).map((queued, index) => ({ ...queued, decision: plan.items[index]?.decision }));
  const laid = await lay(session, base, queue);
  const items = itemsOf(laid);
  return { plan: { ...plan, items }, base, target, outcomes: laid };
}

/** While the pin stays, a change that is there already is not one that upstream took. */
function atSamePin(outcome: Outcome): Outcome {
  const hunks = outcome.hunks.map(
    (hunk): HunkFate => (hunk.status === "upstreamed" ? { ...hunk, status: "merged", method: "redundant" } : hunk),
  );
  return { ...outcome, hunks, status: outcome.status === "upstreamed" ? "merged" : outcome.status };
}

/** A patch that takes back an earlier one's change merges cleanly in front of it, and then takes back nothing. */
async function requireSameTree(session: Session, { plan, base, outcomes }: Replayed): Promise<void> {
  const net = (steps: readonly Outcome[]): FileChange[] => combine(steps.map(({ changes }) => changes));
  const paths = pathsOf(combine([inverse(net(await lay(session, base))), net(outcomes)]));
  if (paths.length === 0) return;
  const isAnswered = ({ step, hunks }: Outcome): boolean =>
    step.decision !== undefined || hunks.some(({ method }) => method === "remembered");
  if (outcomes.some(isAnswered)) {
    const hint = "if that was not meant: patchq undo";
    session.warn("tree-changed", `with these answers, the ${plan.command} changes ${listPaths(paths)}`, { hint });
    return;
  }
  const message = `nothing was written, because in that order the patches leave ${listPaths(paths)} different`;
  const hint = `one patch builds on another; see them with: patchq which ${shellWord(`${session.manifest.tree}/${toText(paths[0] ?? "")}`)}`;
  throw new PatchqError("order-matters", message, { hint });
}

function summaryOf({ plan, base, target }: Replayed): string {
  if (!samePlace(base.pin, target.pin)) return `${plan.command} from ${revisionName(base)} to ${revisionName(target)}`;
  return plan.subject ? `${plan.command} ${plan.subject}` : plan.command;
}

function warnOfSites(session: Session, { outcomes, plan }: Replayed): void {
  const open = outcomes.flatMap((outcome) => outcome.sweeps).filter((sweep) => !sweep.extended);
  const sites = open.reduce((sum, sweep) => sum + sweep.sites.length, 0);
  if (sites === 0) return;
  const again = ["patchq", plan.command, session.word, ...(plan.repeat ?? []), "--extend-sweeps"];
  const hint = `to take them in: patchq undo && ${again.join(" ")}`;
  session.warn(
    "new-sweep-sites",
    `upstream added ${count(sites, "place")} that a patch's repeated edit does not cover`,
    { hint },
  );
}
