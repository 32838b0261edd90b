import { createCipheriv } from "node:crypto";
import type { Bytes } from "../base/bytes.js";
import { hashOf } from "../base/hash.js";
import type { Verdict, Verdicts } from "../replay/verdict-model.js";
import type { Cache } from "./cache.js";

/** A hash of the source, set by the bundler. Another build of patchq may judge in another way. */
declare const PATCHQ_BUILD: string | undefined;
const BUILD = typeof PATCHQ_BUILD === "string" ? PATCHQ_BUILD : "source";

/** How much is kept beside the entries that the last replay used. Every replay reads it. */
const MOST_SPARE_BYTES = 2 << 20;

/**
 * Runs a replay with the verdicts that the cache has under a name, and keeps the new ones. A proposal has lines of its
 * patch, and projects share the cache. So each verdict is encrypted with its key, which only the same inputs give.
 */
export async function withVerdicts<T>(
  cache: Pick<Cache, "mark" | "setMark">,
  name: string,
  replay: (verdicts: Verdicts) => Promise<T>,
): Promise<T> {
  const mark = `verdicts-${name}`;
  const spare = parse(cache.mark(mark) ?? "");
  const used = new Map<string, Verdict>();
  let isChanged = false;
  const result = await replay({
    get(key: string): Verdict | undefined {
      const stored = used.has(key) ? undefined : spare.get(hashOf(key));
      if (stored) used.set(key, JSON.parse(ciphered(key, Buffer.from(stored, "base64")).toString()));
      return used.get(key);
    },
    set(key: string, verdict: Verdict): void {
      used.set(key, verdict);
      isChanged = true;
    },
  });
  if (!isChanged) return result;
  const own = new Map(
    [...used].map(([key, one]) => [hashOf(key), ciphered(key, Buffer.from(JSON.stringify(one))).toString("base64")]),
  );
  let room = MOST_SPARE_BYTES;
  const older = [...spare].filter(([id, stored]) => {
    if (!own.has(id)) room -= id.length + stored.length;
    return !own.has(id) && room > 0;
  });
  const json = JSON.stringify([...own, ...older]);
  await cache.setMark(mark, `${hashOf(BUILD, json)}\n${json}`);
  return result;
}

/** In counter mode one call both encrypts and decrypts. A key has one verdict in each build, so no random start is needed. */
function ciphered(key: string, data: Buffer): Buffer {
  return createCipheriv("aes-128-ctr", Buffer.from(hashOf(BUILD, key), "hex"), Buffer.alloc(16)).update(data);
}

/** The first line is a hash of the build and the rest, so a damaged file and another build's both count as empty. */
function parse(saved: Bytes): Map<string, string> {
  const [seal, json = ""] = saved.split("\n");
  return new Map(seal === hashOf(BUILD, json) ? JSON.parse(json) : []);
}
