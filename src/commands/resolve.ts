import { toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { isWithin } from "../base/paths.js";
import { showCommit } from "../cache/history.js";
import { isAccepted } from "../conflicts/accepted.js";
import { Conflicts } from "../conflicts/conflicts.js";
import { type ConflictList, documentOf, loadEvidence } from "../conflicts/document.js";
import { syncStages } from "../conflicts/index-stages.js";
import { type Entry, isNewSite } from "../conflicts/model.js";
import { pausedReport } from "../conflicts/pause-report.js";
import { requireNoReset } from "../conflicts/paused-reset.js";
import type { Choice } from "../conflicts/regions.js";
import { readCommits } from "../git/reader.js";
import { findPatch } from "../manifest/queue.js";
import type { Commit } from "../objects/model.js";
import { queueReport } from "../queue/queue-report.js";
import { applyQueueAt } from "../queue/replay-queue.js";
import { acceptNames } from "../replay/accept.js";
import type { Report } from "../report/schema.js";
import { abort } from "../sequencer/abort.js";
import { cleanRun, keepingAll, planFor } from "../sequencer/change-queue.js";
import { askAgain, type ResumeOptions, resume } from "../sequencer/resume.js";
import { runOperation } from "../sequencer/run-operation.js";
import { runPlan } from "../sequencer/run-plan.js";
import { writingOne } from "../session/access.js";
import type { Options } from "../session/options.js";
import type { Session } from "../session/session.js";
import { readPlan } from "../state/plan.js";
import { ResolutionStore } from "../state/resolutions.js";
import { commit } from "../transaction/transaction.js";
import { pathInTree } from "../tree/edits.js";

export interface TreeOptions extends Options {
  name?: string;
}

/** The paused operation's report. If nothing is paused and the queue fails where it was written, pauses there. */
export function resolve(options: TreeOptions & Pick<ResumeOptions, "force" | "changedBy"> = {}): Promise<Report> {
  return writingOne(options.name, options, async (session) => {
    const wrap = (tree: Report["trees"][number]): Report => ({ version: 1, command: "resolve", trees: [tree] });
    if (session.isPaused()) {
      const conflicts = Conflicts.open(session);
      await requireNoReset(conflicts, options.changedBy);
      if (options.resolver !== undefined) return wrap(await askAgain(session, Conflicts.open(session)));
      await syncStages(conflicts);
      return pausedReport(conflicts, session.warnings);
    }
    const atBase = await applyQueueAt(session);
    if (!atBase.failsAtBase) return wrap(await queueReport(session, atBase, "unchanged"));
    const plan = planFor(session, "resolve", {}, keepingAll(session, atBase), { kind: "repair" });
    return wrap(await runPlan(session, plan, cleanRun(session, options, `resolve ${session.word}`)));
  });
}

/** Continues a paused operation, taking what is in the tree as the answer, or with `skip` dropping the patch. */
export function continueOperation(options: TreeOptions & ResumeOptions = {}): Promise<Report> {
  return runOperation(options.name, options, { commit: options.commit }, (session) => resume(session, options));
}

export function abortOperation(options: TreeOptions = {}): Promise<Report> {
  return writingOne(options.name, options, async (session) => ({
    version: 1,
    command: "abort",
    trees: [await abort(session)],
  }));
}

/** The paused patch's conflicts, to look at and answer. */
export function openConflicts(options: TreeOptions = {}): Promise<Conflicts> {
  return writingOne(options.name, options, async (session) => Conflicts.open(session));
}

export type { ConflictList };

export interface ListOptions extends TreeOptions {
  /** Leave `atTarget` out, and so do not search the target. */
  brief?: boolean;
}

export function listConflicts(options: ListOptions = {}): Promise<ConflictList> {
  return writingOne(options.name, options, async (session) => {
    const conflicts = Conflicts.open(session);
    if (!options.brief) await loadEvidence(conflicts);
    return listOf(conflicts);
  });
}

async function listOf(conflicts: Conflicts): Promise<ConflictList> {
  await syncStages(conflicts);
  return documentOf(conflicts);
}

export interface LeaveOutOptions extends TreeOptions {
  /** Numbers of merged hunks, paths or `path:line`. */
  at: string[];
  /** Puts the hunks back instead. */
  putBack?: boolean;
}

/** Leaves hunks that merged without a conflict out of the paused patch. */
export function leaveOut(options: LeaveOutOptions): Promise<ConflictList> {
  return writingOne(options.name, options, async (session) => {
    const conflicts = Conflicts.open(session);
    await conflicts.loadMerged();
    const hunks = new Set(options.at.flatMap((place) => entriesAt(conflicts, place, "merged")));
    conflicts.choose([...hunks], options.putBack ? "patch" : "upstream");
    return listOf(conflicts);
  });
}

export interface ChooseOptions extends TreeOptions {
  take: Choice;
  /** Conflict numbers, paths or `path:line`. By default, every open conflict; sweep sites only with `sites`. */
  at?: string[];
  sites?: boolean;
  /** Leave out the conflicts that have no proposal by one of these methods, or by a `safe` one. */
  accept?: string[];
}

/** Answers conflicts of the paused patch, as the keys of the conflict screen do. */
export function choose(options: ChooseOptions): Promise<ConflictList> {
  return writingOne(options.name, options, async (session) => {
    const conflicts = Conflicts.open(session);
    const { take, at = [], sites = false } = options;
    const accept = acceptNames(options.accept);
    const isMeant = (entry: Entry): boolean => !accept || isAccepted(entry, { accept });
    const all = conflicts.entries.filter(
      (entry) =>
        (entry.state === "open" || take === "open") &&
        (sites ? isNewSite(entry.conflict) : entry.conflict.kind !== "site"),
    );
    // A person's drop outranks the proposals, and an answer would cancel it.
    const usual = take === "proposal" && conflicts.isDropped() ? [] : conflicts.meantByAll(all, take);
    const entries = (at.length > 0 ? [...new Set(at.flatMap((place) => entriesAt(conflicts, place)))] : usual).filter(
      isMeant,
    );
    const refusing = entries.find((entry) => !conflicts.offers(entry).includes(take));
    if (refusing && (at.length > 0 || take !== "proposal")) {
      throw new PatchqError("usage", `conflict ${refusing.number} cannot take ${take}`, {
        hint: `it takes: ${conflicts.offers(refusing).join(", ")}`,
      });
    }
    conflicts.choose(entries, take);
    return listOf(conflicts);
  });
}

export function entriesAt(conflicts: Conflicts, place: string, among: "entries" | "merged" = "entries"): Entry[] {
  const [, name = place, line] = /^(.*):(\d+)$/.exec(place) ?? [];
  const inFile = conflicts[among].filter(({ conflict, number }) =>
    /^\d+$/.test(place)
      ? number === Number(place)
      : conflict.kind !== "question" && isWithin(conflict.path, pathInTree(conflicts.session, name)),
  );
  const at = (lineOf: (entry: Entry) => number | undefined): Entry[] =>
    inFile.filter((entry) => line === undefined || entry.conflict.kind === "file" || lineOf(entry) === Number(line));
  // Each answer moves the lines below it, and the list may be from before that.
  const [now, atFirst] = [at((entry) => conflicts.lineOf(entry)), at((entry) => conflicts.firstLineOf(entry))];
  const other = now.length > 0 && atFirst.find((entry) => !now.includes(entry));
  if (other)
    throw new PatchqError("usage", `${place} is where number ${now[0]?.number} is now, and where ${other.number} was`, {
      hint: "give the number instead",
    });
  const found = now.length > 0 ? now : atFirst;
  if (found.length > 0) return found;
  const [noun, flag] = among === "merged" ? ["merged hunk", "--hunks"] : ["conflict", "--list"];
  throw new PatchqError("usage", `there is no ${noun} at ${place}`, {
    hint: `list them with: patchq resolve ${conflicts.session.word} ${flag}`,
  });
}

/** Forgets remembered resolutions: all, or those for one patch or path. Returns the patches that they were for. */
export function forget(options: TreeOptions & { only?: string } = {}): Promise<string[]> {
  return writingOne(options.name, options, async (session) => {
    const { only } = options;
    const path = only && toText(pathInTree(session, only));
    const recorded = new ResolutionStore(session.project, session.name);
    const exact = recorded.forget(
      ({ patch, paths }) => !path || patch === only || paths.some((other) => isWithin(other, path)),
    );
    const file = only && exact.files.length === 0 ? patchNamed(session, only) : undefined;
    const { files, patches } = file ? recorded.forget(({ patch }) => patch === file) : exact;
    await commit(session.project, { tree: session.name, files });
    return patches;
  });
}

function patchNamed({ manifest, name }: Session, typed: string): string | undefined {
  try {
    return findPatch(manifest.patches, typed, name).file;
  } catch {
    return undefined;
  }
}

/** An upstream commit, and its change to some files of the tree as a diff. */
export async function upstreamDiff(
  session: Session,
  id: string,
  paths: readonly string[],
): Promise<{ commit?: Commit; diff: string }> {
  const { upstream, project } = session;
  const target = readPlan(project, session.manifest)?.target ?? session.manifest.pin;
  await upstream.revision(target);
  const [found] = await readCommits(upstream.cache.reader, [id]);
  const prefix = target.subdir ? `${target.subdir}/` : "";
  const diff = await showCommit(
    upstream.cache,
    id,
    found?.parents[0],
    paths.map((path) => prefix + path),
  );
  return { commit: found, diff: toText(diff) };
}
