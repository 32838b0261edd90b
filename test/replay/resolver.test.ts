import fc from "fast-check";
import { expect, test } from "vitest";
import type { Resolver } from "../../src/replay/model.js";
import { numbered } from "../support/git.js";
import { replay } from "../support/replay.js";

const f = (changes: Record<number, string> = {}) => ({ f: numbered(40, changes) });
const [PATCHED, TARGET] = [f({ 5: "mine", 15: "clean", 30: "mine too" }), f({ 5: "other", 30: "other too" })];
const run = (resolver: Resolver, acceptProposals = false) =>
  replay(f(), [PATCHED], [TARGET], { resolver, acceptProposals });

test("a resolver is asked once for a file, and its text gives a proposal for each conflict", async () => {
  const calls: unknown[] = [];
  const { results, files } = await run(async (path, base, upstream, patch, applied, commits) => {
    calls.push([path, base, upstream, patch, applied.file, commits.length]);
    return f({ 5: "one\ntwo", 15: "clean", 30: "three" }).f;
  });
  expect(calls).toEqual([["f", f().f, TARGET.f, PATCHED.f, "1.patch", 1]]);
  expect(results[0].hunks.flatMap(({ conflicts }) => conflicts.map(({ proposal }) => proposal))).toEqual([
    { method: "resolver", lines: ["one\n", "two\n"] },
    { method: "resolver", lines: ["three\n"] },
  ]);
  expect(files).toEqual(f({ 5: "other", 15: "clean", 30: "other too" }));
});

test("a resolver that changes other lines makes one conflict of the file", async () => {
  const [result] = (await run(async () => f({ 5: "one", 20: "elsewhere" }).f)).results;
  expect(result).toMatchObject({ status: "proposed", fileConflicts: [{ proposal: { method: "resolver" } }] });
  expect(result.fileConflicts[0].patch.writes[0].version?.data).toBe(PATCHED.f);
});

test("a resolver that gives up leaves the conflicts, and is not asked about a clean merge", async () => {
  expect((await run(async () => undefined, true)).results[0].status).toBe("conflict");
  const resolver = () => Promise.reject(new Error("asked"));
  expect((await replay(f(), [PATCHED], [f({ 22: "other" })], { resolver })).results[0].status).toBe("clean");
});

test("accepting a resolver's proposals gives exactly its text", async () => {
  const edit = fc.tuple(
    fc.constantFrom(1, 4, 5, 6, 15, 30, 31, 40),
    fc.constantFrom("", "x", "line 6", "a\nb", "line 31"),
  );
  const property = fc.asyncProperty(fc.array(edit, { maxLength: 3 }), fc.boolean(), async (edits, isCut) => {
    const text = f({ 15: "clean", ...Object.fromEntries(edits) }).f.slice(0, isCut ? -1 : undefined);
    expect((await run(async () => text, true)).files.f).toBe(text);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});
