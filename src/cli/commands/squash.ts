import { MANY } from "../call.js";
import { command } from "../command.js";
import { CHANGE_FLAGS, message } from "../flags.js";
import { runPausable } from "../pausing.js";

export const squashCommand = command({
  name: "squash",
  operands: "[NAME] PATCH…",
  about: "Combine patches into the first one named, or one patch into the patch before it",
  flags: { message, ...CHANGE_FLAGS },
  examples: ["squash zlib 0001 0003"],
  async run(call) {
    const { squash } = await import("../../commands/squash.js");
    return runPausable(call, [1, MANY], (options, patches) => squash({ ...options, patches }));
  },
});
