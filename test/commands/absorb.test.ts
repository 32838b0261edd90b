import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { splitLines } from "../../src/base/bytes.js";
import type { FileChange, FileVersion } from "../../src/base/version.js";
import { absorb } from "../../src/replay/absorb.js";
import { writesOf } from "../../src/replay/files.js";
import { numbered } from "../support/git.js";

const file = (data: string, mode: FileVersion["mode"] = "100644"): FileVersion => ({ mode, data });
const change = (before: string, after: string, path = "f"): FileChange => ({
  path,
  before: file(before),
  after: file(after),
});
const lines = (changes: Record<number, string> = {}) => numbered(40, changes);

/** Shares out the last state's difference among the patches that lead to the one before, and gives each patch's result. */
function shared(states: string[], choice: Parameters<typeof absorb>[2] = {}) {
  const steps = states.slice(1).map((state, n) => [change(states[n], state)]);
  const { queue, strays } = absorb(steps.slice(0, -1), steps[steps.length - 1], choice);
  return { results: queue.map(([own]) => own?.after?.data), strays };
}

describe("an edit to lines", () => {
  const two = [lines(), lines({ 5: "one" }), lines({ 5: "one", 6: "two" })];

  it("goes to the patch that wrote them, even beside a later patch's line", () => {
    expect(shared([...two, lines({ 5: "ONE", 6: "two" })]).results).toEqual([
      lines({ 5: "ONE" }),
      lines({ 5: "ONE", 6: "two" }),
    ]);
  });

  it("is divided between neighbouring patches", () => {
    expect(shared([...two, lines({ 5: "ONE", 6: "TWO" })]).results).toEqual([
      lines({ 5: "ONE" }),
      lines({ 5: "ONE", 6: "TWO" }),
    ]);
  });

  it("goes to the patch that has them as context, and further off to none", () => {
    const far = [lines(), lines({ 5: "one" }), lines({ 5: "one", 30: "two" })];
    expect(shared([...far, lines({ 5: "one", 8: "x", 30: "two" })]).results[0]).toBe(lines({ 5: "one", 8: "x" }));
    expect(shared([...far, lines({ 5: "one", 9: "x", 30: "two" })]).strays).toEqual([{ path: "f", line: 9 }]);
  });

  it("cannot go to a patch before the one that wrote them", () => {
    expect(shared([...two, lines({ 5: "one", 6: "TWO" })], { into: 0 }).strays).toEqual([
      { path: "f", line: 6, over: 1 },
    ]);
  });

  it("never runs two lines together in an earlier patch", () => {
    expect(shared(["a\nb", "A\nb", "A\nb\nc\n", "A\nb\nc\nd\n"], { into: 0 }).strays).toMatchObject([{ over: 1 }]);
    expect(shared(["a\nb\nc\n", "A\nb\nc\n", "A\nb\n", "A\nb"], { into: 0 }).strays).toMatchObject([{ over: 1 }]);
  });

  it("keeps its owner when the file is also renamed and made executable", () => {
    const queue = two.slice(1).map((state, n) => [change(two[n], state)]);
    const after = file(lines({ 5: "ONE", 6: "two" }), "100755");
    expect(absorb(queue, [{ path: "g", oldPath: "f", before: file(two[2]), after }], {}).queue).toEqual([
      [change(lines(), lines({ 5: "ONE" }))],
      [{ path: "g", oldPath: "f", before: file(lines({ 5: "ONE" })), after }],
    ]);
  });

  it("follows a later patch's rename down to its owner", () => {
    const queue = [[change(two[0], two[1])], [{ ...change(two[1], two[1], "g"), oldPath: "f" }]];
    const { queue: result } = absorb(queue, [change(two[1], lines({ 5: "ONE" }), "g")], {});
    expect(result[0]).toEqual([change(lines(), lines({ 5: "ONE" }))]);
  });
});

it("keeps a new file behind the patch that clears its way", () => {
  const add = (path: string): FileChange => ({ path, after: file("new\n") });
  const remove = (path: string): FileChange => ({ path, before: file("old\n") });
  for (const [gone, made] of [
    ["a", "a/b"],
    ["a/b", "a"],
    ["a", "a"],
  ]) {
    const queue = [[change("1\n", "2\n")], [remove(gone)]];
    expect(absorb(queue, [add(made)], { into: 0 }).strays).toEqual([{ path: made, over: 1 }]);
    expect(absorb(queue, [add(made)], {}).queue[1].map(({ path }) => path)).toContain(made);
  }
});

it("leaves a queue in which each patch starts where the last ended, and the last ends at the edited files", () => {
  const step = fc.record({
    kind: fc.constantFrom("lines", "lines", "lines", "lines", "mode", "rename", "toggle", "newline"),
    path: fc.constantFrom("a", "b", "c"),
    splices: fc.array(
      fc.tuple(fc.nat(14), fc.nat(2), fc.array(fc.constantFrom("x\n", "y\n", "z\n"), { maxLength: 2 })),
      { minLength: 1, maxLength: 3 },
    ),
  });
  const patch = fc.uniqueArray(step, { selector: ({ path }) => path, minLength: 1 });
  const property = fc.property(
    fc.array(patch, { minLength: 2, maxLength: 6 }),
    fc.option(fc.nat(), { nil: undefined }),
    (patches, pick) => {
      const start = new Map([
        ["a", file(numbered(12))],
        ["b", file(numbered(6))],
      ]);
      const play = (tree: Map<string, FileVersion>, changes: FileChange[]) => {
        for (const { path, oldPath, before } of changes) expect(tree.get(oldPath ?? path)).toEqual(before);
        for (const { path, version } of writesOf(changes)) version ? tree.set(path, version) : tree.delete(path);
      };
      const edited = new Map(start);
      const series = patches.map((steps) => {
        const changes = steps.flatMap(({ kind, path, splices }): FileChange[] => {
          const before = edited.get(path);
          if (!before) return [{ path, after: file(numbered(4)) }];
          if (kind === "toggle") return [{ path, before }];
          const text = splitLines(before.data);
          for (const [at, length, added] of splices) text.splice(at, length, ...added);
          const data = kind === "newline" ? text.join("").slice(0, -1) : text.join("");
          const after = file(data, kind === "mode" ? "100755" : before.mode);
          const isRename = kind === "rename" && !edited.has("c") && steps.length === 1;
          return [isRename ? { path: "c", oldPath: path, before, after } : { path, before, after }];
        });
        play(edited, changes);
        return changes;
      });
      const queue = series.slice(0, -1);
      const into = pick === undefined ? undefined : pick % queue.length;
      const { queue: result, strays } = absorb(queue, series[queue.length], { into, unowned: 0 });
      if (into === undefined || into === queue.length - 1) expect(strays).toEqual([]);
      if (strays.length > 0) return;
      const rebuilt = new Map(start);
      for (const changes of result) play(rebuilt, changes);
      expect(rebuilt).toEqual(edited);
    },
  );
  fc.assert(property, { numRuns: 3000 });
});
