import { type Bytes, fromText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { type FileVersion, sameVersion } from "../base/version.js";
import { dueCommit } from "../commit/message.js";
import { isRepository, revParse } from "../git/repository.js";
import { onDisk } from "../manifest/queue-source.js";
import { mergeText } from "../merge/three-way.js";
import { breachesOfUndo } from "../promise/undo.js";
import { appliedQueue } from "../queue/applied-queue.js";
import { changedInput } from "../queue/inputs.js";
import type { Problem } from "../report/schema.js";
import { unstageMerge } from "../sequencer/merge-result.js";
import { writing } from "../session/access.js";
import type { Options } from "../session/options.js";
import { Session } from "../session/session.js";
import { projectOf } from "../session/trees.js";
import { type FileWrite, reversed, writeOver } from "../state/file-write.js";
import type { LogEntry } from "../state/log.js";
import { logFile, logNumbers, readLogEntry } from "../state/log.js";
import { keepCopies, saveCopies, savedIn } from "../state/saved.js";
import { type StartingPoint, wasEditing } from "../state/snapshot.js";
import { readBytes } from "../system/files.js";
import { withProjectLock } from "../transaction/lock.js";
import { commitCheckout, planCheckout, requireNoWork } from "../tree/checkout.js";
import { inspectTree } from "../tree/inspect.js";
import { queueSnapshot, versionsIn, type WayBack, wayBack } from "../tree/way-back.js";
import { positionWithEdits } from "../working-copy/moves.js";
import type { LoggedOperation } from "./log.js";
import { described } from "./log.js";

export interface UndoResult {
  version: 1;
  undone: LoggedOperation;
  /** The folder with copies of the manifests and patches as they were before the undo. */
  saved?: string;
  warnings: Problem[];
}

export interface UndoOptions extends Options {
  force?: boolean;
}

/** Takes back the last operation's change to manifests, patches and tree, and leaves what has changed since. */
export function undo(options: UndoOptions = {}): Promise<UndoResult> {
  const project = projectOf(options);
  return withProjectLock(
    project,
    async (notes) => {
      const [number = 0] = logNumbers(project);
      const entry = readLogEntry(project, number);
      if (!entry) throw new PatchqError("nothing-to-undo", "there is nothing to undo");
      const { saved, warnings } = await writing(project, entry.tree, options, (session) =>
        undoEntry(session, { ...entry, number }, options.force),
      );
      return { version: 1, undone: described(number, entry), saved, warnings: [...notes, ...warnings] };
    },
    options,
  );
}

/** The writes that take the operation's lines out of its files. A patch's lines depend on each other, so it is never merged. */
function restoredFiles({ project, manifest }: Session, entry: LogEntry, force: boolean | undefined): FileWrite[] {
  const merges = [manifest.file, manifest.series, ...(manifest.references ?? []).map(({ file }) => file)];
  return reversed(entry.files).flatMap(({ path, before: left, after: found }) => {
    const now = readBytes(project.path(path));
    const write = (after: FileWrite["after"]): FileWrite[] =>
      writeOver(project, path, after?.data).map((one) => ({ ...one, after }));
    if (now === left?.data || now === found?.data || force) return write(found);
    const data =
      left && found && now !== undefined && merges.includes(path) ? mergeText(left.data, now, found.data) : undefined;
    const file = { path, left: plain(left?.data), found: plain(found?.data), now: plain(now), result: plain(data) };
    if (data !== undefined && found?.link === undefined && breachesOfUndo([file]).length === 0) return write({ data });
    const hint = "restore the file, or save a copy of it and undo anyway with: patchq undo --force";
    throw new PatchqError("queue-changed", `this file has changed since the ${entry.summary}`, { file: path, hint });
  });
}

async function undoEntry(
  session: Session,
  entry: LogEntry & { number: number },
  force: boolean | undefined,
): Promise<Pick<UndoResult, "saved" | "warnings">> {
  const { project, workingCopy, name, warnings } = session;
  const files = restoredFiles(session, entry, force);
  session.assertNotPaused();
  const { position } = entry.origin;
  const state = await inspectTree(session);
  const { gitDir } = workingCopy.worktree;
  const canReturn = position && isRepository(gitDir) && (await revParse(gitDir, position.content));
  const isInit = entry.files.some(({ path, before }) => path === session.manifest.file && !before);
  const changesTree = canReturn || (state.head !== undefined && !isInit);
  if (changesTree) await requireNoWork(session, state, force, "undo");
  const to = changesTree
    ? await destination(session, canReturn ? entry : { ...entry, origin: {} }, files, force)
    : undefined;
  if (!force && !isInit && hasLaterChanges(session, entry, files)) await requireLaterPatches(session, entry, files);

  const discarded = files.map(({ path, before }) => ({ path: fromText(path), version: plain(before?.data) }));
  const saved = keepCopies(project, name, discarded);
  const left = new Map(entry.files.map(({ path, after }) => [path, after?.data]));
  if (force && files.some(({ path, before }) => before && before.data !== left.get(path)))
    warnings.push(...savedIn("the files that had changed since are", saved));
  const planned =
    to && (await planCheckout(session, await positionWithEdits(workingCopy, state), to.position, { force }));
  const records = [
    ...(to ? writeOver(project, workingCopy.snapshotFile, to.applied?.data) : []),
    ...dueCommit(session, undefined),
    ...writeOver(project, logFile(entry.number), undefined),
  ];
  await commitCheckout(session, [...files, ...records], planned, to && wasEditing(to));
  if (entry.merged)
    await unstageMerge(
      session,
      entry.files.map(({ path }) => path),
    );
  return { saved, warnings };
}

/** The tree as the operation found it or, after later changes or where it found none, as the restored queue gives it. */
async function destination(
  session: Session,
  entry: LogEntry,
  files: readonly FileWrite[],
  force: boolean | undefined,
): Promise<StartingPoint | undefined> {
  const { project, name, options, manifest } = session;
  const { origin, inputs } = entry;
  const restored = new Map(files.map(({ path, after }) => [path, after?.data]));
  const hasLater = hasLaterChanges(session, entry, files);
  // A later change may have put only some of the files back, as the drop of one part of a split does.
  const isAsLeft = entry.files.every(({ path, after }) => readBytes(project.path(path)) === after?.data);
  if (origin.position && inputs && !hasLater && isAsLeft) return origin;
  const refuseUnlessForced = (cause: string): void => {
    if (!force) throw queueChanged(entry, cause);
  };
  const way = await Session.open(project, name, options, [], restored)
    .then((before) => wayBack(before.with({ warnings: session.warnings }), origin))
    .catch(unlessInQueue);
  if (!way) {
    // Without `inputs`, a queue that was broken already cannot be told from one that was changed since.
    if (hasLater || (!inputs && origin.position && !entry.merged)) refuseUnlessForced("would not apply without it");
    if (origin.position) return origin;
    session.warn("does-not-apply", `the restored queue does not apply, so ${manifest.tree} was left as it is`);
    return undefined;
  }
  const paths = [...way.clashes.map(({ path }) => path), ...(await breachesInTree(session, entry, way))];
  if (paths.length > 0) refuseUnlessForced(`the two changes cannot be told apart in ${listPaths([...new Set(paths)])}`);
  session.warnings.push(
    ...saveCopies(project, name, "the edits that do not merge with the later changes are", way.clashes),
  );
  return way;
}

function hasLaterChanges({ project }: Session, entry: LogEntry, files: readonly FileWrite[]): boolean {
  const written = new Map(entry.files.map(({ path, before }) => [path, before?.data]));
  const read = Object.fromEntries(Object.entries(entry.inputs ?? {}).filter(([path]) => !written.has(path)));
  return (
    changedInput(onDisk(project), read) !== undefined ||
    files.some(({ path, after }) => after?.data !== written.get(path))
  );
}

/** A later patch may build on the operation in a variant that the tree does not have, or where there is no tree. */
async function requireLaterPatches(session: Session, entry: LogEntry, files: readonly FileWrite[]): Promise<void> {
  const { project, name, options } = session;
  const restored = new Map(files.map(({ path, after }) => [path, after?.data]));
  const failing = async (one: Session): Promise<string[]> => (await appliedQueue(one)).failing;
  const after = await Session.open(project, name, options, [], restored).then(failing).catch(unlessInQueue);
  if (!after?.length) return;
  const now = await failing(session.with({ warnings: [] })).catch(unlessInQueue);
  const broken = after.find((file) => !now?.includes(file));
  if (broken) throw queueChanged(entry, `${broken} would not apply without it`);
}

function queueChanged({ summary }: LogEntry, cause: string): PatchqError {
  const hint = `take the ${summary} back with git, or undo anyway with: patchq undo --force`;
  return new PatchqError("queue-changed", `the queue has changed since the ${summary}, and ${cause}`, { hint });
}

/** Compares whole queues only: a tree that stood part of the way up one has no place for a change to a later patch. */
async function breachesInTree(session: Session, { origin, left }: LogEntry, way: WayBack): Promise<Bytes[]> {
  const found = origin.position;
  const isWhole = found && found.head !== found.root && !wasEditing(origin);
  if (!isWhole || !left || !(await session.workingCopy.worktree.has(left.head))) return [];
  const now = await queueSnapshot(session.with({ warnings: [] }), left.variants ?? []).catch(unlessInQueue);
  if (!now) return [];
  const commits = {
    unedited: found.head,
    found: found.content,
    left: left.head,
    now: now.head,
    result: way.position.content,
  };
  const { worktree } = session.workingCopy;
  const later = [
    ...(await worktree.diff(commits.left, commits.now)),
    ...(await worktree.diff(commits.found, commits.result)),
  ];
  const files = await versionsIn(session, [...new Set(later.map(({ path }) => path))], commits);
  // Git may have taken the operation back already.
  return breachesOfUndo(files.filter((file) => !sameVersion(file.now, file.unedited))).map(({ path }) => path);
}

/** A fault in one of the queue's files, such as the markers of git's merge, means that the queue does not apply. */
function unlessInQueue(thrown: unknown): undefined {
  if (thrown instanceof PatchqError && thrown.details.file) return undefined;
  throw thrown;
}

function plain(data: Bytes | undefined): FileVersion | undefined {
  return data === undefined ? undefined : { mode: "100644", data };
}
