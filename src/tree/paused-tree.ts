import { required } from "../base/collections.js";
import { versionId } from "../base/version.js";
import { isRepository, revParse } from "../git/repository.js";
import type { DiskChange } from "../git/worktree.js";
import { writesOf } from "../replay/files.js";
import type { Session } from "../session/session.js";
import type { Pause } from "../state/pause.js";
import type { Position, StartingPoint } from "../state/snapshot.js";
import { positionWithEdits } from "../working-copy/moves.js";
import { hasNoFiles } from "../working-copy/on-disk.js";
import { storedByUser, unmergedByUser, userFilesOf } from "../working-copy/user-git.js";

export async function hasPausedTree({ workingCopy }: Session, { position }: Pause): Promise<boolean> {
  const { gitDir } = workingCopy.worktree;
  return isRepository(gitDir) && !hasNoFiles(workingCopy) && (await revParse(gitDir, position.content)) !== undefined;
}

export async function positionNow(session: Session, { position }: Pause, edits: DiskChange[]): Promise<Position> {
  const now = required(
    await positionWithEdits(session.workingCopy, {
      head: position.content,
      root: position.root,
      hasCommits: false,
      edits,
    }),
  );
  return { ...now, head: position.head };
}

/**
 * Where the operation began, with those of the `edits` since its pause that the host's git made, as by a pull. A file
 * that the operation changed and that is only staged may be an answer to a conflict.
 */
export async function withGitsFiles(
  { workingCopy, manifest }: Session,
  origin: StartingPoint,
  pause: Pause,
  edits: readonly DiskChange[],
): Promise<StartingPoint> {
  const { position } = origin;
  const user = position && edits.length > 0 && manifest.mode === "files" ? await userFilesOf(workingCopy) : undefined;
  if (!position || !user) return origin;
  const paths = edits.map(({ path }) => path);
  const stored = await storedByUser(workingCopy, paths);
  const own = new Set(
    (await workingCopy.worktree.diff(position.content, pause.position.content)).map(({ path }) => path),
  );
  const unmerged = await unmergedByUser(workingCopy);
  const gits = edits.filter(({ path, after }) => {
    const id = after && (stored.get(path) ?? versionId(after));
    if (user.committed.get(path) === id) return true;
    return !own.has(path) && (user.staged.get(path) === id || unmerged.has(path));
  });
  const state = { head: position.content, root: position.root, hasCommits: false, edits: gits };
  const { content } = required(await positionWithEdits(workingCopy, state));
  return { ...origin, position: { ...position, content } };
}

export function saveWork(session: Session, work: readonly DiskChange[]): void {
  session.save("the files as you left them are", writesOf(work));
}
