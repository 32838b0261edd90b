import fs from "node:fs";
import type { Bytes } from "../base/bytes.js";
import type { Project } from "../manifest/project.js";
import type { ProjectFiles } from "../manifest/queue-source.js";
import { ifExists, readBytes } from "../system/files.js";

/** A project file's bytes before and after an operation. A missing side means no file. */
export interface FileWrite {
  path: string;
  before?: ProjectFile;
  after?: ProjectFile;
}

interface ProjectFile {
  data: Bytes;
  /** For a symlink, its target. `data` is then what it leads to. */
  link?: string;
  /** What follows `data`. A log entry holds whole patches, and joining them would copy them. */
  rest?: { data: Bytes }[];
}

/** A write of `content` (or a deletion) over whatever is at `path` now. Nothing, if that would change nothing. */
export function writeOver(project: Project, path: string, content: Bytes | undefined): FileWrite[] {
  return fileWrite(path, readBytes(project.path(path)), content);
}

/** The writes that turn one set of files into another. What `before` does not name is read from the disk. */
export function difference(project: Project, before: ProjectFiles, after: ProjectFiles): FileWrite[] {
  return [...after].flatMap(([path, data]) =>
    before.has(path) ? fileWrite(path, before.get(path), data) : writeOver(project, path, data),
  );
}

function fileWrite(path: string, before: Bytes | undefined, after: Bytes | undefined): FileWrite[] {
  const wrap = (data: Bytes | undefined): FileWrite["before"] => (data === undefined ? undefined : { data });
  return before === after ? [] : [{ path, before: wrap(before), after: wrap(after) }];
}

export function writeNew(path: string, [data = "", ...rest]: readonly Bytes[]): FileWrite {
  return { path, after: { data, rest: rest.map((part) => ({ data: part })) } };
}

export function partsOf({ data, rest = [] }: ProjectFile): Bytes[] {
  return [data, ...rest.map((part) => part.data)];
}

/** Notes which of the files are symlinks now, so that taking the writes back makes them symlinks again. */
export function withLinks(project: Project, files: readonly FileWrite[]): FileWrite[] {
  return files.map((file) => {
    const path = project.path(file.path);
    const isLink = file.before && ifExists(() => fs.lstatSync(path).isSymbolicLink());
    return isLink && file.before ? { ...file, before: { ...file.before, link: fs.readlinkSync(path) } } : file;
  });
}

export function reversed(files: readonly FileWrite[]): FileWrite[] {
  return files.map(({ path, before, after }) => ({ path, before: after, after: before })).reverse();
}
