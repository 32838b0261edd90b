import { PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { Host } from "../host/host.js";
import { HostHistory } from "../host/host-history.js";
import { everyVariant } from "../manifest/manifest.js";
import { openAtRevision } from "../queue/at-revision.js";
import { applyQueueAt, needsNoPerson, replayAtPin } from "../queue/replay-queue.js";
import type { PatchResult } from "../replay/model.js";
import { chosenVariants, type Session } from "../session/session.js";
import type { Snapshot } from "../state/snapshot.js";
import type { Revision } from "../upstream/source.js";
import type { InspectOptions, TreeState } from "../working-copy/model.js";
import { requireOwnBytes } from "../working-copy/on-disk.js";
import { buildSnapshot, patchCommitsOf } from "./snapshot.js";

/** How the tree differs from what patchq, or the user's git, last wrote there. */
export function inspectTree(session: Session, options: InspectOptions = {}): Promise<TreeState> {
  const committed = (): Promise<Snapshot[]> => committedSnapshots(session);
  return session.workingCopy.inspect(session, () => queueSnapshots(session), { ...options, committed });
}

/** The queue of the host's last commit, if the one on disk is another. */
async function committedSnapshots({ project, manifest, name, options }: Session): Promise<Snapshot[]> {
  const host = await Host.of(project);
  if (!host || !(await host.hasChanges([manifest.file, manifest.series ?? manifest.file, manifest.folder]))) return [];
  const history = new HostHistory(host);
  const commit = await history.find("HEAD");
  try {
    const then = commit ? (await openAtRevision(project, name, commit, { history, options }))?.session : undefined;
    return then?.manifest.tree === manifest.tree && then.manifest.mode === manifest.mode
      ? await queueSnapshots(then)
      : [];
  } catch (thrown) {
    // A committed queue that cannot be read or fetched says nothing about the files.
    if (thrown instanceof PatchqError && thrown.code !== "interrupted") return [];
    throw thrown;
  }
}

/** As `inspectTree`, where upstream has lost the recorded base. The files can then only be compared with `results`. */
export function inspectWithoutBase(
  session: Session,
  options: InspectOptions,
  base: Revision,
  results: readonly PatchResult[],
): Promise<TreeState> {
  const snapshots = async (): Promise<Snapshot[]> => [
    await buildSnapshot(session, base, await patchCommitsOf(session, results)),
  ];
  return session.workingCopy.inspect(session, snapshots, options);
}

/** A clone has the queue with no variant, whichever is wanted now, or with one that was committed by mistake. */
async function queueSnapshots(session: Session): Promise<Snapshot[]> {
  const [none = [], ...named] = everyVariant(session.manifest);
  const chosen = chosenVariants(session);
  const others = [...(named.length > 0 && session.workingCopy.snapshot() ? [] : named), none];
  const snapshots: Snapshot[] = [];
  for (const variants of [...others.filter((one) => one.join() !== chosen.join()), chosen]) {
    const own = variants === chosen ? session : session.with({ warnings: [] });
    const { base, target, results } = await replayAtPin(own, undefined, variants);
    const candidates = new Map([[target, results]]);
    if (base !== target) candidates.set(base, await applyQueueAt(own, base, await own.queue(variants)));
    for (const [revision, found] of candidates)
      if (needsNoPerson(found))
        snapshots.push(await buildSnapshot(own, revision, await patchCommitsOf(own, found), variants));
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
