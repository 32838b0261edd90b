// The commands as the library exports them: each also takes a signal and a cache folder, and refuses an unknown option.
import { apply as applyCommand } from "../commands/apply.js";
import { drift as driftCommand } from "../commands/bump/drift.js";
import { rebase as rebaseCommand } from "../commands/bump/rebase.js";
import { cache as cacheCommand } from "../commands/cache.js";
import { check as checkCommand } from "../commands/check.js";
import { diff as diffCommand } from "../commands/diff.js";
import { drop as dropCommand } from "../commands/drop.js";
import { edit as editCommand } from "../commands/edit.js";
import { exportQueue as exportQueueCommand, regenerate as regenerateCommand } from "../commands/export/export.js";
import { exportPause as exportPauseCommand } from "../commands/handover/export.js";
import { importPause as importPauseCommand } from "../commands/handover/import.js";
import type { ImportOptions as ImportCommandOptions } from "../commands/import/import.js";
import { importPatches as importPatchesCommand } from "../commands/import/import.js";
import { init as initCommand } from "../commands/init/init.js";
import { list as listCommand } from "../commands/list.js";
import { log as logCommand } from "../commands/log.js";
import { merge as mergeCommand } from "../commands/merge/merge.js";
import { move as moveCommand } from "../commands/move.js";
import { pick as pickCommand } from "../commands/pick.js";
import { newPatch as newPatchCommand } from "../commands/refresh/new.js";
import { refresh as refreshCommand } from "../commands/refresh/refresh.js";
import { rename as renameCommand, renumber as renumberCommand } from "../commands/rename.js";
import {
  abortOperation as abortOperationCommand,
  choose as chooseCommand,
  continueOperation as continueOperationCommand,
  forget as forgetCommand,
  leaveOut as leaveOutCommand,
  listConflicts as listConflictsCommand,
  resolve as resolveCommand,
} from "../commands/resolve.js";
import { review as reviewCommand } from "../commands/review.js";
import { sbom as sbomCommand } from "../commands/sbom/sbom.js";
import { show as showCommand } from "../commands/show.js";
import { split as splitCommand } from "../commands/split.js";
import { squash as squashCommand } from "../commands/squash.js";
import { status as statusCommand } from "../commands/status.js";
import { bisect as bisectCommand } from "../commands/try/bisect.js";
import { needed as neededCommand } from "../commands/try/needed.js";
import { undo as undoCommand } from "../commands/undo.js";
import { which as whichCommand } from "../commands/which.js";
import { closeIdle } from "../git/cat-file.js";
import type { Options } from "../session/options.js";
import { type CallOptions, withCallContext } from "../system/call-context.js";
import { type BytesInput, bytesOf } from "./bytes.js";
import { type Keys, keys, requireKnown } from "./options.js";

export interface ImportOptions extends Omit<ImportCommandOptions, "source"> {
  /** A file, a folder, an mbox or a URL; or the bytes themselves. */
  source: string | Uint8Array | { bytes: BytesInput };
}

const EVERY = {
  ...keys("cwd", "cacheDir", "signal", "offline", "progress", "onRecovery"),
  ...keys("recipes", "variant", "resolver", "resolverTimeout"),
} satisfies Keys<keyof Options>;
const MANY = keys("names", "jobs", "shard");
const ACCEPTING = keys("accept", "acceptProposals", "extendSweeps");
const TRIAL = { ...ACCEPTING, ...keys("name", "to", "into") };
const PAUSE = { ...ACCEPTING, ...keys("reviewSweeps", "verify", "commit", "acceptLosses", "force") };
const CHANGE = { ...PAUSE, ...keys("name", "dryRun") };
const POSITION = keys("before", "after", "first", "last");

