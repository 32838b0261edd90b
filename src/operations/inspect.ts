import { type Bytes, splitLines } from "../base/bytes.js";
import { sure } from "../base/collections.js";
import { shortId } from "../base/text.js";
import { sameVersion, type Version } from "../base/version.js";
import { Host } from "../git/host.js";
import { readCommits } from "../git/reader.js";
import { listCommits, revParse } from "../git/repository.js";
import type { DiskChange } from "../git/worktree.js";
import type { TreeState } from "../project/vendored.js";
import { readVersions } from "../replay/tree.js";
import { isSettled, judgeAtPin, lay } from "./judge.js";
import type { Session } from "./session.js";
import { buildSnapshot, layersOf } from "./snapshot.js";

/** How the tree differs from what patchq last wrote there. */
export async function inspectTree(session: Session, named: readonly Bytes[] = []): Promise<TreeState> {
  const state = await session.vendored.inspect([session.manifest.pin.id, session.base.id], named);
  if (session.manifest.mode === "checkout" || !(state.isStranger || state.head)) return state;
  const footing = await footingOf(session, state);
  const seen = { ...state, ...footing?.work };
  const root = footing?.work ? undefined : footing?.head;
  const isAsWritten = (one: TreeState): boolean =>
    one.edits.length === 0 && !one.isStranger && one.root === (root ?? one.root);
  const nearest = isAsWritten(seen) ? seen : await recognise(session, seen, root, named);
  if (isAsWritten(nearest) || nearest.hasCommits) return nearest;
  if (root && root !== nearest.root) return unappliedAt(session, root, nearest, named);
  // With a record of plain files, taking a patch's lines out again is an edit like any other.
  const mayBeUnpatched = root !== undefined || nearest.isStranger;
  return nearest.root && mayBeUnpatched && (await looksUnpatched(session, nearest))
    ? unappliedAt(session, nearest.root, nearest, named)
    : nearest;
}

/**
 * The host's git also writes to plain files and submodules: by a clone, a pull or a checkout. Such a tree has
 * no edits if it equals the queue on the pin or on its base; failing that, a tree with no record is measured from the latter.
 */
async function recognise(
  session: Session,
  state: TreeState,
  root: string | undefined,
  named: readonly Bytes[],
): Promise<TreeState> {
  const atPin = await judgeAtPin(session);
  const candidates = [{ revision: atPin.target, outcomes: atPin.outcomes }];
  if (atPin.base !== atPin.target) candidates.push({ revision: atPin.base, outcomes: await lay(session, atPin.base) });
  let nearest = state;
  for (const { revision, outcomes } of candidates.filter((candidate) => isSettled(candidate.outcomes))) {
    const applied = await buildSnapshot(session, revision, await layersOf(session, outcomes));
    if (applied.head === state.head) continue;
    const edits = await session.vendored.editsFrom(applied.head, named);
    const found = { ...state, applied, head: applied.head, root: applied.root, isStranger: false, edits };
    if (edits.length === 0) return found;
    const isUnderFoot = root === applied.root && root !== nearest.root;
    if (isUnderFoot || (state.isStranger && (!root || root !== nearest.root)))
      nearest = { ...found, isStranger: state.isStranger };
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

/** Where a submodule's own HEAD is and, unless that is one of upstream's commits, what work it holds. */
async function footingOf(
  session: Session,
  state: TreeState,
): Promise<{ head: string; work?: Pick<TreeState, "hasCommits" | "isOffPin"> } | undefined> {
  const { vendored, upstream, manifest, word } = session;
  const submodule = vendored.submodule();
  const head = submodule && (await revParse(submodule.gitDir, "HEAD"));
  if (!submodule || !head) return undefined;
  if ([state.root, manifest.pin.id, session.base.id].includes(head)) return { head };
  if (head === (await (await Host.find(session.project.root))?.gitlink(manifest.tree))) return { head };
  if (await upstream.has(manifest.pin, head)) {
    const hint = `to move the pin there: patchq rebase ${word} --to ${head}`;
    session.warn("submodule-moved", `${manifest.tree} was moved to ${shortId(head)}, which is not the pin`, { hint });
    return { head };
  }
  const root = state.root ?? manifest.pin.id;
  const ids = (await revParse(submodule.gitDir, root)) ? await listCommits(submodule.gitDir, root, head) : [];
  const commits = await readCommits(submodule.reader, ids);
  const isStraight = commits.every(({ parents }, index) => parents.join() === (ids[index - 1] ?? root));
  const isOffPin = !ids[0] || !isStraight || (await upstream.has(manifest.pin, ids[0]));
  return { head, work: { hasCommits: true, isOffPin } };
}

/** Whether the files that the queue changes are, edits aside, as upstream has them. */
async function looksUnpatched({ vendored: { worktree } }: Session, { root, head, edits }: TreeState): Promise<boolean> {
  const onDisk = new Map(edits.map(({ path, after }) => [path, after]));
  const route = await worktree.route(root, sure(head));
  // A reset leaves the files that patches added lying about, so their being there shows nothing.
  const telling = route.filter(
    ({ path, before, after }) =>
      (before ?? after)?.mode !== "160000" && (before || (onDisk.has(path) && !onDisk.get(path))),
  );
  if (telling.length === 0 || telling.some(({ path }) => !onDisk.has(path))) return false;
  const versions = await readVersions(
    worktree.reader,
    telling.flatMap(({ before, after }) => [before, after]),
  );
  return telling.every(({ path }, index) => {
    const [found, unpatched, patched] = [onDisk.get(path), versions[2 * index], versions[2 * index + 1]];
    return sameVersion(found, unpatched) || hasNoTrace(found, unpatched, patched);
  });
}

/** Whether an edited file has none of the lines that the queue brings, and all of those that it takes away. */
function hasNoTrace(found?: Version, unpatched?: Version, patched?: Version): boolean {
  if (!found || !unpatched) return false;
  const linesOf = (version?: Version): Set<Bytes> => new Set(splitLines(version?.data ?? ""));
  const [has, before, after] = [linesOf(found), linesOf(unpatched), linesOf(patched)];
  const brought = [...after].filter((line) => !before.has(line));
  const taken = [...before].filter((line) => !after.has(line));
  // Where the queue only adds lines, rewording them leaves no trace either; the file then has no fewer lines than it should.
  const isShown = taken.length > 0 || (brought.length > 0 && has.size < after.size);
  return isShown && !brought.some((line) => has.has(line)) && taken.every((line) => has.has(line));
}

/** The tree as upstream's commit plus edits. Files that are still as the queue left them are no edits. */
async function unappliedAt(
  session: Session,
  root: string,
  state: TreeState,
  named: readonly Bytes[],
): Promise<TreeState> {
  const { vendored, upstream, manifest } = session;
  if (!vendored.hasRevision(root)) await vendored.supply(upstream, await upstream.whole({ ...manifest.pin, id: root }));
  const all = await vendored.editsFrom(root, named);
  const changed = new Set(state.edits.map(({ path }) => path));
  const patched = new Set(
    (state.head ? await vendored.worktree.route(state.root, state.head) : []).map(({ path }) => path),
  );
  const isLeftOver = ({ path }: DiskChange): boolean => patched.has(path) && !changed.has(path);
  const position = await vendored.position({ head: root, hasCommits: false, edits: all.filter(isLeftOver) });
  return { head: position?.content, root, hasCommits: false, edits: all.filter((edit) => !isLeftOver(edit)) };
}
