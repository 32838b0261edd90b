import fs from "node:fs";
import { fromText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { unfinishedOperation } from "../git/repository.js";
import { stage } from "../host/commit.js";
import { Host } from "../host/host.js";
import { reopenMerged, reopenResolved } from "../host/reopen.js";
import type { TreeReport } from "../report/schema.js";
import type { Session } from "../session/session.js";
import type { FileWrite } from "../state/file-write.js";
import type { Plan } from "../state/plan.js";

/** A reference is a person's file, and is staged only if the merge wrote it or git has a conflict in it. */
export async function finishMerge(
  session: Session,
  { replaces = {} }: Plan,
  written: readonly FileWrite[],
): Promise<Partial<TreeReport>> {
  const references = [...new Set(session.manifest.references?.map(({ file }) => file))];
  const host = references.length > 0 ? await Host.of(session.project) : undefined;
  const own = Object.keys(replaces).filter((file) => !references.includes(file));
  const unmerged = (await host?.unmerged(references)) ?? [];
  await stageMerge(session, [...new Set([...own, ...written.map(({ path }) => path), ...unmerged])]);
  const next = `the result is staged; read it with: patchq review ${session.word}\nthen go on with git; see: git status`;
  return { outcome: "done", next };
}

/**
 * `git merge --abort` refuses to overwrite a file that git merged and that has changed since, as a pause changes the
 * vendored files. It does overwrite a file with a conflict. So that is what they become, until the result is staged.
 */
export async function releaseVendoredFiles({ project, manifest, workingCopy }: Session): Promise<void> {
  const host = workingCopy.isQueueOfCommits ? undefined : await Host.of(project);
  if (host) await reopenMerged(host, manifest.tree, (path) => !workingCopy.isKept(path));
}

/** Stages a merged queue and its tree in the host, which tells git that their conflicts are resolved. */
export async function stageMerge(session: Session, files: readonly string[]): Promise<void> {
  const { project, manifest, workingCopy, word } = session;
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

/** After `undo` has put git's files back, puts its index back too. Git would otherwise commit the result, and refuse to abort. */
export async function unstageMerge(session: Session, files: readonly string[]): Promise<void> {
  const host = await Host.of(session.project);
  if (!host || !unfinishedOperation(host.gitDir)) return;
  await stageMerge(session, files);
  await reopenResolved(host, [...files, session.manifest.tree]);
}

export function refuseMergeCommit(): never {
  throw new PatchqError("usage", "a merge's commit is git's to make, because it holds more than the queue", {
    hint: "leave --commit out; patchq stages its result, for: git commit",
  });
}
