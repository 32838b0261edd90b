import { needsPerson } from "../base/status.js";
import type { Tree } from "../objects/tree.js";
import { patchPaths } from "../patch/apply.js";

import type { PatchResult } from "../replay/model.js";
import { rememberedHunks } from "../report/cost.js";
import type { ReleaseReport } from "../report/schema.js";
import type { Session } from "../session/session.js";
import type { TodoEntry } from "../state/plan.js";
import type { Release, Revision } from "../upstream/source.js";
import { planFor } from "./change-queue.js";
import { replayPlan, resultsOf } from "./replay-plan.js";

/** What a rebase would make of every patch, of any variant. */
export async function forecast(
  session: Session,
  todo: readonly TodoEntry[],
  base: Revision,
  target: Revision,
  { isTrial } = { isTrial: true },
): Promise<PatchResult[]> {
  const { acceptProposals, accept, extendSweeps } = todo[0] ?? {};
  const plan = planFor(
    session,
    "drift",
    { acceptProposals, accept, extendSweeps },
    { base: base.pin, target: target.pin, todo },
  );
  const entries = todo.map((entry) => (plan.accept && !entry.accept ? { ...entry, accept: plan.accept } : entry));
  return resultsOf(
    await replayPlan(session, { plan: { ...plan, todo: entries }, base, target }, { dryRun: true, isTrial }),
  );
}

/**
 * A report on each release on the way to `target`, oldest first. Most releases leave the queue's files alone, and get
 * the result of the replay before.
 */
export async function replayReleases(
  session: Session,
  todo: readonly TodoEntry[],
  { base, target }: { base: Revision; target: Revision },
  releases: readonly Release[],
): Promise<ReleaseReport[]> {
  const { upstream } = session;
  const fetched = new Set((await upstream.between(base, target)).map(({ id }) => id));
  const paths = new Set((await session.wholeQueue()).flatMap(({ patch }) => patchPaths(patch)));
  const reports: ReleaseReport[] = [];
  let last: { tree: Tree; past: string; outcome: Outcome } | undefined;
  // The newest goes first, because what is learnt about its history serves the others.
  for (const release of releases.toReversed()) {
    const pin = await release.pin();
    if (!pin) continue;
    const revision = await (fetched.has(pin.id) ? upstream.ancestor(pin) : upstream.target(pin));
    const commits = await upstream.history(base, revision)(paths);
    const past = JSON.stringify([revision.tree.id === base.tree.id, commits.map((one) => [one.id, one.mergeMessage])]);
    if (last?.past !== past || !(await last.tree.answersLike(revision.tree))) {
      const tree = revision.tree.watched();
      last = { tree, past, outcome: outcomeOf(await forecast(session, todo, base, { ...revision, tree })) };
    }
    reports.push({ ref: release.name, commit: revision.commit.id, ...last.outcome });
  }
  return reports.reverse();
}

type Outcome = Omit<ReleaseReport, "ref" | "commit">;

function outcomeOf(results: readonly PatchResult[]): Outcome {
  return {
    patches: results.map(({ applied, status, sweeps }) => ({
      file: applied.file,
      status,
      newSites: sweeps.reduce((sum, sweep) => sum + sweep.sites.length, 0),
    })),
    remembered: rememberedHunks(results.flatMap(({ hunks }) => hunks)) || undefined,
    needsPerson: needsPersonAt(results),
  };
}

/** The newest of `releases` that needs no person. `target` is known to need one. */
export async function newestClear(
  session: Session,
  todo: readonly TodoEntry[],
  { base, target }: { base: Revision; target: Revision },
  releases: readonly Release[],
): Promise<Release | undefined> {
  for (const release of releases.toReversed()) {
    const pin = await release.pin();
    if (!pin) continue;
    const revision = await session.upstream.target(pin);
    if (revision.commit.id !== target.commit.id && !needsPersonAt(await forecast(session, todo, base, revision)))
      return release;
  }
  return undefined;
}

export function needsPersonAt(results: readonly PatchResult[]): boolean {
  return results.some(
    ({ status, sweeps }) => needsPerson(status) || sweeps.some(({ extended, sites }) => !extended && sites.length > 0),
  );
}
