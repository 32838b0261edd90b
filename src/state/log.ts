import { type Project, STATE } from "../manifest/project.js";
import { listFolder } from "../system/files.js";
import type { FileWrite } from "./file-write.js";
import { withLinks, writeNew, writeOver } from "./file-write.js";
import { LOG_FORMAT } from "./formats.js";
import { encodeRecord, readRecord } from "./record.js";
import type { StartingPoint } from "./snapshot.js";

/** How many operations can be undone. */
export const LOG_LENGTH = 50;
const LOG = `${STATE}/log`;

/** One step of `undo`. */
export interface LogEntry {
  tree: string;
  summary: string;
  time: string;
  files: FileWrite[];
  origin: StartingPoint;
}

/** The numbers of the logged operations, newest first. */
export function logNumbers(project: Project): number[] {
  return listFolder(project.path(LOG))
    .filter((name) => /^\d+$/.test(name))
    .map(Number)
    .sort((a, b) => b - a);
}

export function logFile(number: number): string {
  return `${LOG}/${number}`;
}

export function readLogEntry(project: Project, number: number): LogEntry | undefined {
  return readRecord(LOG_FORMAT, project.path(logFile(number)));
}

/** What a transaction must also write to become a step of `undo`: its log entry, and a ref that keeps the old tree alive. */
export function logged(
  { project, name }: { project: Project; name: string },
  summary: string,
  files: FileWrite[],
  origin: StartingPoint,
): { files: FileWrite[]; keep: Record<string, string> } {
  const numbers = logNumbers(project);
  const number = (numbers[0] ?? 0) + 1;
  const entry: LogEntry = {
    tree: name,
    summary,
    time: new Date().toISOString(),
    files: withLinks(project, files),
    origin,
  };
  const expired = numbers.slice(LOG_LENGTH - 1).flatMap((old) => writeOver(project, logFile(old), undefined));
  return {
    files: [writeNew(logFile(number), encodeRecord(LOG_FORMAT, entry)), ...expired],
    keep: origin.position ? { [`refs/patchq/undo/${number % LOG_LENGTH}`]: origin.position.content } : {},
  };
}
