import { type Bytes, fromText, toText } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { hasCode } from "../base/error.js";
import { redact } from "../base/text.js";
import { blobId } from "../base/version.js";
import { Conflicts } from "../conflicts/conflicts.js";
import { openCounts } from "../conflicts/pause-report.js";
import { type Written, writeCommits } from "../git/commits.js";
import { withScratchRepository } from "../git/scratch.js";
import type { TreeMode } from "../manifest/manifest.js";
import { pinFields, pinName, samePlace, withTrueName } from "../manifest/pin.js";
import type { Project } from "../manifest/project.js";
import type { PinFields } from "../manifest/upstream-schema.js";
import { needsNoPerson, replayAtPin } from "../queue/replay-queue.js";
import { staleness } from "../queue/staleness.js";
import { combine } from "../replay/files.js";
import type { Problem, TreeReport } from "../report/schema.js";
import { lockedIfPossible, reading } from "../session/access.js";
import type { Options } from "../session/options.js";
import type { Session } from "../session/session.js";
import { readOthersOnce } from "../session/trees.js";
import { readPause } from "../state/pause.js";
import { areOlder, readStamp, type Stamp, type StampKind, signatures, writeStamp } from "../state/stamp.js";
import { mayLock, withProjectLock } from "../transaction/lock.js";
import { inspectTree } from "../tree/inspect.js";
import { hostWitnesses, isLasting, type QueueStamp, queueWitnesses, treeWitnesses } from "../tree/stamps.js";
import type { TreeSettings, TreeState } from "../working-copy/model.js";

export interface TreeStatus extends PinFields {
  name: string;
  manifest: string;
  mode: TreeMode;
  /** The tree's folder, relative to the root. */
  path: string;
  /** The commit id, or the archive's sha256. */
  pin: string;
  /** `outdated`: the manifest or a patch has changed since the tree was written. */
  state: "unapplied" | "applied" | "outdated" | "edited" | "editing" | "paused";
  /** The pin differs from the base that the patches were written on. */
  stale: boolean;
  /** The git tree id of pin plus queue, applied or not. Missing when the queue does not apply or upstream cannot be fetched. */
  treeId?: string;
  /** `path` is missing for a patch that is read through `from`. */
  patches: { file: string; path?: string; applied: boolean }[];
  /** The `.base` file, if there is one. With the manifest and the patches, it is all that the tree depends on. */
  basePath?: string;
  /** The series file, if the queue is listed in one. The tree depends on it too. */
  seriesPath?: string;
  /** The patch at which `edit` or a pause stopped. */
  at?: string;
  /** During a pause: the command, the revision that it goes to, and how many of the patch's conflicts are open. `summary` says that in words. */
  pause?: {
    command: string;
    target?: TreeReport["to"];
    conflicts: number;
    open: number;
    summary: string;
    dropped: boolean;
  };
  hasCommits: boolean;
  edits: { path: string; change: "added" | "changed" | "deleted" }[];
  untracked: string[];
  warnings: Problem[];
}

/** The status of a tree with no edits. */
export interface StatusStamp {
  status: TreeStatus;
  /** Where git must be asked for untracked files: the tree is large, or some depend on ignore rules. */
  askGit?: TreeSettings;
}

/** Looks at one tree, and leaves stamps for the next time. */
export function treeStatus(project: Project, name: string, options: Options): Promise<TreeStatus> {
  const start = Date.now();
  readOthersOnce(project);
  return reading(project, name, options, async (session) => {
    const known = options.variant ? undefined : await readStamp<QueueStamp>(project, name, "queue");
    // A queue that changed after the session read it is not the one that the stamp is about.
    const inputs = queueWitnesses(session);
    const status = await statusOf(session, inputs && areOlder(project, inputs, start) ? known : undefined);
    if (inputs && !options.variant && mayLock(project)) await stamp(session, status, inputs, start);
    return status;
  });
}

/** No stamp is made from a file that was written since `start`, because it may have been read before that. */
async function stamp(session: Session, status: TreeStatus, queue: Bytes[], start: number): Promise<void> {
  const { project, name, manifest, workingCopy } = session;
  const { state, treeId, warnings } = status;
  if (treeId === undefined || state === "paused" || !warnings.every(isLasting)) return;
  const write = async <T>(
    kind: StampKind,
    paths: Bytes[],
    rest: Omit<Stamp<T>, "witnesses">,
    also: Bytes[] = [],
  ): Promise<void> => {
    const witnesses = signatures(project, paths);
    if (!areOlder(project, [...paths, ...also], start)) return;
    await withProjectLock(
      project,
      async () => writeStamp(project, name, kind, { witnesses, ...rest }),
      session.options,
    );
  };
  const inputs = [...queue, fromText(workingCopy.snapshotFile)];
  const record = workingCopy.snapshot();
  const hashes = (await session.queue()).map(({ patch }) => blobId(patch.source));
  const isRecorded =
    record?.treeId === treeId &&
    samePlace(record.pin, manifest.pin) &&
    !(status.stale || record.editing || record.variants) &&
    record.patches.map(({ hash }) => hash).join() === hashes.join();
  await write<QueueStamp>("queue", inputs, { value: { treeId, warnings, isRecorded } });
  if (state !== "applied") return;
  const { paths, folders, large } = await treeWitnesses(session);
  const hasOthers = large || (await workingCopy.worktree.list(["--others", "--directory"])).length > 0;
  const askGit = hasOthers ? { name, mode: manifest.mode, tree: manifest.tree, keep: manifest.keep } : undefined;
  const all = [...inputs, ...paths, ...(askGit ? [] : folders), ...(await hostWitnesses(session))];
  await write<StatusStamp>("status", all, { large, value: { status, askGit } }, folders);
}

