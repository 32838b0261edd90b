import type { Bytes } from "../../base/bytes.js";
import { PatchqError } from "../../base/error.js";
import { listPaths } from "../../base/paths.js";
import { sameVersion } from "../../base/version.js";
import { type HostHistory, isBlob } from "../../git/host-history.js";
import { pickChanged } from "../../merge/pick.js";
import type { TreeEntry } from "../../objects/model.js";
import { Files, pathsOf, renamesOf } from "../../replay/files.js";
import type { RunOptions } from "../../sequencer/model.js";
import { requireNoWork, startingPointOf } from "../../session/checkout.js";
import { inspectTree } from "../../session/inspect.js";
import type { Session } from "../../session/session.js";
import type { MergeFields } from "../../state/plan.js";
import type { Revision } from "../../upstream/source.js";
import type { MergeCommits } from "./commits.js";
import type { Side, Sides } from "./sides.js";

/** The patched files that can be merged as whole trees: not renamed, and with upstream's part merged by the pin. */
export async function patchedTrees(
  { ancestor, current, incoming }: Sides,
  target: Revision,
  overruled: ReadonlySet<Bytes>,
): Promise<MergeFields["trees"]> {
  const sides = [ancestor, current, incoming];
  const changes = sides.flatMap(({ patches }) => patches.flatMap(({ applied }) => applied.changes));
  const renamed = new Set([...renamesOf(changes)].flat());
  const paths = [...new Set(pathsOf(changes))].filter((path) => !renamed.has(path) && !overruled.has(path));
  const atTarget = new Files(target.tree);
  await Promise.all([atTarget, ...sides.map(({ upstream }) => upstream)].map((files) => files.load(paths)));
  return paths.flatMap((path) => {
    const [old, a, b] = sides.map(({ upstream }) => upstream.upstream(path));
    const merged = pickChanged(old, a, b, sameVersion);
    if (!merged || !sameVersion(merged.value, atTarget.upstream(path)) || !old !== !merged.value) return [];
    const results = [current, incoming].map((side) => ({ path, version: side.result(path) }));
    return [{ path, ancestor: ancestor.result(path), sides: results }];
  });
}

/** A side may have committed an edit to its vendored files without a patch for it, and the merge would take that out. */
export async function requireEditsInPatches(history: HostHistory, sides: Sides): Promise<void> {
  const filesOf = ({ commit, session }: Side): Promise<Map<Bytes, TreeEntry>> =>
    history.files(commit, session.manifest.tree);
  const old = await filesOf(sides.ancestor);
  for (const side of [sides.current, sides.incoming]) {
    const { workingCopy, manifest, word } = side.session;
    const files = await filesOf(side);
    const differs = (path: Bytes): boolean => files.get(path)?.id !== old.get(path)?.id && !workingCopy.isKept(path);
    const changed = files.size > 0 ? [...new Set([...old.keys(), ...files.keys()])].filter(differs) : [];
    const patched = new Set(side.patches.flatMap(({ applied }) => pathsOf(applied.changes)));
    const entries = await side.base.tree.entries(changed);
    const suspects = changed.filter((path, n) => patched.has(path) || entries[n]?.id !== files.get(path)?.id);
    await side.upstream.load(suspects);
    const edited = suspects.filter((path) => !isBlob(files.get(path)?.id, side.result(path)?.data));
    if (edited.length === 0) continue;
    const message = `${side.label} has edits that no patch holds, in ${listPaths(edited)} of ${manifest.tree}`;
    const hint = `give up git's merge, and on that branch run: patchq refresh ${word}\nor leave the edits out with: patchq merge ${word} --force`;
    throw new PatchqError("tree-edited", message, { hint });
  }
}

/** The tree as git's merge left it. What git wrote there is overwritten; a person's work is not, unless forced. */
export async function startAfterGit(
  session: Session,
  { current }: Sides,
  history: HostHistory,
  { byGit }: MergeCommits,
  force: boolean | undefined,
): Promise<Awaited<ReturnType<RunOptions["start"]>>> {
  const state = await inspectTree(current.session);
  const listed =
    state.edits.length > 0 ? await Promise.all(byGit.map((tree) => history.files(tree, session.manifest.tree))) : [];
  const written = listed.filter((files) => files.size > 0);
  const edits = state.edits.filter(
    ({ path, after }) => !written.some((files) => isBlob(files.get(path)?.id, after?.data)),
  );
  await requireNoWork(session, { ...state, edits }, force, `merge ${session.word}`);
  const origin = await startingPointOf(session, state);
  return { origin, now: origin.position };
}
