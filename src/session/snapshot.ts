import type { Bytes } from "../base/bytes.js";
import { sure } from "../base/collections.js";
import { blobId, type FileChange } from "../base/version.js";
import { type Written, writeCommits } from "../git/commits.js";
import { withoutSecrets } from "../manifest/pin.js";
import type { Description } from "../patch/model.js";
import type { Outcome } from "../replay/model.js";
import type { FileWrite } from "../state/file-write.js";
import { writeOver } from "../state/file-write.js";
import type { Applied, Position } from "../state/snapshot.js";
import { encodeSnapshot } from "../state/snapshot.js";
import type { Revision } from "../upstream/source.js";
import type { Session } from "./session.js";

/** A patch on its way to being a commit. */
export interface Layer {
  file: string;
  source: Bytes;
  description: Description;
  changes: readonly FileChange[];
}

/** Writes one commit for each patch into the tree's repository, and returns the record of that snapshot. */
export async function buildSnapshot(session: Session, revision: Revision, layers: readonly Layer[]): Promise<Applied> {
  return snapshotOf(session, revision, layers, await writeLayers(session, revision, layers));
}

export async function writeLayers(
  { vendored, upstream }: Session,
  revision: Revision,
  layers: readonly Omit<Layer, "source">[],
): Promise<Written[]> {
  await vendored.supply(upstream, revision);
  return writeCommits(vendored.worktree.gitDir, revision.root, layers.map(commitOf));
}

export function snapshotOf(
  { manifest }: Session,
  revision: Revision,
  layers: readonly Layer[],
  written: readonly Written[],
): Applied {
  return {
    name: manifest.name,
    folder: manifest.tree,
    pin: withoutSecrets(revision.pin),
    root: revision.root,
    head: written.at(-1)?.commit ?? revision.root,
    treeId: written.at(-1)?.tree ?? revision.tree.id,
    patches: layers.map(({ file, source }, index) => ({
      file,
      hash: blobId(source),
      commit: sure(written[index]).commit,
    })),
  };
}

export function commitOf({
  file,
  description,
  changes,
}: Omit<Layer, "source">): Pick<Layer, "description" | "changes"> {
  return { description: { ...description, subject: description.subject || file }, changes };
}

export async function layersOf(session: Session, outcomes: readonly Outcome[]): Promise<Layer[]> {
  const sources = new Map((await session.queue()).map(({ file, patch }) => [file, patch.source]));
  return outcomes
    .filter((outcome) => !outcome.dropped)
    .map(({ step: { file, description }, changes }) => ({
      file,
      description,
      changes,
      source: sources.get(file) ?? "",
    }));
}

export function positionOf({ root, head }: Applied): Position {
  return { root, head, content: head };
}

export function recordApplied(session: Session, applied: Applied | undefined): FileWrite[] {
  return writeOver(session.project, session.vendored.appliedFile, applied && encodeSnapshot(applied));
}
