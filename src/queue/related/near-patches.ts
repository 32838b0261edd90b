import { nearPatchesIn, patchFilesIn } from "../../manifest/patch-folder.js";
import type { Problem } from "../../report/schema.js";

interface FolderQueue {
  folder: string;
  entries: readonly { file: string }[];
  /** A file's name in messages. */
  shown(file: string): string;
}

/** Warnings for the files of a folder that are not applied, although they look like patches. */
export async function nearPatches({ folder, entries, shown }: FolderQueue): Promise<Problem[]> {
  return (await nearPatchesIn(folder, new Set(entries.map(({ file }) => file)))).map((file) => ({
    code: "diff-skipped",
    message: "this file looks like a patch, but it is not in the queue, so it is not applied",
    file: shown(file),
    hint: "add it as a plain diff with patchq import, or end its name with .disabled",
  }));
}

/** The same for a folder that patches are copied from, with those that its series file leaves out. */
export async function leftBehind(listing: FolderQueue): Promise<Problem[]> {
  const listed = new Set(listing.entries.map(({ file }) => file));
  const unlisted = patchFilesIn(listing.folder)
    .filter((file) => !listed.has(file))
    .map(
      (file): Problem => ({
        code: "unlisted-patch",
        message: "this patch file is not in the series, so it is not copied",
        file: listing.shown(file),
      }),
    );
  return [...unlisted, ...(await nearPatches(listing))];
}
