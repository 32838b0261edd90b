import type { Bytes } from "../base/bytes.js";
import type { Status } from "../base/status.js";
import type { FileChange, FileVersion, Mode } from "../base/version.js";
import type { DeclaredSweep, Proposal, Region, Relocation, Sweep } from "../merge/model.js";
import type { Commit } from "../objects/model.js";
import type { Description, Placement, Range } from "../patch/model.js";
import type { Accepting } from "./accept.js";

/** A patch as a change between whole files, which can be merged onto anything. */
export interface AppliedPatch extends Accepting {
  file: string;
  description: Description;
  changes: FileChange[];
  hunks: Placement[];
  /** Commit ids and pull requests (`#123`) that the patch's header mentions. Only a patch that has this is looked for in upstream's history. */
  cites?: string[];
  extendSweeps?: boolean;
  /** How a person resolved it. */
  resolution?: Resolution;
}

/** `methods` has, by hunk, the method of each proposal or recorded resolution that the person accepted. */
export type Resolution = { kind: "drop" } | { kind: "files"; writes: Write[]; methods?: (string | null)[] };

/** A file's new state. No version means that it is deleted. */
export interface Write {
  path: Bytes;
  version?: FileVersion;
}

/** The result of applying or rebasing one patch. */
export interface PatchResult {
  applied: AppliedPatch;
  status: Status;
  /** The patch's effect on the files before it. Open conflicts are left as upstream has them. */
  changes: FileChange[];
  dropped: boolean;
  hunks: HunkResult[];
  /** The files that hold open conflicts or new sweep sites. */
  conflictedFiles: ConflictedFile[];
  fileConflicts: FileConflict[];
  match?: UpstreamMatch;
  advice?: Advice;
  /** Upstream's commits that changed the lines of the open hunks, oldest first. */
  touchedBy?: Commit[];
  sweeps: SweepFinding[];
  /** Its new message, if the bump has changed its `Sweep:` headers. */
  description?: Description;
  goneNames?: GoneName[];
  /** Upstream's renames of names that the patch used, and no longer does. */
  followed?: Sweep[];
  /** Where an answer or an accepted proposal, and not the merge, says what the patch does. */
  decided?: Decision[];
  /** Names this exact merge, so that a person's resolution of it can be recorded. */
  key?: string;
}

/** A region of a file that a person decided, known by the lines that any version has in it. With none, the whole file. */
export interface Decision {
  path: Bytes;
  lines?: Bytes[];
}

/** What upstream's history says about a whole patch. */
export interface UpstreamMatch {
  status: "upstreamed" | "proposed" | "conflict";
  /** `patch-id` and `content` are proved from the bytes. The others drop a patch only when a person agrees. */
  method: "patch-id" | "content" | "subject" | "cited" | "nearby" | "reworked" | "obsolete" | "reverted";
  note: string;
  commit?: Commit;
  revert?: Commit;
  /** What the match would be without the revert or the rework. */
  unreverted?: UpstreamMatch;
  /** For `reworked` and `reverted`: the files in which a part of the change is gone. */
  lostIn?: Bytes[];
  /** For `reworked`: the target has old lines of the patch again, or has lost new ones. */
  isPutBack?: boolean;
  /** For `subject` and `cited`: the patch's edits, by their old lines, that the named commits do not make, or make in part. */
  untouched?: (Range & { path: Bytes })[];
  /** Upstream lacks a hunk or a part of one, so dropping the patch may lose work. */
  partial?: boolean;
}

/** Why a patch is probably obsolete. It is shown, and never acted on. */
export interface Advice {
  action: "drop";
  reasons: string[];
  /** What of the patch upstream lacks. */
  against?: string[];
}

export interface HunkResult {
  placement: Placement;
  status: Status;
  method?: string;
  note?: string;
  /** The file's path at the target, and the hunk's line there from 1. */
  path: Bytes;
  line: number;
  /** Where its first conflict is, or was before it was answered. */
  conflictLine?: number;
  conflicts: LineConflict[];
  /** What its open proposals would change elsewhere. */
  relocations?: Relocation[];
  blockedBy?: string;
  commit?: Commit;
}

/** A merged file as resolved text and open conflicts. */
export interface ConflictedFile {
  path: Bytes;
  mode: Mode;
  pieces: (Bytes | LineConflict)[];
}

export interface LineConflict {
  /** A `misfit` is a hunk that fails at its own base; a `site` is a line that a sweep does not cover. */
  kind: "lines" | "misfit" | "site";
  path: Bytes;
  /** At the target, from 1. */
  line: number;
  base: Bytes[];
  upstream: Bytes[];
  patch: Bytes[];
  /** For a rejected hunk, the hunk's new lines as the patch file has them. */
  replacement?: Bytes[];
  proposal?: Proposal;
  /** For a `site` that is the patch's own line: the name that upstream renamed. */
  goneName?: Bytes;
  commit?: Commit;
  /** `commit`, and then the others that changed these lines. Those that only reformat them come last. */
  causes?: { commit: Commit; onlyReformats?: boolean }[];
}

/** A conflict over a whole file: it is resolved by one of two sets of writes, or by hand. */
export interface FileConflict {
  kind: "file";
  path: Bytes;
  note: string;
  upstream: FileChoice;
  patch: FileChoice;
  proposal?: Omit<Proposal, "lines"> & { choice?: FileChoice };
  /** The three versions, to show. */
  versions: { base?: FileVersion; upstream?: FileVersion; patch?: FileVersion };
  commit?: Commit;
}

export interface FileChoice {
  label: string;
  writes: Write[];
}

export interface SweepFinding extends Pick<Sweep, "from" | "to"> {
  sites: { path: Bytes; line: number; text: Bytes }[];
  extended: boolean;
  declared?: DeclaredSweep;
  /** For an inferred sweep that raises a question: the header that would declare it. */
  header?: string;
}

/** A line of a patch's own that uses a name which upstream no longer has. */
export interface GoneName {
  name: Bytes;
  renamedTo?: Bytes;
  /** In the patch's result, from 1. */
  path: Bytes;
  line: number;
}

/** Resolutions that a person gave before. */
export interface RecordedResolutions {
  conflict(key: string): Bytes | undefined;
  patch(key: string): FileChange[] | undefined;
}

/** Merges one file that has open line conflicts. It gives the whole merged text, or nothing if it cannot. */
export type Resolver = (
  path: Bytes,
  base: Bytes,
  upstream: Bytes,
  patch: Bytes,
  applied: AppliedPatch,
  /** Upstream's commits that touch the file, oldest first. */
  commits: readonly Commit[],
  conflicts: readonly Region[],
) => Promise<Bytes | undefined>;
