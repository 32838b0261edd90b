import { type Cipher, createCipheriv, randomBytes } from "node:crypto";
import type { Bytes } from "../base/bytes.js";
import { hashOf } from "../base/hash.js";
import type { Verdict, Verdicts } from "../replay/verdict-model.js";
import type { Cache } from "./cache.js";

/** A hash of the source, set by the bundler. Another build may judge in another way, and so may source that was edited. */
declare const PATCHQ_BUILD: string | undefined;
const BUILD = typeof PATCHQ_BUILD === "string" ? PATCHQ_BUILD : randomBytes(16).toString("hex");

/** How much is kept beside the entries that the last replay used. Every replay reads it. */
const MOST_SPARE_BYTES = 2 << 20;
const START_BYTES = 16;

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
      if (stored) used.set(key, decrypted(key, stored));
      return used.get(key);
    },
    set(key: string, verdict: Verdict): void {
      used.set(key, verdict);
      isChanged = true;
    },
  });
  if (!isChanged) return result;
  const own = new Map([...used].map(([key, one]) => [hashOf(key), encrypted(key, one)]));
  let room = MOST_SPARE_BYTES;
  const older = [...spare].filter(([id, stored]) => {
    if (!own.has(id)) room -= id.length + stored.length;
    return !own.has(id) && room > 0;
  });
  const json = JSON.stringify([...own, ...older]);
  await cache.setMark(mark, `${hashOf(BUILD, json)}\n${json}`);
  return result;
}

function encrypted(key: string, verdict: Verdict): string {
  const start = randomBytes(START_BYTES);
  return Buffer.concat([start, cipherOf(key, start).update(JSON.stringify(verdict))]).toString("base64");
}

function decrypted(key: string, stored: string): Verdict {
  const data = Buffer.from(stored, "base64");
  return JSON.parse(cipherOf(key, data.subarray(0, START_BYTES)).update(data.subarray(START_BYTES)).toString());
}

/** In counter mode the same cipher decrypts. */
function cipherOf(key: string, start: Buffer): Cipher {
  return createCipheriv("aes-128-ctr", Buffer.from(hashOf(BUILD, key), "hex"), start);
}

/** The first line is a hash of the build and the rest, so a damaged file and another build's both count as empty. */
function parse(saved: Bytes): Map<string, string> {
  const [seal, json = ""] = saved.split("\n");
  return new Map(seal === hashOf(BUILD, json) ? JSON.parse(json) : []);
}
