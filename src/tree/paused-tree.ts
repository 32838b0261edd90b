import { required } from "../base/collections.js";
import { isRepository, revParse } from "../git/repository.js";
import type { DiskChange } from "../git/worktree.js";
import type { Session } from "../session/session.js";
import type { Pause } from "../state/pause.js";
import { saveCopies } from "../state/saved.js";
import type { Position } from "../state/snapshot.js";
import { positionWithEdits } from "../working-copy/moves.js";
import { hasNoFiles } from "../working-copy/on-disk.js";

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

export function saveWork(
  { project, name, warnings }: Session,
  work: readonly Pick<DiskChange, "path" | "after">[],
  what = "the files as you left them are",
): void {
  const copies = work.map(({ path, after }) => ({ path, version: after }));
  warnings.push(...saveCopies(project, name, what, copies));
}
