import type { Problem } from "../report/schema.js";

/** A problem may sum up several faults. `--commit` tells by them what is new; without any, the message is the one fault. */
export interface Finding extends Problem {
  faults?: Fault[];
}

/** In words that a bump, a moved line or a renamed patch does not change. */
export interface Fault {
  /** By its name in the queue. */
  patch?: string;
  file?: string;
  /** That of a reference. */
  text?: string;
  what?: string;
}
