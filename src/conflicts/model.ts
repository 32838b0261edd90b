import type { Bytes } from "../base/bytes.js";
import type { ConflictedFile, FileConflict, LineConflict, UpstreamMatch } from "../replay/model.js";

export const CHOICES = ["upstream", "patch", "both", "both-patch-first", "proposal", "open"] as const;

export type Choice = (typeof CHOICES)[number];

/** Whether to drop the whole patch: `upstream` and `proposal` drop it, and `patch` keeps it. */
export interface Question extends UpstreamMatch {
  kind: "question";
}

/** Lines of the paused patch that merged without a conflict. The answer `upstream` leaves them out. */
export interface MergedHunk extends Omit<LineConflict, "kind"> {
  kind: "merged";
}

/** Lines of a file for which either side can be chosen. */
export type LineRegion = LineConflict | MergedHunk;

export interface RegionFile extends Omit<ConflictedFile, "pieces"> {
  pieces: (Bytes | LineRegion)[];
}

/** One thing that a person is asked, and its state. */
export interface Entry {
  /** From 1, in the order shown. */
  number: number;
  conflict: LineRegion | FileConflict | Question;
  /** `edited` is a person's own answer. */
  state: Choice | "edited";
  /** For a conflict over lines: what stands in its place now. */
  text?: Bytes;
}

/** A line of upstream's that a sweep does not cover. */
export function isNewSite(conflict: Entry["conflict"]): boolean {
  return conflict.kind === "site" && !isGoneName(conflict);
}

/** A line of the patch's that uses a name which upstream renamed. Like a new site, it may be left as it is. */
export function isGoneName(conflict: Entry["conflict"]): boolean {
  return conflict.kind === "site" && conflict.goneName !== undefined;
}
