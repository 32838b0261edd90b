import type { Bytes } from "./bytes.js";

/** The folders above a path inside a tree, outermost first. */
export function foldersAbove(path: Bytes): Bytes[] {
  return [...path.matchAll(/\//g)].map((slash) => path.slice(0, slash.index));
}

/** Whether `path` is `folder` or lies below it. Everything lies below "". */
export function isWithin(path: Bytes, folder: Bytes): boolean {
  return folder === "" || path === folder || path.startsWith(`${folder}/`);
}
