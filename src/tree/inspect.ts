import { ignoring, PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { Host } from "../host/host.js";
import { HostHistory } from "../host/host-history.js";
import { everyVariant } from "../manifest/manifest.js";
import { openAtRevision } from "../queue/at-revision.js";
import { applyQueueAt, needsNoPerson, type QueueResult, replayAtPin } from "../queue/replay-queue.js";
import type { Session } from "../session/session.js";
import { otherManifests } from "../session/shared-folder.js";
import type { Snapshot } from "../state/snapshot.js";
import type { InspectOptions, TreeState } from "../working-copy/model.js";
import { workingCopyOf } from "../working-copy/modes.js";
import { hasNoFiles, requireOwnBytes } from "../working-copy/on-disk.js";
import { snapshotOf } from "./snapshot.js";

/** How the tree differs from what patchq, or the user's git, last wrote there. Where upstream has lost the recorded base, the files can be compared `only` with one result. */
export async function inspectTree(
  session: Session,
  options: InspectOptions = {},
  only?: QueueResult,
): Promise<TreeState> {
  requireOwnFolder(session);
  if (only) return session.workingCopy.inspect(session, async () => [await snapshotOf(session, only)], options);
  const committed = (): Promise<Snapshot[]> => committedSnapshots(session);
  return session.workingCopy.inspect(session, () => queueSnapshots(session), { ...options, committed });
}

/**
 * Plain files do not say whose they are, and a second tree would take them for its own. So a folder that two manifests
 * name belongs to the only one with a record of it, or to the first that writes it.
 */
function requireOwnFolder({ project, manifest, workingCopy }: Session): void {
  const { name, tree, file, lineOf } = manifest;
  for (const other of otherManifests(project, manifest).filter((one) => one.tree === tree)) {
    const rival = workingCopyOf(project, other);
    // Two checkouts share one record, which names its tree.
    if (rival.snapshotFile === workingCopy.snapshotFile) continue;
    if (!rival.snapshot() && (workingCopy.snapshot() || hasNoFiles(workingCopy))) continue;
    const message = `${tree} is the tree of ${other.name}, and cannot also be that of ${name}`;
    throw new PatchqError("manifest-invalid", message, { file, line: lineOf("tree") });
  }
}

/** The queue of the host's last commit, if the one on disk is another. */
async function committedSnapshots({ project, manifest, name, options }: Session): Promise<Snapshot[]> {
  const host = await Host.of(project);
  if (!host || !(await host.hasChanges([manifest.file, manifest.series ?? manifest.file, manifest.folder]))) return [];
  const history = new HostHistory(host);
  const commit = await history.find("HEAD");
  const then = commit && (await openAtRevision(project, name, commit, { history, options }).catch(ignoring()));
  const isSameTree =
    then && then.session.manifest.tree === manifest.tree && then.session.manifest.mode === manifest.mode;
  // A committed queue that cannot be read or fetched says nothing about the files.
  return (isSameTree && (await queueSnapshots(then.session).catch(ignoring()))) || [];
}

/** A clone has the queue with no variant, whichever is wanted now, or with one that was committed by mistake. */
async function queueSnapshots(session: Session): Promise<Snapshot[]> {
  const [none = [], ...named] = everyVariant(session.manifest);
  const chosen = session.variants;
  const others = [...(named.length > 0 && session.workingCopy.snapshot() ? [] : named), none];
  const snapshots: Snapshot[] = [];
  for (const variants of [...others.filter((one) => one.join() !== chosen.join()), chosen]) {
    const own = variants === chosen ? session : session.with({ warnings: [] });
    const atPin = await replayAtPin(own, undefined, variants);
    const atBase = atPin.base === atPin.target ? [] : [await applyQueueAt(own, atPin.base, variants)];
    for (const found of [atPin, ...atBase])
      if (needsNoPerson(found.results)) snapshots.push(await snapshotOf(own, found));
  }
  return snapshots;
}

/** Refuses to take edits from a tree that can be read in two ways. `command` is what the person ran. */
export async function requireNoDoubt(session: Session, { doubt, edits }: TreeState, command: string): Promise<void> {
  if (!doubt) return;
  const { manifest, word, workingCopy } = session;
  await requireOwnBytes(workingCopy, edits);
  const ways = [
    `if you changed them, and the patches should follow: patchq ${command} --changed-by me`,
    doubt.isSeparable
      ? `if git did, and the patches are right: patchq ${command} --changed-by git`
      : `if the patches are right, save these files and write the tree again: patchq apply ${word} --force`,
  ];
  const message = `it is not clear who changed ${listPaths(doubt.paths)} in ${manifest.tree}: ${doubt.cause}`;
  throw new PatchqError("tree-ambiguous", message, { hint: ways.join("\n") });
}
