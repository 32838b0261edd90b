import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { firstBad } from "../../src/commands/try/search.js";
import { applied, ONE, TWO } from "../queue/worlds.js";
import { git, scratch } from "../support/git.js";
import { text } from "../support/world.js";

const VERIFY = "verify: 'grep -q untestable f && exit 125; echo built; ! grep -q broken f'\n";
const treeOf = async (w: Awaited<ReturnType<typeof applied>>, code: number, ...args: string[]) =>
  (await w.json(code, ...args)).trees[0];

test("the search names the first bad one, and beside it only those that were skipped", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.boolean(), { minLength: 1, maxLength: 30 }), fc.nat(), async (skips, n) => {
      const first = n % skips.length;
      const found = await firstBad(skips.length, async (index) =>
        skips[index] ? "skipped" : index >= first ? "bad" : "good",
      );
      expect(found).toContain(first);
      expect(found.slice(0, -1).every((index) => skips[index])).toBe(true);
    }),
  );
});

describe("bisect", () => {
  test("finds the commit past one that conflicts and one that cannot be tested, and leaves the project alone", async () => {
    const w = await applied(undefined, VERIFY);
    const state = (n: number) => ({
      20: `step ${n}`,
      22: n >= 6 ? "broken" : n === 1 ? "untestable" : "fine",
      ...(n === 3 && { 5: "clash" }),
    });
    const commits = Array.from({ length: 8 }, (_, n) => w.upstream.commit(text(state(n)), `Step ${n}`));
    const before = [w.sources(), w.files()];
    const { culprit, steps } = await treeOf(w, 1, "bisect", "--to", commits[7]);
    expect(culprit.commit.id).toBe(commits[6]);
    expect(steps.map(({ result }) => result)).toContain("skipped");
    expect(fs.readFileSync(steps[0].log, "utf8")).toBe("built\n");
    expect([w.sources(), w.files()]).toEqual(before);
    expect((await treeOf(w, 0, "bisect", "--to", commits[5])).culprit).toBeUndefined();
  });

  test("names every commit that it can be, where the one before could not be tested", async () => {
    const w = await applied(undefined, VERIFY);
    const commits = ["fine", "untestable", "broken"].map((word) => w.upstream.commit(text({ 20: word })));
    const { candidates } = await treeOf(w, 1, "bisect", "--to", commits[2]);
    expect(candidates.map(({ commit }) => commit.id)).toEqual(commits.slice(1));
  });

  test("follows a merge into its branch", async () => {
    const w = await applied(undefined, VERIFY);
    const side = ["fine", "broken", "broken still"].map((word, n) =>
      w.upstream.commit(text({ 20: word }), word, "side", n === 0 ? w.pin : undefined),
    );
    const main = w.upstream.commit(text({ 12: "main" }));
    const both = w.upstream.commit(text({ 12: "main", 20: "broken still" }), "tree", "other");
    const merge = git(w.upstream.path, [
      "commit-tree",
      `${both}^{tree}`,
      "-p",
      main,
      "-p",
      side[2],
      "-m",
      "Merge",
    ]).trim();
    w.upstream.git("update-ref", "refs/heads/main", merge);
    expect((await treeOf(w, 1, "bisect")).culprit.commit.id).toBe(side[1]);
  });

  test("goes on from a failed --verify, with its target and its answers", async () => {
    const w = await applied(undefined, VERIFY);
    const commits = ["fine", "broken", "broken still"].map((word) => w.upstream.commit(text({ 5: "up", 20: word })));
    await w.exits(3, "rebase", "--verify", "--to", commits[2]);
    w.upstream.commit(text({ 20: "later" }));
    expect((await w.report(3, "resolve", "--take", "both", "--continue")).problems[0].hint).toContain("patchq bisect");
    expect((await treeOf(w, 1, "bisect")).culprit.commit.id).toBe(commits[1]);
  });

  test("finds the patch, and keeps the build's output between steps", async () => {
    const states = [text(), text(ONE), text({ ...ONE, 12: "broken" }), text({ ...TWO, 12: "broken" })];
    const w = await applied(states, "verify: 'echo >>runs; ! grep -q broken f'\n");
    const into = scratch();
    const { culprit, steps } = await treeOf(w, 1, "bisect", "--patches", "--into", into);
    expect([culprit, fs.readFileSync(join(into, "runs"), "utf8").length]).toEqual([{ patch: "2.patch" }, steps.length]);
  });
});

describe("needed", () => {
  const needs = ({ patches }) => patches.map(({ needed }) => needed);

  test("tries the build without each patch, and knows when a later one builds on it", async () => {
    const w = await applied(
      [text(), text(ONE), text(TWO), text({ ...TWO, 30: "better" })],
      "verify: grep -q better f\n",
    );
    expect(needs(await treeOf(w, 1, "needed"))).toEqual([false, true, true]);
  });

  test("says at a target whether a patch that conflicts is still needed", async () => {
    const w = await applied(undefined, "verify: grep -q two f\n");
    expect(needs(await treeOf(w, 1, "needed", "--to", w.upstream.commit(text({ 5: "fixed" }))))).toEqual([false, true]);
    expect(needs(await treeOf(w, 1, "needed", "--to", w.upstream.commit(text({ 30: "other" }))))).toEqual([null, true]);
  });
});

test("apply --history lets git blame work in a checkout, also after a bump", async () => {
  const w = await applied();
  const blamed = (line: number) => w.inTree("blame", "--porcelain", `-L${line},${line}`, "f").slice(0, 40);
  const [first, second] = [{ 12: "a" }, { 12: "a", 20: "b" }].map((changes) => w.upstream.commit(text(changes)));
  await w.ok("rebase", "--to", second);
  await w.ok("apply", "--history");
  expect([blamed(1), blamed(12), blamed(20)]).toEqual([w.pin, first, second]);
  const third = w.upstream.commit(text({ 12: "a", 20: "b", 22: "c" }));
  await w.ok("rebase", "--to", w.upstream.commit(text({ 12: "a", 20: "b", 22: "c", 24: "d" })));
  await w.ok("apply", "--history");
  expect([blamed(12), blamed(22), w.inTree("fsck", "--no-dangling")]).toEqual([first, third, ""]);
});
