// Makes what was written outlast a power cut.
import fs from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import pLimit from "p-limit";
import { errnoOf, ifExists, ifPossible } from "./files.js";
import { findProgram } from "./programs.js";

/** Flushing a whole file system is about ten times as quick for each file, but it also waits for other programs' writes. */
const MOST_ONE_BY_ONE = 100;
/** So many are flushed with their file system, whatever else waits there. */
const MANY = 500;
/** A disk takes about this much in the time that one file's own flush needs. */
const BYTES_PER_FLUSH = 1 << 17;
/** Files are made at half the speed during a flush, so only a long write gains by one. */
const PAUSE_MS = 500;
/** A file system gives flushes that wait together one write to the disk. */
const AT_ONCE = 16;
/** Other errors say that the file is gone, or is of a kind that cannot be flushed there, as a folder is on Windows. */
const NOT_WRITTEN = new Set(["EIO", "ENOSPC", "EDQUOT"]);
const FLAGS = process.platform === "win32" ? "r+" : fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;

type Paths = readonly (string | Buffer)[];

/**
 * Waits until files are on the disk. A new or deleted name is only there once its folder is, so list that too.
 * `places` are folders on each of the file systems that hold them.
 */
export async function flush(paths: Paths, places: readonly string[] = []): Promise<void> {
  const isQuicker = paths.length > MOST_ONE_BY_ONE && backlog() < paths.length * BYTES_PER_FLUSH;
  if (!isQuicker || !(await flushFileSystems(places))) await flushEach(paths);
}

/**
 * The same for what `write` writes, which is about `count` files. Where they are many, the disk takes them, and whatever
 * other programs have left for it, while `write` is at work. That can say when it leaves the disk idle.
 */
export async function writeAndFlush(
  write: (onIdle: () => void) => Promise<void>,
  { count, paths, places }: { count: number; paths: () => Paths; places: () => readonly string[] },
): Promise<void> {
  if (count <= MANY) return write(() => undefined).then(() => flush(paths(), places()));
  const flushes: Promise<boolean>[] = [];
  let running = 0;
  const begin = (): void => {
    running++;
    flushes.push(flushFileSystems(places().filter((place) => fs.existsSync(place))).finally(() => running--));
  };
  const timer = setInterval(() => running === 0 && begin(), PAUSE_MS);
  try {
    await write(begin);
    begin();
  } finally {
    clearInterval(timer);
    await Promise.allSettled(flushes);
  }
  // Linux reports a failed write to one flush only, so each of them must succeed.
  if ((await Promise.all(flushes)).includes(false)) await flushEach(paths());
}

/** How many bytes all programs have written that Linux has not yet given to a disk. */
function backlog(): number {
  const memory = ifPossible(() => fs.readFileSync("/proc/meminfo", "utf8"));
  return Number(/^Dirty: +(\d+) kB/m.exec(memory ?? "")?.[1] ?? 0) * 1024;
}

/** Says whether it could. */
async function flushFileSystems(places: readonly string[]): Promise<boolean> {
  const sync = process.platform === "linux" && places.length > 0 ? findProgram("sync") : undefined;
  return !!sync && !(await execa(sync, ["-f", ...places], { reject: false, cleanup: false })).failed;
}

async function flushEach(paths: Paths): Promise<void> {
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
