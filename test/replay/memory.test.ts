import { describe, expect, test } from "vitest";
import { rebaseQueue } from "../../src/replay/rebase-queue.js";
import { numbered } from "../support/git.js";
import { treeOf } from "../support/memory.js";
import { patchOf, replay } from "../support/replay.js";

const file = (changes: Record<number, string> = {}) => numbered(40, changes);
const f = (changes: Record<number, string> = {}) => ({ f: file(changes) });
const without = (text: string, lines: string) => text.replace(lines, "");

test("a queue is merged, dropped, stopped and blocked in one replay, with no git", async () => {
  const edits = [{ 5: "taken" }, { 15: "merged" }, { 25: "disputed" }, { 25: "disputed again" }];
  const queue = edits.map((_, n) => f(Object.assign({}, ...edits.slice(0, n + 1))));
  const target = { 5: "taken", 13: "near", 25: "other" };
  const { results, files } = await replay(f(), queue, [f({ 5: "taken" }), f(target)]);
  expect(results.map(({ status }) => status)).toEqual(["upstreamed", "clean", "conflict", "blocked"]);
  expect(results[0].match).toMatchObject({ method: "patch-id", commit: { id: "commit1" } });
  expect(results[2].hunks[0].commit?.id).toBe("commit2");
  expect(results[3].hunks[0].blockedBy).toBe("3.patch");
  expect(files).toEqual(f({ ...target, 15: "merged" }));
});

describe("a patch is not dropped unasked when upstream", () => {
  test("backs out one of its files among other edits", async () => {
    const patched = { a: file({ 5: "one" }), b: file({ 5: "two" }) };
    const later = { ...patched, b: file({ 30: "other" }) };
    const { results } = await replay({ a: file(), b: file() }, [patched], [patched, later]);
    expect(results[0]).toMatchObject({ status: "proposed", dropped: false, match: { method: "reworked" } });
  });

  test("backs out its insertion and reworks the line beside it", async () => {
    const patched = f({ 5: "line 5\ncheck_bounds();" });
    const { results } = await replay(f(), [patched], [patched, f({ 5: "line 5 new\nextra" })]);
    expect(results[0]).toMatchObject({ status: "proposed", dropped: false });
  });

  test("only moves the line that it deletes", async () => {
    const patched = { f: without(file(), "line 5\n") };
    const target = { f: patched.f.replace("line 15\n", "line 15\nline 5\n") };
    expect((await replay(f(), [patched], [target])).results[0].status).toBe("proposed");
    expect((await replay(f(), [patched], [target], { acceptProposals: true })).files).toEqual(patched);
  });

  test("moves the block that it deletes to another file", async () => {
    const block = "line 5\nline 6\nline 7\n";
    const [base, patched] = [file(), without(file(), block)].map((text) => ({ f: text, g: "top\nend\n" }));
    const target = { ...patched, g: `top\n${block}end\n` };
    expect((await replay(base, [patched], [target])).results[0].status).toBe("proposed");
    expect((await replay(base, [patched], [target], { acceptProposals: true })).files).toEqual(patched);
  });
});

test("a rename is followed unasked only if one commit makes it", async () => {
  const [base, target] = [
    { ...f(), keep: "x\n" },
    { g: file({ 30: "other" }), keep: "x\n" },
  ];
  const queue = [{ ...base, ...f({ 5: "patched" }) }];
  expect((await replay(base, queue, [target])).results[0].status).toBe("merged");
  const apart = [{ keep: "x\n" }, target];
  expect(await replay(base, queue, apart)).toMatchObject({ results: [{ status: "proposed" }], files: target });
  expect((await replay(base, queue, apart, { acceptProposals: true })).files.g).toBe(
    file({ 5: "patched", 30: "other" }),
  );
});

test("a file that is missing because of the queue is not blamed on upstream", async () => {
  const rename = patchOf("rename.patch", {}, { g: file() });
  Object.assign(rename.changes[0], { oldPath: "f", before: rename.changes[0].after });
  const edit = (path: string) => patchOf("edit.patch", { [path]: file() }, { [path]: file({ 5: "patched" }) });
  const trees = { base: treeOf(f()), target: treeOf(f()) };
  const [, late] = await rebaseQueue([rename, edit("f")], trees);
  const [early] = await rebaseQueue([edit("g"), rename], trees);
  expect(late.fileConflicts[0].note).toContain("rename.patch");
  for (const { fileConflicts } of [early, late]) expect(fileConflicts[0].note).not.toContain("upstream");
});
