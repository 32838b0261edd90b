import fs from "node:fs";
import { fromText } from "../base/bytes.js";
import { listPaths } from "../base/paths.js";
import { shellWord } from "../base/text.js";
import { withTrueName } from "../manifest/pin.js";
import { patchLocation } from "../manifest/queue.js";
import { findRecipeBase } from "../queue/recipe/base.js";
import { needsNoPerson, type QueueResult, queueReport, replayAtPin } from "../queue/replay-queue.js";
import { staleness } from "../queue/staleness.js";
import { requireTrueName } from "../queue/true-name.js";
import { pathsOf } from "../replay/files.js";
import type { TreeReport } from "../report/schema.js";
import { orError, writing } from "../session/access.js";
import type { Options } from "../session/options.js";
import { chosenVariants, type Session } from "../session/session.js";
import { chooseTrees, projectOf } from "../session/trees.js";
import { logged } from "../state/log.js";
import type { Snapshot } from "../state/snapshot.js";
import { signatures, writeStamp } from "../state/stamp.js";
import { ifExists, readBytes } from "../system/files.js";
import type { Revision } from "../upstream/source.js";
import { isCheckedOut } from "../working-copy/supply.js";
import { commitCheckout, planCheckout, requireNoWork, startingPointOf } from "./checkout.js";
import { fetchHistory } from "./history.js";
import { inspectTree } from "./inspect.js";
import { fillTree } from "./lfs-files.js";
import { buildSnapshot, patchCommitsOf, positionOf, recordSnapshot } from "./snapshot.js";

export interface ApplyOptions extends Options {
  names?: string[];
  /** Write plain files into this build folder instead of the tree. For one tree at a time. */
  into?: string;
  /** Also fetch upstream's history into the checkout. */
  history?: boolean;
  /** Overwrite edits and commits in the tree, saving them first. */
  force?: boolean;
  /** Succeed, changing nothing, when the queue is applied and the tree has edits on top. */
  keepEdits?: boolean;
}

/** An index this small (about 5,000 files) is a tree whose every file the idle check can afford to look at. */
const SMALL_INDEX_BYTES = 400_000;

/** Warnings about the queue's files, which hold for as long as the stamp does. */
const LASTING = new Set(["stale", "patch-blemish", "diff-skipped", "place-guessed", "file-guessed", "stray-files"]);

/** Set for the `verify` command, whose build may well call `patchq apply` on the tree being verified. */
export const VERIFYING = "PATCHQ_VERIFYING";

export async function applyTrees(options: ApplyOptions): Promise<TreeReport[]> {
  const project = projectOf(options);
  const trees: TreeReport[] = [];
  for (const name of chooseTrees(project, options.names, options)) {
    trees.push(
      await orError(
        project,
        name,
        writing(project, name, { ...options, variant: options.variant ?? [] }, async (session) => {
          // A pause is when `git blame` is most wanted, and its tree must stay as it is.
          const isHistoryOnly = options.history && session.isPaused();
          const report = isHistoryOnly ? session.report("unchanged") : await applyTree(session, options);
          if (options.history && report.outcome !== "failed") await fetchHistory(session);
          return report;
        }),
      ),
    );
  }
  return trees;
}

