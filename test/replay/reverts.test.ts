import fc from "fast-check";
import { expect, test } from "vitest";
import type { FileVersion } from "../../src/base/version.js";
import { ChangeProbe } from "../../src/replay/change-probe.js";
import type { PatchResult } from "../../src/replay/model.js";
import type { Verdict } from "../../src/replay/verdict-model.js";
import { numbered } from "../support/git.js";
import { replay, type State } from "../support/replay.js";

const FILES = ["a", "b"];
const LENGTH = 90;
const SPOTS = [10, 40, 70];

/** A file as slots, each of which holds its text: one line at first, and later none or several. */
type Slots = Record<string, string[]>;
const BASE: Slots = Object.fromEntries(
  FILES.map((path) => [path, Array.from({ length: LENGTH }, (_, n) => `${path}_call(old_${n});\n`)]),
);
const stateOf = (slots: Slots): State => Object.fromEntries(FILES.map((path) => [path, slots[path].join("")]));

const hunk = fc.record({
  path: fc.constantFrom(...FILES),
  slot: fc.constantFrom(...SPOTS),
  kind: fc.constantFrom("replace", "insert", "delete"),
});
const edit = fc.oneof(
  fc.record({ kind: fc.constantFrom("undo", "redo", "reword", "move", "undo all"), hunk: fc.nat() }),
  fc.record({ kind: fc.constantFrom("replace", "insert", "delete"), hunk: fc.nat(), slot: fc.nat(LENGTH - 1) }),
);

/** Upstream takes a patch, and then edits its lines and others in a straight line of commits. */
const story = fc
  .record({
    hunks: fc.uniqueArray(hunk, { minLength: 1, maxLength: 3, selector: ({ path, slot }) => path + slot }),
    commits: fc.array(fc.array(edit, { minLength: 1, maxLength: 2 }), { minLength: 1, maxLength: 8 }),
  })
  .map(({ hunks, commits }) => {
    let words = 0;
    const changed = (text: string, kind: string) =>
      kind === "delete" ? "" : `${kind === "insert" ? text : ""}fresh_${words++}();\n`;
    const patched = structuredClone(BASE);
    for (const { path, slot, kind } of hunks) patched[path][slot] = changed(BASE[path][slot], kind);
    const slots = structuredClone(patched);
    const later = commits.map((edits) => {
      for (const step of edits) {
        const { path, slot } = hunks[step.hunk % hunks.length];
        const file = slots[path];
        if ("slot" in step) file[step.slot] = changed(file[step.slot], step.kind);
        else if (step.kind === "undo") file[slot] = BASE[path][slot];
        else if (step.kind === "redo") file[slot] = patched[path][slot];
        else if (step.kind === "reword") file[slot] = changed("", "replace");
        else if (step.kind === "move") [file[slot], file[slot + 15]] = [file[slot + 15], file[slot]];
        else for (const { path, slot } of hunks) slots[path][slot] = BASE[path][slot];
      }
      return stateOf(slots);
    });
    return {
      base: stateOf(BASE),
      patched: stateOf(patched),
      later,
      [fc.toStringMethod]: () => JSON.stringify({ hunks, commits }),
    };
  });

const version = (data: string): FileVersion => ({ mode: "100644", data });

/** The rule with no short cut: merge the change onto every version of each file. Gives the index of the revert. */
function plainRevert(base: State, states: State[]): number | undefined {
  // The file with the shortest history names the revert.
  const touches = (path: string) => states.filter((state, n) => state[path] !== states[n - 1]?.[path]).length;
  const paths = FILES.filter((path) => base[path] !== states[0][path]).sort((a, b) => touches(a) - touches(b));
  const sequels = paths.map((path) => {
    const versions = states.map((state) => version(state[path]));
    const probe = new ChangeProbe({ path, before: version(base[path]), after: versions[0] });
    let sequel: { whole?: number; part?: number } = {};
    for (const [n, after] of versions.entries()) {
      const before = versions[n - 1];
      if (probe.isContainedIn(after)) sequel = {};
      else if (before.data !== after.data && (probe.isContainedIn(before) || probe.undoneIn(before) !== "all")) {
        if (probe.undoneIn(after) === "all") sequel.whole = n;
        if (probe.isOnlyUndoneBy(before, after)) sequel.part = n;
      }
    }
    return sequel;
  });
  return sequels.every(({ whole }) => whole) ? sequels[0].whole : sequels.find(({ part }) => part)?.part;
}

test("skipping the commits that are far from a change finds the revert that merging every version does", async () => {
  const counts = { reverted: 0, other: 0 };
  await fc.assert(
    fc.asyncProperty(story, async ({ base, patched, later }) => {
      const [{ match }] = (await replay(base, [patched], [patched, ...later])).results;
      const revert = plainRevert(base, [patched, ...later]);
      expect(match?.revert?.id).toBe(revert && `commit${revert + 1}`);
      expect(match?.method === "reverted").toBe(revert !== undefined);
      counts[revert ? "reverted" : "other"]++;
    }),
    { numRuns: 250 },
  );
  expect(Math.min(counts.reverted, counts.other)).toBeGreaterThan(40);
});

