import { type Bytes, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { type FileVersion, isText } from "../base/version.js";
import type { Relocation } from "../merge/model.js";
import { relocated } from "../replay/merge-buffer.js";
import type { Folder } from "../system/folder.js";

/** Adds to `files` a proposal's edits in other places, or takes them back. */
export function relocate(
  relocations: readonly Relocation[],
  direction: "make" | "take back",
  files: Map<Bytes, FileVersion | undefined>,
  disk: Folder,
): void {
  const backwards = relocations.map(({ path, find, replace }) => ({ path, find: replace, replace: find })).reverse();
  for (const relocation of direction === "make" ? relocations : backwards) {
    const version = files.get(relocation.path) ?? disk.read(relocation.path);
    const data = isText(version) ? relocated(version.data, relocation) : undefined;
    // A person may have put the old lines back already.
    if (direction === "take back" && data === undefined && version?.data.includes(relocation.replace)) continue;
    if (!version || data === undefined) {
      const message = `the moved lines in ${toText(relocation.path)} cannot be found again, so this must be done by hand`;
      throw new PatchqError("unresolved", message);
    }
    files.set(relocation.path, { mode: version.mode, data });
  }
}
