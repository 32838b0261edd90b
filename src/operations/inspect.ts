import type { Bytes } from "../base/bytes.js";
import { Host } from "../git/host.js";
import { linkObjects } from "../git/objects.js";
import { revParse } from "../git/repository.js";
import type { TreeState } from "../project/vendored.js";
import { isSettled, judgeAtPin, lay } from "./judge.js";
import type { Session } from "./session.js";
import { buildSnapshot, layersOf } from "./snapshot.js";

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
    else if (await hostBrought(session, state, applied.head)) return found;
  }
  return nearest;
}

/** Whether the host's git took every file from the recorded snapshot to another, as a pull under local edits does. */
async function hostBrought({ vendored, manifest }: Session, state: TreeState, snapshot: string): Promise<boolean> {
  if (manifest.mode !== "files" || state.applied?.editing) return false;
  const [route, stored] = await Promise.all([vendored.worktree.route(state.head, snapshot), vendored.storedByHost()]);
  const edited = new Set(state.edits.map(({ path }) => path));
  const moved = route.filter(({ before, after }) => (after ?? before)?.mode !== "160000");
  // A file that was edited since has no id here, so one that came through untouched must vouch for it.
  return (
    moved.every(({ path, after }) => edited.has(path) && (stored.get(path) ?? after?.id) === after?.id) &&
    moved.some(({ path }) => stored.has(path))
  );
}

/** A submodule that git has reset, or moved to another upstream commit, is unapplied there. */
async function followSubmodule(session: Session, state: TreeState, named: readonly Bytes[]): Promise<TreeState> {
  const { vendored, upstream, manifest } = session;
  const submodule = vendored.submodule();
  const head = submodule && (await revParse(submodule.gitDir, "HEAD"));
  if (!submodule || !head || (head === state.root && state.edits.length === 0)) return state;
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
