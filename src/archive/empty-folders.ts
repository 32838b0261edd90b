// A commit cannot hold an archive's empty folders, so the cache lists them beside it.
import type { Bytes } from "../base/bytes.js";
import type { Cache } from "../cache/cache.js";

export function emptyFoldersOf(cache: Cache, commit: string | undefined): Bytes[] {
  return (commit && cache.mark(`folders-${commit}`)?.split("\0")) || [];
}

export async function recordEmptyFolders(cache: Cache, commit: string, folders: readonly Bytes[]): Promise<void> {
  if (folders.length > 0) await cache.setMark(`folders-${commit}`, folders.join("\0"));
}
