import type { PatchResult } from "../replay/model.js";
import type { FileWrite } from "../state/file-write.js";
import type { Pause } from "../state/pause.js";
import type { Plan } from "../state/plan.js";
import type { Position, StartingPoint } from "../state/snapshot.js";
import type { Revision } from "../upstream/source.js";

/** How one run of a plan goes. Unlike the plan, none of it outlives a pause. */
export interface RunOptions {
  /** The tree as the operation first found it, and as it is now. */
  start: () => Promise<{ origin: StartingPoint; now?: Position }>;
  dryRun?: boolean;
  force?: boolean;
  /** From this entry on, also pause for new sweep sites, because a person is there to review them. */
  reviewFrom?: number;
  /** `verify` has passed on this very result. */
  isVerified?: boolean;
  /** Written with whatever comes of the run. */
  files?: FileWrite[];
  /** Sees the pause, or that there is none, before anything is written. It may refuse, or add writes to a pause. */
  approve?: (pause: Pause | undefined) => Promise<FileWrite[]>;
}

export interface Replayed {
  plan: Plan;
  base: Revision;
  target: Revision;
  results: PatchResult[];
}
