import { PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { blobId } from "../base/version.js";
import { variantsOf } from "../manifest/manifest.js";
import { samePlace } from "../manifest/pin.js";
import { applyQueueAt, needsNoPerson, replayAtPin } from "../queue/replay-queue.js";
import { Session } from "../session/session.js";
import type { Snapshot } from "../state/snapshot.js";
import type { InspectOptions, TreeState } from "../working-copy/model.js";
import { buildSnapshot, patchCommitsOf } from "./snapshot.js";

/** How the tree differs from what patchq, or the user's git, last wrote there. */
export function inspectTree(session: Session, options: InspectOptions = {}): Promise<TreeState> {
  return session.workingCopy.inspect(session, () => queueSnapshots(session), options);
}

/** A clone has the queue with no variant, whichever is wanted now, or with one that was committed by mistake. */
async function queueSnapshots(session: Session): Promise<Snapshot[]> {
  const names = variantsOf(session.manifest);
  const committed = names.length === 0 || session.workingCopy.snapshot() ? [] : names.map((name) => [name]);
  const snapshots: Snapshot[] = [];
  for (const variants of [...committed, []])
    if (variants.join() !== session.variants.join())
      snapshots.push(...(await snapshotsOf(session.withVariants(variants).quiet())));
  return [...snapshots, ...(await snapshotsOf(session))];
}

async function snapshotsOf(session: Session): Promise<Snapshot[]> {
  const { base, target, results } = await replayAtPin(session);
  const candidates = [{ revision: target, results }];
  if (base !== target) candidates.push({ revision: base, results: await applyQueueAt(session, base) });
  const snapshots: Snapshot[] = [];
  for (const candidate of candidates.filter((one) => needsNoPerson(one.results)))
    snapshots.push(await buildSnapshot(session, candidate.revision, await patchCommitsOf(session, candidate.results)));
  return snapshots;
}

/** Refuses to take edits from a tree that can be read in two ways. `command` is what the person ran. */
export async function requireNoDoubt(session: Session, { doubt, edits }: TreeState, command: string): Promise<void> {
  if (!doubt) return;
  const { manifest, word, workingCopy } = session;
  await workingCopy.requireOwnBytes(edits);
  const ways = [
    `if you changed them, and the patches should follow: patchq ${command} --changed-by me`,
    doubt.isSeparable
      ? `if git did, and the patches are right: patchq ${command} --changed-by git`
      : `if the patches are right, save these files and write the tree again: patchq apply ${word} --force`,
  ];
  const message = `it is not clear who changed ${listPaths(doubt.paths)} in ${manifest.tree}: ${doubt.cause}`;
  throw new PatchqError("tree-ambiguous", message, { hint: ways.join("\n") });
}

/** `undo` and `--abort` put the tree back whole, also where a pull has changed the queue since. */
export async function warnIfOutdated(session: Session): Promise<void> {
  const now = await Session.open(session.project, session.name, session.options);
  const snapshot = now.workingCopy.snapshot();
  const queue = await now.queue().catch(() => undefined);
  if (!snapshot || snapshot.editing || !queue || !samePlace(now.base, now.manifest.pin)) return;
  const hashes = queue.map(({ patch }) => blobId(patch.source));
  if (samePlace(snapshot.pin, now.base) && snapshot.patches.map(({ hash }) => hash).join() === hashes.join()) return;
  const message = `${now.manifest.tree} is as the operation found it, and the queue has changed since`;
  session.warn("tree-outdated", message, { hint: `bring it up to date with: patchq refresh ${now.word}` });
}
