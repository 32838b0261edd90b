import { command } from "../command.js";
import { CHANGE_FLAGS, flag } from "../flags.js";
import { runPausable } from "../pausing.js";

export const moveCommand = command({
  name: "move",
  operands: "[NAME] PATCH",
  about: "Move a patch to another place in the queue",
  flags: {
    before: flag.patch("--before <patch>", "just before this patch"),
    after: flag.patch("--after <patch>", "just after this patch"),
    first: flag.boolean("--first", "to the start"),
    last: flag.boolean("--last", "to the end"),
    ...CHANGE_FLAGS,
  },
  examples: ["move zlib 0003 --before 0001"],
  async run(call) {
    const { move } = await import("../../commands/move.js");
    return runPausable(call, [1], (options, [patch = ""]) => move({ ...options, patch }));
  },
});
