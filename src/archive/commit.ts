import { join } from "node:path";
import { addressOf } from "../base/address.js";
import { type Algorithm, algorithmOf, type Checksums } from "../base/checksum.js";
import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { hashOf } from "../base/hash.js";
import { LIMITS } from "../base/limits.js";
import { redact } from "../base/text.js";
import { allInOrder } from "../base/turn.js";
import type { Cache } from "../cache/cache.js";
import { remove } from "../system/files.js";
import { type Address, download } from "./download.js";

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

/** Whether all of an archive lay in one folder, which its commit leaves out. An older cache does not know. */
export function wasStripped(cache: Cache, commit: string): boolean | undefined {
  const mark = cache.mark(`stripped-${commit}`);
  return mark === undefined ? undefined : mark === "true";
}

/** The SHA-256 of what an address gave when it was last downloaded. */
export function lastChecksumAt(cache: Cache, url: string): string | undefined {
  return cache.mark(markOfAddress(url));
}

function markOfAddress(url: string): string {
  return `seen-${hashOf(addressOf(url))}`;
}

/**
 * An archive's files as a commit in the cache. It must have each of the `expected` checksums, in hex; with none, it is
 * not verified. The result has the checksums that are `wanted`.
 */
export async function archiveCommit(
  cache: Cache,
  { url, ...access }: Address,
  expected: readonly string[],
  wanted: readonly Algorithm[] = [],
): Promise<UnpackedArchive> {
  const shown = redact(addressOf(url));
  const { offline, progress } = cache.network;
  const isOffline = offline && /^https?:/.test(url);
  const lastSeen = markOfAddress(url);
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
      const [checksums, { storeArchive }] = await allInOrder([
        download(url, file, { limit: LIMITS.archiveBytes, ...access, algorithms, onProgress }),
        import("./store.js"),
      ]);
      for (const hex of expected) verify(shown, checksums, hex);
      progress?.(`Unpacking ${shown}`);
      const sha256 = required(checksums.sha256);
      const commit = await storeArchive(cache, file, shown, sha256);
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
