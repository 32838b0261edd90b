import { PatchqError } from "../base/error.js";
import { hasFullHistory } from "../git/transfer.js";
import type { Session } from "../session/session.js";
import { readPlan } from "../state/plan.js";

/** Fetches all of upstream's history below the pin, or a pause's target, into a checkout, so that `git log` and `git blame` work there. */
export async function fetchHistory({ project, workingCopy, upstream, manifest, options }: Session): Promise<void> {
  const plan = readPlan(project, manifest);
  const [own, snapshot] = [
    workingCopy.ownRepository(),
    plan ? await upstream.revision(plan.target) : workingCopy.snapshot(),
  ];
  if (!own || !snapshot)
    throw new PatchqError("usage", `${manifest.tree} is no git checkout, so it cannot hold a history`);
  if (snapshot.root !== snapshot.pin.id)
    throw new PatchqError("usage", "--history needs all of a git upstream, with no subdir, filters or submodules", {
      file: manifest.file,
    });
  if (await hasFullHistory(own.gitDir)) return;
  options.progress?.(`Fetching the history of ${manifest.name}`);
  await upstream.cache.remote(upstream.url).fetchInto(own.gitDir, snapshot.root, { unshallow: true });
}
