import fs from "node:fs";
import { hasCode, PatchqError } from "../base/error.js";
import { cacheFolder, deleteCache, generationOf, withCacheLock } from "../cache/cache-folder.js";
import { brokenObjectFiles, hasObjects, isCacheDamaged, setAsideBrokenObjects } from "../cache/damage.js";
import { isRepository } from "../git/repository.js";
import { HostError } from "../host/host.js";
import { locate } from "../manifest/location.js";
import type { Project } from "../manifest/project.js";
import { readPause } from "../state/pause.js";
import { remove } from "../system/files.js";
import { mayLock, withBareLock } from "../transaction/lock.js";
import { pendingTransaction } from "../transaction/transaction.js";
import { provideRevision } from "../working-copy/supply.js";
import type { Options } from "./options.js";
import { Session } from "./session.js";

/** What a look at the repositories found after git had failed. */
interface Damage {
  /** Each damaged cache, with its generation at that time. */
  caches: Map<string, string | undefined>;
  inTree: boolean;
}

/**
 * Runs an operation, and once more if git failed and the cache or the tree's repository proves to be damaged.
 * A failed transaction has been taken back or left in the journal, so starting over is safe.
 * `attempt` passes its session through `watch`.
 */
export async function repairingCache<T>(
  project: Project,
  name: string,
  options: Options,
  attempt: (watch: (session: Session) => Session) => Promise<T>,
): Promise<T> {
  let failed: Session | undefined;
  try {
    return await attempt((session) => {
      failed = session;
      return session;
    });
  } catch (thrown) {
    if (!hasCode(thrown, "git-failed", "fetch-failed") || thrown instanceof HostError) throw thrown;
    // With no session, git failed while an interrupted change was being finished.
    const session = failed ?? (await Session.open(project, pendingTransaction(project)?.tree ?? name, options));
    // Where the look itself fails, nothing is proved, and the first error is the one to report.
    const damage = await findDamage(session).catch(() => undefined);
    if (!damage) throw thrown;
    await repair(session, damage, thrown);
  }
  return attempt((session) => {
    session.warn("cache-damaged", "the cache was damaged, and was made afresh");
    return session;
  });
}

/** Looks at the tree's repository, its cache, and the caches that its patches are read from. */
async function findDamage(session: Session): Promise<Damage | undefined> {
  const { project, manifest, upstream, workingCopy } = session;
  const { cache } = upstream;
  const caches: Damage["caches"] = new Map();
  const lenders = manifest.patches.flatMap(({ from }) => (from ? [cacheFolder(locate(project, from.repo))] : []));
  for (const gitDir of new Set([cache.gitDir, ...lenders])) {
    await withCacheLock(gitDir, async () => {
      if (fs.existsSync(gitDir) && (await isCacheDamaged(gitDir))) caches.set(gitDir, generationOf(gitDir));
    });
  }
  const { gitDir } = workingCopy.worktree;
  const inTree =
    hasOwnRepository(session) &&
    ((await brokenObjectFiles(gitDir)).length > 0 || !(await hasObjects(gitDir, rootsInUse(session))));
  // Another run may have met the same damage first, or pruned the cache while this one was using it.
  const wasReplaced = generationOf(cache.gitDir) !== cache.generation;
  return caches.size > 0 || inTree || wasReplaced ? { caches, inTree } : undefined;
}

async function repair(session: Session, { caches, inTree }: Damage, failure: PatchqError): Promise<void> {
  const { project, name, options } = session;
  const hasTree = hasOwnRepository(session);
  const work = async (): Promise<void> => {
    if (options.offline && caches.size > 0 && (inTree || !hasTree)) {
      const hint = "run the same command once without --offline";
      throw new PatchqError("offline", `the cache is damaged\n${failure.message}`, { hint });
    }
    if (inTree) await setAsideBrokenObjects(session.workingCopy.worktree.gitDir);
    for (const [gitDir, generation] of caches) {
      await withCacheLock(gitDir, async () => {
        if (generationOf(gitDir) === generation) await deleteCache(gitDir);
      });
    }
    if (hasTree) await copyObjectsAgain(await Session.open(project, name, options));
  };
  return hasTree ? withBareLock(project, work, options) : work();
}

/** Gives a tree's repository the files of every pin that it stands on, or is on its way to or from. */
async function copyObjectsAgain(session: Session): Promise<void> {
  const { manifest, workingCopy, upstream } = session;
  const pin = workingCopy.snapshot()?.pin ?? manifest.pin;
  remove(`${workingCopy.worktree.gitDir}/patchq-supplied`);
  const revision = await upstream.whole(pin);
  await provideRevision(workingCopy, upstream, revision);
  // A root is upstream's own commit unless only a part is vendored.
  if (!upstream.source.history || revision.root !== pin.id) return;
  for (const id of rootsInUse(session))
    await provideRevision(workingCopy, upstream, await upstream.whole({ ...pin, id }));
}

function rootsInUse({ project, name, workingCopy }: Session): string[] {
  const pending = pendingTransaction(project);
  const checkout = pending?.tree === name ? pending.move : undefined;
  const pause = readPause(project, name);
  const positions = [workingCopy.snapshot(), checkout?.from, checkout?.to, pause?.position, pause?.origin.position];
  return [...new Set(positions.flatMap((position) => position?.root ?? []))];
}

function hasOwnRepository({ project, workingCopy }: Session): boolean {
  return isRepository(workingCopy.worktree.gitDir) && mayLock(project);
}
