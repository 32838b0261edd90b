import { wholeNumber } from "../call.js";
import { command } from "../command.js";
import { MATRIX_FLAGS, REPORT_FLAGS } from "../flags.js";

export const checkCommand = command({
  name: "check",
  operands: "[NAME…]",
  about: "For CI: check that the queue applies and is not stale, no patch is unlisted, and committed files match",
  flags: { ...MATRIX_FLAGS, ...REPORT_FLAGS },
  common: ["format"],
  examples: ["check --format github"],
  async run(call) {
    if (call.flags.merge) return call.report(await (await import("../report-files.js")).mergeReportFiles(call));
    const { check } = await import("../../commands/check.js");
    return call.report(
      await check({
        ...call.options,
        names: call.words,
        shard: call.flags.shard,
        jobs: wholeNumber("--jobs", call.flags.jobs, 1),
      }),
    );
  },
});
