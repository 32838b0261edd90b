import { lockedIfPossible } from "../session/access.js";
import type { Options } from "../session/options.js";
import { projectOf } from "../session/trees.js";
import type { LogEntry } from "../state/log.js";
import { logNumbers, readLogEntry } from "../state/log.js";

export interface LoggedOperation {
  number: number;
  tree: string;
  summary: string;
  /** ISO 8601. */
  time: string;
  files: { path: string; change: "added" | "changed" | "deleted" }[];
}

export interface OperationLog {
  version: 1;
  operations: LoggedOperation[];
}

/** The changes that can be undone, newest first. */
export function log(options: Options = {}): Promise<OperationLog> {
  const project = projectOf(options);
  return lockedIfPossible(project, options, async () => ({
    version: 1,
    operations: logNumbers(project).flatMap((number) => {
      const entry = readLogEntry(project, number);
      return entry ? [described(number, entry)] : [];
    }),
  }));
}

export function described(number: number, { tree, summary, time, files }: LogEntry): LoggedOperation {
  return {
    number,
    tree,
    summary,
    time,
    files: files.map(({ path, before, after }) => ({
      path,
      change: !before ? "added" : after ? "changed" : "deleted",
    })),
  };
}
