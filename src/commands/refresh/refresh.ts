import { toText } from "../../base/bytes.js";
import { PatchqError } from "../../base/error.js";
import { shellWord } from "../../base/text.js";
import type { FileChange } from "../../base/version.js";
import { leftoverMarker, OWN_MARKER } from "../../conflicts/markers.js";
import { Host } from "../../host/host.js";
import { Namer } from "../../manifest/names/naming.js";
import { samePlace } from "../../manifest/pin.js";
import { findActivePatch } from "../../manifest/queue.js";
import { queueReport } from "../../queue/queue-report.js";
import { applyQueueAt, todoOf } from "../../queue/replay-queue.js";
import type { Report, TreeReport } from "../../report/schema.js";
import type { ChangeOptions } from "../../sequencer/change-queue.js";
import { changeQueue, planFor, runFrom } from "../../sequencer/change-queue.js";
import { runPlan } from "../../sequencer/run-plan.js";
import type { Session } from "../../session/session.js";
import { logNumbers, readLogEntry } from "../../state/log.js";
import type { TodoEntry } from "../../state/plan.js";
import { editsEntry } from "../../state/plan.js";
import type { Snapshot } from "../../state/snapshot.js";
import { requireNoGitOperation, requireNoWork, startingPointOf } from "../../tree/checkout.js";
import { loadEdits, namedFiles, warnOfUntracked } from "../../tree/edits.js";
import { inspectTree, requireNoDoubt } from "../../tree/inspect.js";
import type { ChangedBy, TreeState } from "../../working-copy/model.js";
import { pinInReferences } from "./bumped-reference.js";
import { todoFromCommits } from "./commits.js";
import { editedPins } from "./pins.js";

export interface RefreshOptions extends ChangeOptions {
  /** The patch that takes all the edits. */
  into?: string;
  /** Untracked files or folders to add to the patches. */
  add?: string[];
  /** What the patches were written on, where `.base` is missing or wrong. */
  from?: string;
  /** Remove patches whose commits are gone, or that change nothing. */
  prune?: boolean;
  /** Who changed the files that may have been edited or put back by git. */
  changedBy?: ChangedBy;
}

/** Writes the tree's edits and commits into the patch files, and follows an edited pin. */
export function refresh(options: RefreshOptions = {}): Promise<Report> {
  return changeQueue("refresh", options, (session) =>
    addEdits("refresh", session, options, async (todo, edits, { snapshot }) => {
      const patches = todo.filter((entry) => entry.action === "pick" || entry.action === "add");
      const chosen =
        options.into === undefined
          ? undefined
          : findActivePatch(session.manifest, session.variants, patches, options.into).file;
      if (edits.length === 0) return undefined;
      const into = chosen ?? snapshot?.editing ?? (await waitingPatch(session, patches));
      const afterTaker = todo.findIndex(({ file }) => file === into) + 1;
      todo.splice(Math.max(placeOfEdits(todo, snapshot), afterTaker), 0, editsEntry(edits, into));
      return undefined;
    }),
  );
}

/** Puts the edits into the plan, and may name what the command was about. */
type InsertEdits = (
  todo: TodoEntry[],
  edits: FileChange[],
  state: TreeState,
  namer: Namer,
) => Promise<string | undefined>;

export async function addEdits(
  command: string,
  session: Session,
  options: RefreshOptions & { patch?: string; message?: string },
  place: InsertEdits,
): Promise<TreeReport> {
  const pins = await editedPins(session, options.from);
  if (samePlace(pins.base, pins.target)) pins.target = (await pinInReferences(session)) ?? pins.target;
  const atBase = await applyQueueAt(session, await session.upstream.revision(pins.base));
  if (atBase.failsAtBase) return queueReport(session, atBase, "failed");
  requireNoGitOperation(session);
  const { changedBy } = options;
  const inspection = { named: await namedFiles(session, options.add), changedBy };
  const isBaseLost = options.from !== undefined && !(await session.upstream.revision(session.base).catch(() => false));
  const state = await inspectTree(session, inspection, isBaseLost ? atBase : undefined);
  const editOptions = [
    ...(options.add ?? []).map((path) => `--add ${shellWord(path)}`),
    ...(changedBy ? [`--changed-by ${changedBy}`] : []),
  ];
  const repeat = [
    ...editOptions,
    ...(options.from === undefined ? [] : [`--from ${shellWord(options.from)}`]),
    ...(options.prune ? ["--prune"] : []),
  ];
  const taker =
    options.patch === undefined ? (options.into === undefined ? [] : ["--into", options.into]) : [options.patch];
  const message = options.message === undefined ? [] : ["-m", options.message];
  const typed = [command, session.word, ...[...taker, ...message].map(shellWord), ...repeat].join(" ");
  const isReplaced = isBaseLost && state.hasNoRecord && state.edits.length > 0 && changedBy !== "me";
  if (isReplaced) await saveOldFiles(session, state, options.force, typed);
  else {
    await requireNoDoubt(session, state, typed);
    await requireKnownOrigin(session, state, changedBy);
  }
  if (state.edits.length > 0) await requireNoUnmerged(session);
  const namer = Namer.of(session);
  const hasQueueOfCommits = state.hasCommits && session.workingCopy.isQueueOfCommits;
  const todo = hasQueueOfCommits
    ? await todoFromCommits(session, state, todoOf(session, atBase), namer, options.prune)
    : todoOf(session, atBase);
  const edits = await loadEdits(
    session,
    isReplaced ? [] : state.edits,
    atBase.results.flatMap(({ changes }) => changes),
  );
  const subject = await place(todo, edits, state, namer);
  for (const entry of todo) refuseMarkers(session, entry);
  const plan = planFor(session, command, options, {
    ...pins,
    todo,
    subject,
    repeat,
    editOptions,
    prune: options.prune,
    when: options.variant?.length ? [...options.variant] : undefined,
  });
  const report = await runPlan(
    session,
    plan,
    runFrom(options, () => startingPointOf(session, state)),
  );
  if (state.head && report.outcome !== "paused") await warnOfUntracked(session, report);
  return report;
}

