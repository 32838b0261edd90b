import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createDeflate, deflateSync, inflateSync } from "node:zlib";
import { type Bytes, slicesOf, toBuffer } from "../base/bytes.js";
import { type FileVersion, objectHeader, versionId } from "../base/version.js";
import { errnoOf, ifExists, ifPossible, listFiles, move, remove } from "../system/files.js";

/** With nothing to compress, zlib's tables can be the smallest, which saves clearing them for each file. */
const STORED = { level: 0, memLevel: 1, windowBits: 9 };
const LARGE_BYTES = 8 << 20;

/**
 * Stores a file's content as a loose object, and returns its id. `git fast-import` would hash each byte
 * four times, and take five times as long. Patched files are few beside upstream's, so they are not compressed.
 */
export function writeBlob(gitDir: string, data: Bytes): string {
  const header = objectHeader("blob", data.length);
  const object = Buffer.allocUnsafe(header.length + data.length);
  object.write(data, object.write(header, "latin1"), "latin1");
  const id = idOf(object);
  const path = pathOf(gitDir, id);
  if (isSound(gitDir, id)) {
    // `git gc` may be about to prune an old one.
    ifPossible(() => fs.utimesSync(path, new Date(), new Date()));
    return id;
  }
  const draft = draftFor(path);
  try {
    fs.writeFileSync(draft, deflateSync(object, { ...STORED, chunkSize: object.length + 1024 }), { mode: 0o444 });
    move(draft, path);
  } catch (thrown) {
    remove(draft);
    throw thrown;
  }
  return id;
}

/** Whether a file is too large for `writeBlob`, which holds three copies of it. */
export function isLarge({ data }: FileVersion): boolean {
  return data.length > LARGE_BYTES;
}

/** The same as `writeBlob`, a slice at a time. Writing an object again costs no more than checking the one that is there. */
export async function writeLargeBlob(gitDir: string, version: FileVersion): Promise<void> {
  function* object(): Generator<Buffer> {
    yield toBuffer(objectHeader("blob", version.data.length));
    for (const slice of slicesOf(version.data)) yield toBuffer(slice);
  }
  const path = pathOf(gitDir, versionId(version));
  const draft = draftFor(path);
  try {
    const deflate = createDeflate({ level: 0, chunkSize: 1 << 20 });
    // It may replace a sound object, so it must be on the disk first.
    await pipeline(object(), deflate, fs.createWriteStream(draft, { mode: 0o444, flush: true }));
    move(draft, path);
  } catch (thrown) {
    remove(draft);
    throw thrown;
  }
}

/** A name that `git gc` clears away, and that no other run uses. */
function draftFor(path: string): string {
  fs.mkdirSync(dirname(path), { recursive: true });
  return join(dirname(path), `tmp_obj_${randomUUID()}`);
}

/** For git a loose object exists if its file does, so one that a power cut left empty is never written again. */
export function brokenLooseObjects(gitDir: string): string[] {
  return listFiles(join(gitDir, "objects"))
    .filter((name) => /^\w\w\/\w{38}$/.test(name))
    .map((name) => name.replace("/", ""))
    .filter((id) => !isSound(gitDir, id))
    .map((id) => pathOf(gitDir, id));
}

function isSound(gitDir: string, id: string): boolean {
  const path = pathOf(gitDir, id);
  // Most are new, and asking first is cheaper than an exception for each.
  const stored = fs.existsSync(path) ? ifExists(() => fs.readFileSync(path)) : undefined;
  try {
    return stored !== undefined && idOf(inflateSync(stored)) === id;
  } catch (thrown) {
    if (errnoOf(thrown)?.startsWith("Z_")) return false;
    throw thrown;
  }
}

function idOf(object: Buffer): string {
  return createHash("sha1").update(object).digest("hex");
}

function pathOf(gitDir: string, id: string): string {
  return join(gitDir, "objects", id.slice(0, 2), id.slice(2));
}
