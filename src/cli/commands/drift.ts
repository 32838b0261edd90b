import { PatchqError } from "../../base/error.js";
import type { FailKind } from "../../commands/bump/drift.js";
import { wholeNumber } from "../call.js";
import { command } from "../command.js";
import { accept, flag, MATRIX_FLAGS, REPORT_FLAGS, RESOLVER_FLAGS, to } from "../flags.js";

const FAIL_KINDS: FailKind[] = ["conflict", "blocked", "proposed", "sweep", "gone", "behind"];

export const driftCommand = command({
  name: "drift",
  operands: "[NAME…]",
  about: "Report what a rebase would do to each patch, without writing anything",
  flags: {
    to,
    accept,
    releases: flag.boolean("--releases", "also report on every release between the pin and the target"),
    failOn: flag.list(
      "--fail-on <kinds>",
      "the findings that exit 1: any of conflict,blocked,proposed,sweep,gone,behind, or none (default: all but behind)",
    ),
    baseline: flag.string("--baseline <file>", "fail only on findings that are not in this earlier JSON report"),
    ...MATRIX_FLAGS,
    ...RESOLVER_FLAGS,
    ...REPORT_FLAGS,
  },
  common: ["to", "releases", "format"],
  examples: ["drift zlib --to v1.3.2", "drift --releases", "drift --format github --output html=drift.html"],
  async run(call) {
    const { flags, options } = call;
    if (flags.merge) return call.report(await (await import("../report-files.js")).mergeReportFiles(call));
    const { drift } = await import("../../commands/bump/drift.js");
    return call.report(
      await drift({
        ...flags,
        ...options,
        names: call.words,
        jobs: wholeNumber("--jobs", flags.jobs, 1),
        failOn: flags.failOn && failKinds(flags.failOn),
        baseline:
          flags.baseline === undefined
            ? undefined
            : (await import("../report-files.js")).readReport(options.cwd, flags.baseline, "baseline"),
      }),
    );
  },
});

function failKinds(typed: string[]): FailKind[] {
  const words = typed.flatMap((list) => list.split(",")).map((word) => word.trim());
  return words
    .filter((word) => word !== "none")
    .map((word) => {
      const kind = FAIL_KINDS.find((known) => known === word || `${known}s` === word);
      if (!kind)
        throw new PatchqError("usage", `--fail-on has no kind "${word}"`, {
          hint: `the kinds are ${FAIL_KINDS.join(", ")} and none`,
        });
      return kind;
    });
}
