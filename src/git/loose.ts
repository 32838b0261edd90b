import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createDeflate, createInflate, deflateSync, inflateSync } from "node:zlib";
import { type Bytes, slicesOf, toBuffer } from "../base/bytes.js";
import { type FileVersion, objectHeader, versionId } from "../base/version.js";
import { errnoOf, ifExists, ifPossible, listFiles, move, remove, removeFile } from "../system/files.js";

/** With nothing to compress, zlib's tables can be the smallest, which saves clearing them for each file. */
const STORED = { level: 0, memLevel: 1, windowBits: 9 };
const LARGE_BYTES = 8 << 20;
const SLICE_BYTES = 1 << 20;

/**
 * Stores a file's content as a loose object, and returns its id. `git fast-import` would hash each byte
 * four times, and take five times as long. Patched files are few beside upstream's, so they are not compressed.
 */
export function writeBlob(gitDir: string, data: Bytes): string {
  return writeLoose(gitDir, "blob", data);
}

export function writeLoose(gitDir: string, type: string, data: Bytes): string {
  const header = objectHeader(type, data.length);
  const object = Buffer.allocUnsafe(header.length + data.length);
  object.write(data, object.write(header, "latin1"), "latin1");
  const id = idOf(object);
  const path = pathOf(gitDir, id);
  // Most are new, and asking first is cheaper than an exception for each.
  // A damaged commit or tree stays. It may be failing another git just now, and the repair must then find it.
  if (fs.existsSync(path) && keepIf(type !== "blob" || contentOf(path)?.equals(object) === true, path)) return id;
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

/** The same as `writeBlob`, a slice at a time. */
export async function writeLargeBlob(gitDir: string, version: FileVersion): Promise<void> {
  function* object(): Generator<Buffer> {
    yield toBuffer(objectHeader("blob", version.data.length));
    for (const slice of slicesOf(version.data)) yield toBuffer(slice);
  }
  const id = versionId(version);
  const path = pathOf(gitDir, id);
  if (fs.existsSync(path) && keepIf((await storedId(path)) === id, path)) return;
  const draft = draftFor(path);
  try {
    const deflate = createDeflate({ level: 0, chunkSize: SLICE_BYTES });
    await pipeline(object(), deflate, fs.createWriteStream(draft, { mode: 0o444 }));
    move(draft, path);
  } catch (thrown) {
    remove(draft);
    throw thrown;
  }
}

/** Keeps a sound object, and removes a damaged one. Windows cannot rename a draft over it, because it is read-only. */
function keepIf(sound: boolean, path: string): boolean {
  // `git gc` may be about to prune an old one.
  if (sound) ifPossible(() => fs.utimesSync(path, new Date(), new Date()));
  else removeFile(path);
  return sound;
}

/** The id of what a loose object's file holds, read a slice at a time. Nothing if it is gone or cannot be inflated. */
async function storedId(path: string): Promise<string | undefined> {
  const hash = createHash("sha1");
  try {
    await pipeline(
      fs.createReadStream(path, { highWaterMark: SLICE_BYTES }),
      createInflate({ chunkSize: SLICE_BYTES }),
      async (slices) => {
        for await (const slice of slices) hash.update(slice);
      },
    );
    return hash.digest("hex");
  } catch (thrown) {
    // Bytes after the end of the compressed data stop the pipeline early.
    if (/^(Z_|ENOENT$|ABORT_ERR$|ERR_STREAM_PREMATURE_CLOSE$)/.test(errnoOf(thrown) ?? "")) return undefined;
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
  const object = contentOf(pathOf(gitDir, id));
  return object !== undefined && idOf(object) === id;
}

/** Nothing, if the file is gone or cannot be inflated. */
function contentOf(path: string): Buffer | undefined {
  const stored = ifExists(() => fs.readFileSync(path));
  try {
    // patchq's own are not compressed, so they come out in one piece.
    return stored && inflateSync(stored, { chunkSize: stored.length + 1024 });
  } catch (thrown) {
    if (errnoOf(thrown)?.startsWith("Z_")) return undefined;
    throw thrown;
  }
}

function idOf(object: Buffer): string {
  return createHash("sha1").update(object).digest("hex");
}

function pathOf(gitDir: string, id: string): string {
  return join(gitDir, "objects", id.slice(0, 2), id.slice(2));
}
