import fs from "node:fs";
import { join, resolve } from "node:path";
import { type Bytes, fromText, toText } from "../base/bytes.js";
import { getOrCreate } from "../base/collections.js";
import { ifExists, listFiles, listFolder, move, readBytes, remove, temporaryOf, writeAtomic } from "../system/files.js";
import { importPath } from "./commits.js";
import { findObjects } from "./objects.js";
import { git, gitSync } from "./run.js";

/** Whatever upstream's own .gitattributes ask for, files keep upstream's bytes. */
const KEEP_BYTES = "* -text -eol -ident -filter -working-tree-encoding\n";

const UNFINISHED = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase or am",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  BISECT_LOG: "bisect",
};

/** The repository of a checkout: its `.git` folder, or the one that its `.git` file names. */
export function gitDirOf(folder: string): string {
  const dotGit = join(folder, ".git");
  if (!ifExists(() => fs.statSync(dotGit).isFile())) return dotGit;
  return resolve(
    folder,
    toText(readBytes(dotGit) ?? "")
      .replace(/^gitdir:/, "")
      .trim(),
  );
}

export function isRepository(gitDir: string): boolean {
  return fs.existsSync(join(gitDir, "HEAD"));
}

/** A command inspects a tree while it writes the tree's commits, and both may find that it has no repository. */
const beingCreated = new Map<string, Promise<void>>();

/** Makes an empty repository, whole or not at all. */
export function createRepository(gitDir: string): Promise<void> {
  return getOrCreate(beingCreated, gitDir, () => create(gitDir).finally(() => beingCreated.delete(gitDir)));
}

async function create(gitDir: string): Promise<void> {
  if (fs.existsSync(join(gitDir, "objects"))) {
    // Even a damaged repository may hold the user's commits, so it is kept.
    if (!isRepository(gitDir)) writeAtomic(join(gitDir, "HEAD"), "ref: refs/heads/patchq\n");
    keepBytes(gitDir);
    return;
  }
  const temporary = temporaryOf(gitDir);
  remove(temporary);
  await git(["init", "--quiet", "--bare", "--template=", "--initial-branch=patchq", temporary], { writes: true });
  const settings = "bare = false\n\tlogallrefupdates = true\n\tautocrlf = false";
  writeAtomic(join(temporary, "config"), (readBytes(join(temporary, "config")) ?? "").replace("bare = true", settings));
  keepBytes(temporary);
  remove(gitDir);
  move(temporary, gitDir);
}

/** Written by hand, so that no template or default of the user's shapes it. */
export function writeBareRepository(gitDir: string): void {
  for (const folder of ["objects/pack", "refs"]) fs.mkdirSync(join(gitDir, folder), { recursive: true });
  writeAtomic(join(gitDir, "HEAD"), "ref: refs/heads/none\n");
  writeAtomic(
    join(gitDir, "config"),
    "[core]\nrepositoryformatversion = 1\nbare = true\n[fastimport]\nunpackLimit = 0\n",
  );
}

export function keepBytes(gitDir: string): void {
  const attributes = readBytes(join(gitDir, "info", "attributes")) ?? "";
  if (!attributes.includes(KEEP_BYTES)) writeAtomic(join(gitDir, "info", "attributes"), KEEP_BYTES + attributes);
}

/** Takes files of Git LFS out of `keepBytes`, so that the user's git sees their content as their pointers. */
export function leaveToLfs(gitDir: string, paths: readonly Bytes[]): void {
  const file = join(gitDir, "info", "attributes");
  const attributes = readBytes(file) ?? "";
  if (!attributes.includes(KEEP_BYTES)) return;
  const known = new Set(attributes.split("\n"));
  const lines = paths.map((path) => `${importPath(`/${path.replace(/[*?[\\]/g, "\\$&")}`)} filter=lfs`);
  writeAtomic(file, [attributes.replace(/\n$/, ""), ...lines.filter((line) => !known.has(line)), ""].join("\n"));
}

/** Where a ref, or `HEAD`, points. Git is asked, because only it can read every way of storing refs. */
function readRef(gitDir: string, name: string): string | undefined {
  if (!isRepository(gitDir)) return undefined;
  return gitSync(["rev-parse", "--quiet", "--verify", "--end-of-options", name], gitDir) || undefined;
}

/** The branches that are checked out in any worktree of a repository, by their full names. */
export async function checkedOutBranches(gitDir: string): Promise<string[]> {
  const fields = toText(await git(["worktree", "list", "--porcelain", "-z"], { gitDir })).split("\0");
  return fields.flatMap((field) => /^branch (.*)$/s.exec(field)?.[1] ?? []);
}

export async function revParse(gitDir: string, revision: string): Promise<string | undefined> {
  return (await tipsOf(gitDir, [revision]))[0];
}

/** The commits that these refs point at. A ref that does not exist is left out. */
export async function tipsOf(gitDir: string, refs: readonly string[]): Promise<string[]> {
  const names = refs.flatMap((ref) => (ref.includes("\n") ? [] : [fromText(`${ref}^{commit}`)]));
  return (await findObjects(gitDir, names)).flatMap((found) => found?.id ?? []);
}

/** Sets refs, and deletes those given as null. `HEAD` is set to a branch by name or detached at a commit. */
export async function setRefs(gitDir: string, refs: Record<string, string | null>): Promise<void> {
  const { HEAD: head, ...others } = refs;
  const toBranch = head?.startsWith("refs/");
  const input = Object.entries(toBranch ? others : refs)
    .map(([name, id]) => `option no-deref\n${id ? `update ${name} ${id}` : `delete ${name}`}\n`)
    .join("");
  // Git cannot update a ref that a power cut left empty.
  const config = ["core.fsync=reference"];
  if (input) await git(["update-ref", "-m", "patchq", "--stdin"], { gitDir, input, config, writes: true });
  if (head && toBranch && readBytes(join(gitDir, "HEAD")) !== `ref: ${head}\n`) {
    await git(["symbolic-ref", "-m", "patchq", "HEAD", head], { gitDir, config, writes: true });
  }
}

/** The commits in `base..tip`, oldest first. */
export async function listCommits(gitDir: string, base: string, tip: string): Promise<string[]> {
  const output = await git(["rev-list", "--topo-order", "--reverse", tip, `^${base}`, "--"], { gitDir });
  return output.split("\n").filter(Boolean);
}

export function unfinishedOperation(gitDir: string): string | undefined {
  // With reftable, some of these are refs and have no file.
  const hasReftable = fs.existsSync(join(gitDir, "reftable"));
  const isThere = (name: string): boolean =>
    fs.existsSync(join(gitDir, name)) || (hasReftable && name.endsWith("_HEAD") && readRef(gitDir, name) !== undefined);
  return Object.entries(UNFINISHED).find(([name]) => isThere(name))?.[1];
}

/** Call this only after a git that patchq started was killed: other locks may be in use. */
export function clearGitLocks(gitDir: string): void {
  const refs = ["refs", "reftable"].flatMap((top) => listFiles(join(gitDir, top)).map((name) => `${top}/${name}`));
  for (const name of [...listFolder(gitDir), ...refs]) if (name.endsWith(".lock")) remove(join(gitDir, name));
}
