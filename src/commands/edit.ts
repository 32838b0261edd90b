import { findActivePatch } from "../manifest/queue.js";
import { queueReport } from "../queue/queue-report.js";
import { needsNoPerson, replayAtPin } from "../queue/replay-queue.js";
import { requireFresh } from "../queue/staleness.js";
import type { Report } from "../report/schema.js";
import type { ChangeOptions } from "../sequencer/change-queue.js";
import { changeQueue } from "../sequencer/change-queue.js";
import { applyTree } from "../tree/apply-tree.js";

export interface EditOptions extends ChangeOptions {
  patch: string;
}

/** Checks out the tree at one patch. The next `refresh` puts the edits in that patch, and applies the later ones. */
export function edit(options: EditOptions): Promise<Report> {
  return changeQueue("edit", options, async (session) => {
    requireFresh(session);
    const { file } = findActivePatch(session.manifest, session.variants, await session.queue(), options.patch);
    if (options.dryRun) {
      const queueResult = await replayAtPin(session);
      return queueReport(session, queueResult, needsNoPerson(queueResult.results) ? "judged" : "failed");
    }
    const report = await applyTree(session, options, file);
    const next = `${session.manifest.tree} is at ${file}; edit it, then run: patchq refresh ${session.word}`;
    return report.outcome === "failed"
      ? report
      : { ...report, patches: report.patches.slice(0, report.patches.findIndex((p) => p.file === file) + 1), next };
  });
}
