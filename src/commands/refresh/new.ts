import { describeNew, subjectFromName } from "../../manifest/names/naming.js";
import { findActivePatch } from "../../manifest/queue.js";
import type { Report } from "../../report/schema.js";
import type { ChangeOptions } from "../../sequencer/change-queue.js";
import { changeQueue } from "../../sequencer/change-queue.js";
import { chosenVariants } from "../../session/session.js";
import { addEntry } from "../../state/plan.js";
import type { RefreshOptions } from "./refresh.js";
import { addEdits, placeOfEdits } from "./refresh.js";

export interface NewOptions extends ChangeOptions, Pick<RefreshOptions, "add" | "changedBy"> {
  patch: string;
  message?: string;
  after?: string;
}

/** Starts a patch, with whatever edits the tree has. If it has none, the next `refresh` fills the patch. */
export function newPatch(options: NewOptions): Promise<Report> {
  return changeQueue("new", options, (session) =>
    addEdits("new", session, options, async (todo, edits, { snapshot }, namer) => {
      const at =
        options.after === undefined
          ? placeOfEdits(todo, snapshot)
          : todo.indexOf(findActivePatch(session.manifest, chosenVariants(session), todo, options.after)) + 1;
      const file = namer.after(todo[at - 1]?.file).completed(options.patch);
      const description = await describeNew(session.project, options.message ?? subjectFromName(file));
      todo.splice(at, 0, addEntry(file, description, edits));
      return file;
    }),
  );
}
