import { fromText, toText } from "../../src/base/bytes.js";
import type { FileVersion, Mode } from "../../src/base/version.js";
import { recoverPage } from "../../src/import/recover.js";
import type { Files } from "../support/git.js";

/** Recovers `page` against `files`, and adds the files as they are afterwards. */
export async function recover(page: string, files: Files) {
  const versions = new Map<string, FileVersion>();
  for (const [path, entry] of Object.entries(files)) {
    const [mode, data] = typeof entry === "string" ? ["100644", entry] : entry;
    versions.set(fromText(path), { mode: mode as Mode, data });
  }
  const tree = {
    paths: async () => [...versions.keys()],
    read: async (paths: string[]) => paths.map((path) => versions.get(path)),
  };
  const recovery = await recoverPage(page, tree, { file: "page.txt" });
  const result = { ...files };
  for (const { path, oldPath, after } of recovery.changes) {
    delete result[toText(oldPath ?? path)];
    if (after) result[toText(path)] = after.mode === "100644" ? after.data : [after.mode, after.data];
  }
  return { ...recovery, result, reasons: recovery.leftovers.map((leftover) => leftover.reason) };
}