export const apply = operation(applyCommand, keys("names", "into", "history", "force", "keepEdits"));
export const bisect = operation(bisectCommand, { ...TRIAL, ...keys("patches") });
export const needed = operation(neededCommand, TRIAL);
export const cache = operation(cacheCommand, keys("days", "all", "pruneDays"));
export const check = operation(checkCommand, MANY);
export const diff = operation(diffCommand, keys("name", "add"));
export const drift = operation(driftCommand, { ...MANY, ...keys("to", "accept", "releases", "failOn", "baseline") });
export const drop = operation(dropCommand, { ...CHANGE, ...keys("patches") });
export const edit = operation(editCommand, { ...CHANGE, ...keys("patch") });
export const exportQueue = operation(
  exportQueueCommand,
  keys("name", "format", "form", "output", "branch", "force", "patches", "onto"),
);
export const regenerate = operation(regenerateCommand, CHANGE);
export const init = operation(
  initCommand,
  keys(
    "name",
    "source",
    "ref",
    "track",
    "sha256",
    "patches",
    "fork",
    "branch",
    "fromDir",
    "tree",
    "mode",
    "subdir",
    "include",
    "exclude",
    "keep",
    "submodules",
  ),
);
export const list = operation(listCommand, MANY);
export const log = operation(logCommand, {});
export const merge = operation(mergeCommand, {
  ...PAUSE,
  ...keys("dryRun", "names", "to", "prefer", "incoming", "current", "ancestor", "changedBy"),
});
export const move = operation(moveCommand, { ...CHANGE, ...POSITION, ...keys("patch") });
export const pick = operation(pickCommand, { ...CHANGE, ...POSITION, ...keys("commits") });
export const rebase = operation(rebaseCommand, { ...CHANGE, ...keys("to", "safe", "all", "changedBy") });
export const newPatch = operation(newPatchCommand, {
  ...CHANGE,
  ...keys("patch", "message", "after", "add", "changedBy"),
});
export const refresh = operation(refreshCommand, { ...CHANGE, ...keys("into", "add", "from", "prune", "changedBy") });
export const rename = operation(renameCommand, { ...CHANGE, ...keys("patch", "to", "message") });
export const renumber = operation(renumberCommand, CHANGE);
export const abortOperation = operation(abortOperationCommand, keys("name", "force"));
export const choose = operation(chooseCommand, keys("name", "take", "at", "sites", "accept"));
export const continueOperation = operation(continueOperationCommand, {
  ...PAUSE,
  ...keys("name", "skip", "into", "add", "changedBy"),
});
export const forget = operation(forgetCommand, keys("name", "only"));
export const leaveOut = operation(leaveOutCommand, keys("name", "at", "putBack"));
export const listConflicts = operation(listConflictsCommand, keys("name", "brief"));
export const resolve = operation(resolveCommand, { ...PAUSE, ...keys("name", "changedBy") });
export const exportPause = operation(exportPauseCommand, keys("name", "output", "changedBy"));
export const importPause = operation(importPauseCommand, keys("name", "source", "trust", "force"));
export const review = operation(reviewCommand, { ...MANY, ...keys("since") });
export const sbom = operation(sbomCommand, keys("names", "format"));
export const show = operation(showCommand, keys("name", "patch"));
export const split = operation(splitCommand, {
  ...CHANGE,
  ...keys("patch", "paths", "hunks", "sweep", "as", "message"),
});
export const squash = operation(squashCommand, { ...CHANGE, ...keys("patches", "message") });
export const status = operation(statusCommand, MANY);
export const undo = operation(undoCommand, keys("force"));
export const which = operation(whichCommand, keys("path"));
export const importPatches = operation(
  ({ source, ...options }: ImportOptions) => {
    if (typeof source === "string") return importPatchesCommand({ ...options, source });
    return importPatchesCommand({
      ...options,
      source: { bytes: bytesOf("bytes" in source ? source.bytes : source, "source") },
    });
  },
  { ...CHANGE, ...keys("source", "after", "partial") },
);

/** `own` names each option that `run` has beside those of every command. */
function operation<Args extends [options?: object], Result>(
  run: (...args: Args) => Promise<Result>,
  own: NoInfer<Keys<Exclude<keyof NonNullable<Args[0]>, keyof Options>>>,
): (...args: { [Index in keyof Args]: Args[Index] & CallOptions }) => Promise<Result> {
  return async (...args) => {
    requireKnown(args[0], { ...EVERY, ...own });
    return withCallContext(args[0] ?? {}, () => run(...(args as unknown as Args))).finally(closeIdle);
  };
}
