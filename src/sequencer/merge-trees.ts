import type { Bytes } from "../base/bytes.js";
import { listPaths } from "../base/paths.js";
import { type FileChange, sameVersion } from "../base/version.js";
import { mergeWholeFiles } from "../merge/pick.js";
import { absorb } from "../replay/absorb.js";
import { patchFromChanges } from "../replay/changes.js";
import { Files, pathsOf } from "../replay/files.js";
import type { PatchResult } from "../replay/model.js";
import type { Session } from "../session/session.js";
import type { FixupEntry, MergeFields, Plan } from "../state/plan.js";
import { absorbFixups } from "./fixups.js";
import type { Picked, Start } from "./model.js";

/**
 * Patch by patch, a merge misses an edit to lines that the other side moved to another patch, by a split or a squash.
 * So the result is compared with the merge of the two patched trees, and these fixups make up the difference. Where the
 * trees conflict and the patches did not, a fixup brings that conflict to a person.
 */
export async function fixupsFromTrees(
  session: Session,
  { plan, target }: Start<Plan & MergeFields>,
  pass: Picked,
): Promise<FixupEntry[]> {
  const { results } = pass;
  const decided = new Set(results.flatMap(decidedPaths));
  const trees = plan.trees.filter(({ path }) => !decided.has(path));
  const files = new Files(target.tree);
  await files.load(trees.map(({ path }) => path));
  for (const { changes } of results) files.apply(changes);
  const missed: FileChange[] = [];
  const disputed: FileChange[] = [];
  for (const { path, ancestor, sides } of trees) {
    const found = files.read(path);
    const merged = mergeWholeFiles(ancestor, sides[0]?.version, sides[1]?.version);
    const side = merged ? undefined : sides.find(({ version }) => !mergeWholeFiles(ancestor, found, version));
    if (merged && !sameVersion(merged.value, found)) missed.push({ path, before: found, after: merged.value });
    if (side) disputed.push({ path, before: ancestor, after: side.version });
  }
  if (missed.length + disputed.length === 0) return [];

  const members = absorbFixups(session, plan, pass).filter(({ isDropped }) => !isDropped);
  const writers = new Map(members.flatMap(({ item, changes }) => pathsOf(changes).map((path) => [path, item.file])));
  const fixup = (change: FileChange, isOwned: boolean): FixupEntry => {
    const name = `(the other side's change to ${listPaths([change.path])})`;
    const into = isOwned ? undefined : (writers.get(change.path) ?? members.at(-1)?.item.file);
    return { ...patchFromChanges(name, { subject: "", body: "" }, [change]), action: "fixup", into };
  };
  const queue = members.map(({ changes }) => changes);
  return [
    ...missed.map((change) => fixup(change, absorb(queue, [change], {}).strays.length === 0)),
    ...disputed.map((change) => fixup(change, false)),
  ];
}

/** The files in which a person, a proposal or upstream's history had a say, or that the replay followed to a new name. */
function decidedPaths({ applied, changes, hunks, match, sweeps }: PatchResult): Bytes[] {
  const isPlain = hunks.every(({ method }) =>
    [undefined, "three-way", "redundant", "content", "rename"].includes(method),
  );
  if (applied.resolution || match || !isPlain || sweeps.some(({ extended }) => extended))
    return pathsOf([...applied.changes, ...changes]);
  return hunks.flatMap(({ path, placement }) => (path === placement.path ? [] : [path, placement.path]));
}
