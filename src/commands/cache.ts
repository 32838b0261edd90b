import { PatchqError } from "../base/error.js";
import { type CacheEntry, cacheRoot, deleteCache, finishDeletions, listCaches } from "../cache/cache-folder.js";

export interface CacheOptions {
  /** Where a relative `cacheDir` starts. */
  cwd?: string;
  /** Prune the upstreams that were not used for this many days; 0 prunes all. */
  days?: number;
  /** Prune everything. */
  all?: boolean;
  /** The same as `days`. */
  pruneDays?: number;
}

export interface CacheListing {
  version: 1;
  path: string;
  upstreams: (CacheEntry & { pruned: boolean })[];
}

/** What the cache holds. Pruning is always safe: checkouts keep their own links to what they need. */
export async function cache(options: CacheOptions = {}): Promise<CacheListing> {
  const days = options.all ? 0 : (options.days ?? options.pruneDays);
  if (days !== undefined && !(typeof days === "number" && days >= 0))
    throw new PatchqError("usage", "days must be a number, 0 or more");
  const isOld = ({ lastUsed }: CacheEntry): boolean =>
    days !== undefined && (days === 0 || Date.now() - Date.parse(lastUsed) >= days * 86_400_000);
  const upstreams = listCaches().map((entry) => ({ ...entry, pruned: isOld(entry) }));
  for (const { path, pruned } of upstreams) if (pruned) await deleteCache(path);
  if (days !== undefined) await finishDeletions();
  return { version: 1, path: cacheRoot(), upstreams };
}
