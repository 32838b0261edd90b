import type { Bytes } from "../base/bytes.js";
import { type FileVersion, isText, linesOf, type Mode, sameVersion } from "../base/version.js";
import type { Edit } from "../patch/model.js";
import type { Region } from "./model.js";
import { mergedText, mergeLines } from "./three-way.js";

/** Merges values that cannot be taken apart. Nothing, if both sides changed one differently. */
export function pickChanged<T>(
  ancestor: T,
  a: T,
  b: T,
  isSame: (one: T, other: T) => boolean = Object.is,
): { value: T } | undefined {
  if (isSame(ancestor, b) || isSame(a, b)) return { value: a };
  return isSame(ancestor, a) ? { value: b } : undefined;
}

type MaybeFile = FileVersion | undefined;

/** Merges whole files, of which any may be missing. Nothing, if they conflict. */
export function mergeWholeFiles(ancestor: MaybeFile, a: MaybeFile, b: MaybeFile): { value: MaybeFile } | undefined {
  const picked = pickChanged(ancestor, a, b, sameVersion);
  if (picked || !ancestor || !a || !b) return picked;
  const { mode, data, regions } = mergeParts(ancestor, a, b);
  const hasConflict = regions?.some(({ kind }) => kind === "conflict");
  return mode && data !== undefined && !hasConflict ? { value: { mode, data } } : undefined;
}

/**
 * Merges a file's mode and its content, each apart. One that conflicts is missing. Text is merged by line, and its
 * `data` has the lines of `a` in each region that conflicts.
 */
export function mergeParts(
  ancestor: MaybeFile,
  a: FileVersion,
  b: FileVersion,
  /** The diff from `ancestor` to `a`, from a caller that may know it. */
  diffToA?: () => readonly Edit[] | undefined,
): { mode?: Mode; data?: Bytes; regions?: Region[] } {
  const mode = pickChanged(ancestor?.mode, a.mode, b.mode)?.value;
  if (![ancestor ?? a, a, b].every(isText)) return { mode, data: pickChanged(ancestor?.data, a.data, b.data)?.value };
  const regions = mergeLines(linesOf(ancestor), linesOf(a), linesOf(b), diffToA?.());
  return { mode, data: mergedText(regions, linesOf(a)), regions };
}
