// Makes what was written outlast a power cut.
import fs from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import pLimit from "p-limit";
import { errnoOf, ifExists } from "./files.js";
import { findProgram } from "./programs.js";

/** Flushing a whole file system is about ten times as quick for each file, but it also waits for other programs' writes. */
const MOST_ONE_BY_ONE = 500;
/** A file system gives flushes that wait together one write to the disk. */
const AT_ONCE = 16;
/** Other errors say that the file is gone, or is of a kind that cannot be flushed there, as a folder is on Windows. */
const NOT_WRITTEN = new Set(["EIO", "ENOSPC", "EDQUOT"]);
const FLAGS = process.platform === "win32" ? "r+" : fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;

/**
 * Waits until files are on the disk. A new or deleted name is only there once its folder is, so list that too.
 * `places` are folders on each of the file systems that hold them.
 */
export async function flush(paths: readonly (string | Buffer)[], places: readonly string[] = []): Promise<void> {
  const sync = paths.length > MOST_ONE_BY_ONE && process.platform === "linux" ? findProgram("sync") : undefined;
  if (sync && places.length > 0 && !(await execa(sync, ["-f", ...places], { reject: false, cleanup: false })).failed)
    return;
  const limit = pLimit(AT_ONCE);
  await Promise.all(paths.map((path) => limit(flushOne, path)));
}

async function flushOne(path: string | Buffer): Promise<void> {
  try {
    const file = await open(path, FLAGS);
    await file.sync().finally(() => file.close());
  } catch (thrown) {
    if (NOT_WRITTEN.has(errnoOf(thrown) ?? "EIO")) throw thrown;
  }
}

/** The files and folders at or below a path that were made, written or linked after a time. */
export function writtenSince(path: string, time: number): string[] {
  const stat = ifExists(() => fs.lstatSync(path, { throwIfNoEntry: false }));
  const names = stat?.isDirectory() ? (ifExists(() => fs.readdirSync(path)) ?? []) : [];
  const inside = names.flatMap((name) => writtenSince(join(path, name), time));
  return stat && stat.ctimeMs >= time ? [path, ...inside] : inside;
}
