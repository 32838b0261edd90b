import { MANY } from "../call.js";
import { command } from "../command.js";
import { CHANGE_FLAGS, flag, message } from "../flags.js";
import { runPausable } from "../pausing.js";

export const splitCommand = command({
  name: "split",
  operands: "[NAME] PATCH PATH…",
  about: "Move a patch's changes to some paths into a new patch after it",
  flags: { as: flag.string("--as <file>", "the new patch's name"), message, ...CHANGE_FLAGS },
  examples: ["split zlib 0001 test/ --as 0002-tests"],
  async run(call) {
    const { split } = await import("../../commands/split.js");
    return runPausable(call, [2, MANY], (options, [patch = "", ...paths]) => split({ ...options, patch, paths }));
  },
});
