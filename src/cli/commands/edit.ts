import { command } from "../command.js";
import { force, variant } from "../flags.js";
import { runPausable } from "../pausing.js";

export const editCommand = command({
  name: "edit",
  operands: "[NAME] PATCH",
  about: "Check out the tree at one patch, to edit it; refresh applies the later patches again",
  flags: { force, variant },
  examples: ["edit zlib 0001"],
  async run(call) {
    const { edit } = await import("../../commands/edit.js");
    return runPausable(call, [1], (options, [patch = ""]) => edit({ ...options, patch }));
  },
});
