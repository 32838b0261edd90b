import { command } from "../command.js";
import { REBASE_FLAGS, to } from "../flags.js";
import { runPausable } from "../pausing.js";

export const rebaseCommand = command({
  name: "rebase",
  operands: "[NAME]",
  about: "Move the pin to another version of upstream, and rebase the queue onto it",
  flags: { to, ...REBASE_FLAGS },
  examples: ["rebase zlib --to v1.3.2", "rebase --accept-proposals --extend-sweeps --verify --commit"],
  async run(call) {
    const { rebase } = await import("../../commands/rebase.js");
    return runPausable(call, [0], rebase);
  },
});
