// Gives a tree's repository upstream's files. The tree itself is not touched.
import fs from "node:fs";
import { cutHistoryAt, linkObjects } from "../cache/link.js";
import { readCommits } from "../git/reader.js";
import { createRepository, isRepository } from "../git/repository.js";
import { writeAtomic } from "../system/files.js";
import type { Revision } from "../upstream/source.js";
import type { Upstream } from "../upstream/upstream.js";
import type { WorkingCopy } from "./working-copy.js";

/** A folder of the repository, with an empty file for each revision that it has whole. */
const SUPPLIED = "patchq-supplied";

/** Gives the tree's repository every file of a revision, making the repository if need be. */
export async function provideRevision(
  workingCopy: WorkingCopy,
  upstream: Upstream,
  { root, tree, commit }: Revision,
): Promise<void> {
  const { worktree } = workingCopy;
  const { gitDir } = worktree;
  if (hasRevision(workingCopy, root) && isRepository(gitDir) && (await worktree.has(root))) return;
  await upstream.cache.complete(tree.id, commit.id);
  await workingCopy.prepareRepository(!fs.existsSync(`${gitDir}/${SUPPLIED}`));
  fs.mkdirSync(worktree.folder, { recursive: true });
  const isNew = !fs.existsSync(`${gitDir}/objects`);
  await createRepository(gitDir);
  // Git then need not be asked whether this is a full clone.
  if (isNew) cutHistoryAt(gitDir, root);
  await linkCache(workingCopy, upstream, root);
  writeAtomic(`${gitDir}/${SUPPLIED}/${root}`, "");
}

export function hasRevision({ worktree }: WorkingCopy, commit: string): boolean {
  return fs.existsSync(`${worktree.gitDir}/${SUPPLIED}/${commit}`);
}

/** Gives the tree's repository all that the cache has by now, from which the cache can be refilled. */
export function linkCache({ worktree }: WorkingCopy, { cache }: Upstream, root: string): Promise<void> {
  return cache.reading(() => linkObjects(cache.gitDir, worktree.gitDir, root));
}

/** A checkout that patchq has written. Adding objects to its repository disturbs no inspection, so the two may overlap. */
export function isCheckedOut(workingCopy: WorkingCopy): boolean {
  const { isQueueOfCommits, worktree } = workingCopy;
  return isQueueOfCommits && isRepository(worktree.gitDir) && workingCopy.snapshot() !== undefined;
}

/** The commit that holds all of an archive, if the tree was last written from that. */
export async function unpackedCommit(workingCopy: WorkingCopy, checksum: string): Promise<string | undefined> {
  const snapshot = workingCopy.snapshot();
  const [root] = snapshot?.pin.id === checksum ? await readCommits(workingCopy.worktree.reader, [snapshot.root]) : [];
  // A commit made of only the vendored part names no checksum.
  return root?.body.startsWith("sha256 ") ? root.id : undefined;
}
