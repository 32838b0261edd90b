// Gives files another time, and keeps the index true. Git has no command for that: it hashes each file again.
import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { type Bytes, fromText, toBuffer } from "../base/bytes.js";
import { ifPossible, move, removeFile } from "../system/files.js";
import { Folder } from "../system/folder.js";
import type { Worktree } from "./worktree.js";

/** The places of an entry's fields, from gitformat-index(5). A time is seconds and then nanoseconds. */
const ENTRY = { ctime: 0, mtime: 8, inode: 20, size: 36, flags: 60, name: 62 };
const EXTENDED = 0x4000;
const HEADER_BYTES = 12;
const HASH_BYTES = 20;
const BILLION = 1_000_000_000n;

/** Sets the time of the tracked files that `choose` picks to now. */
export async function setOneTime(worktree: Worktree, choose: (all: Bytes[]) => readonly Bytes[]): Promise<void> {
  const all = await worktree.list(["--cached"]);
  const paths = choose(all);
  const [now, root] = [new Date(), fromText(worktree.folder)];
  const fullPath = (path: Bytes): Buffer => toBuffer(`${root}/${path}`);
  const disk = new Folder(worktree.folder);
  const isAll = paths === all && all.every((path) => disk.blocker(path) === undefined);
  if (isAll && editIndex(worktree.gitDir, (index) => touchAll(index, all.map(fullPath), now))) return;
  for (const path of paths) if (disk.stat(path)?.isFile()) ifPossible(() => fs.utimesSync(fullPath(path), now, now));
  await worktree.git(["update-index", "-q", "--refresh"], { allow: [1, 128], writes: true });
}

/** Takes git's lock, as git does. Gives false, with the index as it was, if `edit` does or anything fails. */
function editIndex(gitDir: string, edit: (index: Buffer) => boolean): boolean {
  const [file, lock] = [join(gitDir, "index"), join(gitDir, "index.lock")];
  const descriptor = ifPossible(() => fs.openSync(lock, "wx"));
  if (descriptor === undefined) return false;
  const write = (): boolean => {
    try {
      const index = fs.readFileSync(file);
      const body = index.subarray(0, -HASH_BYTES);
      const checksum = (): Buffer => createHash("sha1").update(body).digest();
      if (!checksum().equals(index.subarray(body.length)) || !edit(body)) return false;
      checksum().copy(index, body.length);
      fs.writeFileSync(descriptor, index);
      fs.fchmodSync(descriptor, fs.statSync(file).mode);
      fs.fsyncSync(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
    move(lock, file);
    return true;
  };
  const isWritten = ifPossible(write) ?? false;
  if (!isWritten) removeFile(lock);
  return isWritten;
}

/**
 * `files` are in the order of the entries. Each must be what git last saw, to the nanosecond, or else only its content can
 * tell whether someone has edited it. On a file system that keeps whole seconds, that is so for all.
 */
function touchAll(index: Buffer, files: readonly Buffer[], now: Date): boolean {
  if (index.readUInt32BE(4) !== 4 || index.readUInt32BE(8) !== files.length) return false;
  let at = HEADER_BYTES;
  let time: bigint | undefined;
  const word = (field: number): bigint => BigInt(index.readUInt32BE(at + field));
  const timeAt = (field: number): bigint => word(field) * BILLION + word(field + 4);
  const setTime = (field: number, nanoseconds: bigint): void => {
    index.writeUInt32BE(Number(nanoseconds / BILLION) >>> 0, at + field);
    index.writeUInt32BE(Number(nanoseconds % BILLION), at + field + 4);
  };
  const isSameFile = ({ ino, size }: fs.BigIntStats): boolean =>
    BigInt.asUintN(32, ino) === word(ENTRY.inode) && BigInt.asUintN(32, size) === word(ENTRY.size);
  for (const file of files) {
    const before = fs.lstatSync(file, { bigint: true });
    const isAsSeen = before.ctimeNs === timeAt(ENTRY.ctime) && before.mtimeNs === timeAt(ENTRY.mtime);
    if (!isAsSeen || !isSameFile(before) || before.ctimeNs % BILLION === 0n) return false;
    fs.lutimesSync(file, now, now);
    const after = fs.lstatSync(file, { bigint: true });
    time ??= after.mtimeNs;
    if (after.mtimeNs !== time || !isSameFile(after)) return false;
    setTime(ENTRY.ctime, after.ctimeNs);
    setTime(ENTRY.mtime, after.mtimeNs);
    // In version 4, a name is a number of any length, and then the bytes that differ from the name before it.
    at += ENTRY.name + (index.readUInt16BE(at + ENTRY.flags) & EXTENDED ? 2 : 0);
    while (index.readUInt8(at++) >= 128);
    at = index.indexOf(0, at) + 1;
  }
  return true;
}
