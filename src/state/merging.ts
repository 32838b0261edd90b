import fs from "node:fs";
import type { Project } from "../manifest/project.js";
import { ProjectView } from "../manifest/project-view.js";
import { listFolder, readBytes } from "../system/files.js";
import { type FileWrite, writeOver } from "./file-write.js";
import { MERGING_FORMAT } from "./formats.js";
import { encodeRecord, readRecord } from "./record.js";

// While a merge is paused, the manifest and patches on disk stay as git left them, so that git still refuses to commit
// them. Commands read the merged queue from .patchq/ instead.

/** The project as a tree's commands must see it. */
export function duringMerge(project: Project, name: string): Project {
  if (project instanceof ProjectView) return project;
  const place = (file: string | number): string => project.path(project.stateFile(name, `merging/${file}`));
  // Every tree asks this of every other, and asking first is cheaper than an exception for each.
  const record = fs.existsSync(place("files")) ? readRecord(MERGING_FORMAT, place("files")) : undefined;
  return record ? new ProjectView(project.root, new Map(record.paths.map((path, n) => [path, place(n)]))) : project;
}

/** The writes that keep a merge's view of these files for as long as it is paused. */
export function keepMerging(view: Project, name: string, paths: string[]): FileWrite[] {
  const write = (file: string | number, data: string | undefined): FileWrite[] =>
    writeOver(view, view.stateFile(name, `merging/${file}`), data);
  return [
    ...paths.flatMap((path, index) => write(index, readBytes(view.path(path)))),
    ...write("files", encodeRecord(MERGING_FORMAT, { paths }).join("")),
  ];
}

export function clearMerging(project: Project, name: string): FileWrite[] {
  const folder = project.stateFile(name, "merging");
  return listFolder(project.path(folder))
    .reverse()
    .flatMap((file) => writeOver(project, `${folder}/${file}`, undefined));
}
