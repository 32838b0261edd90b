import type { Bytes } from "../base/bytes.js";
import { required } from "../base/collections.js";
import type { FileVersion } from "../base/version.js";
import { sameVersion, versionId } from "../base/version.js";
import { missingObjects } from "../git/reader.js";
import type { Write } from "../replay/model.js";
import type { Snapshot } from "../state/snapshot.js";
import { asUnpatched } from "./inspect-unpatched.js";
import type { TreeState } from "./model.js";
import { withOldVersions } from "./old-versions.js";
import { provideRevision } from "./supply.js";
import type { Contested } from "./tree-reader.js";
import { containsChange, isNearer, type TreeReader } from "./tree-reader.js";

/** Plain files, which the host's git also writes: by a clone, a pull, a checkout or a stash. */
export async function inspectFiles(reader: TreeReader, recorded: TreeState): Promise<TreeState> {
  const snapshots = await reader.snapshots();
  // With nothing edited and the queue as it was, there is nothing to find out.
  const isCurrent = snapshots.some(({ head }) => head === recorded.head);
  if (isCurrent && recorded.edits.length === 0) return recorded;
  const state = await measuredFrom(reader, recorded, await nearestQueue(reader, snapshots, recorded));
  const isSettled = reader.changedBy === "me" || (isCurrent && state.doubt !== undefined);
  const committed = !isSettled && (await mayBeFromCommit(reader, state)) ? await reader.committedSnapshots() : [];
  if (committed.length === 0) return state;
  return measuredFrom(reader, recorded, await nearestQueue(reader, [...committed, ...snapshots], recorded, true));
}

/**
 * A clone or a pull brings the files of the committed queue. If a person then changes the queue by hand, they are neither
 * the record's nor today's queue's. The sign is that git has committed a version of an edited file that patchq never wrote.
 */
async function mayBeFromCommit(reader: TreeReader, { edits, doubt, hasNoRecord }: TreeState): Promise<boolean> {
  const user = edits.length > 0 ? await reader.userFiles() : undefined;
  const others = edits.filter(({ path, before }) => user && user.committed.get(path) !== before?.id);
  if (others.length === 0) return false;
  if (hasNoRecord || doubt || others.some(({ path, after }) => !after && !user?.tracks(path))) return true;
  const ids = others.flatMap(({ path }) => user?.committed.get(path) ?? []);
  return ids.length > 0 && (await missingObjects(reader.workingCopy.worktree.gitDir, ids)).length > 0;
}

async function measuredFrom(reader: TreeReader, recorded: TreeState, queue?: TreeState): Promise<TreeState> {
  if (!queue) return recorded.hasNoRecord ? unpatchedUnrecorded(reader) : recorded;
  if (recorded.hasNoRecord) return inspectUnrecorded(reader, { ...queue, hasNoRecord: true });
  const state = queue.head === recorded.head ? recorded : await betweenRecordAndQueue(reader, recorded, queue);
  return withOldVersions(reader, state, queue);
}

/** Of the queue on the pin and on its base, with one variant or another, the one that the files are nearest to. */
export async function nearestQueue(
  reader: TreeReader,
  snapshots: Snapshot[],
  recorded: TreeState,
  countsLines = recorded.hasNoRecord,
): Promise<TreeState | undefined> {
  let nearest: TreeState | undefined;
  for (const snapshot of snapshots) {
    const state = snapshot.head === recorded.head ? recorded : await reader.at(snapshot);
    if (nearest && state.edits.length > nearest.edits.length) continue;
    const needsLines = countsLines && state.edits.length === nearest?.edits.length;
    if (!nearest || !needsLines || !(await isNearerByLines(reader, nearest, state))) nearest = state;
  }
  return nearest;
}

