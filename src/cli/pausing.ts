import { PatchqError } from "../base/error.js";
import type { Report } from "../report/schema.js";
import type { ChangeOptions } from "../sequencer/change-queue.js";
import type { Call } from "./call.js";
import type { CHANGE_FLAGS, Values } from "./flags.js";

type PausableFlags = Values<typeof CHANGE_FLAGS> & { to?: string; from?: string; prune?: boolean };

const TAKE_EDITS = ["new", "refresh"];

/** Runs a command that may pause, or its `--continue`, `--skip` or `--abort`. */
export async function runPausable<Own extends PausableFlags>(
  call: Call<Own>,
  [least, most]: [number, number?],
  start: (options: Own & ChangeOptions, operands: string[]) => Promise<Report>,
): Promise<number> {
  const { name, rest } = isResuming(call.flags) ? call.operands(0) : call.operands(least, most);
  if (call.flags.add && !isResuming(call.flags) && !TAKE_EDITS.includes(call.command.name))
    throw new PatchqError("usage", "--add goes with --continue, and adds a new file to the paused patch");
  const options = { ...call.flags, ...call.options, name, reviewSweeps: call.isInteractive && !call.flags.dryRun };
  return finish(call, (await resumption(call, name)) ?? (await start(options, rest)));
}

export function isResuming(flags: PausableFlags): boolean {
  return Boolean(flags.continue || flags.skip || flags.abort);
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
export async function finish(call: Call<PausableFlags>, report: Report): Promise<number> {
  const [tree] = report.trees;
  if (tree?.outcome !== "paused" || tree.problems.length > 0 || !call.isInteractive) return call.report(report);
  call.terminal.line.announce("Getting the conflict screen ready");
  const { runScreen } = await import("../tui/run.js");
  const { verify, commit, acceptLosses } = call.flags;
  const last = await runScreen({ ...call.options, verify, commit, acceptLosses, name: tree.name, color: call.color });
  last.trees[0]?.warnings.unshift(...tree.warnings);
  return call.report(last);
}
