import type { Bytes } from "../base/bytes.js";
import { splitLines } from "../base/bytes.js";
import { required } from "../base/collections.js";
import type { FileVersion } from "../base/version.js";
import { sameVersion, trueMode } from "../base/version.js";
import type { TreeState } from "./model.js";
import type { Contested, TreeReader } from "./tree-reader.js";
import { containsChange } from "./tree-reader.js";
import { keptModesOf } from "./user-git.js";

/**
 * The tree as upstream's files plus edits, if that is what it looks like; in doubt, `state` with the doubt. `changed` are
 * the files that the queue changes, with upstream's version as `a`. `isLikely` says that git is known to have written those.
 */
export async function asUnpatched(
  reader: TreeReader,
  state: TreeState,
  changed: readonly Contested[],
  isLikely: boolean,
): Promise<TreeState | undefined> {
  const patched = await asDiskTells(reader, changed);
  // A reset leaves the files that patches added lying about, so their being there shows nothing.
  const telling = patched.filter(({ a }) => a !== undefined);
  const isAnyAddedThere = patched.some(({ a, disk }) => !a && disk);
  if (telling.length === 0 && (isAnyAddedThere || !state.hasNoRecord || patched.length === 0)) return undefined;
  // A reset takes every file, so one that is still as patched shows that a person took the others back.
  if (reader.changedBy === "me" || telling.some(({ b, disk }) => sameVersion(disk, b))) return undefined;
  const exact = telling.filter(({ a, disk }) => sameVersion(disk, a));
  const bare = telling.filter(({ a, b, disk }) => containsChange(disk, b, a) || hasNoTrace(disk, a, b));
  if (bare.length === 0 && telling.length > 0) return undefined;

  const user = exact.length > 0 && !state.hasNoRecord ? await reader.userFiles() : undefined;
  const touched = await user?.touched(exact.map(({ path }) => path));
  const byGit = exact.filter(({ path }) => !touched?.has(path));
  if (byGit.length === 0 && exact.length === bare.length && telling.length > 0 && !isLikely) return undefined;
  const wasNeverPatched = state.hasNoRecord && !isAnyAddedThere && patched.length > telling.length;
  const isCertain =
    byGit.length === telling.length || (bare.length === telling.length && (isLikely || wasNeverPatched));
  if (!isCertain && reader.changedBy !== "git") {
    const cause = "they have nothing of the patches, as after a reset by git";
    return { ...state, doubt: { paths: bare.map(({ path }) => path), cause, isSeparable: true } };
  }
  const left = patched.filter(({ a, disk }) => !a && disk).map(({ path, b }) => ({ path, version: b }));
  return reader.from(await reader.unpatchedAt(required(state.root)), left);
}

/** A mode that the disk cannot tell always reads as the patched one, and so is no sign of a patch. */
async function asDiskTells({ workingCopy }: TreeReader, files: readonly Contested[]): Promise<readonly Contested[]> {
  if (files.every(({ a, b }) => !a || !b || a.mode === b.mode)) return files;
  const kept = await keptModesOf(workingCopy);
  return files
    .map(({ a, b, ...rest }) => ({ ...rest, a: a && b ? { ...a, mode: trueMode(a.mode, b.mode, kept) } : a, b }))
    .filter(({ a, b }) => !sameVersion(a, b));
}

/** Whether an edited file has none of the lines that the queue brings, and all of those that it takes away. */
function hasNoTrace(found?: FileVersion, unpatched?: FileVersion, patched?: FileVersion): boolean {
  if (!found || !unpatched) return false;
  const linesOf = (version?: FileVersion): Set<Bytes> => new Set(splitLines(version?.data ?? ""));
  const [has, before, after] = [linesOf(found), linesOf(unpatched), linesOf(patched)];
  const brought = [...after].filter((line) => !before.has(line));
  const taken = [...before].filter((line) => !after.has(line));
  // Where the queue only adds lines, rewording them leaves no trace either; the file then has no fewer lines than it should.
  const isShown = taken.length > 0 || (brought.length > 0 && has.size < after.size);
  return isShown && !brought.some((line) => has.has(line)) && taken.every((line) => has.has(line));
}
