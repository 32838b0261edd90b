import { command } from "../command.js";
import { CHANGE_FLAGS, message } from "../flags.js";
import { runPausable } from "../pausing.js";

export const renameCommand = command({
  name: "rename",
  operands: "[NAME] PATCH [FILE]",
  about: "Give a patch another file name or message",
  flags: { message, ...CHANGE_FLAGS },
  examples: ["rename zlib 0003 0003-silence-warnings"],
  async run(call) {
    const { rename } = await import("../../commands/rename.js");
    return runPausable(call, [1, 2], (options, [patch = "", file]) => rename({ ...options, patch, to: file }));
  },
});
