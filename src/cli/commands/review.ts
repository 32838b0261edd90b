import { PatchqError } from "../../base/error.js";
import { renderProblem } from "../../render/text.js";
import { exitCodeOf } from "../../report/exit.js";
import { wholeNumber } from "../call.js";
import { command } from "../command.js";
import { flag, jobs, REPORT_FLAGS, recipes } from "../flags.js";

const FORMATS = ["text", "markdown", "html", "json"] as const;

export const reviewCommand = command({
  name: "review",
  operands: "[NAME…]",
  about: "Show what each patch does differently since a commit of the host, without context and line numbers",
  flags: {
    recipes,
    since: flag.string(
      "--since <rev>",
      "the commit to compare with (default HEAD); REV... is where HEAD branched from REV",
    ),
    jobs,
    format: flag.choice("--format <format>", "the format of the report", FORMATS),
    output: REPORT_FLAGS.output,
  },
  common: ["since", "format"],
  examples: ["review --since origin/main...", "review zlib --since HEAD~3 --format markdown"],
  async run(call) {
    const { since, format = "text", verbose } = call.flags;
    const outputs = call.outputs().map((output) => {
      const known = FORMATS.find((one) => one === output.format);
      if (!known) throw new PatchqError("usage", `the formats of review are ${FORMATS.join(", ")}`);
      return { ...output, format: known };
    });
    const [{ review }, { renderReview }] = await Promise.all([
      import("../../commands/review.js"),
      import("../../render/review-formats.js"),
    ]);
    const result = await review({
      ...call.options,
      names: call.words,
      since,
      jobs: wholeNumber("--jobs", call.flags.jobs, 1),
    });
    await call.withHabits(result);
    call.options.progress?.();
    for (const { file, format } of outputs)
      (await import("../reports.js")).writeOutput(file, renderReview(result, format, { verbose }));
    call.terminal.stdout.write(renderReview(result, call.isJson ? "json" : format, { color: call.color, verbose }));
    const errors = result.trees.flatMap(({ error }) => error ?? []);
    for (const error of errors) call.terminal.stderr.write(renderProblem(error, "error"));
    return Math.max(0, ...errors.map((error) => exitCodeOf({ version: 1, command: "review", trees: [], error })));
  },
});
