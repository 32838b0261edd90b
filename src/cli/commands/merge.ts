import { PatchqError } from "../../base/error.js";
import { command } from "../command.js";
import { CHANGE_FLAGS, flag } from "../flags.js";
import { finish, isResuming, resumption } from "../pausing.js";

export const mergeCommand = command({
  name: "merge",
  operands: "[NAME…]",
  about: "During the host's merge, rebase or cherry-pick: merge the two queues, and stage the result",
  flags: {
    to: flag.string("--to <ref>", "the merged pin, when the two sides moved it apart"),
    prefer: flag.choice(
      "--prefer <side>",
      "the side that wins a dispute over a patch's name, message, place or presence",
      ["current", "incoming"],
    ),
    incoming: flag.string("--incoming <rev>", "the host's commit to merge in (default: the one that git is merging)"),
    current: flag.string("--current <rev>", "the commit that it is merged into (default HEAD)"),
    ancestor: flag.string("--ancestor <rev>", "the commit that both sides started from (default: their merge base)"),
    ...CHANGE_FLAGS,
  },
  common: ["prefer", "to", "continue", "abort"],
  examples: ["merge", "merge zlib --prefer incoming"],
  async run(call) {
    const { flags, words } = call;
    if (isResuming(flags) && words.length > 1)
      throw new PatchqError("usage", "a pause belongs to one tree, so name only that one");
    const { merge } = await import("../../commands/merge/merge.js");
    const report = (await resumption(call, words[0])) ?? (await merge({ ...flags, ...call.options, names: words }));
    return report.trees.length === 1 ? finish(call, report) : call.report(report);
  },
});