test("verdicts kept from other targets and queues change no result", async () => {
  const shown = ({ results }: { results: PatchResult[] }) => results.map(({ applied, ...result }) => result);
  let recalled = 0;
  await fc.assert(
    fc.asyncProperty(story, async ({ base, patched, later }) => {
      const verdicts = new Map<string, Verdict>();
      const own = (state: State) => ({ ...state, a: `own\n${state.a}` });
      for (const queue of [[patched], [own(base), own(patched)], [patched, base, patched]]) {
        for (const commits of [
          [patched, later[0]],
          [patched, ...later],
        ]) {
          const fresh = shown(await replay(base, queue, commits));
          expect(shown(await replay(base, queue, commits, { verdicts }))).toEqual(fresh);
          const { size } = verdicts;
          expect(shown(await replay(base, queue, commits, { verdicts }))).toEqual(fresh);
          expect(verdicts.size).toBe(size);
        }
      }
      recalled += [...verdicts.values()].filter(({ places }) => places).length;
    }),
    { numRuns: 12 },
  );
  expect(recalled).toBeGreaterThan(5);
});

test("no merge is blamed in a history that has none", async () => {
  // The file is renamed in two steps, and its new copy lacks the change.
  const [base, patched] = [{ f: numbered(40) }, { f: numbered(40, { 5: "the fix" }) }];
  const [{ match }] = (await replay(base, [patched], [patched, { ...patched, g: base.f }, { g: base.f }])).results;
  expect(match?.note ?? "").not.toContain("merge");
  expect(match).toMatchObject({ status: "conflict", method: "reverted", revert: { id: expect.any(String) } });
});

test("a backport is not dropped unasked when upstream brings its deleted lines back in another place", async () => {
  const code = (...bad: string[]) =>
    ["void close(conn *c) {", "  flush(c);", ...bad, "  release(c);", "}", ""].join("\n");
  const [bad, good] = [code("  free(c->buffer);"), code()];
  const [base, patched] = [{ f: bad + numbered(40) }, { f: good + numbered(40) }];
  // A refactoring from an older branch moves the function to the end, as it was before the fix.
  const resultAfter = async (moved: string) =>
    (await replay(base, [patched], [patched, { f: numbered(40) + moved }], { subjects: ["1.patch", "Tidy"] }))
      .results[0];
  expect(await resultAfter(bad)).toMatchObject({ dropped: false, status: "proposed" });
  expect(await resultAfter(good)).toMatchObject({ dropped: true, status: "upstreamed" });
});

test("kept proposals and sweep scopes are used again, and only for the same files", async () => {
  const shown = ({ results }: { results: PatchResult[] }) => results.map(({ applied, ...result }) => result);
  const calls = (name: string) => [1, 2, 3].map((n) => `${name}(argument_${n});\n`).join("");
  const base = { f: numbered(40), g: calls("old_name") };
  const queues = ["one", "two"].flatMap((word) => {
    const patched = { f: numbered(40, { 5: word }), g: calls(`${word}_name`) };
    return [
      [patched],
      [
        { ...base, h: calls("old_name") },
        { ...patched, h: calls("old_name") },
      ],
    ];
  });
  const targets = [
    { ...base, f: numbered(40, { 6: "beside" }), k: "old_name(more);\n" },
    { ...base, f: numbered(40, { 4: "above" }) },
  ];
  const verdicts = new Map<string, Verdict>();
  for (const queue of queues) {
    for (const target of targets) {
      const fresh = shown(await replay(base, queue, [target]));
      expect(fresh.at(-1)?.status).toBe("proposed");
      expect(shown(await replay(base, queue, [target], { verdicts }))).toEqual(fresh);
      const { size } = verdicts;
      expect(shown(await replay(base, queue, [target], { verdicts }))).toEqual(fresh);
      expect(verdicts.size).toBe(size);
    }
  }
  const kept = [...verdicts.values()].map(({ found }) => found).join();
  expect(kept).toContain('"method":"adjacent"');
  expect(kept).toContain('"k"');
});

test("a common line that a backport deletes raises a question only where it undoes the deletion", async () => {
  const code = (name: string, ...bad: string[]) =>
    [`void ${name}(conn *c) {`, `  flush_${name}(c);`, ...bad, `  end_${name}(c);`, "}", ""].join("\n");
  const free = "  free(c->buffer);";
  const rest = numbered(60) + code("reset", free);
  const [base, patched] = [{ f: code("close", free) + rest }, { f: code("close") + rest }];
  const statusAt = async (f: string, taken = [patched]) =>
    (await replay(base, [patched], [...taken, { f }])).results[0].status;
  const newCode = patched.f + code("open", free);
  expect(await statusAt(newCode)).toBe("upstreamed");
  // One commit that deletes the line and adds it may be a move.
  expect(await statusAt(newCode, [])).toBe("proposed");
  expect(await statusAt(rest + code("close", free))).toBe("proposed");
  expect(await statusAt(patched.f.replace("line 2\n", `line 2\n${free}\n`))).toBe("proposed");
});

