import type { Bytes } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { shellWord } from "../base/text.js";

/** Where the first conflict that git left in a file starts, and where the last one ends. */
export function findGitMarkers(data: Bytes): { start: number; end: number } | undefined {
  if (!data.includes("<<<<<<<")) return undefined;
  const start = data.search(/^<{7,} /m);
  const end = data.lastIndexOf("\n>>>>>>>");
  return start >= 0 && /^={7,}\r?$/m.test(data.slice(start, Math.max(end, 0))) ? { start, end } : undefined;
}

export function assertNoGitMarkers(data: Bytes | undefined, file: string, tree: string): void {
  const found = data === undefined ? undefined : findGitMarkers(data);
  if (!found) return;
  throw new PatchqError("merge-markers", "git left conflict markers in this file", {
    file,
    line: data?.slice(0, found.start).split("\n").length,
    hint: `do not edit them; merge the two queues with: patchq merge ${shellWord(tree)}`,
  });
}