/** With `upTo`, only the patches up to and including that one are applied. */
export async function applyTree(session: Session, options: ApplyOptions, upTo?: string): Promise<TreeReport> {
  const { project, manifest, upstream } = session;
  if (session.isPaused() && process.env[VERIFYING] === project.path(manifest.tree)) return session.report("unchanged");
  session.assertNotPaused();
  await findRecipeBase(session);
  await requireTrueName(session);
  const sources = [
    manifest.file,
    ...(session.baseFile ? [session.baseFile] : []),
    ...(manifest.series ? [manifest.series] : []),
    ...manifest.patches.map(({ file }) => patchLocation(manifest, file)),
  ];
  const inputs = signatures(project, sources.map(fromText));
  // These two were read before their signatures were taken, so an edit in between must not be stamped as applied.
  const isAsRead =
    readBytes(project.path(manifest.file)) === manifest.source &&
    (!manifest.series || readBytes(project.path(manifest.series)) === manifest.seriesSource) &&
    // A recipe gets no stamp, since a new file in its folder can change its queue.
    session.baseFile !== undefined &&
    readBytes(project.path(session.baseFile)) === session.baseSource;
  const pin = session.queue().then(() => upstream.whole(withTrueName(manifest.pin, session.recordedBase)));
  // On a large tree, looking for edits takes as long as all else, so the two overlap. Plain files and submodules are compared with the pin, so they must wait for it.
  const inspecting = session.workingCopy.isQueueOfCommits ? inspectTree(session) : pin.then(() => inspectTree(session));
  const [built] = await Promise.allSettled([
    pin.then((target) => build(session, target, inspecting, upTo)),
    inspecting,
  ]);
  if (built.status === "rejected") throw built.reason;
  const { judgement: queueResult, snapshot } = built.value;
  session.warnings.push(...staleness(session));
  if (!snapshot) {
    const report = await queueReport(session, queueResult, "failed");
    return { ...report, next: report.next ?? `rebase the queue with: patchq refresh ${session.word}` };
  }

  const state = await inspecting;
  const isThere = state.head === snapshot.head;
  const report = { ...(await queueReport(session, queueResult, "unchanged")), treeId: snapshot.treeId };
  if (options.keepEdits && state.snapshot?.head === snapshot.head && (state.edits.length > 0 || state.hasCommits)) {
    session.warn(
      "tree-edited",
      `${manifest.tree} keeps its own ${state.hasCommits ? "commits" : `edits in ${listPaths(state.edits.map((e) => e.path))}`}`,
    );
    return report;
  }
  const work = isThere && session.workingCopy.isQueueOfCommits ? { ...state, hasCommits: false } : state;
  const typed = upTo === undefined ? `apply ${session.word}` : `edit ${session.word} ${shellWord(upTo)}`;
  await requireNoWork(session, work, options.force, typed);
  const hasWork = work.edits.length > 0 || work.hasCommits;
  const files = recordSnapshot(session, snapshot);
  const needsMove = !isThere || hasWork || files.length > 0 || session.workingCopy.isIncomplete();
  if (needsMove) {
    const origin = await startingPointOf(session, state);
    const log = hasWork ? logged(session, "apply --force", [], origin) : undefined;
    const { checkout, diff } = await planCheckout(session, origin.position, positionOf(snapshot), {
      force: options.force,
      keep: log?.keep,
    });
    options.progress?.(`Writing ${manifest.tree}`);
    await commitCheckout(session, [...files, ...(log?.files ?? [])], { checkout, diff }, upTo !== undefined);
    options.progress?.();
  } else {
    await fillTree(session, snapshot.root);
  }
  const hasPointers = session.warnings.some(({ code }) => code === "lfs-pointers");
  if (upTo === undefined && !hasPointers && isAsRead && chosenVariants(session).length === 0) {
    const stamped = { ...report, warnings: report.warnings.filter(({ code }) => LASTING.has(code)) };
    writeStamp(project, [...inputs, ...signatures(project, await witnesses(session, queueResult))], stamped);
  }
  return isThere && !hasWork ? report : { ...report, outcome: "done" };
}

/** The queue's result at the pin and, if all of it applies, its commits. */
async function build(
  session: Session,
  pin: Revision,
  inspecting: Promise<unknown>,
  upTo: string | undefined,
): Promise<{ judgement: QueueResult; snapshot?: Snapshot }> {
  const queueResult = await replayAtPin(session, pin);
  if (!needsNoPerson(queueResult.results)) return { judgement: queueResult };
  const patchCommits = await patchCommitsOf(session, queueResult.results);
  const wanted =
    upTo === undefined ? patchCommits : patchCommits.slice(0, patchCommits.findIndex(({ file }) => file === upTo) + 1);
  if (!isCheckedOut(session.workingCopy)) await inspecting;
  return { judgement: queueResult, snapshot: { ...(await buildSnapshot(session, pin, wanted)), editing: upTo } };
}

/** The files whose change would make the tree something other than what was just applied. */
async function witnesses({ workingCopy, manifest, project }: Session, { results }: QueueResult): Promise<string[]> {
  const { gitDir } = workingCopy.place;
  const isSmall = (ifExists(() => fs.statSync(project.path(`${gitDir}/index`)).size) ?? 0) < SMALL_INDEX_BYTES;
  const patched = results.flatMap(({ changes }) => pathsOf(changes));
  const inTree = new Set([...patched, ...(isSmall ? await workingCopy.worktree.list(["--cached"]) : [])]);
  const submodule = workingCopy.ownRepository();
  const heads = [
    ...new Set([gitDir, ...(submodule ? [project.relative(submodule.gitDir) ?? `${manifest.tree}/.git`] : [])]),
  ];
  const own = ["HEAD", "index", "packed-refs", "reftable/tables.list", "refs/heads/patchq", "patchq-applied"];
  const places = [manifest.tree, ...heads.flatMap((folder) => own.map((name) => `${folder}/${name}`))].map(fromText);
  return [...places, ...[...inTree].map((path) => `${fromText(manifest.tree)}/${path}`)];
}
