import type { Bytes } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { blobId, type FileChange } from "../base/version.js";
import { type Written, writeCommits } from "../git/commits.js";
import type { Description } from "../patch/model.js";
import type { PatchResult } from "../replay/model.js";
import { chosenVariants, type Session } from "../session/session.js";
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

/** Writes one commit for each patch into the tree's repository, and returns the record of that snapshot. */
export async function buildSnapshot(
  session: Session,
  revision: Revision,
  patchCommits: readonly PatchCommit[],
  variants: readonly string[] = chosenVariants(session),
): Promise<Snapshot> {
  return snapshotOf(
    session,
    revision,
    patchCommits,
    await writePatchCommits(session, revision, patchCommits),
    variants,
  );
}

export async function writePatchCommits(
  { workingCopy, upstream }: Session,
  revision: Revision,
  patchCommits: readonly Omit<PatchCommit, "source">[],
): Promise<Written[]> {
  await provideRevision(workingCopy, upstream, revision);
  await tagPin({ workingCopy, upstream }, revision);
  return writeCommits(workingCopy.worktree.gitDir, revision.root, patchCommits.map(commitOf));
}

export function snapshotOf(
  { manifest }: Session,
  revision: Revision,
  patchCommits: readonly PatchCommit[],
  written: readonly Written[],
  variants: readonly string[],
): Snapshot {
  return {
    name: manifest.name,
    folder: manifest.tree,
    variants: variants.length > 0 ? [...variants] : undefined,
    pin: revision.pin,
    root: revision.root,
    head: written.at(-1)?.commit ?? revision.root,
    treeId: written.at(-1)?.tree ?? revision.tree.id,
    patches: patchCommits.map(({ file, source }, index) => ({
      file,
      hash: blobId(source),
      commit: required(written[index]).commit,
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
  const sources = new Map((await session.wholeQueue()).map(({ file, patch }) => [file, patch.source]));
  return results
    .filter((result) => !result.dropped)
    .map(({ applied: { file, description }, changes }) => ({
      file,
      description,
      changes,
      source: sources.get(file) ?? "",
    }));
}

export function positionOf({ root, head }: Snapshot): Position {
  return { root, head, content: head };
}

export function recordSnapshot(session: Session, snapshot: Snapshot | undefined): FileWrite[] {
  return writeOver(session.project, session.workingCopy.snapshotFile, snapshot && encodeSnapshot(snapshot));
}
