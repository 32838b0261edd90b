import fs from "node:fs";
import type { Bytes } from "../../base/bytes.js";
import { PatchqError } from "../../base/error.js";
import { foldersAbove, listPaths } from "../../base/paths.js";
import { type FileVersion, type KeptModes, trueMode } from "../../base/version.js";
import { gitDirOf, isRepository } from "../../git/repository.js";
import { Worktree } from "../../git/worktree.js";
import { keptByBoth } from "../../host/disk-settings.js";
import { Host } from "../../host/host.js";
import type { Manifest } from "../../manifest/manifest.js";
import { describeNew } from "../../manifest/names/naming.js";
import type { Project } from "../../manifest/project.js";
import { readVersions } from "../../objects/tree.js";
import type { Problem } from "../../report/schema.js";
import { modesKeptIn, requireHeld } from "../../system/file-system.js";
import { ifExists } from "../../system/files.js";
import { Folder } from "../../system/folder.js";
import { withRenames } from "../../tree/commit-changes.js";
import type { Upstream } from "../../upstream/upstream.js";
import { type Adopted, writtenPatches } from "./adopted.js";

/** An edited copy of upstream. Files that git ignores there are taken for build output. */
export async function adoptEdited(
  project: Project,
  manifest: Manifest,
  upstream: Upstream,
  folder: string,
): Promise<Adopted> {
  if (!ifExists(() => fs.statSync(folder).isDirectory()))
    throw new PatchqError("usage", `there is no folder ${folder}`);
  const { tree } = await upstream.revision(manifest.pin);
  const [expected, disk] = [await tree.files(), new Folder(folder)];
  const hint = "leave one of each pair out with --exclude";
  await requireHeld({ folder, shown: folder, hint }, [], () => [...expected.keys()]);
  const kept = await modesKeptFor(folder);
  const read = (path: Bytes): FileVersion | undefined => {
    const found = disk.read(path);
    return found && { ...found, mode: trueMode(found.mode, expected.get(path)?.mode, kept) };
  };
  const ignored = new Set(await ignoredIn(project, folder));
  // Where two spellings are one file, the disk's own is no second file.
  const known = new Set([...expected.keys()].map((path) => disk.spelling(path)));
  const isInSubmodule = (path: Bytes): boolean =>
    foldersAbove(path).some((above) => expected.get(above)?.mode === "160000");
  const unknown = disk.list().filter((path) => !known.has(path) && upstream.isVendored(path) && !ignored.has(path));
  const [filled, added] = [unknown.filter(isInSubmodule), unknown.filter((path) => !isInSubmodule(path))];
  const changed = [...expected].filter(([path, { mode, id }]) => {
    const found = mode === "160000" ? { mode, id } : disk.identify(path, id);
    return found?.id !== id || trueMode(found.mode, mode, kept) !== mode;
  });
  const before = await readVersions(
    tree.reader,
    changed.map(([, entry]) => entry),
  );
  const changes = withRenames([
    ...changed.map(([path], index) => ({ path, before: before[index], after: read(path) })),
    ...added.map((path) => ({ path, after: read(path) })),
  ]).filter((change) => change.before || change.after);
  const deleted = changes.filter((change) => !change.after).map((change) => change.path);
  const warnings: Problem[] = [];
  if (deleted.length > 0) {
    const hint = "if they were only left out, run patchq undo, and give --include or --exclude";
    warnings.push({ code: "deleted-files", message: `the patch deletes ${listPaths(deleted)}`, hint });
  }
  if (filled.length > 0) {
    const message = `upstream's submodules hold files that are in no patch: ${listPaths(filled)}`;
    warnings.push({ code: "submodule-files", message, hint: "to vendor them, run patchq undo, and give --submodules" });
  }
  return {
    patches: writtenPatches(project, manifest, [{ description: await describeNew(project, "Local changes"), changes }]),
    warnings,
  };
}

async function modesKeptFor(folder: string): Promise<KeptModes> {
  const user = await Host.find(folder);
  return keptByBoth(modesKeptIn(folder), await user?.settings());
}

async function ignoredIn(project: Project, folder: string): Promise<Bytes[]> {
  if (isRepository(gitDirOf(folder)))
    return new Worktree(gitDirOf(folder), folder).list(["--others", "--ignored", "--exclude-standard"]);
  const inside = project.relative(folder);
  const host = inside ? await Host.of(project) : undefined;
  if (!inside || !host) return [];
  const paths = await host.ignored(inside);
  // A host that ignores the whole folder says nothing about which of its files are build output.
  return paths.length < new Folder(folder).list().length ? paths : [];
}
