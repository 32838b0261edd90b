import { type FileVersion, isText, sameVersion } from "../base/version.js";
import { mergeText } from "./three-way.js";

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
  const mode = pickChanged(ancestor.mode, a.mode, b.mode)?.value;
  const data = [ancestor, a, b].every(isText)
    ? mergeText(ancestor.data, a.data, b.data)
    : pickChanged(ancestor.data, a.data, b.data)?.value;
  return mode && data !== undefined ? { value: { mode, data } } : undefined;
}
