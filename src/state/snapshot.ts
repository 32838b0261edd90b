import type { Bytes } from "../base/bytes.js";
import { toBuffer } from "../base/bytes.js";
import type { Pin } from "../manifest/pin.js";
import { SNAPSHOT_FORMAT } from "./formats.js";
import { decodeRecord, encodeRecord } from "./record.js";

/** The commits that patchq last wrote to a tree. The record is kept in the tree's repository, so the two come and go together. */
export interface Snapshot {
  name: string;
  folder: string;
  pin: Pin;
  root: string;
  head: string;
  treeId: string;
  patches: { file: string; hash: string; commit: string }[];
  /** The patch at which `edit` stopped. */
  editing?: string;
  variants?: string[];
}

/** Where a tree stands, as commits in its repository. */
export interface Position {
  /** What the patches go on. */
  root: string;
  /** The last commit of the queue, or of the user's. */
  head: string;
  /** The files: `head`, and any edits or conflict markers on top. */
  content: string;
  /** In submodule mode, what the host's index records. */
  gitlink?: string;
}

/** A tree as an operation found it: where it stood, and the bytes of its snapshot record. */
export interface StartingPoint {
  position?: Position;
  applied?: { data: Bytes };
  /** In `files` mode, the host's last commit when the operation first paused. */
  hostHead?: string;
}

export function encodeSnapshot(snapshot: Snapshot): Bytes {
  return encodeRecord(SNAPSHOT_FORMAT, snapshot).join("");
}

export function snapshotAt({ applied }: StartingPoint): Snapshot | undefined {
  return applied && decodeRecord(SNAPSHOT_FORMAT, toBuffer(applied.data), "patchq-applied");
}

export function wasEditing(origin: StartingPoint): boolean {
  return snapshotAt(origin)?.editing !== undefined;
}
