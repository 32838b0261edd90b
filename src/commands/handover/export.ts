import { resolve } from "node:path";
import { PatchqError } from "../../base/error.js";
import { LIMITS } from "../../base/limits.js";
import { needsPerson } from "../../base/status.js";
import { Conflicts } from "../../conflicts/conflicts.js";
import { openCounts } from "../../conflicts/pause-report.js";
import { requireNoReset } from "../../conflicts/paused-reset.js";
import { writesOf } from "../../replay/files.js";
import type { Problem } from "../../report/schema.js";
import { runFrom } from "../../sequencer/change-queue.js";
import { checkedPlan } from "../../sequencer/resume.js";
import { runPlan } from "../../sequencer/run-plan.js";
import { writingOne } from "../../session/access.js";
import type { Options } from "../../session/options.js";
import { decodeHandover, encodeHandover } from "../../state/handover.js";
import { readChoices } from "../../state/pause.js";
import { firstPass, storedPlan } from "../../state/plan.js";
import { WatchedResolutions } from "../../state/resolutions.js";
import { readLimited, writeAtomic } from "../../system/files.js";
import { loadEdits, warnOfUntracked } from "../../tree/edits.js";
import type { ChangedBy } from "../../working-copy/model.js";
import { conflictsId } from "./fit.js";

export interface ExportPauseOptions extends Options {
  name?: string;
  /** The file to write. Only an earlier hand-over is overwritten. */
  output: string;
  changedBy?: ChangedBy;
}

export interface ExportedPause {
  version: 1;
  tree: string;
  output: string;
  /** The paused patch; "" when it is `verify` that failed. */
  patch: string;
  conflicts: number;
  open: number;
  /** What is open, in words, as `resolve --list` has it. */
  summary: string;
  warnings: Problem[];
}

/** Writes the paused operation, with its answers so far, to a file for another clone. The pause here stays. */
export function exportPause(options: ExportPauseOptions): Promise<ExportedPause> {
  return writingOne(options.name, { ...options, resolver: undefined }, async (session) => {
    const conflicts = Conflicts.open(session);
    const { pause } = conflicts;
    const plan = await checkedPlan(session, pause);
    if (plan.kind === "merge") {
      throw new PatchqError("usage", "a paused merge is part of git's merge in this clone, and cannot be handed over", {
        hint: "push both branches, for your teammate to merge them",
      });
    }
    const path = resolve(options.cwd ?? ".", options.output);
    requireReplaceable(path, options.output);
    if (!conflicts.isDropped()) await requireNoReset(conflicts, options.changedBy);
    const work = await session.workingCopy.editsFrom(pause.position.content, conflicts.paths());
    await warnOfUntracked(session);

    const recorded = new WatchedResolutions(session.project, session.name);
    await runPlan(
      session.with({ warnings: [], resolutions: recorded }),
      structuredClone(plan),
      runFrom({ dryRun: true }),
    );
    const paused = pause.report.patches[pause.index];
    const reviewFrom = pause.kind === "conflict" ? Math.min(pause.entry, firstPass(plan).length) : undefined;
    const data = encodeHandover({
      kind: "patchq pause",
      tree: session.name,
      inputs: pause.inputs,
      plan: { ...storedPlan(plan), verify: !paused },
      reviewFrom: paused && !needsPerson(paused.status) ? reviewFrom : undefined,
      conflicts: await conflictsId(session, pause),
      files: writesOf(await loadEdits(session, work)),
      choices: readChoices(session.project, session.name),
      resolutions: [...recorded.used].map(([key, resolution]) => ({ key, resolution })),
    });
    writeAtomic(path, data);
    return {
      version: 1,
      tree: session.name,
      output: options.output,
      patch: pause.labels.patch,
      conflicts: conflicts.entries.length,
      open: conflicts.entries.filter(({ state }) => state === "open").length,
      summary: openCounts(conflicts),
      warnings: session.warnings,
    };
  });
}

function requireReplaceable(path: string, shown: string): void {
  const present = readLimited(path, LIMITS.handoverBytes, shown);
  try {
    if (present) decodeHandover(present, shown);
  } catch {
    throw new PatchqError("exists", "this file is no hand-over, and would be overwritten", {
      file: shown,
      hint: "choose another name",
    });
  }
}
