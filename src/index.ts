export { ERROR_CODES, type ErrorCode, PatchqError } from "./base/error.js";
export type { Status as HunkStatus } from "./base/status.js";
export type { ManyOptions } from "./operations/access.js";
export { type ApplyOptions, apply } from "./operations/apply.js";
export { type Listing, list, type PatchSummary } from "./operations/browse.js";
export { type CacheListing, type CacheOptions, cache } from "./operations/cache.js";
export type { CarryOptions } from "./operations/change-queue.js";
export { check } from "./operations/check.js";
export { type DriftOptions, drift, type FailKind } from "./operations/drift.js";
export { drop } from "./operations/drop.js";
export { edit } from "./operations/edit-patch.js";
export { type Exported, type ExportForm, type ExportOptions, exportQueue, regenerate } from "./operations/export.js";
export { type ImportOptions, importPatches } from "./operations/import.js";
export { init } from "./operations/init.js";
export type { InitOptions } from "./operations/init-options.js";
export { type LoggedOperation, log } from "./operations/log.js";
export { type MoveOptions, move } from "./operations/move.js";
export { type NewOptions, newPatch } from "./operations/new.js";
export { pick } from "./operations/pick.js";
export { type RebaseOptions, rebase } from "./operations/rebase.js";
export { type RefreshOptions, refresh } from "./operations/refresh.js";
export { rename } from "./operations/rename.js";
export {
  abortOperation,
  type ChooseOptions,
  type ConflictList,
  choose,
  continueOperation,
  forget,
  listConflicts,
  resolve,
} from "./operations/resolve.js";
export type { ResumeOptions } from "./operations/resume.js";
export type { Options } from "./operations/session.js";
export { show } from "./operations/show.js";
export { split } from "./operations/split.js";
export { squash } from "./operations/squash.js";
export { type Status, status, type TreeStatus } from "./operations/status.js";
export { undo } from "./operations/undo.js";
export { which } from "./operations/which.js";
export { exitCodeOf } from "./report/exit.js";
export { type RenderOptions, render } from "./report/formats.js";
export { FORMATS, type Format } from "./report/names.js";
export type { HunkReport, PatchReport, Problem, Report, TreeReport } from "./report/schema.js";
export type { ChangedBy } from "./working-copy/model.js";
