import type { Bytes } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { shellWord } from "../base/text.js";
import { allInOrder } from "../base/turn.js";
import { revParse, unfinishedOperation } from "../git/repository.js";
import type { TreeDiff } from "../git/worktree.js";
import { recordCommand } from "../manifest/hints.js";
import { writesOf } from "../replay/files.js";
import type { Session } from "../session/session.js";
import type { FileWrite } from "../state/file-write.js";
import { saveBranch } from "../state/saved.js";
import type { Position, StartingPoint } from "../state/snapshot.js";
import { encodeSnapshot } from "../state/snapshot.js";
import { requireHeld } from "../system/file-system.js";
import { readBytes } from "../system/files.js";
import { Folder } from "../system/folder.js";
import { flushCommits } from "../transaction/durable.js";
import { commit } from "../transaction/transaction.js";
import type { Checkout, TreeState } from "../working-copy/model.js";
import { checkoutDiff, positionWithEdits } from "../working-copy/moves.js";
import { asDestination } from "../working-copy/on-disk.js";
import { storedByUser, userFilesOf } from "../working-copy/user-git.js";
import { fillTree, requireLfsContent, usesLfs } from "./lfs-files.js";
import { onlyStaged } from "./staged.js";

interface PlannedCheckout {
  checkout: Checkout;
  diff: TreeDiff;
}

/** Refuses to overwrite someone's work, unless forced; then the work is saved first. */
export async function requireNoWork(
  session: Session,
  state: TreeState,
  force: boolean | undefined,
  command: string,
): Promise<void> {
  const { manifest, workingCopy } = session;
  requireNoGitOperation(session);
  if (state.edits.length === 0 && !state.hasCommits) return;
  if (!force) {
    const what = [
      state.hasCommits ? ["commits of its own"] : [],
      state.edits.length > 0 ? [`edits in ${listPaths(state.edits.map((e) => e.path))}`] : [],
    ];
    const hint = `add them to the queue with: ${recordCommand(manifest, state.hasCommits)}, or save and overwrite them with: patchq ${command} --force`;
    throw new PatchqError("tree-edited", `${manifest.tree} has ${what.flat().join(", and ")}`, { hint });
  }
  session.save("the edited files are", writesOf(state.edits));
  if (!state.hasCommits) return;
  const { gitDir } = workingCopy.ownRepository() ?? workingCopy.worktree;
  session.warnings.push(await saveBranch(gitDir, manifest.tree, required(await revParse(gitDir, "HEAD"))));
}

export function requireNoGitOperation({ workingCopy, manifest }: Session): void {
  const operation = unfinishedOperation((workingCopy.ownRepository() ?? workingCopy.worktree).gitDir);
  if (!operation) return;
  const hint = `finish or abort it; see: git -C ${manifest.tree} status`;
  throw new PatchqError("tree-unusable", `a git ${operation} is unfinished in ${manifest.tree}`, { hint });
}

/** The tree as it is, kept so that `undo` and `--abort` can bring it back. */
export async function startingPointOf(session: Session, state: TreeState): Promise<StartingPoint> {
  const position = await positionWithEdits(session.workingCopy, state);
  const data = state.snapshot
    ? encodeSnapshot(state.snapshot)
    : readBytes(session.project.path(session.workingCopy.snapshotFile));
  return { position, applied: position && data !== undefined ? { data } : undefined };
}

/** Plans a checkout, and refuses it if files that patchq does not know of are in its way. */
export async function planCheckout(
  session: Session,
  from: Position | undefined,
  to: Position | undefined,
  options: { force?: boolean; keep?: Checkout["keep"]; diff?: TreeDiff } = {},
): Promise<PlannedCheckout> {
  const { workingCopy, manifest } = session;
  const unpacked = session.upstream.source.unpacked({ from: from?.root, to: to?.root });
  const checkout: Checkout = { ...workingCopy.place, from, to, keep: options.keep ?? {}, unpacked };
  const diff = options.diff ?? (await checkoutDiff(workingCopy, checkout));
  await requireNamesHeld(session, checkout, diff);
  await requireNotSparse(session, checkout, diff);
  if (to) await requireLfsContent(session, to, diff.files);
  const warnings = await workingCopy.prepareCheckout(checkout, diff, session.upstream);
  // This takes time, so it comes before the last look at the files.
  await flushCommits(workingCopy);
  const differing = workingCopy.worktree.inTheWay(diff.files);
  const stored = differing.length > 0 ? await storedByUser(workingCopy, differing) : undefined;
  const converted = new Set(
    diff.files.flatMap(({ path, before, after }) => {
      const id = stored?.get(path);
      return id && (id === before?.id || id === after?.id) ? [path] : [];
    }),
  );
  const obstacles = differing.filter((path) => !converted.has(path));
  if (obstacles.length > 0 && !options.force) {
    const hint = "move them away, or run the command again with --force, which saves them first";
    throw new PatchqError(
      "tree-edited",
      `${manifest.tree} has files of its own where others must go: ${listPaths(obstacles)}`,
      { hint },
    );
  }
  session.saveInTheWay(new Folder(workingCopy.worktree.folder), obstacles);
  session.save("what was only staged is", await onlyStaged(session, checkout, diff));
  const snapshot = workingCopy.snapshot();
  session.warnings.push(...(await workingCopy.saveCommits(checkout, [snapshot?.head, snapshot?.root])), ...warnings);
  return { checkout, diff };
}

/** Git would write one of two names that are one file over the other, without a word. */
function requireNamesHeld({ workingCopy }: Session, { from, to }: Checkout, { files }: TreeDiff): Promise<void> {
  const added = files.flatMap(({ path, before }) => (before ? [] : [path]));
  const all = async (): Promise<Bytes[]> =>
    from && to ? (await workingCopy.worktree.diff(undefined, to.content)).map(({ path }) => path) : added;
  return requireHeld(asDestination(workingCopy), added, all);
}

/** The user's git would go on committing the old version of a file that it keeps off the disk. */
async function requireNotSparse(
  { workingCopy, manifest }: Session,
  { from }: Checkout,
  { files }: TreeDiff,
): Promise<void> {
  const disk = new Folder(workingCopy.worktree.folder);
  const absent = files.filter(({ path, before }) => (before || !from) && !disk.stat(path));
  const user = absent.length > 0 ? await userFilesOf(workingCopy) : undefined;
  const outside = absent.filter(({ path, after }) => user?.skipped.has(path) && user.staged.get(path) !== after?.id);
  if (outside.length === 0) return;
  const message = `${listPaths(outside.map(({ path }) => path))} must change, and git's sparse checkout leaves that out of ${manifest.tree}`;
  const hint = workingCopy.ownRepository()
    ? `check all of it out with: git -C ${shellWord(manifest.tree)} sparse-checkout disable`
    : `check all of it out with: git sparse-checkout add ${shellWord(manifest.tree)}`;
  throw new PatchqError("tree-unusable", message, { hint });
}

/** Commits a transaction that may check the tree out. `isPartial`: the tree will stand part of the way up the queue. */
export async function commitCheckout(
  session: Session,
  files: FileWrite[],
  planned: PlannedCheckout | undefined,
  isPartial = false,
): Promise<void> {
  if (planned && isPartial) await session.workingCopy.notePartial(true);
  const to = planned?.checkout.to;
  const [, needsFilling] = await allInOrder([
    commit(session.project, { tree: session.name, files, move: planned?.checkout }, planned?.diff),
    to && usesLfs(session, to.root),
  ]);
  if (to && needsFilling) await fillTree(session, to.root, to.content);
  if (planned && !isPartial) await session.workingCopy.notePartial(false);
}
