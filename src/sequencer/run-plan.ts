import { toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { needsPerson } from "../base/status.js";
import { shellWord } from "../base/text.js";
import { allInOrder } from "../base/turn.js";
import type { FileChange } from "../base/version.js";
import { samePlace } from "../manifest/pin.js";
import { referenceWrites } from "../queue/related/references.js";
import { applyQueueAt, needsNoPerson, patchReports, queueReport, rebaseOnto, todoOf } from "../queue/replay-queue.js";
import { warnIfUnbalanced } from "../queue/unbalanced.js";
import { combine, inverse, pathsOf } from "../replay/files.js";
import type { HunkResult, PatchResult } from "../replay/model.js";
import type { TreeReport } from "../report/schema.js";
import { pinReport, type Session } from "../session/session.js";
import type { Plan } from "../state/plan.js";
import type { Revision } from "../upstream/source.js";
import { auditPlan, reportCosts } from "./audit-plan.js";
import { compose, outline } from "./compose.js";
import { fixupsFromTrees, warnIfBroughtBack } from "./merge-trees.js";
import type { Replayed, RunOptions } from "./model.js";
import { pauseAt } from "./pause.js";
import { replayVariants, variantConflict, variantResults, withVariantResults } from "./variants.js";
import { writeResult } from "./write-result.js";

/** Every change to a queue goes through here: replay the plan, then pause for a person or write the result. */
export async function runPlan(given: Session, plan: Plan, run: RunOptions): Promise<TreeReport> {
  plan.variants ??= [...given.variants];
  const session = given.withVariants(plan.variants);
  const { verify, file } = session.manifest;
  if (plan.verify && !verify)
    throw new PatchqError("usage", "--verify needs a `verify` command in the manifest", { file });
  const { upstream, workingCopy } = session;
  const [base, target] = [await upstream.revision(plan.base), await upstream.target(plan.target)];
  // A reference that cannot be found would stop the write, so that is said before anyone works on conflicts.
  if (!plan.isRepair)
    await referenceWrites(
      session,
      plan.base,
      plan.target,
      session.manifest.patches.map((entry) => ({ entry, was: entry.file })),
    );
  const willNeedFiles = !run.dryRun && workingCopy.isCheckedOut() && !workingCopy.hasRevision(target.root);
  const [replayed] = await allInOrder([
    replayPlan(session, plan, base, target),
    willNeedFiles && upstream.cache.complete(target.tree.id, target.commit.id),
  ]);
  const { results } = replayed;
  const pins = { from: pinReport(base), to: pinReport(target) };
  if (plan.keepsTree && needsNoPerson(results)) await requireSameTree(session, replayed);
  if (run.dryRun && !needsNoPerson(results))
    return session.report("failed", {
      ...pins,
      patches: await patchReports(session, await withVariantResults(session, replayed)),
    });
  const stop = firstStop(results, run, (_, index) => index >= (run.reviewFrom ?? Number.POSITIVE_INFINITY));
  // Before a pause too, because a pause remembers the answers so far.
  const audited = await auditPlan(session, replayed, stop ?? results.length);
  if (stop !== undefined) return pauseAt(session, { ...replayed, plan }, stop, run);

  if (plan.merge && plan.merge.trees.length > 0) {
    const fixups = await fixupsFromTrees(session, replayed);
    plan.merge.trees = [];
    if (fixups.length > 0) return runPlan(session, { ...plan, todo: [...plan.todo, ...fixups] }, run);
  }

  const members = await outline(session, replayed.plan, results);
  const passes = await replayVariants(session, replayed, members);
  for (const pass of passes) {
    if (pass.failsAtBase) return queueReport(pass.session, pass, "failed");
    const isOwn = ({ applied }: PatchResult): boolean => pass.own.has(applied.file);
    const failed = pass.results.find(({ status }) => needsPerson(status));
    if (failed && !isOwn(failed)) throw variantConflict(pass.session, failed.applied.file);
    if (failed && run.dryRun)
      return session.report("failed", {
        ...pins,
        patches: await patchReports(session, await withVariantResults(session, replayed)),
      });
    const at = firstStop(pass.results, run, (result) => run.reviewFrom !== undefined && isOwn(result));
    audited.push(...(await auditPlan(pass.session, pass, at ?? pass.results.length)));
    if (at !== undefined) return pauseAt(pass.session, { ...pass, plan }, at, run);
  }
  warnIfUnbalanced(session, [...results, ...variantResults(passes, results)]);
  if (plan.merge) warnIfBroughtBack(session, plan.merge, [...results, ...variantResults(passes, [])]);
  if (!run.dryRun && (!plan.verify || run.isVerified))
    return writeResult(session, replayed, run, { members, passes, audited });
  const { patches } = await compose(session, replayed, members, passes);
  reportCosts(session, audited, patches);
  if (run.dryRun) return session.report("judged", { ...pins, patches });
  return pauseAt(session, { ...replayed, plan }, results.length, run);
}

/** Where to pause: at a patch that needs a person, or that has new sweep sites which a person is there to review. */
function firstStop(
  results: readonly PatchResult[],
  { dryRun }: RunOptions,
  isReviewed: (result: PatchResult, index: number) => boolean,
): number | undefined {
  const hasSites = ({ applied, conflictedFiles }: PatchResult): boolean =>
    !applied.resolution && conflictedFiles.length > 0;
  const stop = results.findIndex(
    (result, index) => needsPerson(result.status) || (hasSites(result) && isReviewed(result, index)),
  );
  return stop >= 0 && !dryRun ? stop : undefined;
}

async function replayPlan(session: Session, plan: Plan, base: Revision, target: Revision): Promise<Replayed> {
  if (!plan.isRepair) {
    const results = await rebaseOnto(session, plan.todo, base, target, true);
    return { plan, base, target, results: samePlace(base.pin, target.pin) ? results.map(atSamePin) : results };
  }
  const queue = (await session.queue()).map((queued, index) => ({
    ...queued,
    resolution: plan.todo[index]?.resolution,
  }));
  const atBase = await applyQueueAt(session, base, queue);
  const todo = todoOf(session, atBase);
  return { plan: { ...plan, todo }, base, target, results: atBase };
}

/** While the pin stays, a change that is there already is not one that upstream took. */
function atSamePin(result: PatchResult): PatchResult {
  const hunks = result.hunks.map(
    (hunk): HunkResult => (hunk.status === "upstreamed" ? { ...hunk, status: "merged", method: "redundant" } : hunk),
  );
  return { ...result, hunks, status: result.status === "upstreamed" ? "merged" : result.status };
}

/** A patch that takes back an earlier one's change merges cleanly in front of it, and then takes back nothing. */
async function requireSameTree(session: Session, { plan, base, results }: Replayed): Promise<void> {
  const net = (patches: readonly PatchResult[]): FileChange[] => combine(patches.map(({ changes }) => changes));
  const paths = pathsOf(combine([inverse(net(await applyQueueAt(session, base))), net(results)]));
  if (paths.length === 0) return;
  const isAnswered = ({ applied, hunks }: PatchResult): boolean =>
    applied.resolution !== undefined || hunks.some(({ method }) => method === "remembered");
  if (results.some(isAnswered)) {
    const hint = "if that was not meant: patchq undo";
    session.warn("tree-changed", `with these answers, the ${plan.command} changes ${listPaths(paths)}`, { hint });
    return;
  }
  const message = `nothing was written, because in that order the patches leave ${listPaths(paths)} different`;
  const hint = `one patch builds on another; see them with: patchq which ${shellWord(`${session.manifest.tree}/${toText(paths[0] ?? "")}`)}`;
  throw new PatchqError("order-matters", message, { hint });
}
