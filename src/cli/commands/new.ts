import { command } from "../command.js";
import { CHANGE_FLAGS, flag, message } from "../flags.js";
import { runPausable } from "../pausing.js";

export const newCommand = command({
  name: "new",
  operands: "[NAME] FILE",
  about: "Start a patch with the tree's edits; if there are none, the next refresh fills it",
  flags: { message, after: flag.patch("--after <patch>", "put it after this patch"), ...CHANGE_FLAGS },
  examples: ["new zlib quiet-warnings -m 'Quiet the warnings'"],
  async run(call) {
    const { newPatch } = await import("../../commands/refresh/new.js");
    return runPausable(call, [1], (options, [patch = ""]) => newPatch({ ...options, patch }));
  },
});