test("a backport that moves a block to another file is dropped", async () => {
  const block = "line 5\nline 6\nline 7\n";
  const base = { f: numbered(40), g: "top\nend\n" };
  const patched = { f: base.f.replace(block, ""), g: `top\n${block}end\n` };
  const { results } = await replay(base, [patched], [patched, { ...patched, g: `new\n${patched.g}` }]);
  expect(results[0].status).toBe("upstreamed");
});

test("a backport is not doubted because of an earlier one that is still a question", async () => {
  const at = (changes: Record<number, string>, g = "fixed") => ({ f: numbered(40, changes), g: `${g}\n` });
  const [base, first, second] = [at({}, "old"), at({ 5: "line 5\nskip(test)" }), at({ 30: "second" })];
  const { results } = await replay(base, [first, second], [first, second, at({ 30: "second" }, "old")]);
  expect(results.map(({ status }) => status)).toEqual(["conflict", "upstreamed"]);
});

test("a backport that deletes a file and adds its successor is dropped", async () => {
  const [base, patched] = [{ f: numbered(40) }, { g: numbered(40, { 5: "the fix" }) }];
  const { results } = await replay(base, [patched], [patched, { g: `${patched.g}more\n` }]);
  expect(results[0]).toMatchObject({ status: "upstreamed", match: { method: "patch-id" } });
});

test("a later backport to the same file excuses only the lines that it takes out itself", async () => {
  const state = (changes: Record<number, string>) => ({ f: numbered(60, changes) });
  const [base, fix] = [state({}), { 5: "check(bounds)", 25: "check(length)" }];
  const first = async (second: Record<number, string>, target: Record<number, string>) =>
    (await replay(base, [state(fix), state(second)], [state(fix), state(second), state(target)])).results[0];
  const unrelated = { ...fix, 50: "other" };
  const lost = { 25: fix[25], 50: "other", 40: "refactored" };
  expect(await first(unrelated, lost)).toMatchObject({ dropped: false, match: { method: "reworked" } });
  expect(await first({ 25: fix[25], 50: "other" }, lost)).toMatchObject({ dropped: true, status: "upstreamed" });
  for (const edit of [{ 6: "beside" }, { 5: "check(bounds, strict)" }]) {
    const result = await first({ ...fix, ...edit }, { ...lost, ...edit, 5: "line 5" });
    expect(result).toMatchObject({ dropped: false, match: { method: "reworked" } });
  }
  // The queue takes one line out, and upstream the other too.
  const both = await first({ 25: fix[25], 50: "other" }, { 50: "other", 40: "refactored" });
  expect(both.dropped).toBe(false);
});

test("a backport is not dropped when an old copy of its function moves to another file", async () => {
  const code = (body: string) => `void close_it(void)\n{\n\tstart();\n${body}\tend();\n}\n`;
  const [old, fixed] = [code("\tlock(m);\n\tfree(p);\n\tunlock(m);\n"), code("")];
  const state = (f: string, g: string) => ({ "f.c": f + numbered(30), "g.c": `int other;\n${g}` });
  const moved = async (copy: string) =>
    (await replay(state(old, ""), [state(fixed, "")], [state(fixed, ""), state("", copy)])).results[0];
  expect(await moved(old)).toMatchObject({ dropped: false, status: "proposed" });
  expect(await moved(fixed)).toMatchObject({ dropped: true, status: "upstreamed" });
});

test.each(["register(handler);\n", "lock(table);\nflush(rows);\nunlock(table);\n"])(
  "lines that both sides move to different places do not stand twice: %j",
  async (block) => {
    const after = (line: number) => ({ f: numbered(120).replace(`line ${line}\n`, `line ${line}\n${block}`) });
    const { results } = await replay(after(10), [after(40)], [after(100)]);
    expect(results[0]).toMatchObject({ status: "proposed", dropped: false });
    expect((await replay(after(10), [after(40)], [after(100)], { acceptProposals: true })).files).toEqual(after(100));
    const safe = await replay(after(10), [after(40)], [after(100)], { accept: ["safe"] });
    expect(safe.results[0].status).toBe("proposed");
    const alsoEdited = { f: after(40).f.replace("line 110\n", "other\n") };
    expect((await replay(after(10), [after(40)], [alsoEdited])).files).toEqual(alsoEdited);
  },
);

test("a large file's diff is kept, and only for the same two versions", async () => {
  const state = (changes: Record<number, string>) => ({ f: numbered(9000, changes) });
  const verdicts = new Map<string, Verdict>();
  for (const line of [100, 7000, 100]) {
    const { files } = await replay(state({}), [state({ 50: "own" })], [state({ [line]: "a\nb" })], { verdicts });
    expect(files.f === state({ 50: "own", [line]: "a\nb" }).f).toBe(true);
  }
  expect([...verdicts.values()].filter(({ found }) => found?.includes('[{"a"'))).toHaveLength(2);
});
