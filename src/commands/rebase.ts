import { PatchqError } from "../base/error.js";
import { shellWord } from "../base/text.js";
import { pinName } from "../manifest/pin.js";
import type { Report } from "../report/schema.js";
import type { ChangeOptions } from "../sequencer/change-queue.js";
import { changeQueue, cleanStart, flagsOf, planFor, runFor } from "../sequencer/change-queue.js";
import { prepareRebase } from "../sequencer/prepare-rebase.js";
import { runPlan } from "../sequencer/run-plan.js";
import { queueReport, todoOf } from "../session/replay-queue.js";

export interface RebaseOptions extends ChangeOptions {
  /** A tag, branch, commit, version or archive; by default, where `track` is. */
  to?: string;
}

/** Moves the pin and rebases the queue onto it. */
export async function rebase(options: RebaseOptions = {}): Promise<Report> {
  return changeQueue("rebase", options, async (session) => {
    const {
      manifest,
      upstream: { source },
    } = session;
    if (options.to === undefined && source.needsTarget) {
      const hint = `say where to go: patchq rebase ${session.word} --to ${source.versionWord}`;
      throw new PatchqError("usage", `${session.name} is pinned to ${pinName(manifest.pin)}, and has no \`track\``, {
        file: manifest.file,
        hint,
      });
    }
    const to = options.to === undefined ? [] : ["--to", shellWord(options.to)];
    const typed = ["rebase", session.word, ...to, ...flagsOf(options)].join(" ");
    const start = options.dryRun ? undefined : cleanStart(session, options, typed);
    const atBase = await prepareRebase(session, options.to);
    if (atBase.failsAtBase) return queueReport(session, atBase, "failed");
    const target = atBase.target.pin;
    const repeat = [`--to ${shellWord(source.lastingName(target, options.to))}`];
    const plan = planFor("rebase", options, {
      base: atBase.base.pin,
      target,
      todo: todoOf(session, atBase.results),
      repeat,
    });
    return runPlan(session, plan, runFor(options, start));
  });
}
