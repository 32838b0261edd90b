// The commands as the library exports them: each also takes a signal and a cache folder.
import { apply as applyCommand } from "../commands/apply.js";
import { cache as cacheCommand } from "../commands/cache.js";
import { check as checkCommand } from "../commands/check.js";
import { diff as diffCommand } from "../commands/diff.js";
import { drift as driftCommand } from "../commands/drift.js";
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
import { rebase as rebaseCommand } from "../commands/rebase.js";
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
import { type CallOptions, withCallContext } from "../system/call-context.js";
import { type BytesInput, bytesOf } from "./bytes.js";

export interface ImportOptions extends Omit<ImportCommandOptions, "source"> {
  /** A file, a folder, an mbox or a URL; or the bytes themselves. */
  source: string | Uint8Array | { bytes: BytesInput };
}

export const apply = operation(applyCommand);
export const bisect = operation(bisectCommand);
export const needed = operation(neededCommand);
export const cache = operation(cacheCommand);
export const check = operation(checkCommand);
export const diff = operation(diffCommand);
export const drift = operation(driftCommand);
export const drop = operation(dropCommand);
export const edit = operation(editCommand);
export const exportQueue = operation(exportQueueCommand);
export const regenerate = operation(regenerateCommand);
export const init = operation(initCommand);
export const list = operation(listCommand);
export const log = operation(logCommand);
export const merge = operation(mergeCommand);
export const move = operation(moveCommand);
export const pick = operation(pickCommand);
export const rebase = operation(rebaseCommand);
export const newPatch = operation(newPatchCommand);
export const refresh = operation(refreshCommand);
export const rename = operation(renameCommand);
export const renumber = operation(renumberCommand);
export const abortOperation = operation(abortOperationCommand);
export const choose = operation(chooseCommand);
export const continueOperation = operation(continueOperationCommand);
export const forget = operation(forgetCommand);
export const leaveOut = operation(leaveOutCommand);
export const listConflicts = operation(listConflictsCommand);
export const resolve = operation(resolveCommand);
export const exportPause = operation(exportPauseCommand);
export const importPause = operation(importPauseCommand);
export const review = operation(reviewCommand);
export const sbom = operation(sbomCommand);
export const show = operation(showCommand);
export const split = operation(splitCommand);
export const squash = operation(squashCommand);
export const status = operation(statusCommand);
export const undo = operation(undoCommand);
export const which = operation(whichCommand);
export const importPatches = operation(({ source, ...options }: ImportOptions) => {
  if (typeof source === "string") return importPatchesCommand({ ...options, source });
  return importPatchesCommand({
    ...options,
    source: { bytes: bytesOf("bytes" in source ? source.bytes : source, "source") },
  });
});

function operation<Args extends [options?: object], Result>(
  run: (...args: Args) => Promise<Result>,
): (...args: { [Index in keyof Args]: Args[Index] & CallOptions }) => Promise<Result> {
  return (...args) => withCallContext(args[0] ?? {}, () => run(...(args as unknown as Args)));
}
