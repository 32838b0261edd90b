import { resolve } from "node:path";
import { required } from "../../base/collections.js";
import { PatchqError } from "../../base/error.js";
import { LIMITS } from "../../base/limits.js";
import { writeAnswer } from "../../conflicts/answer.js";
import { Conflicts } from "../../conflicts/conflicts.js";
import { syncStages } from "../../conflicts/index-stages.js";
import { pausedReport } from "../../conflicts/pause-report.js";
import { handedAnswer } from "../../conflicts/take-over.js";
import type { Report } from "../../report/schema.js";
import { abort } from "../../sequencer/abort.js";
import { cleanRun } from "../../sequencer/change-queue.js";
import type { RunOptions } from "../../sequencer/model.js";
import { runPlan } from "../../sequencer/run-plan.js";
import { writingOne } from "../../session/access.js";
import type { Options } from "../../session/options.js";
import type { Session } from "../../session/session.js";
import { writeNew } from "../../state/file-write.js";
import { ANSWER_FORMAT } from "../../state/formats.js";
import { decodeHandover, type Handover } from "../../state/handover.js";
import { type Answer, readAnswer, readPause } from "../../state/pause.js";
import { encodeRecord } from "../../state/record.js";

import { WatchedResolutions } from "../../state/resolutions.js";
import { readLimited } from "../../system/files.js";
import { conflictsId, fittedPlan, misfit } from "./fit.js";

export interface ImportPauseOptions extends Options {
  /** By default, the tree that the hand-over is for. */
  name?: string;
  /** A file that `exportPause` wrote. */
  source: string;
  /** An address of upstream that the hand-over may use, though the manifest does not name it. */
  trust?: string;
  /** Overwrite edits in the tree, saving them first. */
  force?: boolean;
}

/** Replays a handed-over operation on this clone's queue, up to the same pause, and puts the sender's answers there. */
export async function importPause(options: ImportPauseOptions): Promise<Report> {
  const { source, force } = options;
  const data = readLimited(resolve(options.cwd ?? ".", source), LIMITS.handoverBytes, source);
  if (data === undefined) throw new PatchqError("usage", "there is no such file", { file: source });
  const handover = decodeHandover(data, source);
  return writingOne(options.name ?? handover.tree, { ...options, resolver: undefined }, async (session) => {
    if (await wasCutShort(session, handover)) return reportOf(Conflicts.open(session));
    session.assertNotPaused();
    if (session.name !== handover.tree) throw misfit(`it is for ${handover.tree}`, "leave the tree's name out");
    const plan = await fittedPlan(session, handover, options.trust);
    const lent = new Map(handover.resolutions.map(({ key, resolution }) => [key, resolution]));
    const recorded = new WatchedResolutions(session.project, session.name, lent);
    const otherConflicts = (): PatchqError =>
      misfit(
        "the operation meets other conflicts here",
        `use the sender's release of patchq, and forget your own recorded resolutions: patchq resolve ${session.word} --forget`,
      );
    const { origin } = cleanRun(session, { force }, `resolve ${session.word} --import FILE`);
    // The tree is looked at first, so that nothing is still reading it when the hand-over is refused.
    const { position: now } = await origin();
    let answer: Answer | undefined;
    const approve: RunOptions["approve"] = async (pause) => {
      if (!pause || (await conflictsId(session, pause)) !== handover.conflicts) throw otherConflicts();
      answer = await handedAnswer(session, { pause, now }, handover.files, handover.choices);
      return [...recorded.keepLent(), writeNew(session.stateFile("answer"), encodeRecord(ANSWER_FORMAT, answer))];
    };
    const run = { origin, force, approve, reviewFrom: handover.reviewFrom };
    const { outcome } = await runPlan(session.with({ resolutions: recorded }), plan, run);
    if (outcome !== "paused") throw otherConflicts();
    return reportOf(await withAnswer(session, required(answer)));
  });
}

/** Whether an earlier run made this hand-over's pause, and did not finish its answers. */
async function wasCutShort(session: Session, { conflicts }: Handover): Promise<boolean> {
  const pause = readAnswer(session.project, session.name) && readPause(session.project, session.name);
  return pause !== undefined && (await conflictsId(session, pause)) === conflicts;
}

async function withAnswer(session: Session, { files, choices }: Answer): Promise<Conflicts> {
  try {
    writeAnswer(session, new Map(files.map(({ path, after }) => [path, after])), choices);
    return new Conflicts(session);
  } catch (thrown) {
    await abort(session);
    throw thrown;
  }
}

async function reportOf(conflicts: Conflicts): Promise<Report> {
  await syncStages(conflicts);
  return pausedReport(conflicts, conflicts.session.warnings);
}
