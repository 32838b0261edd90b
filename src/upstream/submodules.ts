import { type Bytes, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import type { Cache } from "../cache/cache.js";
import { joinAddress, submodulesIn } from "../git/gitmodules.js";
import { treeOf } from "../git/reader.js";
import { git } from "../git/run.js";
import type { Tree } from "../objects/tree.js";

export interface Submodule {
  /** From the top of upstream. */
  path: Bytes;
  tree: string;
  url: string;
  commit: string;
}

/** Fetches the submodules of a tree that are wanted, and theirs, and says where each one's files go. */
export async function submoduleGrafts(
  cache: Cache,
  fetch: (url: string, commit: string) => Promise<unknown>,
  tree: Tree,
  url: string,
  isWanted: (path: Bytes) => boolean,
  prefix: Bytes = "",
): Promise<Submodule[]> {
  const [listing] = await tree.versions([".gitmodules"]);
  if (!listing) return [];
  const settings = await git(["config", "-z", "--list", "--no-includes", "--file", "-"], {
    gitDir: cache.gitDir,
    input: listing.data,
  });
  const grafts: Submodule[] = [];
  for (const [name, { url: address, isOptional }] of submodulesIn(settings)) {
    const [entry, path] = [await tree.entry(name), prefix + name];
    if (entry?.mode !== "160000" || isOptional || !isWanted(path)) continue;
    const own = resolveAddress(url, toText(address));
    await fetch(own, entry.id);
    const inner = await treeOf(cache.reader, entry.id);
    await cache.complete(inner.id, entry.id);
    grafts.push(
      { path, tree: inner.id, url: own, commit: entry.id },
      ...(await submoduleGrafts(cache, fetch, inner, own, isWanted, `${path}/`)),
    );
  }
  return grafts;
}

/** A remote upstream may not point at this machine's files or at a transport helper. */
export function resolveAddress(parent: string, address: string): string {
  const resolved = joinAddress(parent, address);
  const isRemote = (url: string): boolean => /^(https?|ssh|git):\/\/|^[\w.@-]{2,}:(?!:|\/\/)/.test(url);
  if (isRemote(resolved) || !isRemote(parent)) return resolved;
  throw new PatchqError("unsafe-path", `upstream's .gitmodules names ${address}, which is no network address`);
}
