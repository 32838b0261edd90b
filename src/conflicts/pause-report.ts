import { toText } from "../base/bytes.js";
import { groupBy, required } from "../base/collections.js";
import { needsPerson, worstStatus } from "../base/status.js";
import { totalCost } from "../report/cost.js";
import { findings, ofKind, questionsIn } from "../report/findings.js";
import { firstConflictLine, kindCounts } from "../report/phrases.js";
import type { HunkReport, PatchReport, Problem, Report, SweepReport } from "../report/schema.js";
import { costOf } from "./answer-cost.js";
import type { Conflicts } from "./conflicts.js";
import { type Entry, isGoneName } from "./model.js";

/** The paused operation's current report: conflicts that were answered since the pause are no longer findings. */
export function pausedReport(conflicts: Conflicts, warnings: Problem[] = []): Report {
  const { pause, session } = conflicts;
  const { command, index } = pause;
  if (pause.kind === "verify") return { version: 1, command, trees: [{ ...pause.report, warnings }] };
  const report = {
    ...pause.report,
    patches: pause.report.patches.with(index, currentPatch(conflicts)),
    pausedAt: index,
    warnings,
  };
  const isDropped = conflicts.isDropped();
  if (!isDropped && answerable(conflicts).every(isOpen)) return { version: 1, command, trees: [report] };
  const verb = `patchq resolve ${session.word}`;
  const isReady = isDropped || conflicts.blocking().length === 0;
  const next = [
    isReady ? `continue with: ${verb} --continue` : `see what is still open with: ${verb} --list`,
    `${isReady ? "change an answer" : "answer it"} on screen with: ${verb}`,
    `give up with: ${verb} --abort`,
  ].join("\n");
  return { version: 1, command, trees: [{ ...report, next }] };
}

type Paused = Pick<Conflicts, "pause" | "entries" | "merged" | "isDropped" | "lineOf">;

/** The paused patch with its answers so far, and with what is open at its lines in the tree, as on the screen. */
export function currentPatch(paused: Paused): PatchReport {
  const { report, index } = paused.pause;
  const [patch, entries] = [required(report.patches[index]), answerable(paused)];
  if (paused.isDropped()) return asDropped(patch);
  return atTreeLines(entries.every(isOpen) ? patch : withAnswers(patch, entries), paused);
}

/**
 * What is open, as the report counts it: while the whole patch is in question, its conflicts do not count. Only a site
 * differs, because one that is left as it is remains a finding.
 */
export function openCounts(paused: Paused): string {
  const open = paused.entries.filter(isOpen).map(({ conflict }) => conflict);
  const found = findings({ ...paused.pause.report, patches: open.length > 0 ? [currentPatch(paused)] : [] });
  return kindCounts([
    ...questionsIn(ofKind(found, "conflict", "proposed")).map(({ kind }) => kind),
    ...open.filter(({ kind }) => kind === "site").map((site) => (isGoneName(site) ? "gone" : "sweep")),
  ]);
}

function answerable({ entries, merged }: Paused): Entry[] {
  return [...entries, ...merged.filter(({ state }) => state !== "patch")];
}

function atTreeLines(patch: PatchReport, paused: Paused): PatchReport {
  const byPlace = groupBy(paused.entries, placeOf);
  const moved = <Place extends { line: number }>(kind: string, path: string, place: Place): Place => {
    const [entry] = byPlace.get(key(kind, path, place.line)) ?? [];
    return { ...place, line: (entry && paused.lineOf(entry)) ?? place.line };
  };
  const rejected = rejectsOf(required(paused.pause.report.patches[paused.pause.index]), paused.entries);
  return {
    ...patch,
    hunks: patch.hunks.map((hunk) => {
      const reject = hunk.expected && rejected.get(hunk.patchLine);
      const line = reject && paused.lineOf(reject);
      const path = hunk.newPath ?? hunk.path;
      const conflicts = hunk.conflicts?.map((one) => moved("lines", path, one));
      const answeredLine = hunk.answeredLine && moved("lines", path, { line: hunk.answeredLine }).line;
      return { ...hunk, conflicts, answeredLine, line: line ?? hunk.line };
    }),
    sweeps: patch.sweeps.map((sweep) => ({
      ...sweep,
      newSites: sweep.newSites.map((site) => moved("site", site.path, site)),
    })),
    goneNames: patch.goneNames?.map((gone) => moved("site", gone.path, gone)),
  };
}

