// Where files cannot tell their modes, a mode changes only in an index, as with `git add --chmod`.

import type { Bytes } from "../base/bytes.js";
import { allInOrder } from "../base/turn.js";
import { type KeptModes, type Mode, trueMode, versionId } from "../base/version.js";
import { changesFrom } from "../git/disk-changes.js";
import type { DiskChange, Worktree } from "../git/worktree.js";
import { Folder } from "../system/folder.js";
import { keptModesOf, stagedByUser } from "./user-git.js";
import type { WorkingCopy } from "./working-copy.js";

/** How the files on disk differ from a commit, with modes from the index where the disk cannot tell them. */
export async function editsWithModes(
  workingCopy: WorkingCopy,
  commit: string,
  named: readonly Bytes[],
): Promise<DiskChange[]> {
  const { worktree } = workingCopy;
  const [edits, staged] = await allInOrder([changesFrom(worktree, commit, named), stagedByUser(workingCopy)]);
  const hasNewMode = edits.some(({ before, after }) => after && after.mode !== before?.mode);
  if (!hasNewMode && !staged) return edits;
  const kept = await keptModesOf(workingCopy);
  if (kept.executable && kept.symlinks) return edits;
  const snapshot = workingCopy.snapshot();
  const isPartial = snapshot !== undefined && (snapshot.editing !== undefined || snapshot.head !== commit);
  return withStagedModes(worktree, commit, edits, kept, staged ?? new Map(), isPartial);
}

/**
 * The edits from a commit, with the modes that are staged in place of those on disk. `byUser` are in the user's git. They
 * belong to the whole queue, so part of the way through it they count only for new files.
 */
async function withStagedModes(
  worktree: Worktree,
  commit: string,
  edits: readonly DiskChange[],
  kept: KeptModes,
  byUser: ReadonlyMap<Bytes, Mode>,
  isPartial: boolean,
): Promise<DiskChange[]> {
  // A pause and `undo` stage the modes that they write.
  const own = await worktree.staged();
  const byPatchq = new Map(
    own.flatMap(({ path, before, after }) => (after && after.mode !== before?.mode ? [[path, after.mode]] : [])),
  );
  const edited = new Set(edits.map(({ path }) => path));
  const entries = byUser.size > 0 && !isPartial ? await worktree.diff(undefined, commit) : [];
  const entryOf = new Map(entries.map(({ path, after }) => [path, after]));
  const disk = new Folder(worktree.folder);
  const onlyStaged = [...byUser].flatMap(([path, mode]): DiskChange[] => {
    const before = entryOf.get(path);
    const after = before && before.mode !== mode && !edited.has(path) ? disk.read(path) : undefined;
    return after ? [{ path, before, after }] : [];
  });
  return [...edits, ...onlyStaged].flatMap(({ path, before, after }) => {
    if (!after) return [{ path, before }];
    const staged = byPatchq.get(path) ?? (before && isPartial ? undefined : byUser.get(path));
    const mode = trueMode(after.mode, staged ?? before?.mode, kept);
    return mode === before?.mode && versionId(after) === before.id ? [] : [{ path, before, after: { ...after, mode } }];
  });
}
