import fs from "node:fs";
import type { Bytes } from "../base/bytes.js";
import { readLimited, requireSize } from "../system/files.js";
import type { Project } from "./project.js";

/** Files of a project by path. No bytes means that the file does not exist. */
export type ProjectFiles = ReadonlyMap<string, Bytes | undefined>;

/** Where a queue is read from: the disk, except for these files, which come from a commit of the host or from a merge. */
export interface QueueSource {
  project: Project;
  files: ProjectFiles;
}

export function onDisk(project: Project): QueueSource {
  return { project, files: new Map() };
}

export function existsIn({ project, files }: QueueSource, file: string): boolean {
  return files.has(file) ? files.get(file) !== undefined : fs.existsSync(project.path(file));
}

/** The source lacks the file, whatever the disk has. */
export function isGoneFrom({ files }: QueueSource, file: string): boolean {
  return files.has(file) && files.get(file) === undefined;
}

export function readFrom({ project, files }: QueueSource, file: string, limit: number): Bytes | undefined {
  if (!files.has(file)) return readLimited(project.path(file), limit, file);
  const data = files.get(file);
  requireSize(data?.length ?? 0, limit, file);
  return data;
}
