import { PatchqError } from "../../base/error.js";
import { describeNew, splitMessage, subjectFromName } from "../../manifest/names/naming.js";
import { findActivePatch } from "../../manifest/queue.js";
import type { Report } from "../../report/schema.js";
import type { ChangeOptions } from "../../sequencer/change-queue.js";
import { changeQueue } from "../../sequencer/change-queue.js";
import { addEntry } from "../../state/plan.js";
import type { RefreshOptions } from "./refresh.js";
import { addEdits, placeOfEdits } from "./refresh.js";

export interface NewOptions extends ChangeOptions, Pick<RefreshOptions, "add" | "changedBy"> {
  /** The file's name. By default it is made from the message. */
  patch?: string;
  message?: string;
  after?: string;
}

/** Starts a patch, with whatever edits the tree has. If it has none, the next `refresh` fills the patch. */
export async function newPatch(options: NewOptions): Promise<Report> {
  const { patch, message } = options;
  if (patch === undefined && message === undefined)
    throw new PatchqError("usage", "a new patch needs a message or a file name", {
      hint: "as in: patchq new -m 'Fix the build'",
    });
  return changeQueue("new", options, (session) =>
    addEdits("new", session, options, async (todo, edits, { snapshot }, namer) => {
      const at =
        options.after === undefined
          ? placeOfEdits(todo, snapshot)
          : todo.indexOf(findActivePatch(session.manifest, session.variants, todo, options.after)) + 1;
      namer.after(todo[at - 1]?.file);
      const file =
        patch === undefined ? namer.fromSubject(splitMessage(message ?? "").subject) : namer.completed(patch);
      const description = await describeNew(session.project, message ?? subjectFromName(file));
      todo.splice(at, 0, addEntry(file, description, edits));
      return file;
    }),
  );
}
