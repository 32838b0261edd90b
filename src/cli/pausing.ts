import { PatchqError } from "../base/error.js";
import { shellWord } from "../base/text.js";
import {
  abortOperation,
  type ConflictList,
  choose,
  continueOperation,
  entriesAt,
  forget,
  listConflicts,
  openConflicts,
  resolve,
} from "../commands/resolve.js";
import type { Report } from "../report/schema.js";
import type { ChangeOptions } from "../sequencer/change-queue.js";
import type { Call } from "./call.js";
import { progressOn } from "./terminal.js";
import { conflictLines } from "./views.js";

/** Runs a command that may pause, or its `--continue`, `--skip` or `--abort`. */
export async function runPausable(
  call: Call,
  [least, most]: [number, number?],
  start: (options: ChangeOptions, operands: string[]) => Promise<Report>,
): Promise<number> {
  const { name, rest } = call.operands(least, most);
  const options = { ...call.flags, ...call.options, name, reviewSweeps: call.isInteractive && !call.flags.dryRun };
  return finish(call, await (resumption(call, name) ?? start(options, rest)));
}

export async function resolveCommand(call: Call): Promise<number> {
  const { flags } = call;
  const options = { ...call.options, name: call.operands(0).name };
  if (flags.forget) {
    const forgotten = await forget({ ...options, only: flags.forget === true ? undefined : flags.forget });
    return call.print({ version: 1, forgotten }, () => [
      forgotten.length > 0
        ? `forgot the resolutions for ${forgotten.join(", ")}`
        : "there is no such resolution to forget",
    ]);
  }
  const answers =
    flags.take || flags.acceptProposals || flags.extendSweeps || flags.edit || flags.mergetool || flags.list;
  if (flags.at && !answers)
    throw new PatchqError("usage", "--at says where; say what with --take, --edit or --mergetool");
  if (answers || !(flags.continue || flags.skip || flags.abort)) {
    const report = await resolve({ ...options, force: flags.force, changedBy: flags.changedBy });
    if (!answers || report.trees[0]?.outcome !== "paused") return finish(call, report);
  }
  const listed = answers ? await answer(call, options) : undefined;
  const resumed = resumption(call, options.name);
  call.warn(listed?.warnings ?? []);
  if (resumed || !listed) return finish(call, await (resumed ?? resolve(options)));
  call.print(listed, () => conflictLines(listed, call.paint));
  call.hint(`when all are answered: patchq resolve ${shellWord(listed.tree)} --continue`);
  return 0;
}

async function answer({ flags }: Call, options: ChangeOptions): Promise<ConflictList> {
  const { at, take } = flags;
  const warnings: ConflictList["warnings"] = [];
  if (flags.acceptProposals)
    warnings.push(...(await choose({ ...options, take: "proposal", at: take ? undefined : at })).warnings);
  if (flags.extendSweeps) warnings.push(...(await choose({ ...options, take: "proposal", sites: true })).warnings);
  if (take) warnings.push(...(await choose({ ...options, take, at })).warnings);
  if (flags.edit || flags.mergetool) {
    const { editConflict, mergeConflict } = await import("../conflicts/editors.js");
    const conflicts = await openConflicts(options);
    const [entry] = at ? entriesAt(conflicts, at[0]) : [...conflicts.blocking(), ...conflicts.entries];
    if (entry) await (flags.edit ? editConflict : mergeConflict)(conflicts, entry);
    warnings.push(...conflicts.session.warnings);
  }
  return { ...(await listConflicts(options)), warnings };
}

function resumption(call: Call, name: string | undefined): Promise<Report> | undefined {
  const { flags } = call;
  const verbs = ["continue", "skip", "abort"].filter((verb) => flags[verb]);
  if (verbs.length === 0) return undefined;
  const clash = [...verbs.slice(1), ...["to", "from", "dryRun", "prune"].filter((flag) => flags[flag])][0];
  if (clash) throw new PatchqError("usage", `--${verbs[0]} does not go with --${clash.replace("dryRun", "dry-run")}`);
  const options = { ...flags, ...call.options, name, reviewSweeps: call.isInteractive };
  return flags.abort ? abortOperation(options) : continueOperation(options);
}

/** On a terminal, a pause for conflicts opens the screen. */
async function finish(call: Call, report: Report): Promise<number> {
  const [tree] = report.trees;
  if (tree?.outcome !== "paused" || tree.problems.length > 0 || !call.isInteractive) return call.report(report);
  call.options.progress?.();
  // At once, because loading the screen gives no timer a turn.
  const progress = progressOn(call.terminal.stderr, true);
  progress("Getting the conflict screen ready");
  const last = await import("../tui/run.js")
    .then(({ runScreen }) => runScreen({ ...call.options, progress, name: tree.name, color: call.color }))
    .finally(() => progress());
  last.trees[0]?.warnings.unshift(...tree.warnings);
  return call.report(last);
}
