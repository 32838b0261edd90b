import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { addressOf } from "../base/address.js";
import { fromText, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { hashOf } from "../base/hash.js";
import { redact } from "../base/text.js";
import { clearGitLocks, writeBareRepository } from "../git/repository.js";
import { git } from "../git/run.js";
import { whileInUse } from "../system/busy.js";
import { callContext } from "../system/call-context.js";
import {
  errnoOf,
  ifExists,
  ifPossible,
  listFiles,
  listFolder,
  readBytes,
  remove,
  removePacks,
  writeAtomic,
} from "../system/files.js";
import { type LockEvents, withLock } from "../system/lock.js";
import { FROM_UPSTREAM, listPacks, markNewPacks, originOf } from "./link.js";

const DELETED = ".deleted";
const MOST_PACKS = 50;
const SMALL_PACK_BYTES = 16 << 20;

export interface CacheEntry {
  upstream: string;
  path: string;
  bytes: number;
  /** ISO 8601. */
  lastUsed: string;
}

export function cacheRoot(): string {
  const { cacheDir } = callContext();
  if (cacheDir) return cacheDir;
  const { PATCHQ_CACHE, XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  if (PATCHQ_CACHE) return resolve(PATCHQ_CACHE);
  if (process.platform === "win32") return join(LOCALAPPDATA || join(homedir(), "AppData", "Local"), "patchq");
  if (process.platform === "darwin") return join(homedir(), "Library", "Caches", "patchq");
  return join(XDG_CACHE_HOME || join(homedir(), ".cache"), "patchq");
}

/** The bare repository that caches one upstream. */
export function cacheFolder(upstream: string): string {
  const name = redact(addressOf(upstream)).replace(/\W+/g, "-").slice(-40).replace(/^-/, "");
  return join(cacheRoot(), "git", `${name}-${hashOf(redact(addressOf(upstream))).slice(0, 12)}`);
}

export function withCacheLock<T>(gitDir: string, work: () => Promise<T>, events?: LockEvents): Promise<T> {
  return withLock(`${gitDir}.lock`, work, events);
}

/** Makes the repository if need be. */
export async function prepareCache(gitDir: string, upstream: string): Promise<void> {
  const label = join(gitDir, "description");
  if (!fs.existsSync(label)) {
    if (isReadOnly(gitDir)) throw readOnlyError(gitDir);
    await withCacheLock(gitDir, async () => {
      if (fs.existsSync(label)) return;
      writeBareRepository(gitDir);
      writeAtomic(join(gitDir, "generation"), randomUUID());
      writeAtomic(label, fromText(redact(addressOf(upstream))));
    });
  }
  // A read-only cache still serves; only pruning wants the date.
  ifPossible(() => fs.utimesSync(label, new Date(), new Date()));
}

/** A cache may be mounted read-only, or belong to another user. Its lock lies beside it, so both folders count. */
export function isReadOnly(gitDir: string): boolean {
  return [dirname(gitDir), gitDir].some((folder) => {
    try {
      fs.accessSync(folder, fs.constants.W_OK);
      return false;
    } catch (thrown) {
      return ["EROFS", "EACCES", "EPERM"].includes(errnoOf(thrown) ?? "");
    }
  });
}

export function readOnlyError(gitDir: string): PatchqError {
  return new PatchqError("io", `the cache ${gitDir} is read-only, and lacks something that this command needs`, {
    hint: "run the same command once where the cache can be written, or set PATCHQ_CACHE to another folder",
  });
}

export function generationOf(gitDir: string): string | undefined {
  return readBytes(join(gitDir, "generation"));
}

/** Under the lock: clears what a killed git left, and joins small packs, of which every fetch adds one. */
export async function tidyCache(gitDir: string): Promise<void> {
  const packFolder = join(gitDir, "objects", "pack");
  clearGitLocks(gitDir);
  for (const name of listFolder(packFolder)) if (/^tmp_|\.keep$/.test(name)) remove(join(packFolder, name));
  const small = listPacks(gitDir).filter(
    (pack) => fs.statSync(join(packFolder, `${pack}.pack`)).size < SMALL_PACK_BYTES,
  );
  if (small.length <= MOST_PACKS) return;
  // Upstream's own packs are kept apart from the others, since only they may be linked into any tree.
  const isOwn = (pack: string): boolean => originOf(gitDir, pack) === FROM_UPSTREAM;
  const [own, others] = [small.filter(isOwn), small.filter((pack) => !isOwn(pack))];
  await joinPacks(gitDir, others);
  await joinPacks(gitDir, own, FROM_UPSTREAM);
}

async function joinPacks(gitDir: string, packs: readonly string[], origin?: string): Promise<void> {
  if (packs.length < 2) return;
  const packFolder = join(gitDir, "objects", "pack");
  let input = "";
  for (const pack of packs) {
    const index = await git(["show-index"], { gitDir, input: readBytes(join(packFolder, `${pack}.idx`)) });
    input += index.replace(/^\d+ (\w+).*$/gm, "$1");
  }
  const earlier = listPacks(gitDir);
  const joined = `pack-${(await git(["pack-objects", "-q", join(packFolder, "pack")], { gitDir, input, writes: true })).trim()}`;
  fs.writeFileSync(join(packFolder, `${joined}.promisor`), "");
  if (origin) markNewPacks(gitDir, earlier, origin);
  for (const pack of packs.filter((pack) => pack !== joined)) {
    for (const ending of ["idx", "pack", "rev", "promisor"]) await removePacks(join(packFolder, `${pack}.${ending}`));
  }
}

export function listCaches(): CacheEntry[] {
  const parent = join(cacheRoot(), "git");
  return listFolder(parent)
    .filter((name) => /^[\w-]*-[0-9a-f]{12}$/.test(name))
    .map((name) => {
      const path = join(parent, name);
      const label = join(path, "description");
      const sizes = listFiles(path).map((file) => ifExists(() => fs.lstatSync(join(path, file)).size) ?? 0);
      return {
        upstream: toText(readBytes(label) ?? name),
        path,
        bytes: sizes.reduce((sum, size) => sum + size, 0),
        lastUsed: (ifExists(() => fs.statSync(label).mtime) ?? new Date(0)).toISOString(),
      };
    });
}

/** Deletes a cache in one step, since a part of one would vouch for objects that are gone. */
export function deleteCache(gitDir: string): Promise<void> {
  return withCacheLock(gitDir, async () => {
    const doomed = gitDir + DELETED;
    remove(doomed);
    await whileInUse(() => ifExists(() => fs.renameSync(gitDir, doomed)));
    remove(doomed);
  });
}

/** Removes what deletions that were cut short left behind. */
export async function finishDeletions(): Promise<void> {
  const parent = join(cacheRoot(), "git");
  for (const name of listFolder(parent).filter((name) => name.endsWith(DELETED))) {
    await withCacheLock(join(parent, name.slice(0, -DELETED.length)), async () => remove(join(parent, name)));
  }
}
