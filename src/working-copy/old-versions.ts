import { groupBy, required } from "../base/collections.js";
import type { FileChange } from "../base/version.js";
import { isText, sameVersion, versionId } from "../base/version.js";
import { missingObjects } from "../git/reader.js";
import { mergeText } from "../merge/three-way.js";
import { readVersions } from "../objects/tree.js";
import { combine, inverse, writesOf } from "../replay/files.js";
import type { Write } from "../replay/model.js";
import type { TreeState } from "./model.js";
import type { PatchChanges } from "./tree-reader.js";
import { containsChange, type TreeReader } from "./tree-reader.js";

/** Files that may have come from git, each with the version that git would have written. */
interface Suspicion {
  cause: string;
  starts: Write[];
}

/**
 * Git may have put files back to a version that patchq knows, with or without edits since. Taken as the person's
 * edit, that would empty patches or undo a bump. `queue` is the tree as measured from today's queue.
 */
export async function withOldVersions(reader: TreeReader, state: TreeState, queue: TreeState): Promise<TreeState> {
  if (state.edits.length === 0 || state.doubt || reader.changedBy === "me") return state;
  const patches = await reader.patchesOf(required(queue.snapshot));
  const suspicion = state.snapshot?.editing
    ? await laterPatches(reader, state, patches)
    : ((await committedVersions(reader, state)) ?? partOfQueue(reader, state, patches));
  if (!suspicion) return state;
  const { cause, starts } = suspicion;
  if (reader.changedBy === "git") return reader.from(state, starts);
  return { ...state, doubt: { paths: starts.map(({ path }) => path), cause, isSeparable: true } };
}

/** Files that lack all that patchq has written to them since the host's last commit. */
async function committedVersions(
  reader: TreeReader,
  { edits, hasNoRecord }: TreeState,
): Promise<Suspicion | undefined> {
  const user = await reader.userFiles();
  const { gitDir, reader: objects } = reader.workingCopy.worktree;
  const candidates = edits.flatMap((edit) => {
    // With no record, any earlier version will do: the commit itself may hold a tree that stood part of the way.
    const id = edit.after && (hasNoRecord && edit.before ? versionId(edit.after) : user?.committed.get(edit.path));
    const isModeOnly =
      !hasNoRecord &&
      edit.after &&
      versionId(edit.after) === edit.before?.id &&
      user?.committedModes.get(edit.path) === edit.after.mode;
    return id && edit.after && (id !== edit.before?.id || isModeOnly) ? [{ ...edit, after: edit.after, id }] : [];
  });
  if (!user || candidates.length === 0) return undefined;
  const unknown = new Set(
    await missingObjects(
      gitDir,
      candidates.map(({ id }) => id),
    ),
  );
  const known = candidates.filter(({ id }) => !unknown.has(id));
  const touched = hasNoRecord || known.length === 0 ? new Set() : await user.touched(known.map(({ path }) => path));
  const versions = await readVersions(
    objects,
    known.flatMap(({ before, after, id }) => [before, { mode: after.mode, id }]),
  );
  const starts = known.flatMap(({ path, after }, n) => {
    const [written, old] = [versions[2 * n], versions[2 * n + 1]];
    const isBack = sameVersion(after, old) ? !touched.has(path) : containsChange(after, written, old);
    return isBack ? [{ path, version: old }] : [];
  });
  const cause = "they lack the latest changes to the queue, as after `git checkout` or `git stash`";
  return starts.length > 0 ? { cause, starts } : undefined;
}

/** A tree that lacks the last patches whole, as `edit` leaves it and `git stash pop` brings it back. */
function partOfQueue(
  reader: TreeReader,
  { edits }: TreeState,
  patches: readonly PatchChanges[],
): Suspicion | undefined {
  const disk = new Map(edits.map(({ path, after }) => [path, after]));
  let starts: Write[] | undefined;
  for (let first = patches.length - 1; first > 0; first--) {
    const later = combine(patches.slice(first).map(({ changes }) => changes));
    const isGone = ({ path, before, after }: FileChange): boolean =>
      disk.has(path) && containsChange(disk.get(path), after, before);
    if (!later.every(isGone)) break;
    if (later.some(({ path }) => !reader.isUntouched(path))) starts = writesOf(inverse(later));
  }
  return starts && { cause: "they lack the last patches, as after `edit`, `git stash` and `git stash pop`", starts };
}

/** During `edit`: files that hold the change of a later patch, as when a pull has brought that patch. */
async function laterPatches(
  reader: TreeReader,
  state: TreeState,
  patches: readonly PatchChanges[],
): Promise<Suspicion | undefined> {
  const applied = new Set(state.snapshot?.patches.map(({ file }) => file));
  const written = await readVersions(
    reader.workingCopy.worktree.reader,
    state.edits.map(({ before }) => before),
  );
  const later = groupBy(
    patches.flatMap(({ file, changes }) => (applied.has(file) ? [] : changes)),
    ({ path }) => path,
  );
  const starts = state.edits.flatMap(({ path, after: disk }, n) => {
    let version = written[n];
    for (const { before, after } of later.get(path) ?? []) {
      if (!isText(version) || !isText(before) || !isText(after) || !containsChange(disk, before, after)) continue;
      version = { mode: version.mode, data: mergeText(before.data, version.data, after.data) ?? version.data };
    }
    return sameVersion(version, written[n]) ? [] : [{ path, version }];
  });
  return starts.length > 0
    ? { cause: "they hold the change of a later patch, as after a pull during `edit`", starts }
    : undefined;
}
