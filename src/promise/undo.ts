import type { Bytes } from "../base/bytes.js";
import { type FileChange, type FileVersion, sameVersion } from "../base/version.js";
import { breachesOf } from "./compare.js";
import type { Breach } from "./model.js";

/** One file at four moments. A missing version means no file. */
export interface Undoing {
  path: Bytes;
  /** As the operation found it, and as it left it. */
  found?: FileVersion;
  left?: FileVersion;
  /** With the changes made since. */
  now?: FileVersion;
  /** As it is about to be written. */
  result?: FileVersion;
}

/** `undo` and `--abort` take back their own operation's change, and leave every later one. */
export function breachesOfUndo(files: readonly Undoing[]): Breach[] {
  const changes = (from: "left" | "now", to: "found" | "result"): FileChange[] =>
    files.flatMap((file) =>
      sameVersion(file[from], file[to]) ? [] : [{ path: file.path, before: file[from], after: file[to] }],
    );
  return breachesOf({ old: [], now: [changes("now", "result")], asked: [changes("left", "found")] });
}
