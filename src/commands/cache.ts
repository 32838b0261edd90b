import { type CacheEntry, cacheRoot, deleteCache, finishDeletions, listCaches } from "../git/cache-folder.js";

export interface CacheOptions {
  /** Delete the upstreams that were not used for this many days; 0 deletes all. */
  pruneDays?: number;
}

export interface CacheListing {
  version: 1;
  path: string;
  upstreams: (CacheEntry & { pruned: boolean })[];
}

/** What the cache holds. Pruning is always safe: checkouts keep their own links to what they need. */
export async function cache({ pruneDays }: CacheOptions = {}): Promise<CacheListing> {
  const isOld = ({ lastUsed }: CacheEntry): boolean =>
    pruneDays !== undefined && (pruneDays === 0 || Date.now() - Date.parse(lastUsed) >= pruneDays * 86_400_000);
  const upstreams = listCaches().map((entry) => ({ ...entry, pruned: isOld(entry) }));
  for (const { path, pruned } of upstreams) if (pruned) await deleteCache(path);
  if (pruneDays !== undefined) await finishDeletions();
  return { version: 1, path: cacheRoot(), upstreams };
}
