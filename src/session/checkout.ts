import { sure } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { shellWord } from "../base/text.js";
import { revParse, unfinishedOperation } from "../git/repository.js";
import type { Route } from "../git/worktree.js";
import type { FileWrite } from "../state/file-write.js";
import { saveBranch, saveCopies, saveFromDisk } from "../state/saved.js";
import type { Origin, Position } from "../state/snapshot.js";
import { encodeSnapshot } from "../state/snapshot.js";
import { readBytes } from "../system/files.js";
import { Folder } from "../system/folder.js";
import { commit } from "../transaction/transaction.js";
import type { Move, TreeState } from "../working-copy/model.js";
import type { Session } from "./session.js";
import { onlyStaged } from "./staged.js";

interface PlannedMove {
  move: Move;
  route: Route;
}

/** Refuses to go over someone's work, unless forced; then the work is saved first. */
export async function requireNoWork(
  session: Session,
  state: TreeState,
  force: boolean | undefined,
  command: string,
): Promise<void> {
  const { project, manifest, vendored, word } = session;
  requireNoGitOperation(session);
  if (state.edits.length === 0 && !state.hasCommits) return;
  if (!force) {
    const what = [
      state.hasCommits ? ["commits of its own"] : [],
      state.edits.length > 0 ? [`edits in ${listPaths(state.edits.map((e) => e.path))}`] : [],
    ];
    const hint = `take them into the queue with: patchq refresh ${word}, or set them aside with: patchq ${command} --force`;
    throw new PatchqError("tree-edited", `${manifest.tree} has ${what.flat().join(", and ")}`, { hint });
  }
  session.warnings.push(
    ...saveCopies(
      project,
      manifest.name,
      "the edited files are",
      state.edits.map(({ path, after }) => ({ path, version: after })),
    ),
  );
  if (!state.hasCommits) return;
  const { gitDir } = vendored.ownRepository() ?? vendored.worktree;
  session.warnings.push(await saveBranch(gitDir, manifest.tree, sure(await revParse(gitDir, "HEAD"))));
}

export function requireNoGitOperation({ vendored, manifest }: Session): void {
  const operation = unfinishedOperation((vendored.ownRepository() ?? vendored.worktree).gitDir);
  if (!operation) return;
  const hint = `finish or abort it; see: git -C ${manifest.tree} status`;
  throw new PatchqError("tree-unusable", `a git ${operation} is unfinished in ${manifest.tree}`, { hint });
}

/** The tree as it is, kept so that `undo` and `--abort` can bring it back. */
export async function originOf(session: Session, state: TreeState): Promise<Origin> {
  const position = await session.vendored.position(state);
  const data = state.applied
    ? encodeSnapshot(state.applied)
    : readBytes(session.project.path(session.vendored.appliedFile));
  return { position, applied: position && data !== undefined ? { data } : undefined };
}

/** Works out a move, and refuses it if files that patchq does not know of are in its way. */
export async function planMove(
  session: Session,
  from: Position | undefined,
  to: Position | undefined,
  options: { force?: boolean; keep?: Move["keep"]; route?: Route } = {},
): Promise<PlannedMove> {
  const { project, vendored, manifest } = session;
  const move: Move = { ...vendored.place, from, to, keep: options.keep ?? {} };
  const route = options.route ?? (await vendored.routeOf(move));
  await requireNotSparse(session, move, route);
  await vendored.prepareMove(move, session.upstream);
  const differing = vendored.worktree.inTheWay(route.files);
  const stored = differing.length > 0 ? await vendored.storedByHost() : undefined;
  const converted = new Set(
    route.files.flatMap(({ path, before, after }) => {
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
  const disk = new Folder(vendored.worktree.folder);
  session.warnings.push(...saveFromDisk(project, manifest.name, "the files that were in the way are", disk, obstacles));
  session.warnings.push(
    ...saveCopies(project, manifest.name, "what was only staged is", await onlyStaged(session, move, route)),
  );
  const applied = vendored.applied();
  session.warnings.push(...(await vendored.saveCommits(move, [applied?.head, applied?.root])));
  return { move, route };
}

/** The user's git would go on committing the old version of a file that it keeps off the disk. */
async function requireNotSparse({ vendored, manifest }: Session, { from }: Move, { files }: Route): Promise<void> {
  const disk = new Folder(vendored.worktree.folder);
  const absent = files.filter(({ path, before }) => (before || !from) && !disk.stat(path));
  const user = absent.length > 0 ? await vendored.userFiles() : undefined;
  const outside = absent.filter(({ path, after }) => user?.skipped.has(path) && user.staged.get(path) !== after?.id);
  if (outside.length === 0) return;
  const message = `${listPaths(outside.map(({ path }) => path))} must change, and git's sparse checkout leaves that out of ${manifest.tree}`;
  const hint = vendored.ownRepository()
    ? `check all of it out with: git -C ${shellWord(manifest.tree)} sparse-checkout disable`
    : `check all of it out with: git sparse-checkout add ${shellWord(manifest.tree)}`;
  throw new PatchqError("tree-unusable", message, { hint });
}

/** Commits a transaction that may move the tree. `isPartial`: the tree will stand part of the way up the queue. */
export async function commitMove(
  session: Session,
  files: FileWrite[],
  planned: PlannedMove | undefined,
  isPartial = false,
): Promise<void> {
  if (planned && isPartial) await session.vendored.notePartial(true);
  await commit(session.project, { tree: session.name, files, move: planned?.move }, planned?.route);
  if (planned && !isPartial) await session.vendored.notePartial(false);
}
