import fs from "node:fs";
import { dirname } from "node:path";
import { type Bytes, fromText } from "../base/bytes.js";
import type { Progress } from "../base/progress.js";
import { clearGitLocks, isRepository } from "../git/repository.js";
import { JOURNAL, type Project, STATE } from "../manifest/project.js";
import type { Problem } from "../report/schema.js";
import { type FileWrite, partsOf } from "../state/file-write.js";
import { saveCopies, saveFromDisk } from "../state/saved.js";
import { ifPossible, listFolder, readBytes, writeAtomic } from "../system/files.js";
import { Folder } from "../system/folder.js";
import { withLock } from "../system/lock.js";
import type { Checkout } from "../working-copy/model.js";
import { checkoutDiff } from "../working-copy/moves.js";
import { flushSaved } from "./durable.js";
import { pendingTransaction, perform, workingCopyFor } from "./transaction.js";

export interface Listeners {
  progress?: Progress;
  /** Told at once of an interrupted change that was finished and of work that was saved, even if the operation then fails. */
  onRecovery?: (warning: Problem) => void;
}

/** Runs `work` as the project's only writer, after finishing whatever an earlier run left half done. */
export function withProjectLock<T>(
  project: Project,
  work: (notes: Problem[]) => Promise<T>,
  listeners: Listeners = {},
): Promise<T> {
  return withBareLock(project, async () => work(await recover(project, listeners)), listeners);
}

/** Whether anyone has ever written here, and this user may. */
export function mayLock(project: Project): boolean {
  const isWritable = (): boolean => {
    fs.accessSync(project.path(STATE), fs.constants.W_OK);
    return true;
  };
  return ifPossible(isWritable) ?? false;
}

/** Takes the lock and leaves the journal alone, for repairing what a journal depends on. */
export async function withBareLock<T>(project: Project, work: () => Promise<T>, { progress }: Listeners): Promise<T> {
  project.assertWritable(JOURNAL);
  fs.mkdirSync(project.path(STATE), { recursive: true });
  const locked = (): Promise<T> => {
    if (!readBytes(project.path(`${STATE}/.gitignore`))) writeAtomic(project.path(`${STATE}/.gitignore`), "*\n");
    return work();
  };
  return withLock(project.path(`${STATE}/lock`), locked, {
    waiting: (holder) => progress?.(`Waiting for ${holder}, which is at work in this project`, undefined, "waiting"),
    waited: () => progress?.(),
    abandoned(gitDir) {
      // A cache's locks are cleared under its own lock.
      const isOwn = project.relative(gitDir) !== undefined && !fs.existsSync(`${gitDir}/generation`);
      if (isOwn && isRepository(gitDir)) clearGitLocks(gitDir);
    },
  });
}

/** Finishes an interrupted transaction. Anything that someone changed since is saved before it is overwritten. */
async function recover(project: Project, { onRecovery }: Listeners): Promise<Problem[]> {
  const transaction = pendingTransaction(project);
  if (!transaction) return [];
  const { tree, move: begun } = transaction;
  const notes: Problem[] = [];
  const tell = (warnings: Problem[]): void => {
    notes.push(...warnings);
    for (const warning of warnings) onRecovery?.(warning);
  };
  const checkout = begun && whatIsLeftOf(project, begun);
  const files = transaction.files.filter(({ path }) => checkout || dirname(path) !== begun?.gitDir);
  const workingCopy = checkout && workingCopyFor(project, tree, checkout);
  const diff = checkout && workingCopy && (await checkoutDiff(workingCopy, checkout));
  let obstacles: Bytes[] = [];
  if (checkout && workingCopy && diff) {
    const { worktree } = workingCopy;
    for (const { gitDir } of new Set([worktree, workingCopy.ownRepository() ?? worktree])) clearGitLocks(gitDir);
    tell(await workingCopy.saveCommits(checkout, [begun?.from?.head, begun?.from?.root]));
    const disk = new Folder(worktree.folder);
    obstacles = worktree.inTheWay(diff.files);
    tell(
      saveFromDisk(project, tree, "files in the tree that an interrupted change had to replace are", disk, obstacles),
    );
  }
  tell(saveEdited(project, tree, files));
  await flushSaved(project);
  // After a power cut, a file may lack its bytes and still have the size and time by which git takes it for written.
  if (workingCopy) new Folder(workingCopy.worktree.folder).delete(obstacles);
  await perform(project, { tree, files, move: checkout }, diff);
  tell([{ code: "recovered", message: `finished an interrupted change to ${tree}` }]);
  return notes;
}

/** A tree that was deleted since is written whole, and one whose repository went too is left to `apply`. */
function whatIsLeftOf(project: Project, checkout: Checkout): Checkout | undefined {
  if (!isRepository(project.path(checkout.gitDir))) return undefined;
  return listFolder(project.path(checkout.folder)).every((name) => name === ".git")
    ? { ...checkout, from: undefined }
    : checkout;
}

function saveEdited(project: Project, tree: string, files: readonly FileWrite[]): Problem[] {
  const edited = files.flatMap(({ path, before, after }) => {
    const data = readBytes(project.path(path));
    const isEdited = data !== undefined && ![before, after].some((side) => side && partsOf(side).join("") === data);
    return isEdited ? [{ path: fromText(path), version: { mode: "100644" as const, data } }] : [];
  });
  return saveCopies(project, tree, "files that were edited after a change was interrupted are", edited);
}
