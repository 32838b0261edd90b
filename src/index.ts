export type { Bytes, Text } from "./base/bytes.js";
export type { Algorithm as ChecksumAlgorithm } from "./base/checksum.js";
export type { ErrorDetails } from "./base/error.js";
export { ERROR_CODES, type ErrorCode, PatchqError } from "./base/error.js";
export type { Progress } from "./base/progress.js";
export type { Status as HunkStatus } from "./base/status.js";
export type { Mode as FileMode } from "./base/version.js";
export type { CacheEntry } from "./cache/cache-folder.js";
export type { Network } from "./cache/remote.js";
export type { DriftOptions, FailKind } from "./commands/bump/drift.js";
export type { RebaseOptions } from "./commands/bump/rebase.js";
export type { CacheListing, CacheOptions } from "./commands/cache.js";
export type { DiffOptions, PendingEdits } from "./commands/diff.js";
export type { DropOptions } from "./commands/drop.js";
export type { EditOptions } from "./commands/edit.js";
export type { Exported, ExportForm, ExportOptions } from "./commands/export/export.js";
export type { ExportedPause, ExportPauseOptions } from "./commands/handover/export.js";
export type { ImportPauseOptions } from "./commands/handover/import.js";
export type { InitOptions } from "./commands/init/options.js";
export type { Listing, PatchSummary } from "./commands/list.js";
export type { LoggedOperation, OperationLog } from "./commands/log.js";
export type { MergeOptions } from "./commands/merge/merge.js";
export type { SideName as MergeSide } from "./commands/merge/sides.js";
export type { MoveOptions } from "./commands/move.js";
export type { PickOptions } from "./commands/pick.js";
export type { NewOptions } from "./commands/refresh/new.js";
export type { RefreshOptions } from "./commands/refresh/refresh.js";
export type { ChooseOptions, ConflictList, LeaveOutOptions, ListOptions, TreeOptions } from "./commands/resolve.js";
export type { ReviewOptions } from "./commands/review.js";
export type { Component as SbomComponent, ComponentPatch as SbomPatch } from "./commands/sbom/inventory.js";
export type { Sbom, SbomFormat, SbomOptions } from "./commands/sbom/sbom.js";
export type { HunkSummary, ShownPatch, ShowOptions } from "./commands/show.js";
export type { SplitOptions } from "./commands/split.js";
export type { SquashOptions } from "./commands/squash.js";
export type { Status, TreeStatus } from "./commands/status.js";
export type { Bisection, BisectOptions, Culprit } from "./commands/try/bisect.js";
export type { Needs, PatchNeed } from "./commands/try/needed.js";
export type { Trial, TrialOptions } from "./commands/try/trials.js";
export type { UndoOptions, UndoResult } from "./commands/undo.js";
export type { Authors, WhichOptions } from "./commands/which.js";
export type { ListedConflict } from "./conflicts/document.js";
export type { Choice } from "./conflicts/regions.js";
export type { BytesInput } from "./library/bytes.js";
export * from "./library/operations.js";
export * from "./library/pure.js";
export type { TreeMode } from "./manifest/manifest.js";
export type { Description } from "./patch/model.js";
export { type RenderOptions, render } from "./render/formats.js";
export { FORMATS, type Format } from "./render/names.js";
export { type ReviewFormat, renderReview } from "./render/review-formats.js";
export type { Cost } from "./report/cost.js";
export { exitCodeOf } from "./report/exit.js";
export type { PatchReview, Review, TreeReview } from "./report/review.js";
export type {
  CauseReport,
  CommitReport,
  HunkReport,
  PatchReport,
  Problem,
  Report,
  TreeReport,
} from "./report/schema.js";
export type { ChangeOptions } from "./sequencer/change-queue.js";
export type { ResumeOptions } from "./sequencer/resume.js";
export type { ManyOptions } from "./session/access.js";
export type { Options } from "./session/options.js";
export type { CallOptions } from "./system/call-context.js";
export type { Listeners } from "./transaction/lock.js";
export type { ApplyOptions } from "./tree/apply-tree.js";
export type { ChangedBy } from "./working-copy/model.js";
