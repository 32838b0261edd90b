import { findPatch } from "../../manifest/queue.js";
import type { Report } from "../../report/schema.js";
import type { CarryOptions } from "../../sequencer/change-queue.js";
import { carrying } from "../../sequencer/change-queue.js";
import { describeNew, subjectFromName } from "../../session/naming.js";
import { addEntry } from "../../state/plan.js";
import type { RefreshOptions } from "./refresh.js";
import { placeOfEdits, takeIn } from "./refresh.js";

export interface NewOptions extends CarryOptions, Pick<RefreshOptions, "add" | "changedBy"> {
  patch: string;
  message?: string;
  after?: string;
}

/** Starts a patch, with whatever edits the tree has. If it has none, the next `refresh` fills the patch. */
export function newPatch(options: NewOptions): Promise<Report> {
  return carrying("new", options, (session) =>
    takeIn("new", session, options, async (items, edits, { applied }, namer) => {
      const file = namer.exactly(options.patch);
      const description = await describeNew(session.project, options.message ?? subjectFromName(file));
      const after =
        options.after === undefined ? undefined : items.indexOf(findPatch(items, options.after, session.name)) + 1;
      items.splice(after ?? placeOfEdits(items, applied), 0, addEntry(file, description, edits));
      return file;
    }),
  );
}