/** Edits are made on top of what is applied: the whole queue, or the part that `edit` left. */
export function placeOfEdits(todo: readonly TodoEntry[], snapshot: Snapshot | undefined): number {
  const files = new Set(snapshot?.patches.map((patch) => patch.file));
  const at = todo.findIndex((entry) => entry.file === snapshot?.editing);
  const next = todo.findIndex((entry, index) => index > at && entry.listed && !files.has(entry.listed.file));
  return at < 0 || next < 0 ? todo.length : next;
}

/** The patch that `new` left empty here. One that is empty for another reason has no claim to the edits. */
async function waitingPatch(session: Session, patches: readonly TodoEntry[]): Promise<string | undefined> {
  const { project } = session;
  const empty = new Set(patches.flatMap(({ file, changes }) => (changes.length === 0 ? [file] : [])));
  const candidates = (await session.queue()).filter(({ file }) => empty.has(file));
  for (const number of candidates.length > 0 ? logNumbers(project) : []) {
    const made = readLogEntry(project, number)?.files.filter(({ before }) => !before) ?? [];
    const found = candidates.find(({ location, patch }) =>
      made.some(({ path, after }) => path === location && after?.data === patch.source),
    );
    if (found) return found.file;
  }
  return undefined;
}

/** Files of a lost base differ by upstream's changes, which no patch may take, and perhaps by edits too. */
async function saveOldFiles(
  session: Session,
  state: TreeState,
  force: boolean | undefined,
  typed: string,
): Promise<void> {
  if (force) return requireNoWork(session, state, force, typed);
  const message = `${session.manifest.tree} differs from the queue, and without the old base an edit cannot be told from upstream's change`;
  const hint = [
    `if all of it is your edit, and the patches should follow: patchq ${typed} --changed-by me`,
    `if the patches are right, save these files and write the tree again: patchq ${typed} --force`,
  ].join("\n");
  throw new PatchqError("tree-ambiguous", message, { hint });
}

/** With no snapshot, a difference may be an edit to the tree or a change to a patch that the tree has not seen. */
async function requireKnownOrigin(
  { manifest, project, word }: Session,
  state: TreeState,
  changedBy?: ChangedBy,
): Promise<void> {
  if (state.isOffPin) {
    const hint = `to move the pin, use patchq rebase; to start afresh, run: patchq apply ${word} --force`;
    throw new PatchqError("tree-unusable", `${manifest.tree} has commits that are not its own on top of the pin`, {
      hint,
    });
  }
  if (!state.hasNoRecord || state.edits.length === 0 || changedBy === "me") return;
  const host = await Host.of(project);
  if (!host || (await host.tracked(manifest.folder)).length === 0 || !(await host.hasChanges([manifest.folder])))
    return;
  const message = `${manifest.tree} differs from the queue, whose files have uncommitted changes, and there is no record of which came first`;
  const hint = `if the patches are right: patchq apply ${word} --force; if the tree is: patchq refresh ${word} --changed-by me`;
  throw new PatchqError("tree-unusable", message, { hint });
}

/** `git stash pop` and `git apply --3way` leave conflicts without leaving an operation unfinished. */
async function requireNoUnmerged({ workingCopy, manifest }: Session): Promise<void> {
  const [row] = await (workingCopy.ownRepository() ?? workingCopy.worktree).list(["--unmerged"]);
  if (row === undefined) return;
  const path = toText(row.slice(row.indexOf("\t") + 1));
  const hint = `resolve it, then run: git -C ${shellWord(manifest.tree)} add ${shellWord(path)}`;
  throw new PatchqError("tree-unusable", "git has a conflict open in this file", {
    file: `${manifest.tree}/${path}`,
    hint,
  });
}

function refuseMarkers({ manifest, word }: Session, { changes, action, was }: TodoEntry): void {
  for (const { path, before, after } of action === "add" || action === "fixup" || was ? changes : []) {
    const line = after && leftoverMarker(after.data, [before?.data ?? ""], OWN_MARKER);
    if (!line) continue;
    const hint = `edit them away, or start afresh with: patchq apply ${word} --force`;
    throw new PatchqError("unresolved", "conflict markers are left here", {
      file: `${manifest.tree}/${toText(path)}`,
      line,
      hint,
    });
  }
}
