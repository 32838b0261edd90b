import { join } from "node:path";
import { type Bytes, toBuffer } from "../base/bytes.js";
import { type Algorithm, algorithmOf, type Checksums } from "../base/checksum.js";
import { chunks, required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { hashOf } from "../base/hash.js";
import { LIMITS } from "../base/limits.js";
import { foldersAbove } from "../base/paths.js";
import { redact } from "../base/text.js";
import type { Mode } from "../base/version.js";
import type { Cache } from "../cache/cache.js";
import { listPacks, markNewPacks } from "../cache/link.js";
import { commitFooter, commitHeader, fastImport, importPath } from "../git/commits.js";
import { remove } from "../system/files.js";
import { type Address, download } from "./download.js";
import { recordEmptyFolders } from "./empty-folders.js";
import { readArchive } from "./read.js";

const WRITE_BYTES = 1 << 16;

export interface UnpackedArchive {
  commit: string;
  checksums: Checksums;
}

/** An archive that is in the cache, by any of its checksums. */
export function cachedArchive(cache: Cache, checksum: string): UnpackedArchive | undefined {
  const commit = cache.mark(`archive-${checksum}`);
  if (!commit) return undefined;
  const known = [checksum, ...(cache.mark(`checksums-${commit}`)?.split(" ") ?? [])];
  return { commit, checksums: Object.fromEntries(known.map((hex) => [algorithmOf(hex), hex])) };
}

/**
 * An archive's files as a commit in the cache. It must have each of the `expected` checksums, in hex; with none, it is
 * not verified. The result has the checksums that are `wanted`.
 */
export async function archiveCommit(
  cache: Cache,
  { url, authorization }: Address,
  expected: readonly string[],
  wanted: readonly Algorithm[] = [],
): Promise<UnpackedArchive> {
  const shown = redact(url);
  const { offline, progress } = cache.network;
  const isOffline = offline && /^https?:/.test(url);
  const lastSeen = `seen-${hashOf(shown)}`;
  const cached = (): UnpackedArchive | undefined => {
    const keys = [...expected, ...(isOffline ? [cache.mark(lastSeen) ?? ""] : [])];
    return keys
      .map((key) => cachedArchive(cache, key))
      .find(
        (found) =>
          found &&
          expected.every((hex) => found.checksums[algorithmOf(hex)] === hex) &&
          wanted.every((algorithm) => found.checksums[algorithm]),
      );
  };
  const known = cached();
  if (known) return known;
  if (isOffline)
    throw new PatchqError("offline", `${shown} is not in the cache`, {
      hint: "run the same command once without --offline",
    });
  return cache.writing(async () => {
    const meanwhile = cached();
    if (meanwhile) return meanwhile;
    const file = join(cache.gitDir, "download");
    try {
      const onProgress = (received: number, total?: number): void =>
        progress?.(`Downloading ${shown}`, total && received / total);
      remove(file);
      const algorithms: Algorithm[] = ["sha512", ...wanted, ...expected.map(algorithmOf)];
      const checksums = await download(url, file, {
        limit: LIMITS.archiveBytes,
        authorization,
        algorithms,
        onProgress,
      });
      for (const hex of expected) verify(shown, checksums, hex);
      progress?.(`Unpacking ${shown}`);
      const sha256 = required(checksums.sha256);
      const commit = await unpack(cache, file, shown, sha256);
      const all = { ...cachedArchive(cache, sha256)?.checksums, ...checksums };
      await cache.setMark(`checksums-${commit}`, Object.values(all).join(" "));
      // Two files can be made to have one SHA-1, so it names no archive in a cache that projects share.
      for (const hex of Object.values(all)) if (hex !== all.sha1) await cache.setMark(`archive-${hex}`, commit);
      await cache.setMark(lastSeen, sha256);
      return { commit, checksums: all };
    } finally {
      remove(file);
      progress?.();
    }
  });
}

function verify(shown: string, checksums: Checksums, expected: string): void {
  const algorithm = algorithmOf(expected);
  if (checksums[algorithm] === expected) return;
  const message = `${shown} has ${algorithm} ${checksums[algorithm]}, not the expected ${expected}`;
  const hint = "if upstream really replaced the archive, find out what changed before you pin the new checksum";
  throw new PatchqError("checksum-mismatch", message, { hint });
}

async function unpack(cache: Cache, file: string, shown: string, sha256: string): Promise<string> {
  const packs = listPacks(cache.gitDir);
  const emptyFolders: Bytes[] = [];
  const stream = gathered(importStream(file, shown, sha256, emptyFolders));
  const { commit, tree } = required((await fastImport(cache.gitDir, stream))[0]);
  markNewPacks(cache.gitDir, packs, commit);
  await cache.setMark(`complete/${tree}`);
  await recordEmptyFolders(cache, commit, emptyFolders);
  return commit;
}

/**
 * Contents go first and the commit last, since the top folder is known only once every name has been seen.
 * A commit cannot hold empty folders, so they are added to `emptyFolders`.
 */
async function* importStream(
  file: string,
  shown: string,
  sha256: string,
  emptyFolders: Bytes[],
): AsyncGenerator<Buffer> {
  const files = new Map<Bytes, { mode: Mode; mark: number }>();
  const listedFolders = new Set<Bytes>();
  let mark = 0;
  // Git holds a smaller file in memory, to look for a delta. Its own threshold is 512 MiB.
  yield toBuffer("option git big-file-threshold=32m\n");
  for await (const entry of readArchive(file, shown, (path) => listedFolders.add(path))) {
    if ("hardLinkTo" in entry) {
      files.set(entry.path, required(files.get(entry.hardLinkTo)));
      continue;
    }
    files.set(entry.path, { mode: entry.mode, mark: ++mark });
    yield toBuffer(`blob\nmark :${mark}\ndata ${entry.size}\n`);
    yield* entry.content;
  }
  // The tar of macOS keeps a folder's attributes in a file beside it, which would make the top folder one of two.
  const folders = new Set([...files.keys()].flatMap((path) => foldersAbove(path)[0] ?? []));
  for (const name of [...folders, "."]) files.delete(`._${name}`);
  const paths = [...files.keys()];
  if (paths.length === 0) throw new PatchqError("archive-invalid", `${shown} holds no files`);
  const [top] = folders;
  const cut = top !== undefined && paths.every((path) => path.startsWith(`${top}/`)) ? top.length + 1 : 0;
  for (const path of paths) for (const folder of foldersAbove(path)) listedFolders.delete(folder);
  for (const folder of listedFolders) {
    if (!files.has(folder) && (cut === 0 || folder.startsWith(`${top}/`))) emptyFolders.push(folder.slice(cut));
  }
  yield toBuffer(commitHeader({ subject: "Upstream's archive", body: `sha256 ${sha256}` }, mark + 1));
  const lineOf = (path: Bytes): Bytes => {
    const { mode, mark } = required(files.get(path));
    return `M ${mode} :${mark} ${importPath(path.slice(cut))}\n`;
  };
  // In parts, since all the lines together may be longer than a string can be.
  for (const some of chunks(paths, 1000)) yield toBuffer(some.map(lineOf).join(""));
  yield toBuffer(commitFooter(mark + 1));
}

/** Joins small chunks: one write to git for each would take longer than unpacking them. */
async function* gathered(parts: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const waiting: Buffer[] = [];
  let size = 0;
  for await (const part of parts) {
    waiting.push(part);
    size += part.length;
    if (size < WRITE_BYTES) continue;
    yield Buffer.concat(waiting.splice(0));
    size = 0;
  }
  yield Buffer.concat(waiting);
}
