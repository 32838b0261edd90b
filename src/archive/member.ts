import type { Bytes } from "../base/bytes.js";
import type { Mode } from "../base/version.js";

/** A file's bytes: whole where they are at hand, since waiting for them takes longer than storing a small file. */
export type Content = Buffer | AsyncIterable<Buffer>;

/** One member of a tar or zip file, with its name as stored. Nothing about it has been checked. */
export type Member = { name: Bytes } & (
  | { kind: "file"; mode: Mode; size: number; content: Content }
  | { kind: "hard-link"; target: Bytes }
  | { kind: "folder" }
  | { kind: "special" }
);

/** Takes the next one. A promise means that it is still reading the content, which is gone afterwards. */
export type Visitor<T> = (next: T) => Promise<void> | undefined;

/** Like git, looks only at whether the owner may execute the file. */
export function fileMode(permissions: number): Mode {
  return permissions & 0o100 ? "100755" : "100644";
}