/** An edit in a file that two queues have differently makes it differ from both. */
async function isNearerByLines(reader: TreeReader, one: TreeState, other: TreeState): Promise<boolean> {
  const files = await reader.contested(required(one.head), other);
  const votes = files.map(({ a, b, disk }) => Number(isNearer(disk, a, b)) - Number(isNearer(disk, b, a)));
  return votes.reduce((sum, vote) => sum + vote, 0) > 0;
}

/** With no record and a queue that does not apply, the files can only be compared with upstream's. */
export async function unpatchedUnrecorded(reader: TreeReader): Promise<TreeState> {
  const { upstream, base } = reader.context;
  const revision = await upstream.whole(base);
  await provideRevision(reader.workingCopy, upstream, revision);
  return { ...(await reader.unpatchedAt(revision.root)), hasNoRecord: true };
}

/** With no record: a clone, or a copy of upstream that a build used to patch. */
async function inspectUnrecorded(reader: TreeReader, queue: TreeState): Promise<TreeState> {
  if (queue.edits.length === 0) return { ...queue, hasNoRecord: false };
  const user = await reader.userFiles();
  const patched = await reader.contested(required(queue.root), queue);
  const isCommittedPatched = patched.some(({ path, b }) => b && user?.has(path, versionId(b)));
  const isCommittedBare = patched.every(({ path, a }) => user?.has(path, a && versionId(a)));
  const unpatched = isCommittedPatched ? undefined : await asUnpatched(reader, queue, patched, isCommittedBare);
  return unpatched ?? withOldVersions(reader, queue, queue);
}

/** The queue has changed since patchq wrote the files. Git may have brought them along, or some of them, or none. */
async function betweenRecordAndQueue(reader: TreeReader, recorded: TreeState, queue: TreeState): Promise<TreeState> {
  const files = await reader.contested(required(recorded.head), queue);
  if (files.length === 0) return recorded;
  const user = await reader.userFiles();
  const gitHas = (path: Bytes, version?: FileVersion): boolean =>
    user?.has(path, version && versionId(version)) ?? false;
  const isLeftBehind = ({ path }: Contested): boolean => reader.isUntouched(path);
  // Git has the queue's version of such a file and did not write it, so it moved the patches and not the tree.
  const hasGitMovedTree = !files.some((file) => file.b && isLeftBehind(file) && gitHas(file.path, file.b));
  const doubtful: Bytes[] = [];

  const startOf = (file: Contested): FileVersion | undefined => {
    const { path, a: written, b: queued, disk } = file;
    if (containsChange(disk, written, queued)) return queued;
    if (recorded.snapshot?.editing || isLeftBehind(file)) return written;
    // Where only the mode differs, the id does not show which of the two git has.
    if (queued && queued.data === written?.data && user?.committedModes.get(path) !== queued.mode) return written;
    if (gitHas(path, queued)) return hasGitMovedTree ? queued : written;
    if (gitHas(path, written) || !user?.tracks(path) || sameVersion(disk, written)) return written;
    // Git has a third version: the patches were changed by hand after a pull, or the file was changed with no refresh.
    const isGits = gitHas(path, disk);
    if (!isGits && isNearer(disk, written, queued)) return written;
    if (reader.changedBy === undefined) doubtful.push(path);
    return reader.changedBy !== "git" ? queued : isGits ? disk : written;
  };

  const starts = files.map((file) => ({ ...file, start: startOf(file) }));
  const unlike = (side: "a" | "b"): Write[] =>
    starts.flatMap((file) => (file.start === file[side] ? [] : [{ path: file.path, version: file.start }]));
  const staysEditing = recorded.snapshot?.editing !== undefined && unlike("b").length > 0;
  const state =
    unlike("a").length === 0 || staysEditing
      ? await reader.from(recorded, unlike("a"))
      : await reader.from(queue, unlike("b"));
  const cause = "the patches have changed, and git has the files neither as they were nor as the patches make them";
  return doubtful.length > 0 ? { ...state, doubt: { paths: doubtful, cause, isSeparable: true } } : state;
}
