// Where `undo` and `--abort` take a tree when the queue has changed since their operation, as by a pull.

import type { Bytes } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { type FileVersion, sameVersion } from "../base/version.js";
import { readCommits } from "../git/reader.js";
import type { DiskChange } from "../git/worktree.js";
import { samePlace, withTrueName } from "../manifest/pin.js";
import { mergeWholeFiles } from "../merge/pick.js";
import { Tree } from "../objects/tree.js";
import { breachesOfUndo } from "../promise/undo.js";
import { findRecipeBase } from "../queue/recipe/base.js";
import { applyQueueAt } from "../queue/replay-queue.js";
import type { Write } from "../replay/model.js";
import type { Session } from "../session/session.js";
import { saveBranch } from "../state/saved.js";
import { encodeSnapshot, type Position, type Snapshot, type StartingPoint, snapshotAt } from "../state/snapshot.js";
import { withEdits } from "../working-copy/moves.js";
import { snapshotOf } from "./snapshot.js";

export interface WayBack extends StartingPoint {
  position: Position;
  /** Edited files, as the operation found them, that do not merge with the later changes and so are left out. */
  clashes: Write[];
}

/** The session's queue with the edits that the operation found. Nothing, if that queue does not apply. */
export async function wayBack(session: Session, origin: StartingPoint): Promise<WayBack | undefined> {
  const { workingCopy, manifest } = session;
  const [found, was] = [origin.position, snapshotAt(origin)];
  const snapshot = await queueSnapshot(session, was?.variants ?? [], was?.editing);
  if (!snapshot) return undefined;
  const { root, head } = snapshot;
  const applied = { data: encodeSnapshot(snapshot) };
  if (!found) return { position: { root, head, content: head }, applied, clashes: [] };
  // In a checkout, a person's commits are on top of the snapshot.
  const hasCommits = workingCopy.isQueueOfCommits && was !== undefined && ![was.head, found.root].includes(found.head);
  const unedited = hasCommits ? was.head : found.head;
  if (unedited === head) return { position: found, applied, clashes: [] };
  const paths = (await workingCopy.worktree.diff(unedited, found.content)).map(({ path }) => path);
  const changes: DiskChange[] = [];
  const clashes: Write[] = [];
  for (const file of await versionsIn(session, paths, { left: unedited, found: found.content, now: head })) {
    // An edit that the queue has gained since is no edit any more.
    if (sameVersion(file.now, file.found)) continue;
    const merged = mergeWholeFiles(file.left, file.now, file.found);
    if (merged && breachesOfUndo([{ ...file, result: merged.value }]).length === 0)
      changes.push({ path: file.path, after: merged.value });
    else clashes.push({ path: file.path, version: file.found });
  }
  if (hasCommits) session.warnings.push(await saveBranch(workingCopy.worktree.gitDir, manifest.tree, found.head));
  const gitlink = found.gitlink && (root === found.root ? found.gitlink : snapshot.pin.id);
  return { position: { root, head, content: await withEdits(workingCopy, head, changes), gitlink }, applied, clashes };
}

/** The commits of the queue on what it was written on. Nothing, if it does not apply. */
export async function queueSnapshot(
  session: Session,
  variants: readonly string[],
  upTo?: string,
): Promise<Snapshot | undefined> {
  await findRecipeBase(session);
  const { upstream, manifest, base, recordedBase } = session;
  const revision = await upstream.whole(
    samePlace(base, manifest.pin) ? withTrueName(manifest.pin, recordedBase) : base,
  );
  const atBase = await applyQueueAt(session, revision, variants);
  return atBase.failsAtBase ? undefined : snapshotOf(session, atBase, upTo);
}

/** Some files, as each of several commits of the tree has them. */
export async function versionsIn<Key extends string>(
  { workingCopy: { worktree } }: Session,
  paths: readonly Bytes[],
  commits: Record<Key, string>,
): Promise<({ path: Bytes } & Record<Key, FileVersion | undefined>)[]> {
  const roots = await readCommits(worktree.reader, Object.values<string>(commits));
  const columns = await Promise.all(roots.map(({ tree }) => new Tree(worktree.reader, tree).versions(paths)));
  return paths.map((path, row) => {
    const versions = Object.keys(commits).map((key, column) => [key, required(columns[column])[row]]);
    return { path, ...Object.fromEntries(versions) };
  });
}