/** By its line in the patch file, each rejected hunk's entry. Its line has moved with the hunks that applied, but the order has not. */
function rejectsOf({ hunks }: PatchReport, entries: readonly Entry[]): Map<number, Entry | undefined> {
  const byPlace = groupBy(entries, placeOf);
  const rejects = hunks.filter(({ expected }) => expected).toSorted((a, b) => a.line - b.line);
  return new Map(
    [...groupBy(rejects, ({ path }) => path)].flatMap(([path, own]) =>
      own.map(({ patchLine }, n) => [patchLine, byPlace.get(key("misfit", path))?.[n]] as const),
    ),
  );
}

function asDropped(patch: PatchReport): PatchReport {
  const hunks = patch.hunks.map((hunk) => resolvedBy(hunk, "skipped"));
  return {
    ...patch,
    status: "merged",
    method: "skipped",
    note: "dropped when you continue",
    hunks,
    sweeps: [],
    goneNames: undefined,
  };
}

function withAnswers(patch: PatchReport, entries: readonly Entry[]): PatchReport {
  const question = entries.find(({ conflict }) => conflict.kind === "question");
  const byPlace = groupBy(entries, placeOf);
  const at = (kind: string, path: string, line?: number): Entry[] => byPlace.get(key(kind, path, line)) ?? [];
  const rejected = rejectsOf(patch, entries);
  const hunks = patch.hunks.map((hunk): HunkReport => {
    if (!needsPerson(hunk.status) || question?.state === "open") return hunk;
    const path = hunk.newPath ?? hunk.path;
    const reject = hunk.expected && rejected.get(hunk.patchLine);
    const overLines = (hunk.conflicts ?? []).flatMap(({ line }) => at("lines", path, line));
    const own = [...at("file", path), ...(reject ? [reject] : []), ...overLines];
    if (own.length === 0) return question ? resolvedBy(hunk, "resolved") : hunk;
    if (own.some(isOpen)) {
      const conflicts = hunk.conflicts?.filter(({ line }) => at("lines", path, line).some(isOpen));
      return { ...hunk, conflicts, ...(question && { status: "conflict", method: undefined }) };
    }
    const isAccepted = !question && own.every(({ state }) => state === "proposal");
    return resolvedBy(hunk, (isAccepted && hunk.method) || "resolved");
  });
  const isTaken = ({ path, line }: { path: string; line: number }): boolean =>
    at("site", path, line).some(({ state }) => state !== "open" && state !== "upstream");
  const sweeps = patch.sweeps.flatMap((sweep): SweepReport[] => {
    const newSites = sweep.newSites.filter(isTaken);
    if (sweep.extended || newSites.length === 0) return [sweep];
    const left = sweep.newSites.filter((site) => !isTaken(site));
    return [{ ...sweep, newSites, extended: true }, ...(left.length > 0 ? [{ ...sweep, newSites: left }] : [])];
  });
  const { overruled: _, ...counts } = totalCost(entries.flatMap((entry) => costOf(entry) ?? []));
  const goneNames = patch.goneNames?.filter(({ path, line, renamedTo }) => !renamedTo || !isTaken({ path, line }));
  const answered = { ...patch, hunks, sweeps, goneNames, ...counts };
  if (question?.state === "open") return answered;
  const status = worstStatus(hunks.map((hunk) => hunk.status));
  return { ...answered, status, ...(question && { method: undefined, note: "kept on request" }) };
}

function resolvedBy(hunk: HunkReport, method: string): HunkReport {
  const dispute = { conflicts: undefined, expected: undefined, found: undefined, blockedBy: undefined };
  return { ...hunk, ...dispute, answeredLine: firstConflictLine(hunk), status: "merged", method };
}

function placeOf({ conflict }: Entry): string {
  if (conflict.kind === "question") return "";
  const line = conflict.kind === "lines" || conflict.kind === "site" ? conflict.line : undefined;
  return key(conflict.kind, toText(conflict.path), line);
}

function key(kind: string, path: string, line = 0): string {
  return `${kind}:${line}:${path}`;
}

function isOpen({ state }: Entry): boolean {
  return state === "open";
}
