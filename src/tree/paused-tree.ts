import { required } from "../base/collections.js";
import { sameVersion, versionId } from "../base/version.js";
import { isRepository, revParse } from "../git/repository.js";
import type { DiskChange } from "../git/worktree.js";
import { Host } from "../host/host.js";
import { HostHistory } from "../host/host-history.js";
import { afterAbort } from "../promise/undo.js";
import { writesOf } from "../replay/files.js";
import type { Session } from "../session/session.js";
import type { Pause } from "../state/pause.js";
import type { Position, StartingPoint } from "../state/snapshot.js";
import { positionWithEdits, withEdits } from "../working-copy/moves.js";
import { hasNoFiles } from "../working-copy/on-disk.js";
import { storedByUser, unmergedByUser, userFilesOf } from "../working-copy/user-git.js";
import { versionsIn } from "./way-back.js";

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

/** Where the operation began. For `withGitsFiles`, it has the host's last commit. */
export async function notingHost({ project, workingCopy }: Session, origin: StartingPoint): Promise<StartingPoint> {
  const host = origin.hostHead || workingCopy.isQueueOfCommits ? undefined : await Host.of(project);
  return host ? { ...origin, hostHead: await new HostHistory(host).find("HEAD") } : origin;
}

/** The position `back`, with what the host's git has brought into the paused tree, as by a pull. */
export async function withGitsFiles(
  session: Session,
  back: Position,
  { origin, position }: Pause,
  edits: readonly DiskChange[],
): Promise<Position> {
  const { workingCopy } = session;
  const user = edits.length > 0 && !workingCopy.isQueueOfCommits ? await userFilesOf(workingCopy) : undefined;
  if (!user) return back;
  const [paths, { head, content } = back] = [edits.map(({ path }) => path), origin.position];
  const commits = { unedited: head, found: content, paused: position.content, back: back.content };
  const [stored, unmerged] = [await storedByUser(workingCopy, paths), await unmergedByUser(workingCopy)];
  const [then, last] = [await user.versions(origin.hostHead ?? "HEAD", paths), await user.versions("HEAD", paths)];
  const changes = (await versionsIn(session, paths, commits)).flatMap((file, n) => {
    const [{ path }, now] = [file, edits[n]?.after];
    const id = now && (stored.get(path) ?? versionId(now));
    // In a file that the operation changed, what is only staged may be an answer.
    const isStaged = unmerged.has(path) || (user.isMerging() && user.staged.get(path) === id);
    const isGits = user.committed.get(path) === id || (isStaged && sameVersion(file.found, file.paused));
    const after = afterAbort({
      ...file,
      now,
      committedThen: origin.hostHead ? then[n] : file.found,
      committed: isGits ? now : last[n],
    });
    return sameVersion(after, file.back) ? [] : { path, after };
  });
  return { ...back, content: await withEdits(workingCopy, back.content, changes) };
}

export function saveWork(session: Session, work: readonly DiskChange[]): void {
  session.save("the files as you left them are", writesOf(work));
}
