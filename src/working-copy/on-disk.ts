// A tree's folder, and the names that its file system can hold.
import { folded, isAscii, twinsAmong } from "../base/names.js";
import { shellWord } from "../base/text.js";
import type { DiskChange } from "../git/worktree.js";
import { type Destination, foldsCase, requireDistinct } from "../system/file-system.js";
import { listFolder } from "../system/files.js";
import { Folder } from "../system/folder.js";
import { trackedByUser } from "./user-git.js";
import type { WorkingCopy } from "./working-copy.js";

/** The host's own files do not count. */
export function hasNoFiles({ worktree: { folder }, settings, isKept }: WorkingCopy): boolean {
  if (settings.keep.length === 0) return listFolder(folder).every((name) => name === ".git");
  return new Folder(folder).list().every(isKept);
}

/** The tree as a place for files, whose file system may not hold them all. */
export function asDestination({ settings, worktree, takesFilters, manifestFile }: WorkingCopy): Destination {
  const move = `put ${settings.tree} on a file system that has these names, such as a case-sensitive volume`;
  const filter = `or leave files out with \`exclude\` in ${manifestFile}, and run: patchq apply ${shellWord(settings.name)} --force`;
  return { folder: worktree.folder, shown: settings.tree, hint: takesFilters ? `${move}\n${filter}` : move };
}

/** Refuses edits to a file that has two names, since its bytes may be those of the other. */
export async function requireOwnBytes(workingCopy: WorkingCopy, edits: readonly DiskChange[]): Promise<void> {
  if (edits.length === 0) return;
  const { worktree } = workingCopy;
  const names = new Set(edits.map(({ path }) => folded(path)));
  if (!foldsCase(worktree.folder) && edits.every(({ path }) => isAscii(path))) return;
  for (const paths of [await worktree.tracked(), await trackedByUser(workingCopy)])
    requireDistinct(asDestination(workingCopy), twinsAmong(paths.filter((path) => names.has(folded(path)))));
}
