import fs from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { fromText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { shellWord } from "../base/text.js";
import { writeCommits } from "../git/commits.js";
import { linkObjects } from "../git/link.js";
import { createRepository, gitDirOf, isRepository, revParse, setRefs } from "../git/repository.js";
import { git } from "../git/run.js";
import type { Revision } from "../project/upstream.js";
import { draftOf, listFolder, readBytes } from "../system/files.js";
import type { Session } from "./session.js";
import { commitOf, type Layer } from "./snapshot.js";

/** Writes the queue as commits on a branch of the checkout or another repository, and returns how to see it. */
export async function writeBranch(
  { upstream, name, project, manifest }: Session,
  pin: Revision,
  layers: Layer[],
  options: { cwd?: string; output?: string; branch?: string; force?: boolean },
): Promise<string> {
  const { cwd = ".", output, branch = `${name}-patches` } = options;
  const repository = output === undefined ? project.path(manifest.tree) : resolve(cwd, output);
  const ref = `refs/heads/${branch}`;
  await git(["check-ref-format", ref]).catch(() =>
    Promise.reject(new PatchqError("usage", `${branch} cannot be a branch's name`)),
  );
  const isNew = listFolder(repository).every((entry) => entry === draftOf(".git"));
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
  const gitDir = resolve(found, (readBytes(join(found, "commondir")) ?? "").trim());
  if (!(await isWhole(gitDir, pin.root))) {
    await upstream.cache.complete(pin.tree.id, pin.commit.id);
    await upstream.cache.locked(async () => linkObjects(upstream.cache.gitDir, gitDir, pin.root));
  }
  const tip = (await writeCommits(gitDir, pin.root, layers.map(commitOf))).at(-1)?.commit ?? pin.root;
  const now = await revParse(gitDir, ref);
  if (now && now !== tip && (!options.force || readBytes(join(found, "HEAD")) === `ref: ${fromText(ref)}\n`)) {
    throw new PatchqError("exists", `the branch ${branch} exists`, {
      hint: "name another with --branch, or, unless it is checked out, move it with --force",
    });
  }
  await setRefs(gitDir, { [fromText(ref)]: tip });
  return `see it with: git -C ${shellWord(relative(cwd, repository) || ".")} log ${shellWord(branch)} --`;
}

/** An export that was cut short may have left the commit without its files, or without the mark that ends its history. */
async function isWhole(gitDir: string, commit: string): Promise<boolean> {
  // With --missing, newer git also passes over a commit that is not there at all.
  if (!(await revParse(gitDir, commit))) return false;
  const args = ["rev-list", "--objects", "--quiet", "--missing=allow-promisor", commit, "--not", "--all", "--"];
  return git(args, { gitDir }).then(
    () => true,
    () => false,
  );
}
