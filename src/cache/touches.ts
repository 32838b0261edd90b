import * as z from "zod/mini";
import type { EntryChange } from "../objects/model.js";
import type { Cache } from "./cache.js";

/** What commits did to one set of paths, by commit id. Most did nothing. */
export type Touches = Map<string, EntryChange[]>;

const entry = z.optional(z.object({ mode: z.enum(["100644", "100755", "120000", "160000"]), id: z.string() }));
const schema = z.object({
  key: z.string(),
  untouched: z.array(z.string()),
  touched: z.array(z.tuple([z.string(), z.array(z.object({ path: z.string(), before: entry, after: entry }))])),
});

/**
 * A commit never changes, so the cache keeps the last answer for each base: `rebase` after `drift` asks git nothing,
 * and next week's `drift` asks only about the new commits. `key` names the paths.
 */
export function savedTouches(cache: Cache, base: string, key: string): Touches {
  try {
    const saved = schema.parse(JSON.parse(cache.mark(`touches-${base}`) ?? ""));
    if (saved.key === key) return new Map([...saved.untouched.map((id): [string, []] => [id, []]), ...saved.touched]);
  } catch {
    // Missing or damaged: git is asked again.
  }
  return new Map();
}

export function saveTouches(cache: Cache, base: string, key: string, touches: Touches): Promise<void> {
  const untouched = [...touches].flatMap(([id, changes]) => (changes.length > 0 ? [] : [id]));
  const touched = [...touches].filter(([, changes]) => changes.length > 0);
  return cache.setMark(`touches-${base}`, JSON.stringify({ key, untouched, touched }));
}
