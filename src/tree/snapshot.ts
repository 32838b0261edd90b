import type { Bytes } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { blobId, type FileChange } from "../base/version.js";
import { writeCommits } from "../git/commits.js";
import type { Description } from "../patch/model.js";
import type { QueueResult } from "../queue/replay-queue.js";
import type { PatchResult } from "../replay/model.js";
import type { Session } from "../session/session.js";
import type { FileWrite } from "../state/file-write.js";
import { writeOver } from "../state/file-write.js";
import type { Position, Snapshot } from "../state/snapshot.js";
import { encodeSnapshot } from "../state/snapshot.js";
import type { Revision } from "../upstream/source.js";
import { provideRevision } from "../working-copy/supply.js";
import { tagPin } from "./pin-tag.js";

/** A patch on its way to being a commit. */
export interface PatchCommit {
  file: string;
  source: Bytes;
  description: Description;
  changes: readonly FileChange[];
}

/** Writes one commit for each patch, up to the one named, into the tree's repository. Gives the record of that. */
export async function snapshotOf(
  session: Session,
  { target, results, variants }: QueueResult,
  upTo?: string,
): Promise<Snapshot> {
  const all = await patchCommitsOf(session, results);
  const end = all.findIndex(({ file }) => file === upTo) + 1;
  const patches = end > 0 ? all.slice(0, end) : all;
  const sources = new Map(patches.map((patch) => [patch.file, patch]));
  const snapshot = snapshotFrom(session, await writeQueue(session, target, patches), sources, variants);
  return end > 0 ? { ...snapshot, editing: upTo } : snapshot;
}

/** A queue's commits in the tree's repository. They need no patch files. */
export interface QueueCommits extends Pick<Snapshot, "pin" | "root" | "head" | "treeId"> {
  patches: { file: string; commit: string }[];
}

export async function writeQueue(
  session: Session,
  revision: Revision,
  patches: readonly Omit<PatchCommit, "source">[],
): Promise<QueueCommits> {
  const { workingCopy, upstream } = session;
  const { pin, root, tree } = revision;
  await provideRevision(workingCopy, upstream, revision);
  await tagPin(session, revision);
  const written = await writeCommits(workingCopy.worktree.gitDir, root, patches.map(commitOf));
  return {
    pin,
    root,
    head: written.at(-1)?.commit ?? root,
    treeId: written.at(-1)?.tree ?? tree.id,
    patches: patches.map(({ file }, n) => ({ file, commit: required(written[n]).commit })),
  };
}

/** The record of some commits, and of the patch files that they stand for. */
export function snapshotFrom(
  session: Session,
  commits: QueueCommits,
  files: ReadonlyMap<string, { source: Bytes }>,
  variants: readonly string[] = session.variants,
): Snapshot {
  return {
    name: session.name,
    folder: session.manifest.tree,
    variants: variants.length > 0 ? [...variants] : undefined,
    ...commits,
    patches: commits.patches.map(({ file, commit }) => ({
      file,
      hash: blobId(required(files.get(file)).source),
      commit,
    })),
  };
}

export function commitOf({
  file,
  description,
  changes,
}: Omit<PatchCommit, "source">): Pick<PatchCommit, "description" | "changes"> {
  return { description: { ...description, subject: description.subject || file }, changes };
}

export async function patchCommitsOf(session: Session, results: readonly PatchResult[]): Promise<PatchCommit[]> {
  const listed = await session.listed();
  return results
    .filter((result) => !result.dropped)
    .map(({ applied: { file, description }, changes }) => ({
      file,
      description,
      changes,
      source: listed.get(file)?.patch.source ?? "",
    }));
}

export function positionOf({ root, head }: Snapshot): Position {
  return { root, head, content: head };
}

export function recordSnapshot(session: Session, snapshot: Snapshot | undefined): FileWrite[] {
  return writeOver(session.project, session.workingCopy.snapshotFile, snapshot && encodeSnapshot(snapshot));
}
