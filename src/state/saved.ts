import fs from "node:fs";
import type { Bytes } from "../base/bytes.js";
import { shortId } from "../base/text.js";
import { setRefs } from "../git/repository.js";
import { type Project, STATE } from "../manifest/project.js";
import type { Write } from "../replay/model.js";
import type { Problem } from "../report/schema.js";
import { Folder } from "../system/folder.js";

/** Keeps plain copies of what is about to be discarded, and returns a warning that says where. patchq never deletes them. */
export function saveCopies(project: Project, name: string, what: string, files: readonly Write[]): Problem[] {
  return savedIn(what, keepCopies(project, name, files));
}

/** As `saveCopies`, where nothing is at risk. Returns the folder, if there was anything to keep. */
export function keepCopies(project: Project, name: string, files: readonly Write[]): string | undefined {
  const present = files.flatMap(({ path, version }) => (version ? [{ path, version }] : []));
  return save(project, name, present, (saved, { path, version }) =>
    // A symlink is kept as a file that holds its target.
    saved.write(path, { mode: version.mode === "100755" ? version.mode : "100644", data: version.data }),
  );
}

/** As `saveCopies`, for what is on disk now: files of any size, and nested repositories. */
export function saveFromDisk(
  project: Project,
  name: string,
  what: string,
  disk: Folder,
  paths: readonly Bytes[],
): Problem[] {
  return savedIn(
    what,
    save(project, name, paths, (saved, path) => disk.copyTo(saved, path)),
  );
}

export function savedIn(what: string, folder: string | undefined): Problem[] {
  return folder === undefined ? [] : [{ code: "saved", message: `${what} saved in ${folder}` }];
}

function save<T>(
  project: Project,
  name: string,
  items: readonly T[],
  write: (saved: Folder, item: T) => void,
): string | undefined {
  if (items.length === 0) return undefined;
  project.assertWritable(`${STATE}/saved/.`);
  fs.mkdirSync(project.path(`${STATE}/saved`), { recursive: true });
  const time = new Date().toISOString().replace(/\D/g, "").slice(0, 14);
  const folder = fs.mkdtempSync(project.path(`${STATE}/saved/${time}-${name}-`));
  const saved = new Folder(folder);
  for (const item of items) write(saved, item);
  return project.relative(folder);
}

export async function saveBranch(gitDir: string, folder: string, tip: string): Promise<Problem> {
  const branch = `patchq-saved/${shortId(tip)}`;
  await setRefs(gitDir, { [`refs/heads/${branch}`]: tip });
  return { code: "saved", message: `the commits are kept in ${folder} on the branch ${branch}` };
}
