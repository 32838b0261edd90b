import { command } from "../command.js";
import { CHANGE_FLAGS, flag } from "../flags.js";
import { runPausable } from "../pausing.js";

export const refreshCommand = command({
  name: "refresh",
  operands: "[NAME]",
  about: "Update the patches with the tree's edits and commits, and rebase them if the pin was edited",
  flags: {
    into: flag.patch("--into <patch>", "put all the edits in this patch"),
    from: flag.string("--from <rev>", "the version that the patches were written on, if .base is missing or wrong"),
    prune: flag.boolean("--prune", "remove patches whose commits are gone or that change nothing"),
    ...CHANGE_FLAGS,
  },
  common: ["into", "add", "dryRun"],
  examples: ["refresh", "refresh zlib --into 0002 --add vendor/zlib/port.c"],
  async run(call) {
    const { refresh } = await import("../../commands/refresh/refresh.js");
    return runPausable(call, [0], refresh);
  },
});
