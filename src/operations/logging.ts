import { type FileWrite, LOG_LENGTH, type LogEntry, logFile, logNumbers, type Origin } from "../project/log.js";
import type { Move } from "../project/move.js";
import type { Project } from "../project/project.js";
import { encodeRecord } from "../project/record.js";
import { withLinks, writeOver } from "../project/transaction.js";

/** What a transaction must also write to become a step of `undo`: its log entry, and a ref that keeps the old tree alive. */
export function logged(
  { project, name }: { project: Project; name: string },
  summary: string,
  files: FileWrite[],
  origin: Origin,
): { files: FileWrite[]; keep: Move["keep"] } {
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
    files: [...writeOver(project, logFile(number), encodeRecord(entry).join("")), ...expired],
    keep: origin.position ? { [`refs/patchq/undo/${number % LOG_LENGTH}`]: origin.position.content } : {},
  };
}
