// Gives a tree what unpacking its archive would have given it, and a commit cannot hold.
import fs from "node:fs";
import type { Bytes } from "../base/bytes.js";
import { baseName } from "../base/paths.js";
import type { Worktree } from "../git/worktree.js";
import { unsafeReason } from "../patch/path.js";
import { ifPossible, pathIn } from "../system/files.js";
import { Folder } from "../system/folder.js";
import type { TreeChange, Unpacked } from "./source.js";

/** The inputs and outputs of autotools, which are all made from one another. */
const AUTOTOOLS = /^(configure(\.ac)?|stamp-h\d*)$|\.(am|m4|in|hin)$/;

/** Runs `write`, which changes the files of a tree, and adds the rest. After `onIdle` it mostly reads. Safe to repeat. */
export async function checkOutUnpacked(
  worktree: Worktree,
  change: TreeChange,
  folders: Unpacked,
  { write, onIdle }: { write: () => Promise<void>; onIdle: () => void },
): Promise<void> {
  const { to, written } = change;
  const foldersOf = (side: keyof Unpacked): Bytes[] => folders[side].filter((path) => !unsafeReason(path));
  // The old ones go first, since a file may take the place of one. A folder that is no longer empty stays.
  const [disk, wanted] = [new Folder(worktree.folder), new Set(foldersOf("to"))];
  const files = new Set(written);
  disk.delete(
    foldersOf("from").filter((path) => (!wanted.has(path) || files.has(path)) && disk.stat(path)?.isDirectory()),
  );
  await write();
  if (to && written.length > 0) await setOneTime(worktree, change, onIdle);
  const after = new Folder(worktree.folder);
  for (const path of wanted) {
    if (after.blocker(path) === undefined && !after.stat(path))
      fs.mkdirSync(pathIn(worktree.folder, path), { recursive: true });
  }
}

/**
 * Git writes files in the order of their names, so `configure` is older than `configure.ac`, and make reruns automake.
 * With one time for all, nothing is older than its source. That time is now, so a build sees that the files changed.
 */
export function filesToTouch({ from, to, written }: TreeChange, all: readonly Bytes[]): readonly Bytes[] {
  return from === to || written.length === 0 ? withGenerated(written, all) : all;
}

/** Git then hashes each of these files again. Only that tells an edit which was made meanwhile from the new time. */
async function setOneTime(worktree: Worktree, change: TreeChange, onIdle: () => void): Promise<void> {
  const paths = filesToTouch(change, change.from ? await worktree.tracked() : change.written);
  const disk = new Folder(worktree.folder);
  // Git has just seen to it that no symlink lies on the way to these.
  const written = new Set(change.written);
  const now = Date.now() / 1000;
  for (const path of paths)
    if (written.has(path) || disk.blocker(path) === undefined)
      ifPossible(() => fs.lutimesSync(pathIn(worktree.folder, path), now, now));
  onIdle();
  await worktree.git(["update-index", "-q", "--refresh"], { allow: [1, 128], writes: true });
}

/** When only patches changed, a new time for every file would rebuild everything. */
function withGenerated(written: readonly Bytes[], tracked: readonly Bytes[]): Bytes[] {
  const isAutotools = (path: Bytes): boolean => AUTOTOOLS.test(baseName(path));
  const stemOf = (path: Bytes): Bytes => path.replace(/\.[^./]*$/, "");
  // As parse.c is made from parse.y, and manual.info from manual.texi.
  const stems = new Set(written.filter((path) => !/\.(c|cc|cpp|h|hpp)$/.test(path)).map(stemOf));
  const hasAutotools = written.some(isAutotools);
  return [...written, ...tracked.filter((path) => stems.has(stemOf(path)) || (hasAutotools && isAutotools(path)))];
}
