import { type Bytes, toText } from "./bytes.js";
import { count } from "./text.js";

/** The folders above a path inside a tree, outermost first. */
export function foldersAbove(path: Bytes): Bytes[] {
  const folders: Bytes[] = [];
  for (let slash = path.indexOf("/"); slash >= 0; slash = path.indexOf("/", slash + 1))
    folders.push(path.slice(0, slash));
  return folders;
}

/** Whether `path` is `folder` or lies below it. Everything lies below "". */
export function isWithin(path: string, folder: string): boolean {
  return folder === "" || path === folder || path.startsWith(`${folder}/`);
}

/** A few paths for a message, and how many more there are. */
export function listPaths(paths: readonly Bytes[]): string {
  const shown = paths.slice(0, 5).map(toText).join(", ");
  return paths.length > 5 ? `${shown} and ${count(paths.length - 5, "more file")}` : shown;
}

export function baseName(path: Bytes): Bytes {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** "" for a path at the top of a tree. */
export function folderOf(path: Bytes): Bytes {
  return path.slice(0, Math.max(path.lastIndexOf("/"), 0));
}

/** Without the `./` and the closing slash that people type. */
export function tidyPath(path: string): string {
  return path.replace(/^(\.\/)+/, "").replace(/(?<!\/)\/+$/, "");
}
