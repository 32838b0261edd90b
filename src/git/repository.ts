import fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { toText } from "../base/bytes.js";
import { ifExists, listFiles, listFolder, readBytes, remove, writeAtomic } from "../system/files.js";
import { git } from "./run.js";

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

/** Makes an empty repository, whole or not at all. */
export async function createRepository(gitDir: string): Promise<void> {
  if (!isRepository(gitDir)) {
    const draft = join(dirname(gitDir), ".patchq-draft");
    remove(draft);
    await git(["init", "--quiet", "--template=", "--initial-branch=patchq", draft], { writes: true });
    fs.appendFileSync(join(draft, ".git", "config"), "[core]\n\tautocrlf = false\n");
    remove(gitDir);
    fs.renameSync(join(draft, ".git"), gitDir);
  }
  remove(join(dirname(gitDir), ".patchq-draft"));
  const attributes = readBytes(join(gitDir, "info", "attributes")) ?? "";
  if (!attributes.includes(KEEP_BYTES)) writeAtomic(join(gitDir, "info", "attributes"), KEEP_BYTES + attributes);
}

export async function revParse(gitDir: string, revision: string): Promise<string | undefined> {
  const args = ["rev-parse", "--quiet", "--verify", "--end-of-options", `${revision}^{commit}`];
  return (await git(args, { gitDir, allow: [1] })).trim() || undefined;
}

/** Sets refs, and deletes those given as null. `HEAD` is set to a branch by name or detached at a commit. */
export async function setRefs(gitDir: string, refs: Record<string, string | null>): Promise<void> {
  const { HEAD: head, ...others } = refs;
  const toBranch = head?.startsWith("refs/");
  const input = Object.entries(toBranch ? others : refs)
    .map(([name, id]) => `option no-deref\n${id ? `update ${name} ${id}` : `delete ${name}`}\n`)
    .join("");
  if (input) await git(["update-ref", "-m", "patchq", "--stdin"], { gitDir, input, writes: true });
  if (head && toBranch && readBytes(join(gitDir, "HEAD")) !== `ref: ${head}\n`) {
    await git(["symbolic-ref", "-m", "patchq", "HEAD", head], { gitDir, writes: true });
  }
}

/** The commits in `base..tip`, oldest first. */
export async function listCommits(gitDir: string, base: string, tip: string): Promise<string[]> {
  const output = await git(["rev-list", "--topo-order", "--reverse", tip, `^${base}`, "--"], { gitDir });
  return output.split("\n").filter(Boolean);
}

export function unfinishedOperation(gitDir: string): string | undefined {
  return Object.entries(UNFINISHED).find(([name]) => fs.existsSync(join(gitDir, name)))?.[1];
}

/** Only after an interrupted transaction, when these are known to be its own. */
export function clearGitLocks(gitDir: string): void {
  const refs = listFiles(join(gitDir, "refs")).map((name) => `refs/${name}`);
  for (const name of [...listFolder(gitDir), ...refs]) if (name.endsWith(".lock")) remove(join(gitDir, name));
}

/** Moves aside the packs that are damaged, as those shared with a damaged cache are, and says whether there were any. */
export async function setAsideBrokenPacks(gitDir: string): Promise<boolean> {
  let found = false;
  const folder = join(gitDir, "objects", "pack");
  for (const index of listFolder(folder).filter((name) => name.endsWith(".idx"))) {
    const pack = index.replace(/idx$/, "pack");
    const isSound = await git(["index-pack", "--verify", join(folder, pack)], { gitDir }).then(
      () => true,
      () => false,
    );
    if (isSound) continue;
    found = true;
    fs.mkdirSync(join(gitDir, "broken-packs"), { recursive: true });
    for (const name of [index, pack])
      ifExists(() => fs.renameSync(join(folder, name), join(gitDir, "broken-packs", name)));
  }
  return found;
}
