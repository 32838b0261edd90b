import type { Bytes } from "../base/bytes.js";
import type { WarningCode } from "../base/warnings.js";
import type { Cache } from "../cache/cache.js";
import type { CommitNode } from "../cache/history.js";
import type { FetchOptions } from "../cache/remote.js";
import type { Manifest } from "../manifest/manifest.js";
import type { Pin } from "../manifest/pin.js";
import type { Project } from "../manifest/project.js";
import type { Commit } from "../objects/model.js";
import type { Tree } from "../objects/tree.js";
import type { Problem } from "../report/schema.js";

/**
 * One kind of upstream. To add a kind, implement this, list it in `SOURCES` in upstream.ts, and read and write
 * its keys in manifest/pin.ts.
 */
export interface UpstreamSource {
  /** What a person names after `--to`, for hints: "REF", "VERSION" or "ARCHIVE". */
  readonly versionWord: string;
  /** Missing unless pins are upstream's own commits. */
  readonly history?: UpstreamHistory;
  /** Whether commits can explain a bump: the pins' own, or those of the repository that an archive was made from. */
  readonly hasCommits: boolean;
  /** Whether `rebase` must be told where to go, since nothing says what to follow. */
  readonly needsTarget: boolean;
  /** Where a pin is no commit of upstream's: the commit of `repo` that it was made from, fetched. */
  origin?(pin: Pin): Promise<string | undefined>;
  /** The commits between two revisions, oldest first. */
  between(base: Revision, target: Revision): Promise<CommitNode[]>;
  /** What a change needs beside its commits. Nothing, if upstream does not come as an archive. */
  unpacked(change: Omit<TreeChange, "written">): Unpacked | undefined;
  /** Of `all` of a tree's files, those that get one new modification time after a change. */
  filesToTouch(change: TreeChange, all: readonly Bytes[]): readonly Bytes[];
  /** Fetches a pin into the cache, and gives its commit there. */
  fetch(pin: Pin, options: FetchOptions): Promise<string>;
  /** The pin for `init`, and what to track from there. The manifest's own pin has only a placeholder for its id. */
  firstPin(given: PinRequest): Promise<{ pin: Pin; track?: string; registry?: string }>;
  /** The version that a person named. A path starts from `cwd`. */
  resolve(name: string, cwd?: string): Promise<Pin>;
  /** The name that `resolve` takes for a pin that it gave for `typed`, such that it means the same later. */
  lastingName(pin: Pin, typed: string | undefined): string;
  /** The newest state that matches the manifest's `track`; never older than the pin. Missing where there is nothing to follow. */
  newest(): Promise<Pin | undefined>;
  /**
   * The releases after the pin, up to a target, oldest first; missing where they cannot be listed.
   * `between` are the commits that only the target has.
   */
  releases(target: Revision, between: ReadonlySet<string>): Promise<Release[] | undefined>;
  /** The pin that is meant, after a person or a bot edited only some of its keys. `base` is what it was. */
  followEdit(base: Pin): Promise<Pin>;
  /** Warns if a pin's name now stands for something else. */
  checkName(pin: Pin): Promise<void>;
  /** Refuses a pin whose id is not that of the version that it names, as far as the cache or upstream can tell. */
  requireName(pin: Pin): Promise<void>;
  /** See `pinValues`. */
  values(pin: Pin, wanted: ReadonlySet<string>): Promise<PinValues>;
}

export interface Release {
  name: string;
  /** For an archive this is a download, since only that gives its checksum. Missing for a release that is to be passed over. */
  pin(): Promise<Pin | undefined>;
}

export interface VersionList {
  /** The releases that are tracked, oldest first. */
  versions: string[];
  compare(a: string, b: string): number;
}

export interface TreeChange {
  /** The `root` of the revision that the tree is on, and of the one that it will be on. */
  from?: string;
  to?: string;
  written: readonly Bytes[];
}

/** The empty folders of the archive that the tree is on, and of the one that it will be on. */
export type Unpacked = Record<"from" | "to", Bytes[]>;

export type PinValueName = "commit" | "ref" | "version" | "archive" | "sha256" | "sha512" | "integrity";
export type PinValues = Partial<Record<PinValueName, string>>;

export interface UpstreamHistory {
  /** Whether a commit is upstream's own, as far as upstream can be asked. */
  has(id: string): Promise<boolean>;
}

/** What a source may use. */
export interface SourceContext {
  readonly project: Project;
  readonly manifest: Manifest;
  readonly cache: Cache;
  /** The manifest's repository or archive, ready to open. */
  readonly url: string;
  readonly listeners: UpstreamListeners;
  revision(pin: Pin, options?: FetchOptions): Promise<Revision>;
  target(pin: Pin): Promise<Revision>;
}

export interface UpstreamListeners {
  /** What the patches were written on. */
  base?: () => Pin;
  warn?: (code: WarningCode, message: string, more?: Partial<Problem>) => void;
  /** Refills the cache with a commit from the tree's repository, when upstream cannot be reached. Says whether it could. */
  refill?: (commit: string) => Promise<boolean>;
  /** The commit that the tree's repository has for an archive. */
  unpacked?: (checksum: string) => Promise<string | undefined>;
}

/** A pin, fetched. */
export interface Revision {
  pin: Pin;
  /** Upstream's own commit. */
  commit: Commit;
  /** The commit that patches go on: upstream's, or one made of the vendored part of it. */
  root: string;
  tree: Tree;
}

/** What `init` was given to choose the first pin. */
export interface PinRequest {
  ref?: string;
  track?: string;
  sha256?: string;
}