async function statusOf(session: Session, known: QueueStamp | undefined): Promise<TreeStatus> {
  const { project, manifest, warnings } = session;
  const { pin } = manifest;
  const queue = await session.queue();
  const pause = readPause(project, session.name);
  const { snapshot, edits, hasCommits, untracked } = pause
    ? NOTHING_SEEN
    : await lookAtTree(session, known?.isRecorded);
  const treeId = known?.treeId ?? (await resultingTree(session));
  for (const warning of known?.warnings ?? []) session.warnOnce(warning);
  warnings.push(...(await session.workingCopy.checkPin(session)));
  const written = new Map(snapshot?.patches.map(({ file, hash }) => [file, hash]));
  const patches = queue.map(({ file, location, entry, patch }) => ({
    file,
    path: entry.from ? undefined : location,
    applied: written.get(file) === blobId(patch.source),
  }));
  const stateNow = (): TreeStatus["state"] => {
    if (pause) return "paused";
    if (snapshot?.editing) return "editing";
    if (edits.length > 0 || hasCommits) return "edited";
    if (!snapshot) return "unapplied";
    if (!samePlace(snapshot.pin, pin)) return "outdated";
    // A patch that a stale queue merges away has no commit, so the ids decide where they are known.
    const isSameQueue = queue.length === written.size && patches.every((patch) => patch.applied);
    const isCurrent = treeId === undefined ? isSameQueue : treeId === snapshot.treeId && (isSameQueue || isStale);
    return isCurrent ? "applied" : "outdated";
  };
  const isStale = staleness(session).length > 0;
  const named = withTrueName(
    pin,
    session.recordedBase ?? (snapshot && pinName(snapshot.pin) ? snapshot.pin : undefined),
  );
  const edited = new Set(edits.map(({ path }) => path));
  return {
    ...{ name: session.name, manifest: manifest.file, mode: manifest.mode, path: manifest.tree, pin: pin.id },
    ...pinFields(named, redact(named.source)),
    state: stateNow(),
    stale: isStale,
    ...{ treeId, patches, hasCommits, warnings, at: pause ? pause.labels.patch || undefined : snapshot?.editing },
    pause: pause && pauseStatus(new Conflicts(session)),
    basePath: session.recordedBase && session.baseFile,
    seriesPath: manifest.series,
    edits: edits.map(({ path, before, after }) => ({
      path: toText(path),
      change: !before ? "added" : after ? "changed" : "deleted",
    })),
    untracked: untracked.filter((path) => !edited.has(path)).map(toText),
  };
}

function pauseStatus(conflicts: Conflicts): TreeStatus["pause"] {
  const { entries, pause } = conflicts;
  const open = entries.filter(({ state }) => state === "open").length;
  return {
    command: pause.command,
    target: pause.report.to,
    conflicts: entries.length,
    open,
    summary: openCounts(conflicts),
    dropped: conflicts.isDropped(),
  };
}

type Seen = TreeState & { untracked: Bytes[] };

const NOTHING_SEEN: Seen = { edits: [], hasCommits: false, untracked: [] };

function lookAtTree(session: Session, isRecorded = false): Promise<Seen> {
  const { project, workingCopy, options } = session;
  const look = async (): Promise<Seen> => {
    const record = isRecorded && workingCopy.snapshot();
    const state = await (record ? workingCopy.inspect(session, async () => [record], {}) : inspectTree(session));
    if (!state.head) return { ...state, untracked: [] };
    await workingCopy.syncIndex(state);
    return { ...state, untracked: await workingCopy.untracked() };
  };
  // Recognising plain files writes to the private repository.
  return workingCopy.isQueueOfCommits
    ? lockedIfPossible(project, options, look)
    : withProjectLock(project, look, options);
}

async function resultingTree(session: Session): Promise<string | undefined> {
  const { cache } = session.upstream;
  try {
    const { target, results } = await replayAtPin(session);
    if (!needsNoPerson(results)) {
      session.warn("does-not-apply", "the queue does not apply", {
        hint: `see why with: patchq check ${session.word}`,
      });
      return undefined;
    }
    const result = {
      description: { subject: "Pin plus queue", body: "" },
      changes: combine(results.map(({ changes }) => changes)),
    };
    const write = (scratch: string): Promise<Written[]> => writeCommits(scratch, target.root, [result]);
    return required((await withScratchRepository(cache.gitDir, target.root, write))[0]).tree;
  } catch (thrown) {
    if (!hasCode(thrown, "offline", "fetch-failed")) throw thrown;
    session.warn(thrown.code, thrown.message, thrown.details);
    return undefined;
  }
}
