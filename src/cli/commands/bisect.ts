import { printable, shortId } from "../../base/text.js";
import type { Culprit } from "../../commands/try/bisect.js";
import { EXIT } from "../../report/exit.js";
import { command } from "../command.js";
import { accept, acceptProposals, extendSweeps, flag, variant } from "../flags.js";

const TRIAL_FLAGS = {
  accept,
  acceptProposals,
  extendSweeps,
  variant,
  into: flag.string("--into <dir>", "build in this folder, and keep it for the next run (default: a temporary one)"),
};

export const bisectCommand = command({
  name: "bisect",
  operands: "[NAME]",
  about: "Find the first upstream commit, or the first patch, with which the manifest's verify command fails",
  flags: {
    to: flag.string("--to <ref>", "where verify fails (default: the paused rebase's target, or where track is)"),
    patches: flag.boolean("--patches", "search the patches instead of upstream's commits"),
    ...TRIAL_FLAGS,
  },
  examples: ["bisect zlib --to v1.3.2", "bisect --patches"],
  async run(call) {
    const { bisect } = await import("../../commands/try/bisect.js");
    const result = await bisect({ ...call.flags, ...call.options, name: call.operands(0).name });
    call.print(result, () =>
      result.trees.flatMap(({ name, culprit, candidates = [], note, steps }) => {
        const lastBad = steps.findLast((step) => step.result === "bad");
        const skipped = steps.filter((step) => step.result === "skipped");
        const headline = culprit
          ? `verify first fails with ${described(culprit)}`
          : (note ?? "some could not be tried, so the first that fails is one of:");
        return [
          `${name}: ${headline}`,
          ...candidates.map((one) => `  ${described(one)}`),
          ...skipped.map(({ subject, reason }) => `  skipped ${subject}: ${reason}`),
          ...(lastBad ? [`  the output of the failure is in ${lastBad.log}, beside that of the other steps`] : []),
        ].map(printable);
      }),
    );
    call.warn(result.trees.flatMap(({ warnings }) => warnings));
    return result.trees.some(({ outcome }) => outcome === "failed") ? EXIT.finding : EXIT.done;
  },
});

export const neededCommand = command({
  name: "needed",
  operands: "[NAME]",
  about: "Run the manifest's verify command without each patch, to find those that it does not need",
  flags: {
    to: flag.string("--to <ref>", "try the queue on this tag, branch, commit or archive (default: the pin)"),
    ...TRIAL_FLAGS,
  },
  examples: ["needed zlib --to v1.3.2"],
  async run(call) {
    const { needed } = await import("../../commands/try/needed.js");
    const result = await needed({ ...call.flags, ...call.options, name: call.operands(0).name });
    const word = (need: boolean | null): string =>
      (need === null ? "unknown" : need ? "needed" : "not needed").padEnd(10);
    call.print(result, () =>
      result.trees.flatMap(({ name, patches }) =>
        [
          `${name}:`,
          ...patches.map(
            ({ file, needed: need, reason, log }) =>
              `  ${word(need)}  ${file}: ${reason}${log && need !== false ? ` (${log})` : ""}`,
          ),
        ].map(printable),
      ),
    );
    call.warn(result.trees.flatMap(({ warnings }) => warnings));
    return result.trees.some(({ outcome }) => outcome === "failed") ? EXIT.finding : EXIT.done;
  },
});

function described({ commit, release, patch = "" }: Culprit): string {
  return commit
    ? `${shortId(commit.id)} ${commit.subject} (${commit.author}, ${commit.date.slice(0, 10)})`
    : (release ?? patch);
}
