import { posix, resolve } from "node:path";
import { type Bytes, fromText, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { isWithin, listPaths, tidyPath } from "../base/paths.js";
import { shellWord } from "../base/text.js";
import { type FileChange, versionId } from "../base/version.js";
import { isRepository } from "../git/repository.js";
import type { DiskChange } from "../git/worktree.js";
import { readVersions } from "../objects/tree.js";
import { unsafeReason } from "../patch/path.js";
import type { TreeReport } from "../report/schema.js";
import type { Session } from "../session/session.js";
import { Folder } from "../system/folder.js";
import { requireOwnBytes } from "../working-copy/on-disk.js";
import { withRenames } from "./commit-changes.js";

/** Differences on disk, with what the files held before. A file that `applied` left is not read a second time. */
export async function loadEdits(
  session: Session,
  edits: readonly DiskChange[],
  applied: readonly FileChange[] = [],
): Promise<FileChange[]> {
  const stray = edits.find(({ path, after }) => after && !session.upstream.isVendored(path));
  if (stray) {
    const message = `${toText(stray.path)} is left out of the tree by the manifest's include, exclude or keep, so no patch can hold it`;
    throw new PatchqError("edit-unowned", message, { hint: "unstage it, or change the manifest" });
  }
  await requireOwnBytes(session.workingCopy, edits);
  const left = new Map(applied.map(({ path, after }) => [path, after]));
  const held = edits.map(({ path, before }) => {
    const version = left.get(path);
    return version && version.mode === before?.mode && versionId(version) === before.id ? version : undefined;
  });
  const read = await readVersions(
    session.workingCopy.worktree.reader,
    edits.map(({ before }, n) => (held[n] ? undefined : before)),
  );
  return withRenames(edits.map(({ path, after }, n) => ({ path, before: held[n] ?? read[n], after })));
}

/** A path as typed (from the current folder, or from the top of the tree) as a path in the tree. */
export function pathInTree(
  { project, manifest, options }: Pick<Session, "project" | "manifest" | "options">,
  typed: string,
): Bytes {
  const fromHere = project.relative(resolve(options.cwd ?? ".", typed));
  const isInside = fromHere !== undefined && isWithin(fromHere, manifest.tree);
  const path = fromText(isInside ? fromHere.slice(manifest.tree.length + 1) : tidyPath(typed));
  const reason = path === "" ? undefined : unsafeReason(path);
  if (reason) throw new PatchqError("usage", `${typed} is not in ${manifest.tree}`);
  return path;
}

/** The files that a person named. As with `git add`, a folder stands for those in it that are not ignored. */
export async function namedFiles(session: Session, typed: readonly string[] = []): Promise<Bytes[]> {
  const { worktree } = session.workingCopy;
  const disk = new Folder(worktree.folder);
  const asksGit = typed.length > 0 && isRepository(worktree.gitDir);
  const ignored = new Set(asksGit ? await worktree.list(["--others", "--ignored", "--exclude-standard"]) : []);
  return typed.flatMap((name) => {
    const path = pathInTree(session, name);
    const all = disk.list(path);
    const files = all.filter((file) => file === path || (!ignored.has(file) && session.upstream.isVendored(file)));
    if (files.length > 0) return files;
    if (all.length === 0) throw new PatchqError("usage", `${session.manifest.tree} has no file ${name}`);
    throw new PatchqError("usage", `every file in ${name} is ignored`, { hint: "name the files themselves" });
  });
}

/** Builds write into the tree, so untracked files are only listed. `report` is of a change that the session's manifest predates. */
export async function warnOfUntracked(session: Session, report?: TreeReport): Promise<void> {
  const untracked = await session.workingCopy.untracked();
  if (untracked.length === 0) return;
  const { project, manifest, options, word } = session;
  const [path, here] = [toText(untracked[0] ?? ""), project.relative(resolve(options.cwd ?? ".")) ?? ""];
  const add = `--add ${shellWord(isWithin(here, manifest.tree) ? posix.relative(here, `${manifest.tree}/${path}`) : path)}`;
  // A new file belongs to no patch yet, so `refresh` must be told which.
  const queue: readonly { file: string; action?: string }[] =
    report?.outcome === "done" ? report.patches : manifest.patches;
  const ofVariants = new Set(manifest.patches.filter(({ when }) => when).map(({ file }) => file));
  const last = queue.findLast(({ file, action }) =>
    action === "added" ? !options.variant?.length : action !== "dropped" && !ofVariants.has(file),
  )?.file;
  const into =
    last === undefined ? [] : [`or add it to a patch: patchq refresh ${word} ${add} --into ${shellWord(last)}`];
  const hint = [`make a patch of one with: patchq new ${word} -m ${shellWord(`Add ${path}`)} ${add}`, ...into].join(
    "\n",
  );
  session.warn("untracked", `untracked files were left out: ${listPaths(untracked)}`, { hint });
}
