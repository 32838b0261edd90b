import type { Bytes } from "../base/bytes.js";
import { toText } from "../base/bytes.js";
import { baseName } from "../base/paths.js";
import { redact } from "../base/text.js";
import type { Cache } from "../cache/cache.js";
import { submodulesIn } from "../git/gitmodules.js";
import { git } from "../git/run.js";
import type { TreeEntry } from "../objects/model.js";
import type { Tree } from "../objects/tree.js";
import type { AlsoBrings } from "../report/schema.js";
import type { Revision } from "./source.js";
import type { Upstream } from "./upstream.js";

const LICENSE_NAME =
  /^((un)?licen[cs]es?|copying\d*|copyright|notices?|patents|third[-_]?party[-_\w]*)([-._][\w.+-]*)?$/i;
const SOURCE_ENDING = /\.(c|cc|cpp|h|hpp|py|js|ts|go|rs|java|rb|sh|cmake|bzl|ya?ml|json|toml|in)$/i;

/** The submodules and licence files that differ between two revisions. */
export async function changedBeside(
  { cache }: Upstream,
  pin: Revision,
  target: Revision,
): Promise<Omit<AlsoBrings, "lostCommits">> {
  const changes = await pin.tree.manyChangesTo(target.tree);
  const kindOf = (before: unknown, after: unknown): "added" | "changed" | "removed" =>
    !before ? "added" : after ? "changed" : "removed";
  const licenses = changes.filter(({ path, before, after }) => isLicense(path) && before?.id !== after?.id);

  const gitlink = (entry?: TreeEntry): string | undefined => (entry?.mode === "160000" ? entry.id : undefined);
  const moved = new Map(
    changes.filter(({ before, after }) => gitlink(before) || gitlink(after)).map((change) => [change.path, change]),
  );
  const hasNewSettings = changes.some(({ path }) => path === ".gitmodules");
  const [old, now] = await Promise.all(
    [pin, target].map(({ tree }) => (hasNewSettings ? urlsIn(cache, tree) : new Map<Bytes, string>())),
  );
  const rehomed = [...(now ?? [])].flatMap(([path, url]) => (old?.has(path) && old.get(path) !== url ? [path] : []));
  const submodules = [...new Set([...moved.keys(), ...rehomed])].map((path) => {
    const [from, to] = [gitlink(moved.get(path)?.before), gitlink(moved.get(path)?.after)];
    const urls = old?.get(path) === now?.get(path) ? {} : { fromUrl: old?.get(path), toUrl: now?.get(path) };
    return { path: toText(path), change: moved.has(path) ? kindOf(from, to) : "changed", from, to, ...urls };
  });
  return {
    submodules,
    licenses: licenses.map(({ path, before, after }) => ({ path: toText(path), change: kindOf(before, after) })),
  };
}

function isLicense(path: Bytes): boolean {
  const name = baseName(path);
  return (
    (LICENSE_NAME.test(name) && !SOURCE_ENDING.test(name) && !/^third[-_]?party$/i.test(name)) ||
    /(^|\/)LICENSES\//.test(path)
  );
}

async function urlsIn({ gitDir }: Cache, tree: Tree): Promise<Map<Bytes, string>> {
  const [listing] = await tree.versions([".gitmodules"]);
  const args = ["config", "-z", "--list", "--no-includes", "--file", "-"];
  // A file that git cannot read names no submodule.
  const settings = listing ? await git(args, { gitDir, input: listing.data, allow: [128] }) : "";
  return new Map([...submodulesIn(settings)].map(([path, { url }]) => [path, redact(toText(url))]));
}
