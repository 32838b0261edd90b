import type { Bytes } from "../base/bytes.js";
import type { FileConflict, LineConflict, UpstreamMatch } from "../replay/model.js";
import type { Choice } from "./regions.js";

/** Whether to drop the whole patch: `upstream` and `proposal` drop it, and `patch` keeps it. */
export interface Question extends UpstreamMatch {
  kind: "question";
}

/** One thing that a person is asked, and its state. */
export interface Entry {
  /** From 1, in the order shown. */
  number: number;
  conflict: LineConflict | FileConflict | Question;
  /** `edited` is a person's own answer. */
  state: Choice | "edited";
  /** For a conflict over lines: what stands in its place now. */
  text?: Bytes;
}
