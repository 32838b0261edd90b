import { PatchqError } from "../../base/error.js";
import { command } from "../command.js";
import { CHANGE_FLAGS, flag, message } from "../flags.js";
import { runPausable } from "../pausing.js";

export const renameCommand = command({
  name: "rename",
  operands: "[NAME] PATCH [FILE]",
  about: "Give a patch another file name or message, or renumber all the files",
  flags: {
    message,
    renumber: flag.boolean("--renumber", "instead of one PATCH, number all the files in the queue's order"),
    ...CHANGE_FLAGS,
  },
  examples: ["rename zlib 0003 0003-silence-warnings", "rename zlib --renumber"],
  async run(call) {
    const { rename, renumber } = await import("../../commands/rename.js");
    if (call.flags.renumber) {
      if (call.flags.message !== undefined) throw new PatchqError("usage", "--renumber does not go with --message");
      return runPausable(call, [0], renumber);
    }
    return runPausable(call, [1, 2], (options, [patch = "", file]) => rename({ ...options, patch, to: file }));
  },
});
