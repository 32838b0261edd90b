import fs from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { PatchqError } from "../../base/error.js";
import { shellWord } from "../../base/text.js";
import { writeCommits } from "../../git/commits.js";
import { checkedOutBranches, createRepository, gitDirOf, isRepository, revParse } from "../../git/repository.js";
import { git } from "../../git/run.js";
import { withScratchRepository } from "../../git/scratch.js";
import { assertSha1, copyObjects, giveCommit, hasCommit } from "../../git/transfer.js";
import { locate } from "../../manifest/location.js";
import type { Session } from "../../session/session.js";
import { listFolder, temporaryOf } from "../../system/files.js";
import { commitOf, type PatchCommit } from "../../tree/snapshot.js";
import type { Revision } from "../../upstream/source.js";

/** Writes the queue as commits on a branch of the checkout or another repository, and returns a hint for viewing it. */
export async function writeBranch(
  { upstream, name, project, manifest }: Session,
  pin: Revision,
  patches: PatchCommit[],
  options: { cwd?: string; output?: string; branch?: string; force?: boolean },
): Promise<string> {
  const { cwd = ".", output, branch = `${name}-patches` } = options;
  const repository = output === undefined ? project.path(manifest.tree) : resolve(cwd, output);
  const ref = `refs/heads/${branch}`;
  await git(["check-ref-format", ref]).catch(() =>
    Promise.reject(new PatchqError("usage", `${branch} cannot be a branch's name`)),
  );
  const isNew = listFolder(repository).every((entry) => entry === temporaryOf(".git"));
  const found = isRepository(repository) ? repository : gitDirOf(repository);
  if (output === undefined && !isRepository(found))
    throw new PatchqError("usage", "there is no checkout to put the branch in", {
      hint: "name a repository with --output DIR",
    });
  if (!isNew && !isRepository(found))
    throw new PatchqError("usage", `${repository} is neither a git repository nor empty`);
  if (isNew) {
    fs.mkdirSync(dirname(found), { recursive: true });
    await createRepository(found);
  }
  const isCheckedOut = !isNew && (await checkedOutBranches(found)).includes(ref);
  await assertSha1(found);
  const { cache } = upstream;
  const url = manifest.repo ? locate(project, manifest.repo) : upstream.url;
  await withScratchRepository(cache.gitDir, pin.root, async (scratch) => {
    const tip = (await writeCommits(scratch, pin.root, patches.map(commitOf))).at(-1)?.commit ?? pin.root;
    const now = await revParse(found, ref);
    if (now === tip) return;
    if (isCheckedOut || (now && !options.force)) {
      const hint = `name another with --branch${isCheckedOut ? "" : ", or move it with --force"}`;
      throw new PatchqError("exists", `the branch ${branch} ${isCheckedOut ? "is checked out" : "exists"}`, { hint });
    }
    if (!(await hasCommit(found, pin.root))) {
      await cache.complete(pin.tree.id, pin.commit.id);
      await giveCommit(found, pin.root, { gitDir: scratch, upstream: cache.remote(url) });
    }
    await copyObjects(scratch, found, [tip, `^${pin.root}`]);
    // Unlike update-ref, this also refuses a branch that a worktree is rebasing or bisecting.
    await git(["branch", "--no-track", ...(now ? ["--force"] : []), "--", branch, tip], {
      gitDir: found,
      writes: true,
    });
  });
  return `see it with: git -C ${shellWord(relative(cwd, repository) || ".")} log ${shellWord(branch)} --`;
}

/** Whether a repository has the commit that the pinned archive was made from. */
export async function isCloneOfOrigin({ upstream, manifest }: Session, repository: string): Promise<boolean> {
  const gitDir = isRepository(repository) ? repository : gitDirOf(repository);
  const commit = isRepository(gitDir) && (await upstream.source.origin?.(manifest.pin).catch(() => undefined));
  return Boolean(commit && (await revParse(gitDir, commit)));
}
