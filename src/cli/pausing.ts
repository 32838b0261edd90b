import { PatchqError } from "../base/error.js";
import type { Report } from "../report/schema.js";
import type { ChangeOptions } from "../sequencer/change-queue.js";
import type { Call } from "./call.js";
import type { REBASE_FLAGS, Values } from "./flags.js";

type PausableFlags = Values<typeof REBASE_FLAGS> & { to?: string; from?: string; prune?: boolean };

/** Runs a command that may pause, or its `--continue`, `--skip` or `--abort`. */
export async function runPausable<Own extends PausableFlags>(
  call: Call<Own>,
  [least, most]: [number, number?],
  start: (options: Own & ChangeOptions, operands: string[]) => Promise<Report>,
): Promise<number> {
  const { name, rest } = call.operands(least, most);
  const options = { ...call.flags, ...call.options, name, reviewSweeps: call.isInteractive && !call.flags.dryRun };
  return finish(call, (await resumption(call, name)) ?? (await start(options, rest)));
}

/** Does what `--continue`, `--skip` or `--abort` asks for. Returns nothing if none of them was given. */
export async function resumption(call: Call<PausableFlags>, name: string | undefined): Promise<Report | undefined> {
  const { flags } = call;
  const verbs = (["continue", "skip", "abort"] as const).filter((verb) => flags[verb]);
  if (verbs.length === 0) return undefined;
  const clash = verbs[1] ?? (["to", "from", "dryRun", "prune"] as const).find((flag) => flags[flag]);
  if (clash)
    throw new PatchqError("usage", `--${verbs[0]} cannot be used with --${clash.replace("dryRun", "dry-run")}`);
  const { abortOperation, continueOperation } = await import("../commands/resolve.js");
  const options = { ...flags, ...call.options, name, reviewSweeps: call.isInteractive };
  return flags.abort ? abortOperation(options) : continueOperation(options);
}

/** Prints the report. On a terminal, a pause for conflicts opens the conflict screen first. */
export async function finish(call: Call, report: Report): Promise<number> {
  const [tree] = report.trees;
  if (tree?.outcome !== "paused" || tree.problems.length > 0 || !call.isInteractive) return call.report(report);
  call.terminal.line.announce("Getting the conflict screen ready");
  const { runScreen } = await import("../tui/run.js");
  const last = await runScreen({ ...call.options, name: tree.name, color: call.color });
  last.trees[0]?.warnings.unshift(...tree.warnings);
  return call.report(last);
}
