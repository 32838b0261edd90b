import type { FileChange } from "../base/version.js";
import type { Description, Patch } from "../patch/model.js";
import type { PatchResult } from "../replay/model.js";
import type { FileWrite } from "../state/file-write.js";
import type { Pause } from "../state/pause.js";
import type { Plan, TodoEntry } from "../state/plan.js";
import type { Position, StartingPoint } from "../state/snapshot.js";
import type { Revision } from "../upstream/source.js";

/** How one run of a plan goes. Unlike the plan, none of it outlives a pause. */
export interface RunOptions {
  /** The tree as the operation first found it. */
  origin: () => Promise<StartingPoint>;
  /** Where it stands now, if that is elsewhere. */
  now?: Position;
  dryRun?: boolean;
  force?: boolean;
  /** From this entry of the first pass on, also pause for new sweep sites, because a person is there to review them. */
  reviewFrom?: number;
  /** `verify` has passed on this very result. */
  isVerified?: boolean;
  /** Written with whatever comes of the run. */
  files?: FileWrite[];
  /** Sees the pause, or that there is none, before anything is written. It may refuse, or add writes to a pause. */
  approve?: (pause: Pause | undefined) => Promise<FileWrite[]>;
}

/** A plan, with its pins fetched. */
export interface Start<P = Plan> {
  plan: P;
  base: Revision;
  target: Revision;
}

/** What comes of a plan, in every variant. Its plan has the entries that the replay added. */
export interface Replay extends Start {
  /** The first is that of the plan's own variants. A queue without variants has no other. */
  passes: [Pass, ...Pass[]];
  /** The result of the last pass at which a person is needed. Later passes have not been replayed. */
  stop?: number;
}

/** Entries, and one result for each. */
export interface Picked {
  todo: readonly TodoEntry[];
  results: PatchResult[];
}

/** The queue of one variant, or of none. */
export interface Pass extends Picked {
  variants: readonly string[];
  /** The entries that this pass decides, by file. The others are as an earlier pass left them. */
  own: ReadonlySet<string>;
  /** The patches with their fixups in them. Their changes on the target are the result tree. None, at a stop. */
  members: Member[];
  /** This queue fails where it was written, and `results` say how. */
  failsAtBase?: boolean;
}

/** A patch of the queue to be, with its share of the edits. */
export interface Absorbed {
  item: TodoEntry;
  result: PatchResult;
  changes: FileChange[];
  isDropped: boolean;
  /** The patches that were squashed into it. */
  folded: string[];
}

/** The same with its file's name, the patch that it was, and its message. That is enough to make its commit. */
export interface Member extends Absorbed {
  file: string;
  original?: Patch;
  description: Description;
}
