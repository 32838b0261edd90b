// The keys among a pause's recorded choices that are not the number of a conflict.
import type { Bytes } from "../base/bytes.js";
import { assertSafe } from "../patch/path.js";

/** A request to drop a patch that has no question is recorded as the answer `upstream` under this number. */
export const WHOLE_PATCH = 0;
/** With a path, the key among the choices for the id of a file from which merged hunks were left out. */
export const WRITTEN = "written:";
/** With a path, the key among the choices for a new file that came with a hand-over, and that no index here lists. */
export const ADDED = "added:";

export function notedPaths(choices: Record<string, string>, prefix: string): Bytes[] {
  const paths = Object.keys(choices).flatMap((key) => (key.startsWith(prefix) ? [key.slice(prefix.length)] : []));
  // The record can arrive with a clone, like any other file.
  for (const path of paths) assertSafe(path);
  return paths;
}
