export { ERROR_CODES, type ErrorCode, PatchqError } from "./base/error.js";
export type { Status as HunkStatus } from "./base/status.js";
export { apply } from "./commands/apply.js";
export { type CacheListing, type CacheOptions, cache } from "./commands/cache.js";
export { check } from "./commands/check.js";
export { type DriftOptions, drift, type FailKind } from "./commands/drift.js";
export { drop } from "./commands/drop.js";
export { edit } from "./commands/edit.js";
export {
  type Exported,
  type ExportForm,
  type ExportOptions,
  exportQueue,
  regenerate,
} from "./commands/export/export.js";
export { type ImportOptions, importPatches } from "./commands/import/import.js";
export { init } from "./commands/init/init.js";
export type { InitOptions } from "./commands/init/options.js";
export { type Listing, list, type PatchSummary } from "./commands/list.js";
export { type LoggedOperation, log } from "./commands/log.js";
export { type MoveOptions, move } from "./commands/move.js";
export { pick } from "./commands/pick.js";
export { type RebaseOptions, rebase } from "./commands/rebase.js";
export { type NewOptions, newPatch } from "./commands/refresh/new.js";
export { type RefreshOptions, refresh } from "./commands/refresh/refresh.js";
export { rename } from "./commands/rename.js";
export {
  abortOperation,
  type ChooseOptions,
  type ConflictList,
  choose,
  continueOperation,
  forget,
  listConflicts,
  resolve,
} from "./commands/resolve.js";
export { show } from "./commands/show.js";
export { split } from "./commands/split.js";
export { squash } from "./commands/squash.js";
export { type Status, status, type TreeStatus } from "./commands/status.js";
export { undo } from "./commands/undo.js";
export { which } from "./commands/which.js";
export { exitCodeOf } from "./report/exit.js";
export { type RenderOptions, render } from "./report/formats.js";
export { FORMATS, type Format } from "./report/names.js";
export type { HunkReport, PatchReport, Problem, Report, TreeReport } from "./report/schema.js";
export type { ApplyOptions } from "./sequencer/apply-tree.js";
export type { ChangeOptions, ChangeOptions as CarryOptions } from "./sequencer/change-queue.js";
export type { ResumeOptions } from "./sequencer/resume.js";
export type { ManyOptions } from "./session/access.js";
export type { Options } from "./session/options.js";
export type { ChangedBy } from "./working-copy/model.js";
