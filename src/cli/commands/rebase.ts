import { command } from "../command.js";
import { CHANGE_FLAGS, flag, recipes, to } from "../flags.js";
import { runPausable } from "../pausing.js";

export const rebaseCommand = command({
  name: "rebase",
  operands: "[NAME]",
  about: "Move the pin to another version of upstream, and rebase the queue onto it",
  flags: {
    recipes,
    to,
    safe: flag.boolean("--safe", "go only as far as the newest release, or commit of a branch, that needs no person"),
    all: flag.boolean("--all", "rebase every tree that needs no person, with a commit for each"),
    ...CHANGE_FLAGS,
  },
  common: ["to", "dryRun", "accept", "continue", "skip", "abort", "commit"],
  examples: [
    "rebase zlib --to v1.3.2",
    "rebase zlib --continue",
    "rebase --accept safe --extend-sweeps --verify --commit",
  ],
  async run(call) {
    const { rebase } = await import("../../commands/bump/rebase.js");
    return runPausable(call, [0], rebase);
  },
});
