import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { emptyFoldersOf } from "../archive/empty-folders.js";
import type { Bytes } from "../base/bytes.js";
import { toBuffer, toText } from "../base/bytes.js";
import { chunks, required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { type FileVersion, versionId } from "../base/version.js";
import { overlaps } from "../manifest/manifest.js";
import { Project, STATE } from "../manifest/project.js";
import type { TreeEntry } from "../objects/model.js";
import { readVersions } from "../objects/tree.js";
import { assertSafe, unsafeReason } from "../patch/path.js";
import type { QueueResult } from "../queue/replay-queue.js";
import { filesOf } from "../queue/replay-queue.js";
import { writesOf } from "../replay/files.js";
import type { Session } from "../session/session.js";
import { soundManifests } from "../session/trees.js";
import { WRITTEN_FILES_FORMAT } from "../state/formats.js";
import type { Stored } from "../state/record.js";
import { encodeRecord, readRecord } from "../state/record.js";
import { requireHeld } from "../system/file-system.js";
import { ifExists, remove, temporaryOf, writeAtomic } from "../system/files.js";
import { Folder } from "../system/folder.js";
import { withLock } from "../system/lock.js";
import { fillFolder } from "./lfs-files.js";

const RECORD = ".patchq-files";
const BATCH = 500;
/** In place of the size and time of a file that is about to be written. */
const DUE = "due";

type WrittenFile = Stored<typeof WRITTEN_FILES_FORMAT>["files"][number];

/** What to do with files that patchq did not write, where it must write. */
export type Overwrite = "refuse" | "save" | "discard";

/**
 * Makes a folder hold a queue's result as plain files, and says whether anything changed. Only files that change are
 * written, and the build's own are left alone. A run that was cut short is finished by the next one.
 */
export function writeBuildFolder(
  session: Session,
  result: QueueFiles,
  folder: string,
  overwrite: Overwrite,
): Promise<boolean> {
  fs.mkdirSync(folder, { recursive: true });
  return withLock(join(folder, `${RECORD}.lock`), () => writeFolder(session, result, folder, overwrite));
}

type QueueFiles = Pick<QueueResult, "target" | "results">;

async function writeFolder(
  session: Session,
  result: QueueFiles,
  folder: string,
  overwrite: Overwrite,
): Promise<boolean> {
  const { target, results } = result;
  const kept = keptFiles(session);
  const wanted = await filesOf(result);
  for (const [path, version] of kept) wanted.set(path, { mode: version.mode, id: versionId(version) });
  const record = readRecord(WRITTEN_FILES_FORMAT, join(folder, RECORD));
  if (record?.tree && record.tree !== session.name && overwrite === "refuse") {
    const hint = `choose another folder, or replace the files of ${record.tree} with --force`;
    throw new PatchqError("exists", `${folder} holds the files of ${record.tree}`, { hint });
  }
  const written = new Map(record?.files.map((file) => [file.path, file]));
  for (const path of [...wanted.keys(), ...written.keys()]) assertSafe(path);
  const paths = [...wanted.keys()];
  const way = `choose a folder that has these names, or leave files out with \`exclude\` in ${session.manifest.file}`;
  await requireHeld(
    { folder, shown: folder, hint: way },
    paths.filter((path) => !written.has(path)),
    () => paths,
  );
  const disk = new Folder(folder);
  // After a rename by case, the new name finds the file that was written under the old one.
  const asWritten = (path: Bytes): Bytes =>
    written.has(path) || !written.has(disk.spelling(path)) ? path : disk.spelling(path);
  const found = (path: Bytes): TreeEntry | undefined => {
    const known = written.get(path);
    return known?.stat === statOf(disk, path) ? known : disk.identify(path, known?.id, wanted.get(path)?.id);
  };
  const due = [...wanted].filter(([path, entry]) =>
    entry.mode === "160000" ? !disk.stat(path) : asWritten(path) !== path || !isSame(found(path), entry),
  );
  const gone = [...written.keys()].filter((path) => !wanted.has(path));

  const inTheWay = (path: Bytes): Bytes[] =>
    [disk.blocker(path) ?? [], disk.list(path, { withGit: true })].flat().map(asWritten);
  const replaced = [...new Set([...due.flatMap(([path]) => inTheWay(path)), ...gone.filter((path) => found(path))])];
  const foreign = replaced.filter((path) => !written.has(path) || found(path)?.id !== written.get(path)?.id);
  if (foreign.length > 0 && overwrite === "refuse") {
    const hint = "move them away, or run the command again with --force, which saves them first";
    throw new PatchqError("tree-edited", `${folder} has edits or files of its own in ${listPaths(foreign)}`, { hint });
  }
  await session.upstream.cache.complete(target.tree.id, target.commit.id);
  if (overwrite === "save") session.saveInTheWay(disk, foreign);
  for (const path of foreign) if (disk.stat(path)?.isDirectory()) remove(join(folder, toText(path)));
  disk.delete([...replaced, ...gone.filter((path) => written.get(path)?.stat === DUE).map(temporaryOf)]);
  const note = (root: string | undefined, statAt: (path: Bytes) => string): void => {
    const files = [...wanted].map(([path, { mode, id }]): WrittenFile => ({ path, mode, id, stat: statAt(path) }));
    writeAtomic(join(folder, RECORD), encodeRecord(WRITTEN_FILES_FORMAT, { tree: session.name, root, files }));
  };
  // What a run that fails has written must not be taken for the build's own.
  const isDue = new Set(due.map(([path]) => path));
  if (due.length > 0) note(record?.root, (path) => (isDue.has(path) ? DUE : statOf(disk, path)));

  const patched = new Map([
    ...results.flatMap(({ changes }) => writesOf(changes)).map(({ path, version }) => [path, version] as const),
    ...kept,
  ]);
  for (const batch of chunks(due, BATCH)) {
    const versions = await readVersions(
      target.tree.reader,
      batch.map(([path, entry]) => (patched.has(path) ? undefined : entry)),
    );
    for (const [index, [path]] of batch.entries()) {
      disk.write(path, required(patched.get(path) ?? versions[index]));
    }
  }
  const writes = [...patched].map(([path, version]) => ({ path, version }));
  const filled = await fillFolder(session, target.root, async () => writes, folder);
  // One time for all, so that make finds no generated file older than its source.
  const now = new Date();
  const change = { from: record?.root, to: target.root, written: due.map(([path]) => path) };
  for (const path of session.upstream.source.filesToTouch(change, [...wanted.keys()]))
    fs.lutimesSync(Buffer.concat([Buffer.from(`${folder}/`), toBuffer(path)]), now, now);
  for (const path of emptyFoldersOf(session.upstream.cache, target.root)) {
    if (!unsafeReason(path) && disk.blocker(path) === undefined && !disk.stat(path))
      disk.write(path, { mode: "160000", data: "" });
  }
  note(target.root, (path) => statOf(disk, path));
  return due.length + gone.length + filled.length > 0;
}

/** The host's own files in the tree, such as its build files, are part of what a build expects there. */
function keptFiles({ manifest, workingCopy }: Session): Map<Bytes, FileVersion> {
  const tree = new Folder(workingCopy.worktree.folder);
  const paths = manifest.keep.length > 0 ? tree.list().filter(workingCopy.isKept) : [];
  return new Map(paths.flatMap((path) => [tree.read(path) ?? []].flat().map((version) => [path, version])));
}

function isSame(a: TreeEntry | undefined, b: TreeEntry): boolean {
  return a?.id === b.id && a.mode === b.mode;
}

function statOf(disk: Folder, path: Bytes): string {
  const stat = disk.stat(path);
  return `${stat?.size} ${stat?.ctimeMs} ${stat?.ino}`;
}

/** The folder may not be, hold or lie in anything that a manifest names. */
export function requireApart({ project }: Session, folder: string): void {
  const [root, real] = [realPath(project.root), realPath(folder)];
  const inside = new Project(root).relative(real);
  const places = ["manifests", STATE, ".git", ...soundManifests(project).flatMap(({ tree, folder }) => [tree, folder])];
  const holdsProject = new Project(real).relative(root) !== undefined;
  const clash = holdsProject ? "the project" : places.find((place) => inside !== undefined && overlaps(inside, place));
  if (clash) throw new PatchqError("usage", `--into needs a folder of its own, and ${folder} overlaps ${clash}`);
}

/** With symlinks resolved, also where the last folders do not exist yet. */
function realPath(path: string): string {
  const real = ifExists(() => fs.realpathSync(path));
  return real ?? (dirname(path) === path ? path : join(realPath(dirname(path)), basename(path)));
}
