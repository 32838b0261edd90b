import { MANY } from "../call.js";
import { command } from "../command.js";
import { after, CHANGE_FLAGS, flag } from "../flags.js";
import { runPausable } from "../pausing.js";

export const pickCommand = command({
  name: "pick",
  operands: "[NAME] COMMIT…",
  about: "Backport upstream commits as patches, each with a record of its commit",
  flags: {
    before: flag.patch("--before <patch>", "put them before this patch"),
    after,
    first: flag.boolean("--first", "put them at the start"),
    last: flag.boolean("--last", "put them at the end (the default)"),
    ...CHANGE_FLAGS,
  },
  examples: ["pick zlib 1eb7682f845a --first"],
  async run(call) {
    const { pick } = await import("../../commands/pick.js");
    return runPausable(call, [1, MANY], (options, commits) => pick({ ...options, commits }));
  },
});
