import { command } from "../command.js";
import { after, CHANGE_FLAGS, message } from "../flags.js";
import { runPausable } from "../pausing.js";

export const newCommand = command({
  name: "new",
  operands: "[NAME] [FILE]",
  about:
    "Start a patch with the tree's edits, named FILE or after its message; if there are none, the next refresh fills it",
  flags: { message, after, ...CHANGE_FLAGS },
  common: ["message", "add", "after"],
  examples: ["new -m 'Quiet the warnings'", "new zlib port --add vendor/zlib/port.c"],
  async run(call) {
    const { newPatch } = await import("../../commands/refresh/new.js");
    return runPausable(call, [0, 1], (options, [patch]) => newPatch({ ...options, patch }));
  },
});
