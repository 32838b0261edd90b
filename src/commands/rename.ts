import { PatchqError } from "../base/error.js";
import type { Report } from "../report/schema.js";
import type { CarryOptions } from "../sequencer/change-queue.js";
import { reshape, reword } from "../sequencer/reshape.js";

/** Gives a patch another file name, another message, or both. */
export function rename(options: CarryOptions & { patch: string; to?: string; message?: string }): Promise<Report> {
  return reshape("rename", options, async ({ items, find, namer, session }) => {
    if (options.to === undefined && options.message === undefined)
      throw new PatchqError("usage", "give a new name, a new --message, or both");
    const item = find(options.patch);
    const was = item.file;
    if (options.to !== undefined && options.to !== was) item.file = namer.exactly(options.to);
    await reword(session, item, options.message);
    return { items, subject: item.file === was ? was : `${was} to ${item.file}` };
  });
}
