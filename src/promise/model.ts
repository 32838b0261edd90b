import type { Bytes } from "../base/bytes.js";
import type { FileChange } from "../base/version.js";

/** A result tree: what each patch of one variant does, in order, starting from upstream. */
export type Result = readonly (readonly FileChange[])[];

/** One way in which a result differs from what was promised. Without a line, lines are in another place. */
export interface Breach {
  path: Bytes;
  line?: Bytes;
  /** The result has the line too often. Otherwise it lacks it. */
  isExtra?: boolean;
}
