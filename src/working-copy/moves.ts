// Where a tree stands, and what must change to move it.
import { folded } from "../base/names.js";
import { allInOrder } from "../base/turn.js";
import { writeCommits } from "../git/commits.js";
import type { TreeDiff } from "../git/worktree.js";
import type { EntryChange } from "../objects/model.js";
import { EMPTY_TREE } from "../objects/tree.js";
import type { Position } from "../state/snapshot.js";
import { foldsCase } from "../system/file-system.js";
import type { Checkout, TreeState } from "./model.js";
import type { WorkingCopy } from "./working-copy.js";

/** Where a tree stands. Its edits become a commit, so that they can be moved from and brought back. */
export async function positionWithEdits(
  workingCopy: WorkingCopy,
  { head, root, edits }: TreeState,
): Promise<Position | undefined> {
  if (!head) return undefined;
  const content = await withEdits(workingCopy, head, edits);
  return { root: root ?? head, head, content, gitlink: await workingCopy.gitlink() };
}

/** A commit with some edits on top of `head`, or that commit itself if there are none. */
export async function withEdits({ worktree }: WorkingCopy, head: string, edits: TreeState["edits"]): Promise<string> {
  const changes = edits.map(({ path, after }) => ({ path, after }));
  const commits = edits.length > 0 ? [{ description: { subject: "Edits in the tree", body: "" }, changes }] : [];
  return (await writeCommits(worktree.gitDir, head, commits))[0]?.commit ?? head;
}

export async function checkoutDiff(
  workingCopy: WorkingCopy,
  { from, to }: Pick<Checkout, "from" | "to">,
): Promise<TreeDiff> {
  const { worktree, isKept } = workingCopy;
  const end = to?.content ?? EMPTY_TREE;
  const [files, index] = await allInOrder([worktree.diff(from?.content, end), worktree.indexAgainst(end)]);
  const own = files.filter(({ path }) => !isKept(path));
  return { files: [...own, ...(await twinsLeftBy(workingCopy, own, end))], index };
}

/** Deleting one of two names that are one file deletes the other, which must then be written again. */
async function twinsLeftBy(
  { worktree, isKept }: WorkingCopy,
  changes: readonly EntryChange[],
  end: string,
): Promise<EntryChange[]> {
  const gone = new Set(changes.flatMap(({ path, after }) => (after ? [] : [folded(path)])));
  if (gone.size === 0 || !foldsCase(worktree.folder)) return [];
  const changed = new Set(changes.map(({ path }) => path));
  const left = (await worktree.diff(undefined, end)).filter(({ path }) => gone.has(folded(path)));
  return left.flatMap(({ path, after }) => (changed.has(path) || isKept(path) ? [] : [{ path, before: after, after }]));
}
