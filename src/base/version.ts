import { createHash, type Hash } from "node:crypto";
import { type Bytes, isBinary, slicesOf } from "./bytes.js";
import { memoize } from "./collections.js";
import { Lines } from "./lines.js";

/** Git's modes: file, executable, symlink, gitlink. */
export type Mode = "100644" | "100755" | "120000" | "160000";

/** One state of one file. A symlink's data is its target; a gitlink's is the commit id, in hex. */
export interface FileVersion {
  readonly mode: Mode;
  readonly data: Bytes;
}

/** What one patch does to one file. A missing side means that the file does not exist there. */
export interface FileChange {
  path: Bytes;
  /** Set for a rename: where `before` lives, which is gone afterwards. A copy is a plain new file. */
  oldPath?: Bytes;
  before?: FileVersion;
  after?: FileVersion;
}

/** The id that a git tree records for this version. */
export const versionId = memoize((version: FileVersion): string =>
  version.mode === "160000" ? version.data : blobId(version.data),
);

const indexed = memoize((version: FileVersion): Lines => new Lines(version.data));

/** A file that does not exist has no lines. */
export function linesOf(version: FileVersion | undefined): Lines {
  return version ? indexed(version) : new Lines("");
}

export function blobId(data: Bytes): string {
  const hash = objectHash("blob", data.length);
  for (const slice of slicesOf(data)) hash.update(slice, "latin1");
  return hash.digest("hex");
}

/** Gives git's id for an object, once it has been fed the content. */
export function objectHash(type: string, size: number): Hash {
  return createHash("sha1").update(objectHeader(type, size));
}

export function objectHeader(type: string, size: number): Bytes {
  return `${type} ${size}\0`;
}

export function sameVersion(a: FileVersion | undefined, b: FileVersion | undefined): boolean {
  return a?.mode === b?.mode && a?.data === b?.data;
}

/** Whether a tree's entry names this version, or neither exists. */
export function isEntryOf(entry: { mode: Mode; id: string } | undefined, version: FileVersion | undefined): boolean {
  return entry?.mode === version?.mode && entry?.id === (version && versionId(version));
}

/** Neither a symlink nor a gitlink. */
export function isRegular<T extends { mode: Mode }>(file: T | undefined): file is T & { mode: "100644" | "100755" } {
  return file?.mode === "100644" || file?.mode === "100755";
}

/** A regular file that can be merged by line. */
export function isText(version: FileVersion | undefined): version is FileVersion {
  return isRegular(version) && !isBinary(version.data);
}

/** What a file system, or git's settings for it, can tell about a file. */
export interface KeptModes {
  executable: boolean;
  symlinks: boolean;
}

/** The mode of a file that was `found` on disk, where what the disk cannot tell is as it is `known` to be. */
export function trueMode(found: Mode, known: Mode | undefined, kept: KeptModes): Mode {
  if (found === "120000" || found === "160000") return found;
  if (known === "120000" && !kept.symlinks) return known;
  if (kept.executable) return found;
  return known === "100755" ? known : "100644";
}

export function sameChanges(a: readonly FileChange[], b: readonly FileChange[]): boolean {
  return a.length === b.length && a.every((change, index) => sameChange(change, b[index]));
}

export function sameChange(a: FileChange | undefined, b: FileChange | undefined): boolean {
  const isSameFile = a?.path === b?.path && a?.oldPath === b?.oldPath;
  return isSameFile && sameVersion(a?.before, b?.before) && sameVersion(a?.after, b?.after);
}
