import { MANY } from "../call.js";
import { command } from "../command.js";
import { CHANGE_FLAGS } from "../flags.js";
import { runPausable } from "../pausing.js";

export const dropCommand = command({
  name: "drop",
  operands: "[NAME] PATCH…",
  about: "Remove patches from the queue",
  flags: { ...CHANGE_FLAGS },
  examples: ["drop zlib 0002"],
  async run(call) {
    const { drop } = await import("../../commands/drop.js");
    return runPausable(call, [1, MANY], (options, patches) => drop({ ...options, patches }));
  },
});
