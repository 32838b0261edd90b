import type { Bytes } from "../base/bytes.js";
import { required } from "../base/collections.js";
import type { PatchEntry } from "./schema.js";

// Editing a list of patches in place, whether it is in a manifest, a series file or a build file.

/** A queue entry to be, and the name under which the manifest lists it now. */
export interface NextEntry {
  entry: PatchEntry;
  was?: string;
}

/** An entry to be, and which of the present ones it continues. */
export interface ListRow {
  entry: PatchEntry;
  old?: { index: number; entry: PatchEntry };
}

/** An entry's own lines, and those between it and the entry before. */
export interface ListLines {
  comments: Bytes;
  body: Bytes;
}

/** Comments above an entry move with it. When it goes they stay, since they may head the entries after it. */
export function withComments(
  items: readonly ListLines[],
  rows: readonly ListRow[],
  write: (row: ListRow) => Bytes,
): Bytes {
  const above = new Map(rows.map(({ old }) => [old?.index, ""]));
  let pending = "";
  for (const [index, { comments }] of items.entries()) {
    pending += comments;
    if (!above.has(index)) continue;
    above.set(index, pending);
    pending = "";
  }
  return rows.map((row) => above.get(row.old?.index) + write(row)).join("") + pending;
}

export function rowsOf(now: readonly PatchEntry[], next: readonly NextEntry[]): ListRow[] {
  const positions = new Map(now.map((entry, index) => [entry.file, index]));
  return next.map(({ entry, was }) => {
    const index = positions.get(was ?? "");
    return { entry, old: index === undefined ? undefined : { index, entry: required(now[index]) } };
  });
}
