import fs from "node:fs";
import type { Bytes } from "../base/bytes.js";
import type { Project } from "../manifest/project.js";
import type { QueueSource } from "../manifest/queue-source.js";
import { listFolder, readBytes } from "../system/files.js";
import { type FileWrite, writeOver } from "./file-write.js";
import { MERGING_FORMAT } from "./formats.js";
import { masked, unmasked } from "./log-secrets.js";
import { encodeRecord, readRecord } from "./record.js";

// While a merge is paused, the manifest and patches on disk stay as git left them, so that git still refuses to commit
// them. Commands read the merged queue from .patchq/ instead.

/** Where a tree's queue is now: on disk, or with its paused merge. */
export function sourceOf(project: Project, name: string): QueueSource {
  const place = (file: string | number): string => project.path(project.stateFile(name, `merging/${file}`));
  // Every tree asks this of every other, and asking first is cheaper than an exception for each.
  const record = fs.existsSync(place("files")) ? readRecord(MERGING_FORMAT, place("files")) : undefined;
  const read = (path: string, index: number): Bytes | undefined => {
    const data = readBytes(place(index));
    return data && path === project.manifestFile(name) ? unmasked(data, readBytes(project.path(path)) ?? "") : data;
  };
  return { project, files: new Map(record?.paths.map((path, index) => [path, read(path, index)])) };
}

/** The writes that keep a source's own files for as long as its operation is paused. */
export function keepSource({ project, files }: QueueSource, name: string): FileWrite[] {
  if (files.size === 0) return [];
  const write = (file: string | number, data: string | undefined): FileWrite[] =>
    writeOver(project, project.stateFile(name, `merging/${file}`), data);
  const stored = (path: string, data: Bytes | undefined): Bytes | undefined =>
    data && path === project.manifestFile(name) ? masked(data, [readBytes(project.path(path)) ?? ""]) : data;
  return [
    ...[...files].flatMap(([path, data], index) => write(index, stored(path, data))),
    ...write("files", encodeRecord(MERGING_FORMAT, { paths: [...files.keys()] }).join("")),
  ];
}

export function clearSource(project: Project, name: string): FileWrite[] {
  const folder = project.stateFile(name, "merging");
  return listFolder(project.path(folder))
    .reverse()
    .flatMap((file) => writeOver(project, `${folder}/${file}`, undefined));
}
