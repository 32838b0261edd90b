import { join } from "node:path";
import { type Bytes, toBuffer } from "../base/bytes.js";
import { chunks, required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { LIMITS } from "../base/limits.js";
import { foldersAbove } from "../base/paths.js";
import { redact } from "../base/text.js";
import type { Mode } from "../base/version.js";
import type { Cache } from "../git/cache.js";
import { commitFooter, commitHeader, fastImport, importPath } from "../git/commits.js";
import { listPacks, markNewPacks } from "../git/link.js";
import { remove } from "../system/files.js";
import { download } from "./download.js";
import { readArchive } from "./read.js";

const WRITE_BYTES = 1 << 16;

/** An archive's files as a commit in the cache. Without `sha256`, the archive is not verified, and its checksum is returned. */
export async function archiveCommit(
  cache: Cache,
  source: string,
  sha256?: string,
): Promise<{ commit: string; sha256: string }> {
  const cached = (): string | undefined => sha256 && cache.mark(`archive-${sha256}`);
  const known = cached();
  if (known && sha256) return { commit: known, sha256 };
  const shown = redact(source);
  const { offline, progress } = cache.network;
  if (offline && /^https?:/.test(source)) throw new PatchqError("offline", `${shown} is not in the cache`);
  return cache.locked(async () => {
    const meanwhile = cached();
    if (meanwhile && sha256) return { commit: meanwhile, sha256 };
    const file = join(cache.gitDir, "download");
    try {
      const onProgress = (received: number, total?: number): void =>
        progress?.(`Downloading ${shown}`, total && received / total);
      remove(file);
      const found = (await download(source, file, { limit: LIMITS.archiveBytes, onProgress })).sha256;
      if (sha256 && found !== sha256) {
        const hint = "if upstream really replaced the archive, find out what changed before you pin the new checksum";
        throw new PatchqError("checksum-mismatch", `${shown} has sha256 ${found}, not the pinned ${sha256}`, { hint });
      }
      progress?.(`Unpacking ${shown}`);
      const packs = listPacks(cache.gitDir);
      const { commit, tree } = required(
        (await fastImport(cache.gitDir, gathered(importStream(file, shown, found))))[0],
      );
      markNewPacks(cache.gitDir, packs, commit);
      await cache.setMark(`complete/${tree}`);
      await cache.setMark(`archive-${found}`, commit);
      return { commit, sha256: found };
    } finally {
      remove(file);
      progress?.();
    }
  });
}

/** Contents go first and the commit last, since the top folder is known only once every name has been seen. */
async function* importStream(file: string, shown: string, sha256: string): AsyncGenerator<Buffer> {
  const files = new Map<Bytes, { mode: Mode; mark: number }>();
  let mark = 0;
  // Git holds a smaller file in memory, to look for a delta. Its own threshold is 512 MiB.
  yield toBuffer("option git big-file-threshold=32m\n");
  for await (const entry of readArchive(file, shown)) {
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
