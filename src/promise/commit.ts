import type { Bytes } from "../base/bytes.js";
import { folded } from "../base/names.js";
import type { TreeEntry } from "../objects/model.js";

/** A commit that is about to be made in the host. Paths start from the project's root. */
export interface HostCommit {
  /** Where it differs from its parent. */
  changed: readonly Bytes[];
  /** Its files in the tree's folder, less the host's own. */
  files: ReadonlyMap<Bytes, TreeEntry>;
}

export interface CommitPromise {
  /** Whether a path is the queue's, a reference's or a vendored file's. */
  isOwn: (path: Bytes) => boolean;
  /** The pin plus the queue, with no variant. None, unless the host commits the tree's files. */
  files: ReadonlyMap<Bytes, TreeEntry>;
}

/** The paths at which a commit holds other work, or is not what the queue gives. */
export function breachesOfCommit(commit: HostCommit, promise: CommitPromise): Bytes[] {
  const unmatched = (one: HostCommit["files"], other: HostCommit["files"]): Bytes[] => {
    // Git on macOS spells some names in its own way.
    const respelled = new Map([...other].flatMap(([path, entry]) => (one.has(path) ? [] : [[folded(path), entry]])));
    return [...one].flatMap(([path, { mode, id }]) => {
      const twin = other.get(path) ?? respelled.get(folded(path));
      return mode === "160000" || (twin?.mode === mode && twin.id === id) ? [] : [path];
    });
  };
  const foreign = commit.changed.filter((path) => !promise.isOwn(path));
  return [
    ...new Set([...foreign, ...unmatched(commit.files, promise.files), ...unmatched(promise.files, commit.files)]),
  ];
}
