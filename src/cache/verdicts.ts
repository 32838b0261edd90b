import { type Bytes, fromText, toText } from "../base/bytes.js";
import { hashOf } from "../base/hash.js";
import type { Verdict, Verdicts } from "../replay/verdicts.js";
import type { Cache } from "./cache.js";

/** A hash of the source, set by the bundler. Another build of patchq may judge in another way. */
declare const PATCHQ_BUILD: string | undefined;
const BUILD = typeof PATCHQ_BUILD === "string" ? PATCHQ_BUILD : "source";

/** How many entries are kept beside those that the last replay used. */
const MOST_SPARE = 2000;

/** Runs a replay with the verdicts that the cache has for a base, and keeps the new ones. */
export async function withVerdicts<T>(
  cache: Cache,
  base: string,
  replay: (verdicts: Verdicts) => Promise<T>,
): Promise<T> {
  const mark = `verdicts-${base}`;
  const spare = parse(cache.mark(mark) ?? "");
  const used = new Map<string, Verdict>();
  let isChanged = false;
  const result = await replay({
    get(key: string): Verdict | undefined {
      const verdict = used.get(key) ?? spare.get(key);
      if (verdict) used.set(key, verdict);
      spare.delete(key);
      return verdict;
    },
    set(key: string, verdict: Verdict): void {
      used.set(key, verdict);
      isChanged = true;
    },
  });
  if (isChanged) {
    const json = fromText(JSON.stringify([...[...spare].slice(-MOST_SPARE), ...used]));
    await cache.setMark(mark, `${hashOf(BUILD, json)}\n${json}`);
  }
  return result;
}

/** The first line is a hash of the build and the rest, so a damaged file and another build's both count as empty. */
function parse(saved: Bytes): Map<string, Verdict> {
  const [seal, json = ""] = saved.split("\n");
  return new Map(seal === hashOf(BUILD, json) ? JSON.parse(toText(json)) : []);
}
