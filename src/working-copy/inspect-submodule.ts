import { required } from "../base/collections.js";
import { shellWord, shortId } from "../base/text.js";
import { sameVersion } from "../base/version.js";
import { readCommits, treeOf } from "../git/reader.js";
import { listCommits, revParse } from "../git/repository.js";
import { nearestQueue, unpatchedUnrecorded } from "./inspect-files.js";
import { asUnpatched } from "./inspect-unpatched.js";
import type { TreeState } from "./model.js";
import type { Contested, TreeReader } from "./tree-reader.js";

/** A submodule, which git may have reset, or moved to another commit with the patches still on it. */
export async function inspectSubmodule(reader: TreeReader, recorded: TreeState): Promise<TreeState> {
  const own = await ownHeadOf(reader, recorded);
  const root = own?.work ? undefined : own?.head;
  const isInPlace = (state: TreeState): boolean => state.root === (root ?? state.root);
  if (!recorded.hasNoRecord && recorded.edits.length === 0 && isInPlace(recorded)) return { ...recorded, ...own?.work };

  const snapshots = await reader.snapshots();
  const onOwnHead = snapshots.filter((snapshot) => snapshot.root === root);
  const queue = await nearestQueue(reader, onOwnHead.length > 0 ? onOwnHead : snapshots, recorded);
  if (queue?.edits.length === 0 && isInPlace(queue)) return { ...queue, ...own?.work };
  const last = recorded.hasNoRecord ? queue && { ...queue, hasNoRecord: true } : recorded;
  if (!last) return { ...(root ? await reader.unpatchedAt(root) : await unpatchedUnrecorded(reader)), ...own?.work };
  if (own?.work) return { ...last, ...own.work };
  if (root === undefined || isInPlace(last))
    return (await asUnpatched(reader, last, await reader.contested(required(last.root), last), false)) ?? last;
  return movedTo(reader, root, last);
}

/** Git moves a submodule and keeps its changed files as they are, or with `--force` resets them. */
async function movedTo(reader: TreeReader, root: string, last: TreeState): Promise<TreeState> {
  const bare = await reader.unpatchedAt(root);
  const patched = await reader.contested(required(last.root), last);
  const tree = await treeOf(reader.workingCopy.worktree.reader, root);
  const upstream = await tree.versions(patched.map(({ path }) => path));
  const files = patched.map((file, n) => ({ ...file, a: upstream[n] }));
  const asPatched = files.filter(({ a, b }) => !sameVersion(a, b));
  const state = await reader.from(
    { ...bare, hasNoRecord: last.hasNoRecord },
    asPatched.map(({ path, b }) => ({ path, version: b })),
  );
  // It refuses to move a changed file that upstream changed too, unless forced.
  const wasForced = patched.some(({ a }, n) => a && !sameVersion(a, upstream[n]));
  const isFromOld = ({ a, b, disk }: Contested): boolean =>
    b !== undefined && (a ? sameVersion(disk, b) : disk !== undefined);
  if (wasForced)
    return reader.from(
      bare,
      asPatched.filter(isFromOld).map(({ path, b }) => ({ path, version: b })),
    );
  return (await asUnpatched(reader, state, asPatched, false)) ?? state;
}

/** Where a submodule's own HEAD is and, unless that is one of upstream's commits, what work it holds. */
async function ownHeadOf(
  { workingCopy, context }: TreeReader,
  state: TreeState,
): Promise<{ head: string; work?: Pick<TreeState, "hasCommits" | "isOffPin"> } | undefined> {
  const { upstream, manifest } = context;
  const submodule = workingCopy.ownRepository();
  const head = submodule && (await revParse(submodule.gitDir, "HEAD"));
  if (!submodule || !head) return undefined;
  if ([state.root, manifest.pin.id, context.base.id].includes(head)) return { head };
  if (head === (await workingCopy.gitlink())) return { head };
  if (await upstream.has(head)) {
    const hint = `to move the pin there: patchq rebase ${shellWord(manifest.name)} --to ${head}`;
    context.warn("submodule-moved", `${manifest.tree} was moved to ${shortId(head)}, which is not the pin`, { hint });
    return { head };
  }
  const root = state.root ?? manifest.pin.id;
  const ids = (await revParse(submodule.gitDir, root)) ? await listCommits(submodule.gitDir, root, head) : [];
  const commits = await readCommits(submodule.reader, ids);
  const isStraight = commits.every(({ parents }, index) => parents.join() === (ids[index - 1] ?? root));
  const isOffPin = !ids[0] || !isStraight || (await upstream.has(ids[0]));
  return { head, work: { hasCommits: true, isOffPin } };
}
