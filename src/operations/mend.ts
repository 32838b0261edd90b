import { PatchqError } from "../base/error.js";
import { deleteCache } from "../git/cache-folder.js";
import { isRepository, setAsideBrokenPacks } from "../git/repository.js";
import { remove } from "../system/files.js";

import type { Session } from "./session.js";

/** Git's words for a repository that has lost or garbled something. */
const DAMAGE =
  /corrupt|bad (object|tree|config|file|revision)|is missing from|not a (git repo|valid)|unable to (read|parse)|could not (read|parse)|can't load|packfile|packed object|inflate|invalid (object|shallow)|failed to (read|traverse)|bad shallow|did not send all|unresolved delta/i;

/** Damage shows before anything is written, so the work can simply be done again on a fresh cache. */
export async function mending<T>(open: () => Promise<Session>, work: (session: Session) => Promise<T>): Promise<T> {
  const session = await open();
  try {
    return await work(session);
  } catch (thrown) {
    const isGit = thrown instanceof PatchqError && (thrown.code === "git-failed" || thrown.code === "fetch-failed");
    const isRemote =
      isGit && /does not appear to be a git|could not read from remote|host repository/i.test(thrown.message);
    if (!isGit || isRemote || !DAMAGE.test(thrown.message) || session.options.offline) throw thrown;
    await deleteCache(session.upstream.cache.gitDir);
    const again = await open();
    again.warn("cache-damaged", "the cache was damaged, and was fetched afresh");
    const { gitDir } = again.vendored.worktree;
    if (isRepository(gitDir) && (await setAsideBrokenPacks(gitDir))) {
      remove(`${gitDir}/patchq-supplied`);
      await again.vendored.supply(
        again.upstream,
        await again.upstream.whole(again.vendored.applied()?.pin ?? again.manifest.pin),
      );
    }
    return work(again);
  }
}
