import * as z from "zod/mini";
import { listFolder } from "../system/files.js";
import { positionSchema } from "./move.js";
import { type Project, STATE } from "./project.js";
import { readRecord } from "./record.js";

/** How many operations can be undone. */
export const LOG_LENGTH = 50;
const LOG = `${STATE}/log`;

/** For a symlink, `link` is its target and `data` is what it leads to. */
const contentSchema = z.optional(z.object({ data: z.string(), link: z.optional(z.string()) }));

/** A file's bytes before and after an operation. A missing side means no file. */
export const fileWriteSchema = z.object({ path: z.string(), before: contentSchema, after: contentSchema });

/** A tree as an operation found it: where it stood, and the record of what was applied. */
export const originSchema = z.object({ position: z.optional(positionSchema), applied: contentSchema });

const entrySchema = z.object({
  tree: z.string(),
  summary: z.string(),
  time: z.string(),
  files: z.array(fileWriteSchema),
  origin: originSchema,
});

export type FileWrite = z.infer<typeof fileWriteSchema>;
export type Origin = z.infer<typeof originSchema>;
export type LogEntry = z.infer<typeof entrySchema>;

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
  return readRecord(project.path(logFile(number)), entrySchema);
}
