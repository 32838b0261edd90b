import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { numbered } from "../support/git.js";
import { replay, type State } from "../support/replay.js";

const f = (changes: Record<number, string> = {}) => ({ f: numbered(60, changes) });
const OTHER_EDIT = { 40: "refactored" };

/** Upstream takes each patch of the queue, and then makes one more commit. */
const judged = async (base: State, queue: State[], target: State) =>
  (await replay(base, queue, [...queue, target], { accept: ["safe"] })).results;
const droppedAt = async (...story: Parameters<typeof judged>) => (await judged(...story)).map(({ dropped }) => dropped);

test("a backport is dropped only if upstream puts back none of a run of its lines", async () => {
  const line = fc.record({ patch: fc.constantFrom("replace", "delete"), isBack: fc.boolean() });
  await fc.assert(
    fc.asyncProperty(fc.array(line, { minLength: 2, maxLength: 5 }), async (run) => {
      const state = (isTarget: boolean) => {
        const lines = run.map(({ patch, isBack }, n) => {
          if (isTarget && isBack) return `line ${5 + n}\n`;
          return patch === "replace" ? `check_${n}();\n` : "";
        });
        const { f: text } = f(isTarget ? OTHER_EDIT : {});
        return { f: text.replace(run.map((_, n) => `line ${5 + n}\n`).join(""), lines.join("")) };
      };
      expect(await droppedAt(f(), [state(false)], state(true))).toEqual([!run.some(({ isBack }) => isBack)]);
    }),
    { numRuns: 80 },
  );
});

test("the question names the place", async () => {
  const [{ match, advice }] = await judged(f(), [f({ 5: "one()", 6: "two()" })], f({ 5: "one()", ...OTHER_EDIT }));
  expect(match).toMatchObject({ status: "proposed", method: "reworked", partial: true, commit: { id: "commit1" } });
  expect(match?.note).toContain("f:6 now reads as it would without it");
  expect(advice).toBeUndefined();
});

test("`safe` does not drop by subject when upstream's form of the patch has lost a part again", async () => {
  const [patched, taken] = [f({ 5: "one(a)", 6: "two()" }), f({ 5: "one(b)", 6: "two()" })];
  const isDropped = async (target: State) =>
    (await replay(f(), [patched], [taken, target], { accept: ["safe"], subjects: ["1.patch"] })).results[0].dropped;
  expect(await isDropped(f({ 5: "one(b)", 6: "two()", ...OTHER_EDIT }))).toBe(true);
  expect(await isDropped(f({ 5: "one(b)", ...OTHER_EDIT }))).toBe(false);
});

test.each([
  ["removes one of two added lines", "check(a)\ncheck(b)", "check(a)", false],
  ["rewrites one of them", "check(a)\ncheck(b)", "check(a)\nverify(b, c)", true],
  ["swaps them", "check(a)\ncheck(b)", "check(b)\ncheck(a)", true],
  ["removes one of five", "a()\nb()\ncheck()\nc()\nd()", "a()\nb()\nc()\nd()", false],
])("upstream %s", async (_, added, left, dropped) => {
  const target = f({ 5: `line 5\n${left}`, ...OTHER_EDIT });
  expect(await droppedAt(f(), [f({ 5: `line 5\n${added}` })], target)).toEqual([dropped]);
});

test("a formatter that breaks a line as it was puts nothing back", async () => {
  const [base, patched] = [f({ 5: "mask =\n  make(sizes);" }), f({ 5: "mask = make(\n  fixed, sizes);" })];
  expect(await droppedAt(base, [patched], f({ 5: "mask =\n  make(fixed, sizes);" }))).toEqual([true]);
});

test("a line that two backports rewrite is asked about when it comes back, unless the queue puts it back too", async () => {
  const state = (call: string, more = {}) => f({ 5: call, 25: "other_fix()", ...more });
  const [base, first] = [f({ 5: "copy(to, from)" }), state("copy(to, from, n)")];
  const target = state("copy(to, from)", OTHER_EDIT);
  expect((await droppedAt(base, [first, state("copy(to, from, most)")], target))[0]).toBe(false);
  expect(await droppedAt(base, [first, state("copy(to, from)")], target)).toEqual([true, true]);
});

describe.each([
  ["a replacement", ["flush(c);", "strcpy(a, b);", "end(c);"], ["flush(c);", "strlcpy(a, b, n);", "end(c);"]],
  ["a new body", ["return a + b;"], ["return checked_add(a, b);"]],
  ["an insertion", ["flush(c);", "end(c);"], ["flush(c);", "check(c);", "end(c);"]],
  ["an insertion at the top", ["flush(c);", "end(c);"], ["check(c);", "flush(c);", "end(c);"]],
  ["the deletion of a common line", ["free(c);", "flush(c);", "end(c);"], ["flush(c);", "end(c);"]],
])("%s in a function that upstream then moves and renames", (_, old, fixed) => {
  const code = (name: string, body: string[]) => `int ${name}(conn *c) {\n  ${body.join("\n  ")}\n}\n`;
  const rest = numbered(60) + code("reset", ["begin();", "free(c);", "finish();"]);
  const state = (top: string, end = "", other = "") => ({ "f.c": top + rest + end, "g.c": `int other;\n${other}` });
  const [base, patched] = [state(code("close", old)), state(code("close", fixed))];

  test.each([
    ["within the file", (copy: string) => state("", copy)],
    ["to another file", (copy: string) => state("", "", copy)],
  ])("%s is dropped only if the copy has it", async (_, moved) => {
    expect(await droppedAt(base, [patched], moved(code("shut_down", old)))).toEqual([false]);
    expect(await droppedAt(base, [patched], moved(code("shut_down", fixed)))).toEqual([true]);
  });

  test("is dropped if the old lines are only in new code", async () => {
    const added = code("open", ["prepare(c);", ...old]);
    expect(await droppedAt(base, [patched], state(code("close", fixed), added))).toEqual([true]);
  });
});
