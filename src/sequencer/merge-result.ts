import fs from "node:fs";
import { fromText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { stage } from "../host/commit.js";
import { Host } from "../host/host.js";
import { assertUnchanged } from "../queue/inputs.js";
import type { Session } from "../session/session.js";
import { type FileWrite, writeOver } from "../state/file-write.js";
import type { MergeFields } from "../state/plan.js";
import { readBytes } from "../system/files.js";

/** A merge's writes go over the files that git left, and not over the merged ones that its session reads. */
export function overGitsFiles(session: Session, { onDisk }: MergeFields, writes: readonly FileWrite[]): FileWrite[] {
  const disk = session.onDisk();
  assertUnchanged(disk, onDisk);
  const contents = new Map(Object.keys(onDisk).map((path) => [path, readBytes(session.project.path(path))]));
  for (const { path, after } of writes) contents.set(path, after?.data);
  return [...contents].flatMap(([path, data]) => writeOver(disk.project, path, data));
}

/** Stages a merged queue and its tree in the host, which tells git that their conflicts are resolved. */
export async function stageMerge(session: Session, files: readonly string[]): Promise<void> {
  const { project, manifest, workingCopy, word } = session.onDisk();
  const host = await Host.of(project);
  if (!host) return;
  try {
    const { paths, forced, strays, exact } = await workingCopy.hostPaths();
    // The host's own files in the tree may have conflicts of their own.
    const own = paths.length > 0 && manifest.keep.length > 0 ? await host.tracked(manifest.tree) : [];
    const kept = own.filter(workingCopy.isKept).map((path) => `${fromText(manifest.tree)}/${path}`);
    const indexed = new Set(await host.indexed([...files]));
    const staged = files.filter((file) => indexed.has(file) || fs.existsSync(project.path(file)));
    const added = { paths, forced: [...forced, ...staged.map(fromText)], strays: [...strays, ...kept], exact };
    await stage(host, added, session.warnings);
  } catch (thrown) {
    const message = `the queues are merged, but the result was not staged\n${(thrown as Error).message}`;
    throw new PatchqError("git-failed", message, { hint: `try again with: patchq merge ${word}` });
  }
}

/** A reference is a person's file, and is staged only if the merge wrote it or git has a conflict in it. */
export async function filesToStage(
  session: Session,
  { onDisk }: MergeFields,
  writes: readonly FileWrite[],
): Promise<string[]> {
  const references = [...new Set(session.manifest.references?.map(({ file }) => file))];
  const host = references.length > 0 ? await Host.of(session.project) : undefined;
  const own = Object.keys(onDisk).filter((file) => !references.includes(file));
  return [...new Set([...own, ...writes.map(({ path }) => path), ...((await host?.unmerged(references)) ?? [])])];
}
