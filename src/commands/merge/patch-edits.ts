import type { Bytes } from "../../base/bytes.js";
import { type FileChange, sameVersion } from "../../base/version.js";
import type { ListedPatch } from "../../queue/applied-queue.js";
import { type Files, pathsOf, writesOf } from "../../replay/files.js";
import { hasNoNewConflict, rebaseFile } from "./rebase-file.js";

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
    const { version: expected, conflicts } = rebaseFile(before, under, after);
    if (conflicts.length > 0) adapted.add(path);
    const result = results.has(path) ? results.get(path) : under;
    if (!sameVersion(expected, result)) changes.push({ path, before: expected, after: result });
  }
  return { changes, adapted };
}

/**
 * An edit as it would be on the merged pin. Taking a hunk out of a patch would otherwise take it out of upstream too,
 * if upstream has it by now.
 */
export function editOnTarget(edit: FileChange, base: Files, target: Files): FileChange[] {
  const { path, oldPath, before, after } = edit;
  const [from, to] = [base.upstream(path), target.upstream(path)];
  // A file that only the base has may have moved, and the replay follows it.
  if (oldPath !== undefined || (from && !to)) return [edit];
  const [old, now] = [rebaseFile(from, to, before), rebaseFile(from, to, after)];
  if (!hasNoNewConflict(old, now)) return [edit];
  return sameVersion(old.version, now.version) ? [] : [{ path, before: old.version, after: now.version }];
}
