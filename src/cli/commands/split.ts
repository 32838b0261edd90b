import { MANY } from "../call.js";
import { command } from "../command.js";
import { CHANGE_FLAGS, flag, message } from "../flags.js";
import { runPausable } from "../pausing.js";

export const splitCommand = command({
  name: "split",
  operands: "[NAME] PATCH [PATH…]",
  about: "Move a patch's changes to some paths, some of its hunks or a sweep into a new patch after it",
  flags: {
    hunk: flag.list("--hunk <numbers>", "move these hunks, such as 2,4-6; show --hunks gives the numbers"),
    sweep: flag.string("--sweep <old>", "move the sweep that replaces this text, and declare it in the new patch"),
    as: flag.string("--as <file>", "the new patch's name"),
    message,
    ...CHANGE_FLAGS,
  },
  examples: [
    "split zlib 0001 test/ --as 0002-tests",
    "split zlib 0001 --hunk 2,4-6",
    "split zlib 0001 --sweep old_log",
  ],
  async run(call) {
    const { split } = await import("../../commands/split.js");
    const hunks = call.flags.hunk;
    return runPausable(
      call,
      [hunks?.length || call.flags.sweep !== undefined ? 1 : 2, MANY],
      (options, [patch = "", ...paths]) => split({ ...options, patch, paths, hunks }),
    );
  },
});
