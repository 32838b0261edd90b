import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { deflateSync, inflateSync } from "node:zlib";
import { toBuffer } from "../base/bytes.js";
import { type Version, versionId } from "../base/version.js";
import { errnoOf, ifExists, ifPossible, listFiles, remove } from "../system/files.js";

/**
 * Stores a file's content as a loose object, and returns its id. `git fast-import` would hash each byte
 * four times, and take five times as long. Patched files are few beside upstream's, so they are not compressed.
 */
export function writeBlob(gitDir: string, version: Version): string {
  const id = versionId(version);
  const path = pathOf(gitDir, id);
  if (isSound(gitDir, id)) {
    // `git gc` may be about to prune an old one.
    ifPossible(() => fs.utimesSync(path, new Date(), new Date()));
    return id;
  }
  const object = toBuffer(`blob ${version.data.length}\0${version.data}`);
  // Under a name that `git gc` clears away, and that no other run uses.
  const draft = join(dirname(path), `tmp_obj_${randomUUID()}`);
  fs.mkdirSync(dirname(path), { recursive: true });
  try {
    fs.writeFileSync(draft, deflateSync(object, { level: 0, chunkSize: object.length + 1024 }), { mode: 0o444 });
    fs.renameSync(draft, path);
  } catch (thrown) {
    remove(draft);
    throw thrown;
  }
  return id;
}

/** Git takes a loose object to exist if its file does, so one that a power cut left empty is never written again. */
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
    return stored !== undefined && createHash("sha1").update(inflateSync(stored)).digest("hex") === id;
  } catch (thrown) {
    if (errnoOf(thrown)?.startsWith("Z_")) return false;
    throw thrown;
  }
}

function pathOf(gitDir: string, id: string): string {
  return join(gitDir, "objects", id.slice(0, 2), id.slice(2));
}
