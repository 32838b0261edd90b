import { apply } from "../../commands/apply.js";
import { command } from "../command.js";
import { flag, force, REPORT_FLAGS, recipes, variant } from "../flags.js";

export const applyCommand = command({
  name: "apply",
  operands: "[NAME…]",
  about: "Make the tree equal the pin plus the queue; if a patch fails, change nothing",
  flags: {
    recipes,
    variant,
    into: flag.string("--into <dir>", "write plain files into this build folder, and leave the tree alone"),
    history: flag.boolean("--history", "also fetch upstream's history into the checkout, for git log and git blame"),
    force,
    keepEdits: flag.boolean("--keep-edits", "succeed if the queue is applied and the tree has edits on top"),
    ...REPORT_FLAGS,
  },
  common: ["force", "variant", "into"],
  examples: ["apply zlib", "apply zlib --variant windows --into build/zlib"],
  async run(call) {
    // Imported statically: builds run this every time, and it loads its heavy part only when there is work.
    return call.report(await apply({ ...call.flags, ...call.options, names: call.words }));
  },
});
