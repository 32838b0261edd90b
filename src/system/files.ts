import { createHash, type Hash } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { type Bytes, fromBuffer, slicesOf, toBuffer } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { formatSize } from "../base/limits.js";
import { isAscii } from "../base/names.js";
import { objectHash } from "../base/version.js";
import { whileBusy, whileInUse } from "./busy.js";

export function errnoOf(thrown: unknown): string | undefined {
  return (thrown as NodeJS.ErrnoException | undefined)?.code;
}

/** Runs a file-system call whose subject may not exist. */
export function ifExists<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch (thrown) {
    if (errnoOf(thrown) === "ENOENT" || errnoOf(thrown) === "ENOTDIR") return undefined;
    throw thrown;
  }
}

/** Runs a file-system call and ignores its failure. */
export function ifPossible<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch (thrown) {
    if (errnoOf(thrown)) return undefined;
    throw thrown;
  }
}

/** A path of bytes below a folder, as `fs` takes it. Making a buffer costs as much as a call, so most stay strings. */
export function pathIn(folder: string, path: Bytes): string | Buffer {
  return isAscii(path) ? `${folder}/${path}` : Buffer.concat([Buffer.from(`${folder}/`), toBuffer(path)]);
}

export function readBytes(path: string): Bytes | undefined {
  return ifExists(() => fromBuffer(fs.readFileSync(path)));
}

const block = Buffer.allocUnsafeSlow(1 << 18);

/** Git's id for a file's content, which is never in memory as a whole. */
export function fileId(path: string | Buffer): string {
  return digestOf(path, (size) => objectHash("blob", size));
}

export function fileSha256(path: string | Buffer): string {
  return digestOf(path, () => createHash("sha256"));
}

function digestOf(path: string | Buffer, start: (size: number) => Hash): string {
  const descriptor = fs.openSync(path, "r");
  try {
    const hash = start(fs.fstatSync(descriptor).size);
    for (let size = fs.readSync(descriptor, block); size > 0; size = fs.readSync(descriptor, block)) {
      hash.update(block.subarray(0, size));
    }
    return hash.digest("hex");
  } finally {
    fs.closeSync(descriptor);
  }
}

export function listFolder(path: string): string[] {
  return ifExists(() => fs.readdirSync(path).sort()) ?? [];
}

/** Every file and symlink below a folder, by relative path with forward slashes. */
export function listFiles(folder: string, prefix = ""): string[] {
  const entries = ifExists(() => fs.readdirSync(join(folder, prefix), { withFileTypes: true })) ?? [];
  return entries
    .flatMap((entry) => (entry.isDirectory() ? listFiles(folder, `${prefix}${entry.name}/`) : [prefix + entry.name]))
    .sort();
}

/** Reads a user's file, looking at its size first. `shown` is its name in messages. */
export function readLimited(path: string, limit: number, shown: string): Bytes | undefined {
  const stat = ifExists(() => fs.statSync(path));
  if (!stat) return undefined;
  if (!stat.isFile()) throw new PatchqError("io", "this is not a regular file", { file: shown });
  requireSize(stat.size, limit, shown);
  return readBytes(path);
}

export function requireSize(size: number, limit: number, shown: string): void {
  if (size <= limit) return;
  const message = `the file has ${formatSize(size)}, and the limit is ${formatSize(limit)}`;
  throw new PatchqError("too-large", message, { file: shown });
}

/** Readers see the old content or the new, never a part. `durable` also survives a power cut. */
export function writeAtomic(path: string, content: Bytes | Bytes[], options: { durable?: boolean } = {}): void {
  const temporary = temporaryOf(path);
  fs.mkdirSync(dirname(path), { recursive: true });
  removeFile(temporary);
  try {
    const descriptor = fs.openSync(temporary, "wx");
    try {
      const mode = ifExists(() => fs.statSync(path).mode);
      if (mode !== undefined) fs.fchmodSync(descriptor, mode & 0o777);
      for (const part of [content].flat())
        for (const slice of slicesOf(part)) fs.writeFileSync(descriptor, toBuffer(slice));
      if (options.durable) fs.fsyncSync(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
    move(temporary, path);
  } catch (thrown) {
    removeFile(temporary);
    // A call on a descriptor fails without naming its file.
    if (errnoOf(thrown) && !(thrown as NodeJS.ErrnoException).path) (thrown as Error).message += ` '${path}'`;
    throw thrown;
  }
}

/** The name is fixed, so that redoing an interrupted write also removes its temporary file. */
export function temporaryOf(path: string): string {
  return `${path}.patchq-temporary`;
}

export function remove(path: string): void {
  whileBusy(() => fs.rmSync(path, { recursive: true, force: true }));
}

/** As `remove`, for packs, which a git that is about to end may have open. */
export function removePacks(path: string): Promise<void> {
  return whileInUse(() => fs.rmSync(path, { recursive: true, force: true }));
}

export function removeFile(path: fs.PathLike): void {
  whileBusy(() => fs.rmSync(path, { force: true }));
}

export function move(from: fs.PathLike, to: fs.PathLike): void {
  whileBusy(() => fs.renameSync(from, to));
}
