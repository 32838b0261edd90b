// Asks about the objects and refs of a repository other than the host. All who ask about one share a git process.
import fs from "node:fs";
import { join } from "node:path";
import type { Bytes } from "../base/bytes.js";
import { memoize } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { formatSize, LIMITS } from "../base/limits.js";
import { objectHash } from "../base/version.js";
import { callContext } from "../system/call-context.js";
import { ifPossible, listFolder } from "../system/files.js";
import type { BatchHeader } from "./batch.js";
import { CatFile } from "./cat-file.js";
import { git } from "./run.js";

interface Shared {
  catFile: CatFile;
  /** The files that its process may have read or mapped, as `filesOf` gives them. */
  files: string[];
}

/** A signal stops the processes that were started under it, so each library call that has one has its own. */
const sharedUnder = memoize((_signal: object) => new Map<string, Shared>());
const NO_SIGNAL = {};

/** The id, type and size of what each name stands for, if the repository has it. */
export function findObjects(gitDir: string, names: readonly Bytes[]): Promise<(BatchHeader | undefined)[]> {
  return names.length > 0 ? asking(gitDir, (catFile) => catFile.headers(names)) : Promise.resolve([]);
}

export async function missingObjects(gitDir: string, ids: readonly string[]): Promise<string[]> {
  const found = await findObjects(gitDir, ids);
  return ids.filter((_, index) => !found[index]);
}

/** Nothing for an object that the repository lacks. */
export function readObjects(gitDir: string, ids: readonly string[]): Promise<(Bytes | undefined)[]> {
  const admit = ({ id, size }: BatchHeader): void => {
    if (size <= LIMITS.fileBytes) return;
    throw new PatchqError("too-large", `upstream's file ${id} is over the limit of ${formatSize(LIMITS.fileBytes)}`);
  };
  // Git trusts a pack's index, and a garbled one makes it return the wrong object with no error.
  const take = ({ id, type, size }: BatchHeader, data: Buffer): Bytes => {
    if (objectHash(type, size).update(data).digest("hex") === id) return data.toString("latin1");
    throw new PatchqError("git-failed", `object ${id} is corrupt in ${gitDir}`);
  };
  return asking(gitDir, (catFile) => catFile.contents(ids, { admit, take }));
}

/** Lets go of a repository that is about to be deleted. */
export async function stopReading(gitDir: string): Promise<void> {
  await sharedNow().get(gitDir)?.catFile.close();
}

async function asking<T>(gitDir: string, question: (catFile: CatFile) => Promise<T>): Promise<T> {
  const [all, files] = [sharedNow(), filesOf(gitDir)];
  const known = all.get(gitDir);
  // Git would go on answering from a pack that was deleted, as when a cache is pruned or repaired.
  const shared = known?.files.every((file) => files.has(file)) ? known : start(all, gitDir);
  shared.files = [...files];
  try {
    return await question(shared.catFile);
  } finally {
    shared.files = [...new Set([...shared.files, ...filesOf(gitDir)])];
  }
}

function start(all: Map<string, Shared>, gitDir: string): Shared {
  const forget = (): void => {
    if (all.get(gitDir) === shared) all.delete(gitDir);
  };
  const shared: Shared = { catFile: new CatFile((args, more) => git(args, { ...more, gitDir }), forget), files: [] };
  all.set(gitDir, shared);
  return shared;
}

function sharedNow(): Map<string, Shared> {
  return sharedUnder(callContext().signal ?? NO_SIGNAL);
}

/** A line for a repository's settings and for each file of its packs, which differs once that is replaced. */
function filesOf(gitDir: string): Set<string> {
  const packs = listFolder(join(gitDir, "objects", "pack")).filter((name) => /^pack-\w+\.(pack|idx)$/.test(name));
  return new Set(
    ["config", ...packs.map((name) => `objects/pack/${name}`)].map((name) => {
      const stat = ifPossible(() => fs.statSync(join(gitDir, name), { throwIfNoEntry: false }));
      return `${name} ${stat?.ino} ${stat?.size} ${stat?.mtimeMs}`;
    }),
  );
}
