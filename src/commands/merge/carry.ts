import { type FileVersion, isText, linesOf, versionId } from "../../base/version.js";
import { mergeWholeFiles } from "../../merge/pick.js";
import { mergeLines } from "../../merge/three-way.js";

/** A patched file on another base. */
export interface Carried {
  /** It has the patch's side of each conflict, so that a side's resolution counts as that side's edit. */
  version: FileVersion | undefined;
  /** One text for each conflict, which tells it from any other. */
  conflicts: string[];
}

export function carry(from?: FileVersion, to?: FileVersion, patched?: FileVersion): Carried {
  const merged = mergeWholeFiles(from, to, patched);
  if (merged) return { version: merged.value, conflicts: [] };
  if (!isText(from) || !isText(to) || !isText(patched))
    return { version: patched, conflicts: [patched ? versionId(patched) : ""] };
  const regions = mergeLines(linesOf(from), linesOf(to), linesOf(patched));
  const data = regions.map((region) => (region.kind === "upstream" ? region.upstream : region.patch).join("")).join("");
  return {
    version: { mode: patched.mode === from.mode ? to.mode : patched.mode, data },
    conflicts: regions.flatMap(({ kind, start, patch }) =>
      kind === "conflict" ? `${start.upstream}:${patch.join("")}` : [],
    ),
  };
}

/** If so, the difference of the two is a side's own work, and takes back nothing of the new base's. */
export function hasNoNewConflict(old: Carried, now: Carried): boolean {
  const known = new Set(old.conflicts);
  return now.conflicts.every((conflict) => known.has(conflict));
}
