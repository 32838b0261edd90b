import type { Bytes } from "../../base/bytes.js";
import { required } from "../../base/collections.js";
import { PatchqError } from "../../base/error.js";
import { listPaths } from "../../base/paths.js";
import { type FileVersion, sameVersion } from "../../base/version.js";
import type { DiskChange } from "../../git/worktree.js";
import { type HostHistory, isBlob } from "../../host/host-history.js";
import { mergeWholeFiles, pickChanged } from "../../merge/pick.js";
import type { TreeEntry } from "../../objects/model.js";
import { Files, pathsOf, renamesOf } from "../../replay/files.js";
import type { Session } from "../../session/session.js";
import type { MergeFields } from "../../state/plan.js";
import type { StartingPoint } from "../../state/snapshot.js";
import { requireNoWork, startingPointOf } from "../../tree/checkout.js";
import { inspectTree } from "../../tree/inspect.js";
import type { Revision } from "../../upstream/source.js";
import type { MergeCommits } from "./commits.js";
import type { MergedQueue } from "./queues.js";
import { hasNoNewConflict, rebaseFile } from "./rebase-file.js";
import type { Side, Sides } from "./sides.js";

/** The patched files that can be merged as whole trees: not renamed, and on one version of upstream. */
export async function patchedTrees(
  { ancestor, current, incoming }: Sides,
  target: Revision,
  queue: MergedQueue,
): Promise<MergeFields["trees"]> {
  const sides = [ancestor, current, incoming];
  const changes = sides.flatMap(({ patches }) => patches.flatMap(({ applied }) => applied.changes));
  const renamed = new Set([...renamesOf(changes)].flat());
  // These trees have no variant, so they cannot show the edits of a patch that goes into or out of one.
  const crossing = queue.patches
    .filter((patch) => Object.values(patch.versions).some(({ entry }) => !entry.when !== !patch.entry.when))
    .map(({ versions }) => versions);
  const overruled = new Set(
    [...queue.overruled, ...crossing].flatMap((versions) =>
      Object.values(versions).flatMap(({ applied }) => pathsOf(applied.changes)),
    ),
  );
  const paths = [...new Set(pathsOf(changes))].filter((path) => !renamed.has(path) && !overruled.has(path));
  const atTarget = new Files(target.tree);
  await Promise.all([atTarget, ...sides.map(({ upstream }) => upstream)].map((files) => files.load(paths)));
  return paths.flatMap((path) => {
    const versions = comparable({ ancestor, current, incoming }, path, atTarget.upstream(path));
    const [old, ...results] = versions ?? [];
    return versions ? [{ path, ancestor: old, sides: results.map((version) => ({ path, version })) }] : [];
  });
}

/**
 * The three patched files, each on the target if that can be done. As they are, a change that upstream took from one
 * side would look like one that the other side may take out. A side's own work is measured on its own pin: it has not
 * taken out a change that upstream had there, and reverted later.
 */
function comparable(
  { ancestor, current, incoming }: Pick<Sides, Side["name"]>,
  path: Bytes,
  target: FileVersion | undefined,
): (FileVersion | undefined)[] | undefined {
  const sides = [ancestor, current, incoming];
  const bases = sides.map(({ upstream }) => upstream.upstream(path));
  if (bases.some((base) => !base !== !target)) return undefined;
  const rebased = sides.map((side, index) => rebaseFile(bases[index], target, side.result(path)));
  const [old, a, b] = [required(rebased[0]), required(rebased[1]), required(rebased[2])];
  const isSettled = a.conflicts.length === 0 || b.conflicts.length === 0;
  if (isSettled && hasNoNewConflict(old, a) && hasNoNewConflict(old, b)) {
    const results = [a, b].map(({ version }, index) => {
      const unedited = rebaseFile(bases[0], bases[index + 1], ancestor.result(path));
      if (unedited.conflicts.length > 0) return { value: version };
      return mergeWholeFiles(rebaseFile(bases[index + 1], target, unedited.version).version, old.version, version);
    });
    return results.every(Boolean) ? [old.version, ...results.map((merged) => merged?.value)] : undefined;
  }
  const merged = pickChanged(bases[0], bases[1], bases[2], sameVersion);
  return merged && sameVersion(merged.value, target) ? sides.map((side) => side.result(path)) : undefined;
}

