import { PatchqError } from "../base/error.js";
import type { Report } from "../report/schema.js";
import type { ChangeOptions } from "../sequencer/change-queue.js";
import { reshape, reword } from "../sequencer/reshape.js";

/** Gives a patch another file name, another message, or both. */
export function rename(options: ChangeOptions & { patch: string; to?: string; message?: string }): Promise<Report> {
  return reshape("rename", options, async ({ todo, find, namer, session }) => {
    if (options.to === undefined && options.message === undefined)
      throw new PatchqError("usage", "give a new name, a new --message, or both");
    const entry = find(options.patch);
    const was = entry.file;
    if (options.to !== undefined && options.to !== was) entry.file = namer.exactly(options.to);
    await reword(session, entry, options.message);
    return { todo, subject: entry.file === was ? was : `${was} to ${entry.file}` };
  });
}
