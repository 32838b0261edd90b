import { createHash } from "node:crypto";
import { type Bytes, isBinary } from "./bytes.js";

/** Git's modes: file, executable, symlink, gitlink. */
export type Mode = "100644" | "100755" | "120000" | "160000";

/** One state of one file. A symlink's data is its target; a gitlink's is the commit id, in hex. */
export interface Version {
  readonly mode: Mode;
  readonly data: Bytes;
}

/** What one patch does to one file. A missing side means that the file does not exist there. */
export interface FileChange {
  path: Bytes;
  /** Set for a rename: where `before` lives, which is gone afterwards. A copy is a plain new file. */
  oldPath?: Bytes;
  before?: Version;
  after?: Version;
}

const ids = new WeakMap<Version, string>();

/** The id that a git tree records for this version. */
export function versionId(version: Version): string {
  if (version.mode === "160000") return version.data;
  const id = ids.get(version) ?? blobId(version.data);
  ids.set(version, id);
  return id;
}

export function blobId(data: Bytes): string {
  return createHash("sha1").update(`blob ${data.length}\0`).update(data, "latin1").digest("hex");
}

export function sameVersion(a: Version | undefined, b: Version | undefined): boolean {
  return a?.mode === b?.mode && a?.data === b?.data;
}

/** A regular file that can be merged by line. */
export function isText(version: Version | undefined): version is Version {
  return version?.mode.startsWith("100") === true && !isBinary(version.data);
}
