import { sure } from "../base/collections.js";
import { isRepository, revParse } from "../git/repository.js";
import type { DiskChange } from "../git/worktree.js";
import type { Position } from "../project/move.js";
import type { Pause } from "../project/plan.js";
import { saveCopies } from "../project/saved.js";
import type { Session } from "./session.js";

export async function hasPausedTree({ vendored }: Session, { position }: Pause): Promise<boolean> {
  const { gitDir } = vendored.worktree;
  return isRepository(gitDir) && !vendored.isEmpty() && (await revParse(gitDir, position.content)) !== undefined;
}

export async function positionNow(session: Session, { position }: Pause, edits: DiskChange[]): Promise<Position> {
  const now = sure(
    await session.vendored.position({ head: position.content, root: position.root, hasCommits: false, edits }),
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