/** A side may have committed an edit to its vendored files without a patch for it, and the merge would take that out. */
export async function requireEditsInPatches(history: HostHistory, sides: Sides): Promise<void> {
  const filesOf = ({ commit, session }: Side): Promise<Map<Bytes, TreeEntry>> =>
    history.files(commit, session.manifest.tree);
  const old = await filesOf(sides.ancestor);
  for (const side of [sides.current, sides.incoming]) {
    const { workingCopy } = side.session;
    const files = await filesOf(side);
    const differs = (path: Bytes): boolean => files.get(path)?.id !== old.get(path)?.id && !workingCopy.isKept(path);
    const changed = files.size > 0 ? [...new Set([...old.keys(), ...files.keys()])].filter(differs) : [];
    const patched = new Set(side.patches.flatMap(({ applied }) => pathsOf(applied.changes)));
    const entries = await side.base.tree.entries(changed);
    const suspects = changed.filter((path, n) => patched.has(path) || entries[n]?.id !== files.get(path)?.id);
    const newModes = [...files].filter(
      ([path, { mode }]) => mode !== (old.get(path)?.mode ?? mode) && !workingCopy.isKept(path),
    );
    await side.upstream.load([...suspects, ...newModes.map(([path]) => path)]);
    const edited = [
      ...suspects.filter((path) => !isBlob(files.get(path)?.id, side.result(path)?.data)),
      ...newModes.flatMap(([path, { mode }]) => (mode === side.result(path)?.mode ? [] : path)),
    ];
    if (edited.length > 0) throw editsWithoutPatch(side, [...new Set(edited)]);
  }
}

function editsWithoutPatch({ label, session: { manifest, word } }: Side, paths: Bytes[]): PatchqError {
  const message = `${label} has edits that no patch holds, in ${listPaths(paths)} of ${manifest.tree}`;
  const hint = `give up git's merge, and on that branch run: patchq refresh ${word}\nor leave the edits out with: patchq merge ${word} --force`;
  return new PatchqError("tree-edited", message, { hint });
}

/** Refuses committed edits that no patch holds and that the ancestor had too, so that neither side's change shows them. */
async function requireNoOldEdits(
  history: HostHistory,
  { ancestor, current, incoming }: Sides,
  edits: readonly DiskChange[],
): Promise<void> {
  if (edits.length === 0) return;
  const committed = await history.files(current.commit, current.session.manifest.tree);
  const paths = edits.flatMap(({ path, after }) => (after && isBlob(committed.get(path)?.id, after.data) ? path : []));
  const sides = [ancestor, current, incoming];
  await Promise.all(sides.map(({ upstream }) => upstream.load(paths)));
  const edited = paths.filter(
    (path) => !sides.some((side) => isBlob(committed.get(path)?.id, side.result(path)?.data)),
  );
  if (edited.length > 0) throw editsWithoutPatch(current, edited);
}

/** The tree as git's merge left it. What git wrote there is overwritten; a person's work is not, unless forced. */
export async function startAfterGit(
  session: Session,
  sides: Sides,
  history: HostHistory,
  { byGit }: MergeCommits,
  force: boolean | undefined,
): Promise<StartingPoint> {
  const state = await inspectTree(sides.current.session);
  if (!force) await requireNoOldEdits(history, sides, state.edits);
  const listed =
    state.edits.length > 0 ? await Promise.all(byGit.map((tree) => history.files(tree, session.manifest.tree))) : [];
  const written = listed.filter((files) => files.size > 0);
  const edits = state.edits.filter(
    ({ path, after }) => !written.some((files) => isBlob(files.get(path)?.id, after?.data)),
  );
  await requireNoWork(session, { ...state, edits }, force, `merge ${session.word}`);
  return startingPointOf(session, state);
}
