export { ERROR_CODES, type ErrorCode, PatchqError } from "./base/error.js";
export type { Status as HunkStatus } from "./base/status.js";
export type { ManyOptions } from "./operations/access.js";
export { type ApplyOptions, apply } from "./operations/apply.js";
export { type Listing, list, type PatchSummary, show } from "./operations/browse.js";
export { type CacheListing, type CacheOptions, cache } from "./operations/cache.js";
export { check } from "./operations/check.js";
export { type DriftOptions, drift, type FailKind } from "./operations/drift.js";
export { edit } from "./operations/edit-patch.js";
export { type Exported, type ExportForm, type ExportOptions, exportQueue, regenerate } from "./operations/export.js";
export { type ImportOptions, importPatches } from "./operations/import.js";
export { init } from "./operations/init.js";
export type { InitOptions } from "./operations/init-options.js";
export { pick } from "./operations/pick.js";
export { type CarryOptions, type RebaseOptions, rebase } from "./operations/rebase.js";
export { type NewOptions, newPatch, type RefreshOptions, refresh } from "./operations/refresh.js";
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
export { drop, type MoveOptions, move, rename, split, squash } from "./operations/shape.js";
export { type Status, status, type TreeStatus } from "./operations/status.js";
export { type LoggedOperation, log, undo } from "./operations/undo.js";
export { which } from "./operations/which.js";
export { exitCodeOf } from "./report/exit.js";
export { type RenderOptions, render } from "./report/formats.js";
export { FORMATS, type Format } from "./report/names.js";
export type { HunkReport, PatchReport, Problem, Report, TreeReport } from "./report/schema.js";
