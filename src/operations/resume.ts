import { toText } from "../base/bytes.js";
import { sure } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { count } from "../base/text.js";
import type { FileChange } from "../base/version.js";
import { isRepository, revParse } from "../git/repository.js";
import type { DiskChange } from "../git/worktree.js";
import type { FileWrite } from "../project/log.js";
import type { Position } from "../project/move.js";
import { type Pause, type Plan, readPlan } from "../project/plan.js";
import { findPatch } from "../project/queue.js";
import { saveCopies } from "../project/saved.js";
import { commit, writeOver } from "../project/transaction.js";
import { writesOf } from "../replay/files.js";
import type { Decision, Write } from "../replay/model.js";
import type { TreeReport } from "../report/schema.js";
import { Conflicts } from "./conflicts.js";
import { editsItem, loadEdits, namedFiles, warnOfUntracked } from "./edits.js";
import { assertUnchanged } from "./inputs.js";
import { leftoverMarker, OWN_MARKER } from "./markers.js";
import { clearPause } from "./pause.js";
import { remember } from "./remember.js";
import { runPlan } from "./run-plan.js";
import type { Session } from "./session.js";
import { recordApplied } from "./snapshot.js";
import { planMove, requireNoGitOperation } from "./tree-move.js";

export interface ResumeOptions {
  /** Drop the paused patch instead of taking what is in the tree. */
  skip?: boolean;
  /** For the paused patch and all after it. */
  acceptProposals?: boolean;
  extendSweeps?: boolean;
  /** The patch that takes the edits, if the operation has any. */
  into?: string;
  /** Untracked files or folders that are part of the answer. */
  add?: string[];
  /** As if the operation had been started with these. */
  verify?: boolean;
  commit?: boolean;
  /** Pause at new sweep sites too. */
  reviewSweeps?: boolean;
  force?: boolean;
}

/** Takes what is in the tree as the answer for the paused item, and runs the plan on from there. */
export async function resume(session: Session, options: ResumeOptions): Promise<TreeReport> {
  const conflicts = new Conflicts(session);
  const { pause } = conflicts;
  const plan = await checkedPlan(session, pause);
  const item = plan.items[pause.index];
  const open = (isSite: boolean): Conflicts["entries"] =>
    conflicts.entries.filter((e) => e.state === "open" && (e.conflict.kind === "site") === isSite);
  if (options.acceptProposals && !options.skip) conflicts.choose(open(false), "proposal");
  if (options.extendSweeps && !options.skip) conflicts.choose(open(true), "proposal");
  const named = [
    ...conflicts.entries.flatMap((entry) => conflicts.pathsOf(entry)),
    ...(await namedFiles(session, options.add)),
  ];
  const work = await session.vendored.editsFrom(pause.position.content, named);
  const isDrop = options.skip || conflicts.isDropped();

  let files: FileWrite[] = [];
  if (!item) {
    if (options.skip) throw new PatchqError("usage", "there is no patch to skip: it is `verify` that failed");
    if (work.length > 0) plan.items.push(editsItem(await loadEdits(session, work)));
  } else if (isDrop) {
    saveWork(session, work);
    // These are in no patch file, so nothing else would keep them.
    if (item.joins || item.was || !item.origin)
      saveWork(session, item.changes, "the files with the skipped changes are");
    item.decision = { kind: "drop" };
  } else {
    const changes = await loadEdits(session, await session.vendored.editsFrom(pause.position.head, named));
    requireResolved(session, conflicts, changes);
    if (changes.length === 0) requireNothingClean(session, pause);
    item.decision = decisionOf(conflicts, changes);
    files = remember(session, conflicts, changes, work);
  }
  amendPlan(session, plan, pause.index, options);
  const now = await positionNow(session, pause, work);
  const start = async (): Promise<{ origin: Pause["origin"]; now?: Position }> => ({ origin: pause.origin, now });
  const reviewFrom = options.reviewSweeps ? pause.index + 1 : undefined;
  const report = await runPlan(session, plan, { start, files, force: options.force, reviewFrom });
  if (report.outcome !== "paused") await warnOfUntracked(session);
  else if (plan.isRepair && options.acceptProposals && isAllProposed(new Conflicts(session)))
    return resume(session, { acceptProposals: true, force: options.force });
  return report;
}

/** A repair's proposals are made for one patch at a time, when it is paused at. */
function isAllProposed(conflicts: Conflicts): boolean {
  const open = conflicts.blocking();
  return open.length > 0 && open.every((entry) => conflicts.offers(entry).includes("proposal"));
}

/** Options given with `--continue` hold for the rest of the operation. */
function amendPlan(session: Session, plan: Plan, index: number, options: ResumeOptions): void {
  plan.verify ||= options.verify;
  plan.commit ||= options.commit;
  for (const later of plan.items.slice(index + 1)) {
    later.acceptProposals ||= options.acceptProposals;
    later.extendSweeps ||= options.extendSweeps;
  }
  if (options.into === undefined) return;
  const at = plan.items.findLastIndex(({ joins, origin }) => joins && origin === undefined);
  if (at < 0) {
    throw new PatchqError("usage", `--into is for edits, and this ${plan.command} has none to share out`, {
      hint: "what is in the tree goes to the paused patch; leave --into out",
    });
  }
  const patches = plan.items.slice(0, at).filter(({ joins }) => !joins);
  sure(plan.items[at]).joins = { into: findPatch(patches, options.into, session.name).file };
}

/** Completes a plan whose result has passed `verify`. Whatever the command changed in the tree stays there, as edits. */
export async function completeVerified(session: Session): Promise<TreeReport> {
  const { pause } = new Conflicts(session);
  const plan = await checkedPlan(session, pause);
  return runPlan(session, plan, {
    start: async () => ({ origin: pause.origin, now: pause.position }),
    isVerified: true,
  });
}

