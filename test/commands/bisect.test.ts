import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { firstBad } from "../../src/commands/try/search.js";
import { type Files, git, scratch } from "../support/git.js";
import { text, World } from "../support/world.js";
import { applied, ONE, TWO } from "../support/worlds.js";

const VERIFY = "verify: 'grep -q untestable f && exit 125; echo built; ! grep -q broken f'\n";
function mergeOf({ upstream }: World, files: Files, ...parents: string[]) {
  const tree = `${upstream.commit(files, "tree", "other")}^{tree}`;
  const merge = git(upstream.path, ["commit-tree", tree, ...parents.flatMap((id) => ["-p", id]), "-m", "Merge"]).trim();
  upstream.git("update-ref", "refs/heads/main", merge);
  return merge;
}

const treeOf = async (w: World, code: number, ...args: string[]) => (await w.json(code, ...args)).trees[0];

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
    mergeOf(w, text({ 12: "main", 20: "broken still" }), main, side[2]);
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

  test("blames no commit for a failure that was there before its line of history began", async () => {
    const w = new World();
    const old = w.upstream.commit(text({ 20: "broken" }));
    const pin = w.upstream.commit(text(), "Mend it", "stable", old);
    w.declare(pin, { "1.patch": w.upstream.diff(text(), text(ONE)) }, VERIFY);
    const main = ["a", "b"].map((word) => w.upstream.commit(text({ 12: word, 20: "broken" })));
    expect(await treeOf(w, 1, "bisect", "--to", main[1])).not.toHaveProperty("culprit");
    const merge = mergeOf(w, text({ 12: "b", 20: "broken" }), pin, main[1]);
    expect((await treeOf(w, 1, "bisect", "--to", merge)).culprit.commit.id).toBe(merge);
  });

  test("follows a merge of three, and skips a commit that lacks the subdir", async () => {
    const w = new World();
    const pin = w.upstream.commit({ "c/f": "fine\n" });
    w.declare(pin, {}, `  subdir: c\n${VERIFY}`);
    const without = w.upstream.commit({ other: "x\n" }, "Other", "one", pin);
    const side = w.upstream.commit({ "c/f": "broken\n" }, "Break", "two", pin);
    const merge = mergeOf(w, { "c/f": "broken\n" }, pin, without, side);
    expect((await treeOf(w, 1, "bisect", "--to", merge)).culprit.commit.id).toBe(side);
  });

  test("keeps a patch that the pause dropped until upstream has its own fix", async () => {
    const w = await applied(undefined, "verify: 'grep -qE \"one|fixed\" f && ! grep -q broken f'\n");
    const states = [{ 12: "a" }, { 5: "fixed" }, { 5: "fixed", 20: "broken" }];
    const commits = states.map((state) => w.upstream.commit(text(state)));
    await w.exits(3, "rebase", "--verify", "--to", commits[2]);
    await w.exits(3, "resolve", "--skip");
    expect((await treeOf(w, 1, "bisect")).culprit.commit.id).toBe(commits[2]);
    expect((await treeOf(w, 1, "needed")).patches.map(({ needed }) => needed)).toEqual([true, false]);
  });

  test("searches the queue that the paused command would write", async () => {
    const w = await applied(undefined, VERIFY);
    w.edit(text({ ...TWO, 30: "two, broken" }));
    await w.exits(3, "refresh", "--verify");
    expect((await treeOf(w, 1, "bisect", "--patches")).culprit).toEqual({ patch: "(your edits)" });
  });

  test("has the host's own files of the tree", async () => {
    const w = await applied(undefined, "mode: files\nkeep: own/**\nverify: sh own/check\n");
    w.edit({ "own/check": "! grep -q two f\n" });
    expect((await treeOf(w, 1, "bisect", "--patches")).culprit).toEqual({ patch: "2.patch" });
  });

  test("finds the patch, and keeps the build's output between steps", async () => {
    const states = [text(), text(ONE), text({ ...ONE, 12: "broken" }), text({ ...TWO, 12: "broken" })];
    const w = await applied(states, "verify: 'echo >>runs; ! grep -q broken f'\n");
    const into = scratch();
    const { culprit, steps } = await treeOf(w, 1, "bisect", "--patches", "--into", into);
    expect([culprit, fs.readFileSync(join(into, "runs"), "utf8").length]).toEqual([
      { patch: "2.patch" },
      steps.length - 2,
    ]);
  });

  test("is not misled by output that the build kept from another step", async () => {
    const states = [text(), text(ONE), text(TWO), text({ ...TWO, 18: "broken" })];
    const w = await applied(states, "verify: 'grep -q broken f && touch stale; test ! -e stale'\n");
    expect((await treeOf(w, 1, "bisect", "--patches")).culprit).toEqual({ patch: "3.patch" });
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

  test("learns nothing from a command that always fails", async () => {
    const w = await applied(undefined, "verify: 'false'\n");
    expect(needs(await treeOf(w, 1, "needed", "--to", w.upstream.commit(text({ 5: "fixed" }))))).toEqual([null, null]);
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

test("apply --history works during a pause, which then goes on", async () => {
  const w = await applied();
  const first = w.upstream.commit(text({ 12: "a" }));
  await w.exits(3, "rebase", "--to", w.upstream.commit(text({ 5: "up", 12: "a" })));
  const before = w.files();
  await w.ok("apply", "--history");
  expect([w.inTree("blame", "--porcelain", "-L12,12", "HEAD", "f").slice(0, 40), w.files()]).toEqual([first, before]);
  await w.ok("resolve", "--take", "patch", "--continue");
  expect([w.files(), w.inTree("fsck", "--no-dangling")]).toEqual([text({ ...TWO, 12: "a" }), ""]);
});
