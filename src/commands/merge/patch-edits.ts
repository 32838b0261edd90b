import type { Bytes } from "../../base/bytes.js";
import { type FileChange, type FileVersion, isText, linesOf, sameVersion } from "../../base/version.js";
import { mergeWholeFiles } from "../../merge/pick.js";
import { mergeLines } from "../../merge/three-way.js";
import { pathsOf, writesOf } from "../../replay/files.js";
import type { ListedPatch } from "../../session/applied-queue.js";

/** What one side did to a patch. */
export interface PatchEdits {
  /** From what the old patch would give on this side, to what the new one gives. */
  changes: FileChange[];
  /** The files in which the old patch no longer merges with what this side has beneath it. */
  adapted: Set<Bytes>;
}

/** `moved` has the files that upstream moved between the two patches' bases. */
export function editsOf(old: ListedPatch, now: ListedPatch, moved: ReadonlyMap<Bytes, Bytes>): PatchEdits {
  const was = new Map(
    writesOf(old.applied.changes).map(({ path, version }) => [
      moved.get(path) ?? path,
      { before: old.under(path), after: version },
    ]),
  );
  const isNew = (change: FileChange): boolean => !pathsOf([change]).some((path) => was.has(path));
  const changes = now.applied.changes.filter(isNew);
  const results = new Map(
    writesOf(now.applied.changes.filter((change) => !isNew(change))).map(({ path, version }) => [path, version]),
  );
  const adapted = new Set<Bytes>();
  for (const path of new Set([...was.keys(), ...results.keys()])) {
    const under = now.under(path);
    const { before, after } = was.get(path) ?? { before: under, after: under };
    const merged = mergeWholeFiles(before, under, after);
    if (!merged) adapted.add(path);
    const expected = merged ? merged.value : withPatchSide(before, under, after);
    const result = results.has(path) ? results.get(path) : under;
    if (!sameVersion(expected, result)) changes.push({ path, before: expected, after: result });
  }
  return { changes, adapted };
}

/** The merge with the patch's side in each conflict, so that the side's resolution counts as its edit. */
function withPatchSide(before?: FileVersion, under?: FileVersion, after?: FileVersion): FileVersion | undefined {
  if (!isText(before) || !isText(under) || !isText(after)) return after;
  const regions = mergeLines(linesOf(before), linesOf(under), linesOf(after));
  const data = regions.map((region) => (region.kind === "upstream" ? region.upstream : region.patch).join("")).join("");
  return { mode: after.mode === before.mode ? under.mode : after.mode, data };
}
