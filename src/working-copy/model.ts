import type { Bytes } from "../base/bytes.js";
import type { WarningCode } from "../base/warnings.js";
import type { DiskChange } from "../git/worktree.js";
import type { Manifest, TreeMode } from "../manifest/manifest.js";
import type { Pin } from "../manifest/pin.js";
import type { Problem } from "../report/schema.js";
import type { Position, Snapshot } from "../state/snapshot.js";
import type { Unpacked } from "../upstream/source.js";
import type { Upstream } from "../upstream/upstream.js";

/** What a working copy needs of its manifest. A journal holds as much, so a change can be finished without one. */
export type TreeSettings = Pick<Manifest, "name" | "mode" | "tree" | "keep"> & Partial<Pick<Manifest, "lineOf">>;

/** What a working copy may ask of the operation that uses it. */
export interface TreeContext {
  readonly manifest: Manifest;
  readonly upstream: Upstream;
  /** What the patches were written on. */
  readonly base: Pin;
  warn(code: WarningCode, message: string, more?: Partial<Problem>): void;
}

export interface InspectOptions {
  /** Untracked files to take as edits. */
  named?: readonly Bytes[];
  /** Answers a doubt. Without it, differences count as edits, so that no command overwrites them unasked. */
  changedBy?: ChangedBy;
  /** The queue as the host has committed it, if that is not today's. */
  committed?: QueueSnapshots;
}

/** Today's queue on the pin and, if the pin differs from it, on its base. One that does not apply is left out. */
export type QueueSnapshots = () => Promise<Snapshot[]>;

export interface TreeState {
  /** Missing when the tree is not patched: new, reset to upstream, or not yet recognised. */
  snapshot?: Snapshot;
  /** The commit that `edits` are measured from. Missing when there are no files to speak of. */
  head?: string;
  root?: string;
  /** Whether `head` is not what patchq left. */
  hasCommits: boolean;
  edits: DiskChange[];
  /** There are files, but no record of what they were made from. */
  hasNoRecord?: boolean;
  /** A submodule's commits are more than a straight line of the user's own on the pin, so `edits` may be upstream's. */
  isOffPin?: boolean;
  /** Some differences may be git's doing and no edits. */
  doubt?: Doubt;
}

/** Files that can be read in two ways, and why. */
export interface Doubt {
  paths: Bytes[];
  /** Completes "these files ...". */
  cause: string;
  /** Whether patchq can tell git's doing from the edits made since. */
  isSeparable: boolean;
}

/** A person's answer to a `Doubt`. */
export type ChangedBy = "me" | "git";

/** A change of a tree's files, index and refs from one position to another. */
export interface Checkout {
  mode: TreeMode;
  folder: string;
  gitDir: string;
  /** Globs for the host's own files, which stay even if the position that is left behind had them. */
  spared?: string[];
  from?: Position;
  to?: Position;
  /** Refs that keep commits alive for `undo` and `--abort`. */
  keep: Record<string, string>;
  unpacked?: Unpacked;
}
