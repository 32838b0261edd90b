import { wholeNumber } from "../call.js";
import { command } from "../command.js";
import { jobs, REPORT_FLAGS } from "../flags.js";

export const checkCommand = command({
  name: "check",
  operands: "[NAME…]",
  about: "For CI: check that the queue applies and is not stale, no patch is unlisted, and committed files match",
  flags: { jobs, ...REPORT_FLAGS },
  examples: ["check --format github"],
  async run(call) {
    const { check } = await import("../../commands/check.js");
    return call.report(
      await check({ ...call.options, names: call.words, jobs: wholeNumber("--jobs", call.flags.jobs, 1) }),
    );
  },
});
