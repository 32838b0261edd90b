interface Node {
  id: string;
  parents: string[];
}

/**
 * From the commits in `base..target`, those in `base..tip`, in the order of `git rev-list --topo-order --reverse`.
 * Nothing if `tip` is not among them.
 */
export function rangeUpTo<T extends Node>(commits: ReadonlyMap<string, T>, tip: string): T[] | undefined {
  const newest = commits.get(tip);
  if (!newest) return undefined;
  const children = new Map<string, number>([[tip, 0]]);
  for (const id of children.keys()) {
    for (const parent of commits.get(id)?.parents ?? []) children.set(parent, (children.get(parent) ?? 0) + 1);
  }
  const [range, ready] = [[] as T[], [newest]];
  for (let commit = ready.pop(); commit; commit = ready.pop()) {
    range.push(commit);
    for (const id of commit.parents) {
      const [parent, left] = [commits.get(id), (children.get(id) ?? 0) - 1];
      children.set(id, left);
      if (parent && left === 0) ready.push(parent);
    }
  }
  return range.reverse();
}
