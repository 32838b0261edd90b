import fc from "fast-check";
import { expect, test } from "vitest";
import { needsPerson } from "../../src/base/status.js";
import { decisionsIn } from "../../src/promise/decisions.js";
import { Leeway } from "../../src/promise/leeway.js";
import { misplacedBy } from "../../src/promise/order.js";
import { auditPass } from "../../src/sequencer/audit-plan.js";
import { numbered } from "../support/git.js";
import { treeOf } from "../support/memory.js";
import { replay } from "../support/replay.js";

const state = (lines = {}) => ({ f: numbered(40, lines) });
const session = { word: "lib", isPaused: () => false, upstream: { history: () => undefined } };

test("an accepted proposal does not excuse a hunk that is lost elsewhere in its file", async () => {
  const [base, target] = [state(), state({ 6: "up" })];
  const { results } = await replay(base, [state({ 5: "one", 30: "two" })], [target], { acceptProposals: true });
  const start = { plan: {}, base: { tree: treeOf(base) }, target: { tree: treeOf(target) } };
  const audited = (lines) => {
    const changes = [{ ...results[0].changes[0], after: { mode: "100644", data: state(lines).f } }];
    return auditPass(session, start, { todo: [{}], results: [{ ...results[0], changes }] });
  };
  expect(results[0].hunks[0]).toMatchObject({ status: "merged", method: "adjacent" });
  await expect(audited({ 6: "up", 30: "two" })).resolves.toHaveLength(1);
  await expect(audited({ 5: "one", 6: "up" })).rejects.toThrow(/would lose its line, in f: \+two/);
});

test("accepted proposals are never refused, whatever lines are near them", async () => {
  const rows = [
    "if (a) {",
    "}",
    "",
    "return 0;",
    "x = f(a, b);",
    "  x = f(a, b);",
    "x = g(a, b);",
    "x = f(a, c);",
    "free(p);",
  ];
  const edit = fc.tuple(fc.nat(1), fc.nat(11), fc.nat(2), fc.array(fc.constantFrom(...rows), { maxLength: 2 }));
  const edits = fc.array(edit, { minLength: 1, maxLength: 3 });
  const files = fc.array(fc.array(fc.constantFrom(...rows), { minLength: 12, maxLength: 12 }), {
    minLength: 2,
    maxLength: 2,
  });
  const edited = (texts, some) =>
    some.reduce((all, [file, at, gone, added]) => all.with(file, all[file].toSpliced(at, gone, ...added)), texts);
  const stateOf = (texts) => Object.fromEntries(texts.map((lines, n) => [`${n}.c`, `${lines.join("\n")}\n`]));
  const property = fc.asyncProperty(files, edits, edits, edits, async (texts, first, second, bump) => {
    const [base, one, two, target] = [
      texts,
      edited(texts, first),
      edited(edited(texts, first), second),
      edited(texts, bump),
    ].map(stateOf);
    const { results } = await replay(base, [one, two], [target], { acceptProposals: true });
    fc.pre(results.every(({ status, match }) => !needsPerson(status) && match?.method !== "content"));
    await auditPass(
      session,
      { plan: {}, base: { tree: treeOf(base) }, target: { tree: treeOf(target) } },
      { todo: results, results },
    );
  });
  await fc.assert(property, { numRuns: 200 });
});

test("nor does it in a patch that has a sweep", async () => {
  const [base, target] = [state(), state({ 6: "up" })];
  const { results } = await replay(base, [state({ 5: "one", 30: "two" })], [target], { acceptProposals: true });
  const changes = [{ ...results[0].changes[0], after: { mode: "100644", data: state({ 5: "one", 6: "up" }).f } }];
  const result = { ...results[0], changes, followed: [{ from: "old_name", to: "new_name" }] };
  const start = { plan: {}, base: { tree: treeOf(base) }, target: { tree: treeOf(target) } };
  await expect(auditPass(session, start, { todo: [{}], results: [result] })).rejects.toThrow(/in f: \+two/);
});

