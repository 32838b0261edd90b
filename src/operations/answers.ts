import { type Bytes, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { isText, type Version, versionId } from "../base/version.js";
import type { Relocation } from "../merge/model.js";
import type { FileConflict, Write } from "../replay/model.js";
import { relocated } from "../replay/workbench.js";
import type { Folder } from "../system/folder.js";
import { orphanOf, pathsInDispute } from "./pause.js";
import type { Choice } from "./slots.js";

/** What a choice writes for a whole-file conflict, whatever was chosen before. */
export function writesFor(conflict: FileConflict, choice: Choice): Write[] {
  const { upstream, patch, proposal } = conflict;
  const taken = choice === "patch" ? patch : (choice === "proposal" && proposal?.choice) || upstream;
  return [...upstream.writes, ...(choice === "open" ? orphanOf(conflict) : taken.writes)];
}

/** How a whole-file conflict stands on disk. `shown` has the id of what the pause put at each path. */
export function fileState(
  conflict: FileConflict,
  chosen: Choice | undefined,
  shown: ReadonlyMap<Bytes, string | undefined>,
  disk: Folder,
): Choice | "edited" {
  // A gitlink is a folder on disk, with nothing in it to compare.
  const holds = (path: Bytes, id: string | undefined): boolean => {
    const version = disk.read(path);
    return version ? versionId(version) === id : id === undefined || disk.stat(path)?.isDirectory() === true;
  };
  const written = new Map(chosen && writesFor(conflict, chosen).map(({ path, version }) => [path, version]));
  if (chosen && [...written].every(([path, version]) => holds(path, version && versionId(version)))) return chosen;
  return pathsInDispute(conflict).every((path) => holds(path, shown.get(path))) ? "open" : "edited";
}

/** Adds to `files` a proposal's edits in other places, or takes them back. */
export function relocate(
  relocations: readonly Relocation[],
  direction: "make" | "take back",
  files: Map<Bytes, Version | undefined>,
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
