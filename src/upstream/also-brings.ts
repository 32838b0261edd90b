import type { Bytes } from "../base/bytes.js";
import { toText } from "../base/bytes.js";
import { baseName } from "../base/paths.js";
import { redact } from "../base/text.js";
import type { Cache } from "../cache/cache.js";
import type { CommitNode } from "../cache/history.js";
import { submodulesIn } from "../git/gitmodules.js";
import { readCommits } from "../git/reader.js";
import { git } from "../git/run.js";
import type { Commit, TreeEntry } from "../objects/model.js";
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

/** Of the commits that only the pin has, those with no twin among the target's. A rebased commit keeps its subject. */
export async function withoutTwin(
  { cache }: Upstream,
  pinOnly: readonly CommitNode[],
  targetOnly: readonly CommitNode[],
): Promise<Commit[]> {
  const read = (nodes: readonly CommitNode[]): Promise<Commit[]> =>
    readCommits(
      cache.reader,
      nodes.flatMap(({ id, parents }) => (parents.length > 1 ? [] : [id])),
    );
  const own = await read(pinOnly);
  const others = own.length > 0 ? await read(targetOnly) : [];
  const sources = ({ body }: Commit): string[] => body.match(/(?<=cherry picked from commit )[0-9a-f]{40}/g) ?? [];
  const known = new Set(others.flatMap((commit) => [commit.id, commit.subject, ...sources(commit)]));
  return own.filter((commit) => ![commit.id, commit.subject, ...sources(commit)].some((name) => known.has(name)));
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
