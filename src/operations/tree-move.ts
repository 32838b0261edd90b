import { type Bytes, toText } from "../base/bytes.js";
import { sure } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { count } from "../base/text.js";
import { blobId, type FileChange } from "../base/version.js";
import { writeCommits } from "../git/commits.js";
import { linkObjects } from "../git/objects.js";
import { revParse, unfinishedOperation } from "../git/repository.js";
import type { Description } from "../patch/model.js";
import type { FileWrite, Origin } from "../project/log.js";
import { type Move, type Position, routeOf } from "../project/move.js";
import { encodeRecord } from "../project/record.js";
import { saveCopies } from "../project/saved.js";
import { writeOver } from "../project/transaction.js";
import type { Revision } from "../project/upstream.js";
import type { Applied, TreeState } from "../project/vendored.js";
import type { EntryChange } from "../replay/source.js";
import { readBytes } from "../system/files.js";
import { Folder } from "../system/folder.js";
import { isSettled, judgeAtPin, lay } from "./judge.js";
import type { Session } from "./session.js";

/** A patch on its way to being a commit. */
export interface Layer {
  file: string;
  source: Bytes;
  description: Description;
  changes: readonly FileChange[];
}

export interface PlannedMove {
  move: Move;
  route: EntryChange[];
}

/** Writes one commit for each patch into the tree's repository, and returns the record of that snapshot. */
export async function buildSnapshot(session: Session, revision: Revision, layers: readonly Layer[]): Promise<Applied> {
  const { vendored, manifest } = session;
  await vendored.supply(session.upstream, revision);
  const written = await writeCommits(vendored.worktree.gitDir, revision.root, layers.map(commitOf));
  return {
    name: manifest.name,
    folder: manifest.tree,
    pin: revision.pin,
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

export async function layersOf(session: Session, outcomes: Awaited<ReturnType<typeof lay>>): Promise<Layer[]> {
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
  return writeOver(session.project, session.vendored.appliedFile, applied && encodeRecord(applied).join(""));
}

/** How the tree differs from what patchq last wrote there. */
export async function inspectTree(session: Session, named: readonly Bytes[] = []): Promise<TreeState> {
  const state = await session.vendored.inspect([session.manifest.pin.id, session.base.id], named);
  if (session.manifest.mode === "checkout" || !(state.isStranger || state.head)) return state;
  const rebased = await followSubmodule(session, state, named);
  return rebased.isStranger || rebased.edits.length > 0 ? recognise(session, rebased, named) : rebased;
}

/**
 * The host's git also writes to plain files and submodules: by a clone, a pull or a checkout. Such a tree has
 * no edits if it equals the queue on the pin or on its base; failing that, a tree with no record is measured from the latter.
 */
async function recognise(session: Session, state: TreeState, named: readonly Bytes[]): Promise<TreeState> {
  const atPin = await judgeAtPin(session);
  const candidates = [{ revision: atPin.target, outcomes: atPin.outcomes }];
  if (atPin.base !== atPin.target) candidates.push({ revision: atPin.base, outcomes: await lay(session, atPin.base) });
  let nearest = state;
  for (const { revision, outcomes } of candidates.filter((candidate) => isSettled(candidate.outcomes))) {
    const applied = await buildSnapshot(session, revision, await layersOf(session, outcomes));
    if (applied.head === state.head) continue;
    const edits = await session.vendored.editsFrom(applied.head, named);
    const found = { applied, head: applied.head, root: applied.root, hasCommits: state.hasCommits, edits };
    if (edits.length === 0) return found;
    if (state.isStranger) nearest = { ...found, isStranger: true };
  }
  return nearest;
}

/** A submodule that git has reset, or moved to another upstream commit, is unapplied there. */
async function followSubmodule(session: Session, state: TreeState, named: readonly Bytes[]): Promise<TreeState> {
  const { vendored, upstream, manifest } = session;
  const submodule = vendored.submodule();
  const head = submodule && (await revParse(submodule.gitDir, "HEAD"));
  if (!submodule || !head || (head === state.root && state.edits.length === 0)) return state;
  const { Host } = await import("../git/host.js");
  const gitlink = await (await Host.find(session.project.root))?.gitlink(manifest.tree);
  if (![manifest.pin.id, session.base.id, gitlink, state.root].includes(head)) return { ...state, hasCommits: true };
  if (!vendored.hasRevision(head)) {
    await vendored.supply(upstream, await upstream.whole(manifest.pin));
    linkObjects(submodule.gitDir, vendored.worktree.gitDir, head);
  }
  const edits = await vendored.editsFrom(head, named);
  // A reset leaves the files that patches added lying about.
  const changed = new Set(state.edits.map((edit) => edit.path));
  const leftovers = edits.filter((edit) => !edit.before && !changed.has(edit.path) && state.head);
  if (leftovers.length < edits.length) {
    return head === state.root || state.isStranger ? state : { head, root: head, hasCommits: false, edits };
  }
  const position = await vendored.position({ head, hasCommits: false, edits });
  return { head: position?.content, root: head, hasCommits: false, edits: [] };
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
  const repository = vendored.submodule() ?? vendored.worktree;
  const head = sure(await revParse(repository.gitDir, "HEAD"));
  const branch = `patchq-saved/${head.slice(0, 10)}`;
  await repository.git(["update-ref", `refs/heads/${branch}`, head], { writes: true });
  session.warn("saved", `the commits are kept in ${manifest.tree} on the branch ${branch}`);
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
  options: { force?: boolean; keep?: Move["keep"] } = {},
): Promise<PlannedMove> {
  const { project, vendored, manifest } = session;
  const move: Move = { ...vendored.place, from, to, keep: options.keep ?? {} };
  const route = await routeOf(project, move);
  const obstacles = vendored.worktree.inTheWay(route);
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
  return { move, route };
}

export function listPaths(paths: readonly Bytes[]): string {
  const shown = paths.slice(0, 5).map(toText).join(", ");
  return paths.length > 5 ? `${shown} and ${count(paths.length - 5, "more file")}` : shown;
}
