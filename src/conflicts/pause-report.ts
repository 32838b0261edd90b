import { toText } from "../base/bytes.js";
import { groupBy } from "../base/collections.js";
import { needsPerson, worstStatus } from "../base/status.js";
import { totalCost } from "../report/cost.js";
import type { HunkReport, PatchReport, Report, SweepReport } from "../report/schema.js";
import { costOf } from "./answer-cost.js";
import type { Conflicts } from "./conflicts.js";
import type { Entry } from "./model.js";

/** The paused operation's current report: conflicts that were answered since the pause are no longer findings. */
export function pausedReport(conflicts: Conflicts): Report {
  const { pause, session } = conflicts;
  const entries = [...conflicts.entries, ...conflicts.merged.filter(({ state }) => state !== "patch")];
  const { command, report, index } = pause;
  const isDropped = conflicts.isDropped();
  if (!isDropped && entries.every(({ state }) => state === "open")) return { version: 1, command, trees: [report] };
  const patches = report.patches.map((patch, at) =>
    at !== index ? patch : isDropped ? asDropped(patch) : withAnswers(patch, entries),
  );
  const verb = `patchq resolve ${session.word}`;
  const isReady = isDropped || conflicts.blocking().length === 0;
  const next = [
    isReady ? `continue with: ${verb} --continue` : `see what is still open with: ${verb} --list`,
    `${isReady ? "change an answer" : "answer it"} on screen with: ${verb}`,
    `give up with: ${verb} --abort`,
  ].join("\n");
  return { version: 1, command, trees: [{ ...report, patches, next }] };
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
  const rejects = groupBy(
    patch.hunks.filter(({ expected }) => expected).toSorted((a, b) => a.line - b.line),
    ({ path }) => path,
  );
  const hunks = patch.hunks.map((hunk): HunkReport => {
    if (!needsPerson(hunk.status) || question?.state === "open") return hunk;
    const path = hunk.newPath ?? hunk.path;
    // A rejected hunk's line has moved with the hunks that applied, but the order has not changed.
    const reject = hunk.expected && at("misfit", path)[rejects.get(path)?.indexOf(hunk) ?? -1];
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
  const { lost, undone } = totalCost(entries.flatMap((entry) => costOf(entry) ?? []));
  const goneNames = patch.goneNames?.filter(({ path, line, renamedTo }) => !renamedTo || !isTaken({ path, line }));
  const answered = { ...patch, hunks, sweeps, goneNames, lost, undone };
  if (question?.state === "open") return answered;
  const status = worstStatus(hunks.map((hunk) => hunk.status));
  return { ...answered, status, ...(question && { method: undefined, note: "kept on request" }) };
}

function resolvedBy(hunk: HunkReport, method: string): HunkReport {
  const dispute = { conflicts: undefined, expected: undefined, found: undefined, blockedBy: undefined };
  return { ...hunk, ...dispute, status: "merged", method };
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
