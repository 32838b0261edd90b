import type { Bytes } from "../base/bytes.js";
import { hashOf } from "../base/hash.js";
import type { FileChange } from "../base/version.js";
import { addedLines, type LineEdits, lineEdits, removedLines } from "./changes.js";

/** Names changes by what they do and not by where, as git's patch-id does. */
export function patchId(changes: readonly FileChange[]): string {
  const parts = changes.map((change) => {
    const lines = lineEdits(change);
    const content = lines ? changedText(lines) : [String(change.after?.data)];
    return hashOf(change.path, change.oldPath ?? "", change.after?.mode ?? "", ...content);
  });
  return parts.sort().join();
}

/** All the removed text and all the added text: one file's part of a patch-id. */
export function changedText(edits: LineEdits): Bytes[] {
  return [removedLines(edits).join(""), addedLines(edits).join("")];
}
