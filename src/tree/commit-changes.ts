import type { Bytes } from "../base/bytes.js";
import { type FileChange, isRegular } from "../base/version.js";
import { readCommits } from "../git/reader.js";
import { pairRenames } from "../merge/similarity.js";
import type { Commit, EntryChange, ObjectReader } from "../objects/model.js";
import { readChanges, Tree } from "../objects/tree.js";
import type { Description } from "../patch/model.js";
import type { Upstream } from "../upstream/upstream.js";

export interface CommitChanges {
  commit: Commit;
  changes: FileChange[];
}

/** Commits with what each does to its first parent. `subdir` makes paths relative to that folder. */
export async function readCommitChanges(
  reader: ObjectReader,
  ids: readonly string[],
  subdir = "",
): Promise<CommitChanges[]> {
  const treeOf = async (id: string | undefined): Promise<Tree> => {
    const [commit] = await readCommits(reader, id ? [id] : []);
    return (commit && (await new Tree(reader, commit.tree).folder(subdir))) ?? Tree.empty(reader);
  };
  const read = async (commit: Commit): Promise<CommitChanges> => {
    const [before, after] = await Promise.all([treeOf(commit.parents[0]), treeOf(commit.id)]);
    return { commit, changes: await loadChanges(reader, await before.changesTo(after)) };
  };
  return Promise.all((await readCommits(reader, ids)).map(read));
}

export function descriptionOf({ subject, body, author, date }: Commit): Description {
  return { subject, body, author, date };
}

/** Differences between two trees, with their contents. */
export async function loadChanges(reader: ObjectReader, changes: readonly EntryChange[]): Promise<FileChange[]> {
  return withRenames(await readChanges(reader, changes));
}

/** A patch that says "rename" still applies after upstream has changed the file; one that deletes and adds does not. */
export function withRenames(changes: FileChange[]): FileChange[] {
  const side = (has: "before" | "after", lacks: "before" | "after"): { path: Bytes; data: Bytes }[] =>
    changes.flatMap((change) =>
      isRegular(change[has]) && !change[lacks] ? [{ path: change.path, data: change[has].data }] : [],
    );
  const moves = pairRenames(side("before", "after"), side("after", "before"));
  const sources = new Map(
    changes.flatMap((change) => (moves.has(change.path) ? [[moves.get(change.path), change]] : [])),
  );
  return changes
    .filter((change) => !moves.has(change.path))
    .map((change) =>
      sources.has(change.path)
        ? { ...change, oldPath: sources.get(change.path)?.path, before: sources.get(change.path)?.before }
        : change,
    );
}

/** The part of some changes that lies in the tree. A rename across its edge is a deletion or a new file there. */
export function vendoredChanges({ isVendored }: Upstream, changes: readonly FileChange[]): FileChange[] {
  const unpaired = changes.flatMap(({ path, oldPath, before, after }): FileChange[] =>
    oldPath === undefined
      ? [{ path, before, after }]
      : [
          { path: oldPath, before },
          { path, after },
        ],
  );
  return withRenames(unpaired.filter(({ path }) => isVendored(path)));
}
