// The archive that a recipe's build downloads, whatever patchq itself reads the source through.

import { join } from "node:path";
import { archiveCommit, lastChecksumAt } from "../../archive/commit.js";
import { download } from "../../archive/download.js";
import { toText } from "../../base/bytes.js";
import type { Algorithm } from "../../base/checksum.js";
import { required } from "../../base/collections.js";
import { PatchqError } from "../../base/error.js";
import { LIMITS } from "../../base/limits.js";
import { needsPerson } from "../../base/status.js";
import { redact } from "../../base/text.js";
import type { Cache } from "../../cache/cache.js";
import { isUrl, locate } from "../../manifest/location.js";
import { everyVariant, isActive } from "../../manifest/manifest.js";
import { type Pin, sourceOf } from "../../manifest/pin.js";
import type { QueueFile } from "../../manifest/queue.js";
import { algorithmsOf } from "../../recipe/edit.js";
import type { Recipe, Sum } from "../../recipe/model.js";
import { textOf } from "../../recipe/value.js";
import { applyQueue } from "../../replay/apply-queue.js";
import type { Session } from "../../session/session.js";
import { remove } from "../../system/files.js";
import { Upstream } from "../../upstream/upstream.js";
import { earlierRecipe } from "./history.js";

export interface BuildArchive {
  url: string;
  /** In hex, by the algorithms of the recipe. */
  checksums: Record<string, string | undefined>;
  /** The first patch that does not apply to the archive's files. */
  firstFailing(queue: readonly QueueFile[]): Promise<QueueFile | undefined>;
}

const STORED: readonly string[] = ["sha1", "sha256", "sha384", "sha512"];

/** The archive at the address in `named`. It is downloaded once, and again only if the recipe's checksums say otherwise. */
export async function buildArchive(
  { project, manifest, options }: Session,
  named: Recipe,
): Promise<BuildArchive | undefined> {
  if (!named.origin.address) return undefined;
  const address = toText(textOf(named.origin.address));
  const url = locate(project, address);
  const pin: Pin = { kind: "archive", ...sourceOf(address), id: "", subdir: named.subdir };
  const upstream = await Upstream.open(project, { ...manifest, pin, repo: undefined, submodules: false }, options);
  const { cache } = upstream;
  const algorithms = algorithmsOf(required(manifest.recipe));
  const wanted = algorithms.filter((name) => STORED.includes(name)) as Algorithm[];
  const seen = isUrl(url) ? lastChecksumAt(cache, url) : undefined;
  const fetch = async (expected: string[]): Promise<BuildArchive["checksums"]> => {
    const { checksums } = await archiveCommit(cache, { url }, expected, wanted);
    const others = algorithms.filter((name) => !STORED.includes(name));
    return { ...checksums, ...(await otherDigests(cache, url, required(checksums.sha256), others)) };
  };
  let checksums = await fetch(seen ? [seen] : []);
  if (seen && named === manifest.recipe && wrongArchiveSums(named, checksums).length > 0) checksums = await fetch([]);
  return {
    url,
    checksums,
    async firstFailing(queue) {
      const { tree } = await upstream.revision({ ...pin, id: required(checksums.sha256) });
      for (const variants of everyVariant({ patches: queue.map(({ entry }) => entry) })) {
        const active = queue.filter(({ entry }) => isActive(entry, variants));
        const at = (await applyQueue(tree, active, manifest)).findIndex(({ status }) => needsPerson(status));
        if (at >= 0) return active[at];
      }
      return undefined;
    },
  };
}

/** The cache tells checksums apart by their length, so it cannot hold MD5 or BLAKE2. Those take a download of their own. */
async function otherDigests(
  cache: Cache,
  url: string,
  sha256: string,
  names: string[],
): Promise<BuildArchive["checksums"]> {
  const markOf = (name: string): string => `${name}-of-${sha256}`;
  if (names.some((name) => !cache.mark(markOf(name)))) {
    if (cache.network.offline && /^https?:/.test(url))
      throw new PatchqError("offline", `${redact(url)} is not in the cache`, {
        hint: "run the same command once without --offline",
      });
    await cache.writing(async () => {
      const file = join(cache.gitDir, "download");
      const digests: BuildArchive["checksums"] = await download(url, file, {
        limit: LIMITS.archiveBytes,
        algorithms: names as Algorithm[],
      }).finally(() => remove(file));
      if (digests.sha256 !== sha256)
        throw new PatchqError("checksum-mismatch", `${redact(url)} changed between two downloads`);
      for (const name of names) await cache.setMark(markOf(name), digests[name]);
    });
  }
  return Object.fromEntries(names.map((name) => [name, cache.mark(markOf(name))]));
}

export function wrongArchiveSums({ sums, origin }: Recipe, checksums: BuildArchive["checksums"]): Sum[] {
  return sums.filter(
    ({ patch, madeBy, algorithm, value, fileName }) =>
      patch === undefined &&
      !madeBy &&
      (textOf(value).toLowerCase() !== checksums[algorithm] || (fileName && textOf(fileName) !== origin.fileName)),
  );
}

/** Whether checksums are still those of the source that the recipe named before. Otherwise the archive may have been replaced. */
export async function areLeftOver(session: Session, sums: readonly Sum[]): Promise<boolean> {
  const old = (await earlierRecipe(session))?.recipe?.sums.map(({ value }) => textOf(value));
  return sums.every(({ value }) => old?.includes(textOf(value)));
}
