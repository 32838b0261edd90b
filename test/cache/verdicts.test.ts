import { expect, test } from "vitest";
import { withVerdicts } from "../../src/cache/verdicts.js";

function fakeCache() {
  const marks = new Map<string, string>();
  return { marks, mark: (name) => marks.get(name), setMark: async (name, value) => void marks.set(name, value) };
}
const verdict = { found: "a line of a private patch: \xe9\n" };

test("a verdict comes back for its key, and the cache shows neither", async () => {
  const cache = fakeCache();
  await withVerdicts(cache, "base", async (verdicts) => verdicts.set("the key", verdict));
  await withVerdicts(cache, "base", async (verdicts) => verdicts.set("another", {}));
  const [, json] = cache.mark("verdicts-base").split("\n");
  const stored = JSON.parse(json).flat();
  expect([...stored, ...stored.map((text) => Buffer.from(text, "base64"))].join()).not.toMatch(/private|the key/);
  const found = await withVerdicts(cache, "base", async ({ get }) => [get("the key"), get("another"), get("none")]);
  expect(found).toEqual([verdict, {}, undefined]);
});

test("a damaged file counts as empty", async () => {
  const cache = fakeCache();
  await withVerdicts(cache, "base", async (verdicts) => verdicts.set("the key", verdict));
  cache.marks.set("verdicts-base", cache.mark("verdicts-base").slice(0, -9));
  expect(await withVerdicts(cache, "base", async ({ get }) => get("the key"))).toBeUndefined();
});
