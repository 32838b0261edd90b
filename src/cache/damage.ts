// Finds out whether a repository is damaged, by looking at it. What a failed command printed is no evidence.

import { createHash } from "node:crypto";
import fs from "node:fs";
import { basename, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { brokenLooseObjects } from "../git/loose.js";
import { succeeds } from "../git/run.js";
import { whileInUse } from "../system/busy.js";
import { ifExists, listFolder, readBytes } from "../system/files.js";

const CHECKSUM_BYTES = 20;

/** Under the cache's lock: whether it has garbled something, or lacks something that its refs and marks promise. */
export async function isCacheDamaged(gitDir: string): Promise<boolean> {
  if ((await brokenObjectFiles(gitDir)).length > 0) return true;
  const marks = join(gitDir, "marks");
  const written = listFolder(marks)
    .filter((name) => /^(archive-|view-|parts-)\w+$/.test(name))
    .flatMap((name) => readBytes(join(marks, name))?.split(" ") ?? []);
  if (!written.every(isId)) return true;
  const fetched = listFolder(join(gitDir, "refs", "commits")).filter(isId);
  const isSound =
    (await succeeds(["rev-list", "--quiet", "--all"], { gitDir })) &&
    (await hasObjects(gitDir, [...fetched, ...written], ["--filter=blob:none"])) &&
    (await hasObjects(gitDir, listFolder(join(marks, "complete")).filter(isId)));
  return !isSound;
}

/** Whether a repository has these commits or trees, and all that is in them. */
export function hasObjects(gitDir: string, ids: readonly string[], flags: string[] = []): Promise<boolean> {
  const input = ids.map((id) => `${id}\n`).join("");
  return succeeds(["rev-list", "--objects", "--quiet", "--no-walk", ...flags, "--stdin"], { gitDir, input });
}

/** Moves aside what is damaged, as packs shared with a damaged cache are. */
export async function setAsideBrokenObjects(gitDir: string): Promise<void> {
  const aside = join(gitDir, "broken-packs");
  const broken = await brokenObjectFiles(gitDir);
  if (broken.length > 0) fs.mkdirSync(aside, { recursive: true });
  for (const path of broken) await whileInUse(() => ifExists(() => fs.renameSync(path, join(aside, basename(path)))));
}

/** The files of each pack, and the loose objects, that do not match their checksums. */
export async function brokenObjectFiles(gitDir: string): Promise<string[]> {
  const folder = join(gitDir, "objects", "pack");
  const broken = brokenLooseObjects(gitDir);
  for (const pack of listFolder(folder).flatMap((name) => /^(pack-\w+)\.idx$/.exec(name)?.[1] ?? [])) {
    const file = (ending: string): string => join(folder, `${pack}.${ending}`);
    if ((await endsInChecksum(file("idx"))) && (await endsInChecksum(file("pack")))) continue;
    broken.push(...["idx", "pack", "rev", "bitmap"].map(file));
  }
  return broken;
}

/** `git verify-pack` would unpack every object too, which is too slow to do after each failed fetch. */
async function endsInChecksum(path: string): Promise<boolean> {
  const size = ifExists(() => fs.statSync(path).size) ?? 0;
  if (size <= CHECKSUM_BYTES) return false;
  const hash = createHash("sha1");
  for await (const chunk of fs.createReadStream(path, { end: size - CHECKSUM_BYTES - 1 })) hash.update(chunk);
  return hash.digest().equals(await buffer(fs.createReadStream(path, { start: size - CHECKSUM_BYTES })));
}

function isId(text: string): boolean {
  return /^[0-9a-f]{40}$/.test(text);
}
