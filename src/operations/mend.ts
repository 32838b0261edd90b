import { PatchqError } from "../base/error.js";
import { cacheFolder, deleteCache, generationOf } from "../git/cache-folder.js";
import { isRepository, setAsideBrokenObjects } from "../git/repository.js";
import { mayLock, withBareLock } from "../project/lock.js";
import { readPause } from "../project/plan.js";
import type { Project } from "../project/project.js";
import { pendingTransaction } from "../project/transaction.js";
import { locate } from "../project/upstream.js";
import { remove } from "../system/files.js";
import { type Options, Session } from "./session.js";

/** Git's words for a repository that has lost or garbled something. */
const DAMAGE =
  /corrupt|bad (object|tree|config|file|revision|shallow|pack|sha1)|is missing from|not a (git repo|valid|tree)|unable to (read|parse|unpack)|(could not|cannot|can't) (read|parse|load)|packfile|packed object|inflate|invalid (object|shallow)|failed to (read|traverse)|did not send all|unresolved delta|index file .*pack|pack has|(object|blob) not found|object file .* is empty/i;
/** Words that put the fault somewhere that fetching again would not reach. */
const ELSEWHERE =
  /does not appear to be a git|could not read (from remote|username|password)|host repository|remote side|early EOF|unexpected disconnect|RPC failed|permission denied/i;

/**
 * Runs an operation, and once more if it met damage in the cache or in a tree's repository, which share their packs.
 * A failed transaction has been taken back or left in the journal, so starting over is safe.
 * `attempt` passes its session through `watch`.
 */
export async function mending<T>(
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
    if (!isDamage(thrown)) throw thrown;
    await mend(project, name, options, failed, thrown);
  }
  return attempt((session) => {
    session.warn("cache-damaged", "the cache was damaged, and was made afresh");
    return session;
  });
}

function isDamage(thrown: unknown): thrown is PatchqError {
  if (!(thrown instanceof PatchqError) || (thrown.code !== "git-failed" && thrown.code !== "fetch-failed"))
    return false;
  return DAMAGE.test(thrown.message) && !ELSEWHERE.test(thrown.message);
}

/** With no `failed` session, the damage showed while an interrupted change was being finished. */
async function mend(
  project: Project,
  name: string,
  options: Options,
  failed: Session | undefined,
  damage: PatchqError,
): Promise<void> {
  const tree = failed ? name : (pendingTransaction(project)?.tree ?? name);
  const session = failed ?? (await Session.open(project, tree, options));
  const { gitDir } = session.vendored.worktree;
  const hasTree = isRepository(gitDir) && mayLock(project);
  const work = async (): Promise<void> => {
    const isBroken = hasTree && (await setAsideBrokenObjects(gitDir));
    if (options.offline && (isBroken || !hasTree)) {
      const hint = "run the same command once without --offline";
      throw new PatchqError("offline", `the cache is damaged\n${damage.message}`, { hint });
    }
    await discardCaches(session);
    if (hasTree) await resupply(await Session.open(project, tree, options));
  };
  return hasTree ? withBareLock(project, work, options) : work();
}

/** The tree's own cache, and those that its patches are read from if reading them fails. */
async function discardCaches(session: Session): Promise<void> {
  const { project, manifest, upstream } = session;
  const { cache } = upstream;
  if (await session.queue().then(() => false, isDamage)) {
    const lenders = manifest.patches.flatMap(({ from }) => (from ? [cacheFolder(locate(project, from.repo))] : []));
    for (const gitDir of new Set(lenders)) await deleteCache(gitDir);
  }
  await cache.locked(async () => {
    // Another run may have met the same damage first, and be using the new cache by now.
    if (generationOf(cache.gitDir) === cache.generation) await deleteCache(cache.gitDir);
  });
}

/** Gives a tree's repository the files of every pin that it stands on, or is on its way to or from. */
async function resupply({ project, name, manifest, vendored, upstream }: Session): Promise<void> {
  const { move } = pendingTransaction(project) ?? {};
  const pause = readPause(project, name);
  const positions = [move?.from, move?.to, pause?.position, pause?.origin.position];
  const roots = positions.flatMap((position) => position?.root ?? []);
  const pin = vendored.applied()?.pin ?? manifest.pin;
  remove(`${vendored.worktree.gitDir}/patchq-supplied`);
  const revision = await upstream.whole(pin);
  await vendored.supply(upstream, revision);
  // A root is upstream's own commit unless only a part is vendored.
  if (pin.kind !== "git" || revision.root !== pin.id) return;
  for (const id of new Set(roots)) await vendored.supply(upstream, await upstream.whole({ ...pin, id }));
}
