import { homedir } from "node:os";
import { isAbsolute, relative, resolve, sep } from "node:path";
import type { Project } from "./project.js";

export function isUrl(source: string): boolean {
  return !isAbsolute(source) && /^[^/]+:/.test(source);
}

/** A manifest's repository or archive as something to open: a URL as it is, and a path from the project's root. */
export function locate(project: Project, source: string): string {
  return isUrl(source) ? source : resolve(project.root, source.replace(/^~(?=\/)/, homedir()));
}

/** A path typed in the current folder goes into the manifest as one from the project's root, unless it was absolute. */
export function sourceAsWritten(project: Project, typed: string, cwd = "."): string {
  if (isUrl(typed)) return typed;
  const path = resolve(cwd, typed);
  if (isAbsolute(typed) && project.relative(path) === undefined) return path;
  return relative(project.root, path)
    .split(sep)
    .join("/")
    .replace(/^$|^(?=-|[^/]*:)/, "./");
}

export function looksLikeArchive(source: string): boolean {
  return /\.(tar(\.(gz|xz|bz2|zst|zstd))?|tgz|txz|tbz2?|tzst|zip|crate)(\?.*)?$/i.test(source);
}
