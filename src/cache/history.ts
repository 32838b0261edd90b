import { join } from "node:path";
import type { Bytes } from "../base/bytes.js";
import { addTo, chunks } from "../base/collections.js";
import { hashOf } from "../base/hash.js";
import { parseRawDiff } from "../git/changes.js";
import { readCommits } from "../git/reader.js";
import { git } from "../git/run.js";
import type { EntryChange, UpstreamCommit } from "../objects/model.js";
import { blobIds, EMPTY_TREE } from "../objects/tree.js";
import { readBytes } from "../system/files.js";
import { ALL_HISTORY, type Cache } from "./cache.js";

/** How deep a target is first fetched: enough for most bumps in one round trip. */
export const FIRST_DEPTH = 64;
const DEPTHS = [FIRST_DEPTH * 4, FIRST_DEPTH * 32, FIRST_DEPTH * 256, ALL_HISTORY];
const MOST_PATHSPEC_BYTES = 8000;

export interface CommitNode {
  id: string;
  parents: string[];
  committed: number;
}

/** The commits in `base..target`, oldest first. History is fetched in growing steps until that is certain. */
export async function between(cache: Cache, base: string, target: string): Promise<CommitNode[]> {
  // The last range from each base is kept. While the shallow boundary stays, its commits are sure to be here.
  const mark = `range-${base}`;
  const sealOf = (list: Bytes): string => hashOf(target, readBytes(join(cache.gitDir, "shallow")) ?? "", list);
  const [seal, kept = ""] = cache.mark(mark)?.split("\0") ?? [];
  if (seal === sealOf(kept)) return nodesIn(kept);
  const cached = await cache.reading(async () => {
    const list = await listCommits(cache.gitDir, ["--topo-order", "--reverse", target, `^${base}`]);
    const nodes = nodesIn(list);
    return (await isWhole(cache, nodes, base)) ? { nodes, saved: `${sealOf(list)}\0${list}` } : undefined;
  });
  if (cached) return cache.setMark(mark, cached.saved).then(() => cached.nodes);
  // Under the lock, because another process's fetch moves the shallow boundary. Nothing here may use the
  // cache's reader: it would join a round that may be waiting for this very lock.
  return cache.locked(async () => {
    for (const depth of DEPTHS) {
      const nodes = await revList(cache.gitDir, ["--topo-order", "--reverse", target, `^${base}`]);
      if (await isWhole(cache, nodes, base)) return nodes;
      await cache.deepen([base, target], depth);
    }
    return revList(cache.gitDir, ["--topo-order", "--reverse", target, `^${base}`]);
  });
}

/**
 * The range is whole when no shallow boundary lies inside it, and none of its commits can be an
 * ancestor of the base from beyond one. A descendant of the base cannot; otherwise the
 * base's boundaries must be older than all of the range.
 */
async function isWhole(cache: Cache, nodes: CommitNode[], base: string): Promise<boolean> {
  const boundaries = new Set(readBytes(join(cache.gitDir, "shallow"))?.split("\n"));
  if (boundaries.size === 0) return true;
  if (nodes.some((node) => boundaries.has(node.id))) return false;
  const descendants = new Set([base]);
  for (const node of nodes) if (node.parents.some((id) => descendants.has(id))) descendants.add(node.id);
  const doubtful = nodes.filter((node) => !descendants.has(node.id));
  if (doubtful.length === 0) return true;
  const oldest = doubtful.reduce((time, node) => Math.min(time, node.committed), Number.POSITIVE_INFINITY);
  const roots = await revList(cache.gitDir, ["--max-parents=0", base]);
  return roots.every((root) => root.committed < oldest || !boundaries.has(root.id));
}

export async function revList(gitDir: string, args: string[]): Promise<CommitNode[]> {
  return nodesIn(await listCommits(gitDir, args));
}

function listCommits(gitDir: string, args: string[]): Promise<Bytes> {
  return git(["rev-list", "--timestamp", "--parents", ...args, "--"], { gitDir });
}

