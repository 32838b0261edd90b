import { needsPerson } from "../base/status.js";
import type { PatchResult } from "../replay/model.js";
import { rememberedHunks } from "../report/cost.js";
import type { ReleaseReport } from "../report/schema.js";
import { rebaseOnto } from "../session/replay-queue.js";
import type { Session } from "../session/session.js";
import type { TodoEntry } from "../state/plan.js";
import type { Release, Revision } from "../upstream/source.js";
import { withVariantResults } from "./variants.js";

/** What a rebase would make of every patch, of any variant. */
export async function forecast(
  session: Session,
  todo: TodoEntry[],
  base: Revision,
  target: Revision,
): Promise<PatchResult[]> {
  const { acceptProposals, extendSweeps } = todo[0] ?? {};
  const plan = { command: "drift", base: base.pin, target: target.pin, todo, acceptProposals, extendSweeps };
  return withVariantResults(session, {
    plan,
    base,
    target,
    results: await rebaseOnto(session, todo, base, target, true),
  });
}

export async function replayRelease(
  session: Session,
  todo: TodoEntry[],
  base: Revision,
  release: Release,
): Promise<ReleaseReport> {
  const target = await session.upstream.target(await release.pin());
  const results = await forecast(session, todo, base, target);
  const patches = results.map(({ applied, status, sweeps }) => ({
    file: applied.file,
    status,
    newSites: sweeps.reduce((sum, sweep) => sum + sweep.sites.length, 0),
  }));
  return {
    ref: release.name,
    commit: target.commit.id,
    patches,
    remembered: rememberedHunks(results.flatMap(({ hunks }) => hunks)) || undefined,
    needsPerson: needsPersonAt(results),
  };
}

/** The newest of `releases` that needs no person. `target` is known to need one. */
export async function newestClear(
  session: Session,
  todo: TodoEntry[],
  { base, target }: { base: Revision; target: Revision },
  releases: readonly Release[],
): Promise<Release | undefined> {
  for (const release of releases.toReversed()) {
    const revision = await session.upstream.target(await release.pin());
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
