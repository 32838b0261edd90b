// Gives a tree's repository its objects from the cache. A cache also holds what is not upstream's own, such as a fork's
// commits or another archive. So each pack's origin is recorded, and a pack of unknown origin is never linked.
import fs from "node:fs";
import { dirname, join } from "node:path";
import { assertSha1, copyObjects, hasCommit, hasFullHistory } from "../git/transfer.js";
import { errnoOf, listFolder, move, readBytes, remove, temporaryOf, writeAtomic } from "../system/files.js";

/** The origin of a pack that the cache's own upstream sent. An archive's pack has the archive's commit as its origin. */
export const FROM_UPSTREAM = "upstream";

/**
 * Gives a repository `commit` as a root of its history, with its files. Upstream's own packs are hard-linked, which
 * costs no space and, unlike alternates, outlives the cache. Of the other objects, only what the commit needs is copied.
 */
export async function linkObjects(from: string, to: string, commit: string): Promise<void> {
  const shallowFile = join(to, "shallow");
  const isFullClone = !fs.existsSync(shallowFile) && (await hasFullHistory(to));
  if (isFullClone) {
    await assertSha1(to);
    if (await hasCommit(to, commit)) return;
  }
  const packs = listPacks(from);
  const linked = packs.filter((pack) => [FROM_UPSTREAM, commit].includes(originOf(from, pack) ?? ""));
  // For git a pack exists once its index does, so the index goes last.
  for (const name of linked.flatMap((pack) => [`${pack}.pack`, `${pack}.idx`]))
    linkFile(join(from, "objects", "pack", name), join(to, "objects", "pack", name));
  const hasLoose = listFolder(join(from, "objects")).some((name) => name.length === 2);
  if (hasLoose || linked.length < packs.length) {
    const parts = readBytes(join(from, "marks", partsMark(commit)))?.split(" ") ?? [];
    await copyObjects(from, to, [commit, ...parts]);
  }
  cutHistoryAt(to, commit);
}

/** The name of the mark that lists the commits from which a vendored part was made. They let a tree refill the cache. */
export function partsMark(commit: string): string {
  return `parts-${commit}`;
}

export function cutHistoryAt(gitDir: string, commit: string): void {
  const shallow = readBytes(join(gitDir, "shallow")) ?? "";
  if (!shallow.includes(commit)) writeAtomic(join(gitDir, "shallow"), `${shallow}${commit}\n`);
}

/** The packs that have both of their files, by name without an ending. */
export function listPacks(gitDir: string): string[] {
  const names = new Set(listFolder(join(gitDir, "objects", "pack")));
  return [...names].flatMap((name) => {
    const pack = /^(pack-\w+)\.idx$/.exec(name)?.[1];
    return pack && names.has(`${pack}.pack`) ? [pack] : [];
  });
}

export function originOf(gitDir: string, pack: string): string | undefined {
  return readBytes(join(gitDir, "marks", "origins", pack));
}

/** Under the cache's lock: records the origin of each pack that is not among `earlier`. */
export function markNewPacks(gitDir: string, earlier: readonly string[], origin: string): void {
  const known = new Set(earlier);
  for (const pack of listPacks(gitDir))
    if (!known.has(pack)) writeAtomic(join(gitDir, "marks", "origins", pack), origin);
}

function linkFile(source: string, target: string): void {
  if (fs.existsSync(target)) return;
  fs.mkdirSync(dirname(target), { recursive: true });
  try {
    fs.linkSync(source, target);
  } catch (thrown) {
    if (errnoOf(thrown) === "ENOSPC") throw thrown;
    // Packs are read-only, and so is an unfinished copy of one.
    remove(temporaryOf(target));
    fs.copyFileSync(source, temporaryOf(target), fs.constants.COPYFILE_FICLONE);
    move(temporaryOf(target), target);
  }
}