function nodesIn(list: Bytes): CommitNode[] {
  return list
    .split("\n")
    .filter(Boolean)
    .map((line) => {
      const [time, id = "", ...parents] = line.split(" ");
      return { id, parents, committed: Number(time) };
    });
}

/**
 * Those of the commits that touch a wanted file. `rename` gives such a file's path in the vendored tree. `paths` has
 * every path for which it gives one, so that git need not open the other folders. `known` keeps what commits did to
 * those paths, for later calls with the same paths.
 */
export async function commitsTouching(
  cache: Cache,
  nodes: readonly CommitNode[],
  rename: (path: Bytes) => Bytes | undefined,
  paths: readonly Bytes[] = [],
  known: Map<string, EntryChange[]> = new Map(),
): Promise<UpstreamCommit[]> {
  const found = new Map<string, EntryChange[]>();
  const args = ["diff-tree", "--stdin", "--root", "-r", "-z", "--raw", "--no-renames", "--", ...pathspec(paths)];
  for (const batch of chunks(
    nodes.filter((node) => node.parents.length < 2 && !known.has(node.id)),
    5000,
  )) {
    const input = batch.map((node) => `${[node.id, ...node.parents].join(" ")}\n`).join("");
    for (const { commit = "", path, before, after } of parseRawDiff(await git(args, { gitDir: cache.gitDir, input }))) {
      const wanted = rename(path);
      if (wanted !== undefined) addTo(found, commit, { path: wanted, before, after });
    }
    for (const { id } of batch) known.set(id, found.get(id) ?? []);
  }
  const touched = nodes.map(({ id }) => id).filter((id) => known.get(id)?.length);
  const mergeOf = mergesBringing(nodes);
  const mergeIds = new Set(touched.flatMap((id) => mergeOf.get(id) ?? []));
  const [commits, merges] = await Promise.all([
    readCommits(cache.reader, touched),
    readCommits(cache.reader, [...mergeIds]),
  ]);
  const messages = new Map(merges.map(({ id, subject, body }) => [id, `${subject}\n${body}`]));
  return commits.map((commit) => ({
    ...commit,
    changes: known.get(commit.id) ?? [],
    mergeMessage: messages.get(mergeOf.get(commit.id) ?? ""),
  }));
}

/** Nothing, which stands for all files, unless the paths are plain text and few enough for any command line. */
function pathspec(paths: readonly Bytes[]): readonly string[] {
  const isFit = paths.join(" ").length <= MOST_PATHSPEC_BYTES && paths.every((path) => /^[ -[\]-~]+$/.test(path));
  return isFit ? paths : [];
}

/** For each commit of a side branch, the merge that brought it to the line of first parents below the newest commit. */
function mergesBringing(nodes: readonly CommitNode[]): Map<string, string> {
  const unvisited = new Map(nodes.map((node) => [node.id, node]));
  const mainline: CommitNode[] = [];
  for (let node = nodes.at(-1); node; node = unvisited.get(node.parents[0] ?? "")) {
    mainline.push(node);
    unvisited.delete(node.id);
  }
  const merges = new Map<string, string>();
  for (const merge of mainline.reverse()) {
    const pending = merge.parents.slice(1);
    for (const id of pending) {
      const node = unvisited.get(id);
      if (!node) continue;
      unvisited.delete(id);
      merges.set(id, merge.id);
      pending.push(...node.parents);
    }
  }
  return merges;
}

/** A commit's diff, limited to some files. */
export async function showCommit(
  cache: Cache,
  commit: string,
  parent: string | undefined,
  paths: readonly string[],
): Promise<Bytes> {
  const diff = (...flags: string[]): Promise<Bytes> =>
    git(["diff-tree", "-r", "--no-renames", ...flags, parent ?? EMPTY_TREE, commit, "--", ...paths], {
      gitDir: cache.gitDir,
    });
  const changes = [...parseRawDiff(await diff("-z", "--raw"))];
  await cache.reader.prefetch(blobIds(changes.flatMap((change) => [change.before, change.after])));
  return diff("-p");
}
