import type { Network } from "../cache/remote.js";
import type { CallOptions } from "../system/call-context.js";
import type { Listeners } from "../transaction/lock.js";

/** What every operation takes. */
export interface Options extends Network, Listeners, CallOptions {
  /** A folder in the project; the current one by default. */
  cwd?: string;
  /** Beside manifests, also cover every recipe that has patches. */
  recipes?: boolean;
  /** Include the patches of these variants. By default `apply` takes none, and other commands those that the tree has. */
  variant?: readonly string[];
  /** A shell command that is asked about each conflicted file, as git asks a merge driver. Its answers are proposals. */
  resolver?: string;
  /** In seconds, for each file. */
  resolverTimeout?: number;
}
