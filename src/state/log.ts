import { type Project, STATE } from "../manifest/project.js";
import { listFolder, readBytes } from "../system/files.js";
import type { FileWrite } from "./file-write.js";
import { withLinks, writeNew, writeOver } from "./file-write.js";
import { LOG_FORMAT } from "./formats.js";
import { withoutSecrets, withSecretsFrom } from "./log-secrets.js";
import { encodeRecord, readRecord } from "./record.js";
import type { Snapshot, StartingPoint } from "./snapshot.js";

/** How many operations can be undone. */
const LOG_LENGTH = 50;
const LOG = `${STATE}/log`;

/** One step of `undo`. */
export interface LogEntry {
  tree: string;
  summary: string;
  time: string;
  files: FileWrite[];
  origin: StartingPoint;
  merged?: Merged;
  /** The hash of every file that the operation read. Release 0.1.0 did not store this. */
  inputs?: Record<string, string>;
  /** The tree that it left. */
  left?: Pick<Snapshot, "head" | "variants">;
}

/** What a merge was about: the short ids of the host's two commits, and the flags that make a difference to the result. */
export interface Merged {
  current: string;
  incoming: string;
  choices: string;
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
  const entry = readRecord(LOG_FORMAT, project.path(logFile(number)));
  if (!entry) return undefined;
  const files = entry.files.map((file) =>
    file.path === project.manifestFile(entry.tree)
      ? withSecretsFrom(file, readBytes(project.path(file.path)) ?? "")
      : file,
  );
  return { ...entry, files, merged: entry.merged ?? mergedInRelease(entry.summary) };
}

export function newestEntryOf(project: Project, name: string): LogEntry | undefined {
  for (const number of logNumbers(project)) {
    const entry = readLogEntry(project, number);
    if (entry?.tree === name) return entry;
  }
  return undefined;
}

/** Release 0.1.0 stored this only in the summary. */
function mergedInRelease(summary: string): Merged | undefined {
  const [, incoming, current, choices = ""] = /^merge (\w+) into (\w+)(.*)$/s.exec(summary) ?? [];
  return incoming && current ? { current, incoming, choices } : undefined;
}

/** What a transaction must also write to become a step of `undo`: its log entry, and a ref that keeps the old tree alive. */
export function logged(
  { project, name }: { project: Project; name: string },
  summary: string,
  files: FileWrite[],
  origin: StartingPoint,
  more: Pick<LogEntry, "merged" | "inputs" | "left"> = {},
): { files: FileWrite[]; keep: Record<string, string> } {
  const numbers = logNumbers(project);
  const number = (numbers[0] ?? 0) + 1;
  const entry: LogEntry = {
    tree: name,
    summary,
    time: new Date().toISOString(),
    files: withLinks(project, files).map((file) =>
      file.path === project.manifestFile(name) ? withoutSecrets(file) : file,
    ),
    origin,
    ...more,
  };
  const expired = numbers.slice(LOG_LENGTH - 1).flatMap((old) => writeOver(project, logFile(old), undefined));
  return {
    files: [writeNew(logFile(number), encodeRecord(LOG_FORMAT, entry)), ...expired],
    keep: origin.position ? { [`refs/patchq/undo/${number % LOG_LENGTH}`]: origin.position.content } : {},
  };
}
