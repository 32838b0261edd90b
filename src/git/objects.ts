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

/** A repository's settings and packs. Each line differs once its file is replaced. */
interface Stored {
  /** Stays the same while `files` do, and takes less time to find. */
  summary: string;
  files: Set<string>;
}

interface Shared {
  catFile: CatFile;
  /** What its process may have read or mapped. */
  seen?: Stored;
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

function asking<T>(gitDir: string, question: (catFile: CatFile) => Promise<T>): Promise<T> {
  const all = sharedNow();
  const known = all.get(gitDir);
  const now = storedIn(gitDir, known?.seen);
  // Git would go on answering from a pack that was deleted, as when a cache is pruned or repaired.
  const isSound = now === known?.seen || [...(known?.seen?.files ?? [])].every((file) => now.files.has(file));
  const shared = known && isSound ? known : start(all, gitDir);
  shared.seen = now;
  return question(shared.catFile);
}

function start(all: Map<string, Shared>, gitDir: string): Shared {
  const forget = (): void => {
    if (all.get(gitDir) === shared) all.delete(gitDir);
  };
  const shared: Shared = { catFile: new CatFile((args, more) => git(args, { ...more, gitDir }), forget) };
  all.set(gitDir, shared);
  return shared;
}

function sharedNow(): Map<string, Shared> {
  return sharedUnder(callContext().signal ?? NO_SIGNAL);
}

function storedIn(gitDir: string, earlier?: Stored): Stored {
  const lineOf = (name: string): string => {
    const stat = ifPossible(() => fs.statSync(`${gitDir}/${name}`, { throwIfNoEntry: false }));
    return `${name} ${stat?.ino} ${stat?.size} ${stat?.mtimeMs}`;
  };
  const [config, folder] = [lineOf("config"), lineOf("objects/pack")];
  const names = listFolder(join(gitDir, "objects", "pack"));
  const summary = [config, folder, ...names].join();
  if (summary === earlier?.summary) return earlier;
  const packs = names.filter((name) => /^pack-\w+\.(pack|idx)$/.test(name));
  return { summary, files: new Set([config, ...packs.map((name) => lineOf(`objects/pack/${name}`))]) };
}
