import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { Numbering } from "../manifest/names/numbering.js";
import { renumberedPackageNames } from "../manifest/names/package-names.js";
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
    if (options.to !== undefined && options.to !== was) entry.file = namer.exactly(options.to, was);
    await reword(session, entry, options.message);
    return { todo, subject: entry.file === was ? was : `${was} to ${entry.file}` };
  });
}

/** Numbers the patch files by their places, so that their sorted names give the queue's order. */
export function renumber(options: ChangeOptions = {}): Promise<Report> {
  return reshape("rename", options, async ({ todo, session }) => {
    const { patches } = session.manifest;
    if (todo.length < patches.length)
      throw new PatchqError("usage", "--renumber needs every patch, and some belong to other variants", {
        hint: "rename those patches one by one",
      });
    const files = todo.map(({ file }) => file);
    const names = renumberedPackageNames(files) ?? new Numbering(files).renumbered();
    return { todo: todo.map((entry, index) => ({ ...entry, file: required(names[index]) })), subject: "--renumber" };
  });
}
