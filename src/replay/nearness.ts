import { posix } from "node:path";
import type { Bytes } from "../base/bytes.js";
import { foldersAbove } from "../base/paths.js";

/** The files of the same kind as any of some paths, those with the fewest folders between them and such a path first. */
export function nearestTo<File extends { path: Bytes }>(
  paths: readonly Bytes[],
  files: readonly File[],
  isAnyKind = false,
): File[] {
  const above = (path: Bytes): string[] => {
    const kind = isAnyKind ? "" : kindOf(path);
    return ["", ...foldersAbove(path)].reverse().map((folder) => `${kind}\0${folder}`);
  };
  // By kind and folder, how far below that folder the nearest of the paths lies.
  const depths = new Map<string, number>();
  for (const path of paths)
    for (const [depth, key] of above(path).entries()) depths.set(key, Math.min(depth, depths.get(key) ?? depth));
  const distanceOf = (path: Bytes): number =>
    above(path).reduce((least, key, up) => Math.min(least, up + (depths.get(key) ?? Infinity)), Infinity);
  return files
    .map((file) => ({ file, distance: distanceOf(file.path) }))
    .filter(({ distance }) => distance < Infinity)
    .sort((a, b) => a.distance - b.distance)
    .map(({ file }) => file);
}

/** Sources and their headers trade code freely, so they count as one kind. */
export function kindOf(path: Bytes): string {
  const extension = posix.extname(path);
  return /^\.(c|cc|cpp|cxx|h|hh|hpp|hxx|inc|m|mm)$/.test(extension) ? ".c" : extension;
}
