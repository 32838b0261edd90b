import type { Bytes } from "../base/bytes.js";
import type { Mode } from "../base/version.js";

/** Upstream's objects. Calls made in the same turn of the event loop are served in one round. */
export interface ObjectReader {
  read(ids: readonly string[]): Promise<Bytes[]>;
  /** Downloads in one round what later reads will want piece by piece. */
  prefetch(ids: readonly string[]): Promise<void>;
  /** In bytes. It downloads the objects, but does not read them. */
  sizes(ids: readonly string[]): Promise<number[]>;
  /** The files that differ between two trees, from a reader that need not hand over their folders to tell. */
  changes?(from: string, to: string): Promise<readonly EntryChange[]>;
}

/** A file as a git tree lists it. */
export interface TreeEntry {
  mode: Mode;
  id: string;
}

export interface EntryChange {
  path: Bytes;
  before?: TreeEntry;
  after?: TreeEntry;
}

/** All of it is text. */
export interface Commit {
  id: string;
  parents: string[];
  subject: string;
  body: string;
  author: { name: string; email: string };
  /** Seconds since the epoch and a zone: "1700000000 +0100". */
  date: string;
  committed: number;
}

export interface UpstreamCommit extends Commit {
  /** What it did to the files that were asked about. */
  changes: EntryChange[];
  /** The message of the merge that brought it to the target's own line, if one did. It may name a pull request. */
  mergeMessage?: string;
}

/** The commits in `base..target` that touch any of the paths, oldest first. */
export type History = (paths: ReadonlySet<Bytes>) => Promise<UpstreamCommit[]>;
