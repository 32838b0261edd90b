import { sure } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { revParse, unfinishedOperation } from "../git/repository.js";
import type { Route } from "../git/worktree.js";
import type { Origin } from "../project/log.js";
import { type Move, type Position, routeOf } from "../project/move.js";
import { encodeRecord } from "../project/record.js";
import { saveBranch, saveCommits, saveCopies } from "../project/saved.js";
import type { TreeState } from "../project/vendored.js";
import { readBytes } from "../system/files.js";
import { Folder } from "../system/folder.js";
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
  const { gitDir } = vendored.submodule() ?? vendored.worktree;
  session.warnings.push(await saveBranch(gitDir, manifest.tree, sure(await revParse(gitDir, "HEAD"))));
}

export function requireNoGitOperation({ vendored, manifest }: Session): void {
  const operation = unfinishedOperation((vendored.submodule() ?? vendored.worktree).gitDir);
  if (!operation) return;
  const hint = `finish or abort it; see: git -C ${manifest.tree} status`;
  throw new PatchqError("tree-unusable", `a git ${operation} is unfinished in ${manifest.tree}`, { hint });
}

/** The tree as it is, kept so that `undo` and `--abort` can bring it back. */
export async function originOf(session: Session, state: TreeState): Promise<Origin> {
  const position = await session.vendored.position(state);
  const data = state.applied
    ? encodeRecord(state.applied).join("")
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
  const route = options.route ?? (await routeOf(project, move));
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
  session.warnings.push(
    ...saveCopies(
      project,
      manifest.name,
      "the files that were in the way are",
      obstacles.map((path) => ({ path, version: disk.read(path) })),
    ),
  );
  session.warnings.push(
    ...saveCopies(project, manifest.name, "what was only staged is", await onlyStaged(session, move, route)),
  );
  const applied = vendored.applied();
  session.warnings.push(...(await saveCommits(project, move, [applied?.head, applied?.root])));
  return { move, route };
}
