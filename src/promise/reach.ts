import type { Bytes } from "../base/bytes.js";
import { addTo } from "../base/collections.js";
import { foldersAbove } from "../base/paths.js";
import { patchPaths } from "../patch/apply.js";
import { diffLines } from "../patch/diff.js";
import type { Patch } from "../patch/model.js";

interface Listed {
  patch: Patch;
  entry: { when?: string[] };
}

/**
 * The files that can differ between two queues on one upstream, or that are `asked` to. Every patch that names one of them
 * has all its files among them. The other patches are the same, in the same order, so they need not be applied.
 */
export function reachOf(old: readonly Listed[], now: readonly Listed[], asked: readonly Bytes[]): Set<Bytes> {
  const numbers = new Map([...old, ...now].map(({ patch }, number) => [patch, number]));
  const names = (queue: readonly Listed[]): string[] =>
    queue.map(({ patch, entry }) => `${numbers.get(patch)} ${entry.when}\n`);
  const changed = diffLines(names(old), names(now)).flatMap(({ a, b }) => [
    ...old.slice(a.start, a.end),
    ...now.slice(b.start, b.end),
  ]);
  const reach = new Set([...asked, ...changed.flatMap(({ patch }) => patchPaths(patch))]);
  const all = [...numbers.keys()].map(patchPaths);
  const named = new Set([...reach, ...all.flat()]);
  const groups = new Map<Bytes, Bytes[][]>();
  for (const paths of all) {
    // A file and a folder of one name are in each other's way.
    const group = [...paths, ...paths.flatMap(foldersAbove).filter((folder) => named.has(folder))];
    for (const path of group) addTo(groups, path, group);
  }
  const seen = new Set<Bytes[]>();
  for (const path of reach) {
    for (const group of groups.get(path) ?? []) {
      if (!seen.has(group)) for (const other of group) reach.add(other);
      seen.add(group);
    }
  }
  return reach;
}
