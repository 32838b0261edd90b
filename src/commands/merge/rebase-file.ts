import { type FileVersion, versionId } from "../../base/version.js";
import { mergeParts, mergeWholeFiles } from "../../merge/pick.js";

/** A patched file on another base. */
export interface RebasedFile {
  /** It has the patch's side of each conflict, so that a side's resolution counts as that side's edit. */
  version: FileVersion | undefined;
  /** One text for each conflict, which tells it from any other. */
  conflicts: string[];
}

export function rebaseFile(from?: FileVersion, to?: FileVersion, patched?: FileVersion): RebasedFile {
  const merged = mergeWholeFiles(from, to, patched);
  if (merged) return { version: merged.value, conflicts: [] };
  const { mode, regions } = from && to && patched ? mergeParts(from, to, patched) : {};
  if (!patched || !regions) return { version: patched, conflicts: [patched ? versionId(patched) : ""] };
  const data = regions.map((region) => (region.kind === "upstream" ? region.upstream : region.patch).join("")).join("");
  return {
    version: { mode: mode ?? patched.mode, data },
    conflicts: regions.flatMap(({ kind, start, patch }) =>
      kind === "conflict" ? `${start.upstream}:${patch.join("")}` : [],
    ),
  };
}

/** If so, the difference of the two is a side's own work, and takes back nothing of the new base's. */
export function hasNoNewConflict(old: RebasedFile, now: RebasedFile): boolean {
  const known = new Set(old.conflicts);
  return now.conflicts.every((conflict) => known.has(conflict));
}
