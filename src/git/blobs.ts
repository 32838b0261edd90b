import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { toBuffer } from "../base/bytes.js";
import { type Version, versionId } from "../base/version.js";
import { remove } from "../system/files.js";

/**
 * Stores a file's content as a loose object, and returns its id. `git fast-import` would hash each byte
 * four times, and take five times as long. Patched files are few beside upstream's, so they are not compressed.
 */
export function writeBlob(gitDir: string, version: Version): string {
  const id = versionId(version);
  const folder = join(gitDir, "objects", id.slice(0, 2));
  const path = join(folder, id.slice(2));
  if (fs.existsSync(path)) return id;
  const object = toBuffer(`blob ${version.data.length}\0${version.data}`);
  // Under a name that `git gc` clears away, and that no other run uses.
  const draft = join(folder, `tmp_obj_${randomUUID()}`);
  fs.mkdirSync(folder, { recursive: true });
  try {
    fs.writeFileSync(draft, deflateSync(object, { level: 0, chunkSize: object.length + 1024 }), { mode: 0o444 });
    fs.renameSync(draft, path);
  } catch (thrown) {
    remove(draft);
    throw thrown;
  }
  return id;
}
