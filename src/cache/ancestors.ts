import { chunks } from "../base/collections.js";
import { objectReader, readCommits } from "../git/reader.js";
import { git } from "../git/run.js";

/**
 * A commit and each ancestor that a repository has, with their parents. Git cannot walk these in a checkout: it stops at
 * each pin, and beyond a pin it would fail at the first missing parent.
 */
export async function storedAncestors(gitDir: string, commit: string): Promise<Map<string, readonly string[]>> {
  const args = ["cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objecttype) %(objectname)"];
  const ids = (await git(args, { gitDir })).match(/(?<=^commit )\w+$/gm) ?? [];
  const [reader, stored] = [objectReader(gitDir), new Map<string, readonly string[]>()];
  for (const some of chunks(ids, 5000)) {
    for (const { id, parents } of await readCommits(reader, some)) stored.set(id, parents);
  }
  const found = new Map([[commit, stored.get(commit) ?? []]]);
  // The loop also visits the entries that it adds.
  for (const parents of found.values()) {
    for (const parent of parents) {
      const next = stored.get(parent);
      if (next) found.set(parent, next);
    }
  }
  return found;
}
