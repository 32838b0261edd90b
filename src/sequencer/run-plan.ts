import { PatchqError } from "../base/error.js";
import { allInOrder } from "../base/turn.js";
import { judgeCommit } from "../commit/findings.js";
import { rewrittenReferences } from "../queue/related/references.js";
import { leftSites } from "../replay/declared-sweeps.js";
import type { Problem, TreeReport } from "../report/schema.js";
import type { Session } from "../session/session.js";
import type { Plan } from "../state/plan.js";
import { hasRevision, isCheckedOut } from "../working-copy/supply.js";
import { reportCosts } from "./audit-plan.js";
import { checkReplay, failureOf } from "./check-replay.js";
import { compose } from "./compose.js";
import { kindOf } from "./kinds.js";
import type { Replay, RunOptions } from "./model.js";
import { pauseAt } from "./pause.js";
import { namedForRecipe } from "./recipe-names.js";
import { pinsOf, replayPlan } from "./replay-plan.js";
import { writeResult } from "./write-result.js";

/** Every change to a queue goes through here: replay the plan, check the result, then pause for a person or write. */
export async function runPlan(session: Session, given: Plan, run: RunOptions): Promise<TreeReport> {
  const plan = namedForRecipe(session, given);
  const replay = await fetchAndReplay(session, plan, run);
  const failure = await failureOf(session, replay);
  if (failure) return failure;
  // Before a pause too, because a pause remembers the answers so far.
  const audited = await checkReplay(session, replay);
  if (replay.stop !== undefined) return pauseAt(session, replay, run);
  // A commit is judged offline, and that reads all files in the scope of a sweep.
  if (plan.commit) for (const { results } of replay.passes) await leftSites(results, replay.target.tree);
  if (!run.dryRun && (!plan.verify || run.isVerified)) return writeResult(session, replay, run, audited);
  const { patches, files } = await compose(session, replay);
  reportCosts(session, audited, patches);
  if (!run.dryRun) return pauseAt(session, replay, run);
  const message = plan.commit && files.length > 0 && (await judgeCommit(session, files)).refusal;
  const hint = "leave --commit out, mend that, and commit with git";
  const problems: Problem[] = message ? [{ code: "check-failed", message, hint }] : [];
  return session.report(message ? "failed" : "judged", { ...pinsOf(replay), patches, problems });
}

async function fetchAndReplay(session: Session, plan: Plan, run: RunOptions): Promise<Replay> {
  const { upstream, workingCopy, manifest } = session;
  if (plan.verify && !manifest.verify)
    throw new PatchqError("usage", "--verify needs a `verify` command in the manifest", { file: manifest.file });
  const [base, target] = [await upstream.revision(plan.base), await upstream.target(plan.target)];
  // A reference that cannot be found would stop the write, so that is said before anyone works on conflicts.
  const listed = manifest.patches.map((entry) => ({ entry, was: entry.file }));
  await rewrittenReferences(session, ...kindOf(plan).pins(session, plan), listed);
  const willNeedFiles = !run.dryRun && isCheckedOut(workingCopy) && !hasRevision(workingCopy, target.root);
  const [replay] = await allInOrder([
    replayPlan(session, { plan, base, target }, run),
    willNeedFiles && upstream.cache.complete(target.tree.id, target.commit.id),
  ]);
  return replay;
}