test("nor are they beside the sites of a sweep", async () => {
  const rows = ["}", "", "old_call(a);", "x = old_call(a, b);", "x = old_call(a, c);", "y = g(a, b);", "free(p);"];
  const edit = fc.tuple(fc.nat(19), fc.nat(2), fc.array(fc.constantFrom(...rows), { maxLength: 2 }));
  const edited = (lines, edits) => edits.reduce((all, [at, gone, added]) => all.toSpliced(at, gone, ...added), lines);
  const stateOf = (lines) => ({ "f.c": `${lines.join("\n")}\n` });
  const base = Array.from({ length: 20 }, (_, n) => (n % 2 ? `v${n} = old_call(${n});` : `step(${n});`));
  const swept = base.map((line) => line.replace("old_call", "new_call"));
  const [own, theirs] = [fc.array(edit, { maxLength: 2 }), fc.array(edit, { minLength: 1, maxLength: 3 })];
  let audited = 0;
  await fc.assert(
    fc.asyncProperty(own, theirs, fc.boolean(), async (mine, upstream, extendSweeps) => {
      const [from, to] = [stateOf(base), stateOf(edited(base, upstream))];
      const options = { acceptProposals: true, extendSweeps };
      const { results } = await replay(from, [stateOf(edited(swept, mine))], [to], options);
      if (needsPerson(results[0].status)) return;
      if (results[0].sweeps.length > 0) audited++;
      const start = { plan: {}, base: { tree: treeOf(from) }, target: { tree: treeOf(to) } };
      await auditPass(session, start, { todo: [{}], results });
    }),
    { numRuns: 150 },
  );
  expect(audited).toBeGreaterThan(10);
});

/** Audits the replay of one patch as if it had made `f` so. */
async function auditedAs(base, patched, target, options, ...wrong: string[]) {
  const { results } = await replay({ f: base }, [{ f: patched }], [{ f: target }], options);
  const start = { plan: {}, base: { tree: treeOf({ f: base }) }, target: { tree: treeOf({ f: target }) } };
  const [change] = results[0].changes;
  const data = wrong.length > 0 ? change.after.data.replace(...wrong) : change.after.data;
  const changes = [{ ...change, after: { mode: "100644", data } }];
  return auditPass(session, start, { todo: [{}], results: [{ ...results[0], changes }] });
}

test("a line that lands in a look-alike block is refused", async () => {
  const block = (name: string, extra = "") => `${name}\n1\n2\n3\n${extra}4\n5\n6\n`;
  const sides = [block("a") + block("b"), block("a", "fix\n") + block("b"), `top\n${block("a")}${block("b")}`, {}];
  await expect(auditedAs(...sides)).resolves.toHaveLength(1);
  await expect(auditedAs(...sides, block("a", "fix\n") + block("b"), block("a") + block("b", "fix\n"))).rejects.toThrow(
    "would put lines of f in another place",
  );
});

test("an extended sweep excuses its sites, and no other line of their file", async () => {
  const calls = (name: string) => ({ 2: `${name}(a);`, 6: `${name}(b);`, 10: `${name}(c);` });
  const sides = [
    numbered(40, calls("old_call")),
    numbered(40, { ...calls("new_call"), 20: "fix" }),
    numbered(40, { ...calls("old_call"), 30: "old_call(d);", 35: "up" }),
    { extendSweeps: true },
  ];
  await expect(auditedAs(...sides)).resolves.toHaveLength(1);
  await expect(auditedAs(...sides, "fix\n", "line 20\n")).rejects.toThrow("would lose its line, in f: +fix");
  await expect(auditedAs(...sides, "up\n", "line 35\n")).rejects.toThrow("would undo upstream's line");
});

test("no line is called misplaced where upstream has moved, copied or removed blocks", async () => {
  const block = (n: number) => [
    `int f${n}(void)`,
    "{",
    `  a(${n % 2});`,
    "  b();",
    `  c(${n});`,
    "  return 0;",
    "}",
    "",
  ];
  const base = [0, 1, 2, 3, 4].flatMap(block);
  const kinds = fc.constantFrom("move", "copy", "remove", "add");
  const edits = fc.array(fc.tuple(kinds, fc.nat(39), fc.constantFrom(1, 2, 8), fc.nat(39)), {
    minLength: 1,
    maxLength: 3,
  });
  const edited = (by: string, some) =>
    some.reduce((lines, [kind, at, length, to], n) => {
      const run = kind === "add" ? [`  ${by}(${n});`] : lines.slice(at, at + length);
      const rest = kind === "move" || kind === "remove" ? lines.toSpliced(at, length) : lines;
      return kind === "remove" ? rest : rest.toSpliced(to, 0, ...run);
    }, base);
  const property = fc.asyncProperty(edits, edits, fc.boolean(), async (own, bump, acceptProposals) => {
    const [from, patched, to] = [base, edited("fix", own), edited("up", bump)].map((all) => ({
      "f.c": `${all.join("\n")}\n`,
    }));
    const [result] = (await replay(from, [patched], [to], { acceptProposals })).results;
    if (!needsPerson(result.status)) expect(misplacedBy(result, () => new Leeway(decisionsIn(result)))).toEqual([]);
  });
  await fc.assert(property, { numRuns: 150 });
});
