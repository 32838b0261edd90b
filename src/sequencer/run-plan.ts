import { toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { needsPerson } from "../base/status.js";
import { shellWord } from "../base/text.js";
import { together } from "../base/turn.js";
import type { FileChange } from "../base/version.js";
import { samePlace } from "../manifest/pin.js";
import { combine, inverse, pathsOf } from "../replay/files.js";
import type { HunkFate, Outcome } from "../replay/model.js";
import type { TreeReport } from "../report/schema.js";
import { carryOver, isSettled, itemsOf, lay, patchReports } from "../session/replay-queue.js";
import { pinReport, type Session } from "../session/session.js";
import type { Plan } from "../state/plan.js";
import type { Revision } from "../upstream/source.js";
import { auditPlan, reportCosts } from "./audit-plan.js";
import { compose, outline } from "./compose.js";
import type { Replayed, Run } from "./model.js";
import { pauseAt } from "./pause.js";
import { writeResult } from "./write-result.js";

/** Every change to a queue goes through here: replay the plan, then pause for a person or write the result. */
export async function runPlan(session: Session, plan: Plan, run: Run): Promise<TreeReport> {
  const { verify, file } = session.manifest;
  if (plan.verify && !verify)
    throw new PatchqError("usage", "--verify needs a `verify` command in the manifest", { file });
  const { upstream, vendored } = session;
  const [base, target] = [await upstream.revision(plan.base), await upstream.target(plan.target)];
  const willNeedFiles = !run.dryRun && vendored.isCheckedOut() && !vendored.hasRevision(target.root);
  const [replayed] = await together([
    replayPlan(session, plan, base, target),
    willNeedFiles && upstream.cache.complete(target.tree.id, target.commit.id),
  ]);
  const { outcomes } = replayed;
  const pins = { from: pinReport(base), to: pinReport(target) };
  if (plan.keepsTree && isSettled(outcomes)) await requireSameTree(session, replayed);
  if (run.dryRun && !isSettled(outcomes))
    return session.report("failed", { ...pins, patches: await patchReports(session, outcomes) });
  const hasSites = (outcome: Outcome, index: number): boolean =>
    index >= (run.reviewFrom ?? Number.POSITIVE_INFINITY) && !outcome.step.decision && outcome.drafts.length > 0;
  const stop = outcomes.findIndex((outcome, index) => needsPerson(outcome.status) || hasSites(outcome, index));
  const pauses = stop >= 0 && !run.dryRun;
  // Before a pause too, because a pause remembers the answers so far.
  const costs = await auditPlan(session, replayed, pauses ? stop : outcomes.length);
  if (pauses) return pauseAt(session, { ...replayed, plan }, stop, run);
  if (!run.dryRun && (!plan.verify || run.isVerified)) return writeResult(session, replayed, run, costs);
  const { patches } = await compose(session, replayed.plan, await outline(session, replayed.plan, outcomes), target);
  reportCosts(session, replayed, costs, patches);
  if (run.dryRun) return session.report("judged", { ...pins, patches });
  return pauseAt(session, { ...replayed, plan }, outcomes.length, run);
}

async function replayPlan(session: Session, plan: Plan, base: Revision, target: Revision): Promise<Replayed> {
  if (!plan.isRepair) {
    const outcomes = await carryOver(session, plan.items, base, target, true);
    return { plan, base, target, outcomes: samePlace(base.pin, target.pin) ? outcomes.map(atSamePin) : outcomes };
  }
  const queue = (await session.queue()).map((queued, index) => ({ ...queued, decision: plan.items[index]?.decision }));
  const laid = await lay(session, base, queue);
  const items = itemsOf(session, laid);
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