/** Puts the tree back as the operation found it. Where there was none, the tree stays, at the pin and the queue. */
export async function abort(session: Session): Promise<{ report: TreeReport; hadTree: boolean }> {
  const { project, vendored } = session;
  const conflicts = new Conflicts(session);
  const { pause } = conflicts;
  const { position, applied } = pause.origin;
  const files = clearPause(session);
  const report = session.report("unchanged", { from: pause.report.from, to: pause.report.from });
  if (!(await hasPausedTree(session, pause))) {
    await commit(project, { tree: session.name, files });
    return { report, hadTree: true };
  }
  requireNoGitOperation(session);
  const work = await vendored.editsFrom(
    pause.position.content,
    conflicts.entries.flatMap((entry) => conflicts.pathsOf(entry)),
  );
  saveWork(session, work);
  const { root } = pause.position;
  const { move, route } = await planMove(
    session,
    await positionNow(session, pause, work),
    position ?? { root, head: root, content: root },
    { force: true },
  );
  const bare = {
    name: session.name,
    folder: session.manifest.tree,
    pin: sure(readPlan(project, session.name)).target,
    root,
    head: root,
    treeId: "",
    patches: [],
  };
  const record = position ? writeOver(project, vendored.appliedFile, applied?.data) : recordApplied(session, bare);
  await commit(project, { tree: session.name, files: [...record, ...files], move }, route);
  return { report, hadTree: position !== undefined };
}

async function checkedPlan(session: Session, pause: Pause): Promise<Plan> {
  assertUnchanged(session, pause.inputs);
  requireNoGitOperation(session);
  const plan = readPlan(session.project, session.name);
  if (plan && (await hasPausedTree(session, pause))) return plan;
  const hint = `start over after: patchq resolve ${session.word} --abort`;
  throw new PatchqError("tree-unusable", `${session.manifest.tree} was removed while the operation was paused`, {
    hint,
  });
}

async function hasPausedTree({ vendored }: Session, { position }: Pause): Promise<boolean> {
  const { gitDir } = vendored.worktree;
  return isRepository(gitDir) && !vendored.isEmpty() && (await revParse(gitDir, position.content)) !== undefined;
}

async function positionNow(session: Session, { position }: Pause, edits: DiskChange[]): Promise<Position> {
  const now = sure(
    await session.vendored.position({ head: position.content, root: position.root, hasCommits: false, edits }),
  );
  return { ...now, head: position.head };
}

function saveWork(
  { project, name, warnings }: Session,
  work: readonly Pick<DiskChange, "path" | "after">[],
  what = "the files as you left them are",
): void {
  const copies = work.map(({ path, after }) => ({ path, version: after }));
  warnings.push(...saveCopies(project, name, what, copies));
}

function requireResolved(session: Session, conflicts: Conflicts, changes: readonly FileChange[]): void {
  const { manifest, word } = session;
  const drafts = new Map(conflicts.pause.drafts.map((draft) => [draft.path, draft]));
  const marked = changes.flatMap(({ path, before, after }) => {
    const own = drafts
      .get(path)
      ?.pieces.map((piece) => (typeof piece === "string" ? piece : [...piece.upstream, "\n", ...piece.patch].join("")));
    const line = own ? leftoverMarker(after?.data ?? "", own) : undefined;
    return line === undefined && !(after && !own && leftoverMarker(after.data, [before?.data ?? ""], OWN_MARKER))
      ? []
      : [{ path, line }];
  });
  const [first] = marked;
  if (first) {
    const more = marked.length > 1 ? `, and in ${count(marked.length - 1, "more file")}` : "";
    const details = {
      file: `${manifest.tree}/${toText(first.path)}`,
      line: first.line,
      hint: `edit them away, or run: patchq resolve ${word}`,
    };
    throw new PatchqError("unresolved", `conflict markers are left here${more}`, details);
  }
  const [open] = conflicts.blocking();
  if (open?.conflict.kind !== "file") return;
  const hint = `choose with: patchq resolve ${word} --at ${open.number} --take ${conflicts
    .offers(open)
    .filter((c) => c !== "open")
    .join("|")}`;
  throw new PatchqError("unresolved", open.conflict.note, {
    file: `${manifest.tree}/${toText(open.conflict.path)}`,
    hint,
  });
}

/** After `git reset --hard` or `git stash` even the hunks that had no conflict are gone, which is hardly an answer. */
function requireNothingClean({ manifest, word }: Session, { report, index, labels, gitlinks }: Pause): void {
  const hadCleanHunks = report.patches[index]?.hunks.some(({ status }) => status === "clean" || status === "merged");
  if (!hadCleanHunks || gitlinks.length > 0) return;
  const message = `${manifest.tree} has nothing left of ${labels.patch}, not even the hunks that applied`;
  const hint = `drop the patch with: patchq resolve ${word} --skip\nor start over after: patchq resolve ${word} --abort`;
  throw new PatchqError("unresolved", message, { hint });
}

/** A gitlink is an empty folder on disk, so what became of it is taken from the record. */
function decisionOf(conflicts: Conflicts, changes: readonly FileChange[]): Decision {
  const chosen = conflicts.entries.flatMap(({ conflict, state }): Write[] =>
    conflict.kind === "file" && state === "patch" && Object.values(conflict.versions).some((v) => v?.mode === "160000")
      ? conflict.patch.writes
      : [],
  );
  return { kind: "files", writes: [...writesOf(changes), ...writesOf(conflicts.pause.gitlinks), ...chosen] };
}
