import fc from "fast-check";
import { expect, test } from "vitest";
import { LIMITS } from "../../../src/base/limits.js";
import { rangeUpTo } from "../../../src/objects/range.js";
import type { Tree } from "../../../src/objects/tree.js";
import { type Files, git, numbered, Repo } from "../../support/git.js";
import { treeOf } from "../../support/memory.js";
import { World } from "../../support/world.js";

test("each release gets the result that a drift to it alone gives", async () => {
  const w = new World();
  const calls = (name: string) => `${name}(1);\n${name}(2);\n${name}(3);\n`;
  const first: Files = { f: numbered(20), "d/keep": "keep\n", other: "0\n", "s/a.c": calls("get") };
  const patched = { ...first, f: numbered(20, { 5: "mine" }), "d/new": "new\n" };
  const steps: Record<string, string | undefined>[] = [
    { other: "1\n" },
    { f: numbered(20, { 5: "mine" }), "d/new": "new\n" },
    // The files are as in the first release again, and only history says that the patch was reverted.
    { f: numbered(20), "d/new": undefined },
    { other: "2\n" },
    { "d/new/in-the-way": "x\n" },
    { "d/new/in-the-way": undefined, "d/keep": undefined, "e/keep": "keep\n" },
    { "s/b.c": "get(4);\n" },
  ];
  w.queue([first, patched], "  track: v*\n");
  const pin = w.upstream.git("rev-parse", "main").trim();
  let files = first;
  for (const [n, step] of steps.entries()) {
    files = Object.fromEntries(Object.entries({ ...files, ...step }).filter(([, data]) => data)) as Files;
    w.upstream.git("tag", `v${n + 1}`, w.upstream.commit(files));
  }
  const sweep = w.upstream.diff(first, { ...first, "s/a.c": calls("fetch") });
  const seen = new Set<string>();
  for (const patch of [w.upstream.diff(first, patched), sweep]) {
    w.declare(pin, { "1.patch": patch }, "  track: v*\n");
    const { releases = [] } = await w.report(1, "drift", "--releases");
    expect(releases.map(({ ref }) => ref)).toEqual(steps.map((_, n) => `v${n + 1}`));
    for (const { ref, patches, needsPerson } of patch === sweep ? releases.slice(-2) : releases) {
      const alone = await w.report(Number(needsPerson), "drift", "--to", ref);
      expect([ref, patches[0].status]).toEqual([ref, alone.patches[0].status]);
      seen.add(`${patches[0].status} ${patches[0].newSites}`);
    }
  }
  expect([...seen]).toEqual(expect.arrayContaining(["clean 0", "upstreamed 0", "conflict 0", "clean 1"]));
});

test("past the limit, the newest releases are shown, and a warning says how to see the others", async () => {
  const w = new World();
  w.queue([{ f: "a\n" }, { f: "b\n" }], "  track: v*\n");
  const tip = w.upstream.commit({ f: "a\n", g: "new\n" });
  const tags = Array.from({ length: LIMITS.releases + 2 }, (_, n) => `v${n + 1}`);
  git(w.upstream.path, ["update-ref", "--stdin"], tags.map((tag) => `create refs/tags/${tag} ${tip}\n`).join(""));
  const { releases = [], behind, warnings } = await w.report(0, "drift", "--releases");
  expect([releases.map(({ ref }) => ref), behind?.releases]).toEqual([tags.slice(2), tags]);
  expect(warnings.find(({ code }) => code === "releases-left-out")?.hint).toMatch(/--to v2$/);
});

test("a part of a range has git's commits in git's order", () => {
  const parents = fc.array(fc.array(fc.nat(), { minLength: 1, maxLength: 3 }), { minLength: 8, maxLength: 14 });
  const repo = new Repo();
  fc.assert(
    fc.property(parents, fc.nat(3), (choices, baseAt) => {
      const commits = [[], ...choices].map((picks, n) => {
        const marks = [...new Set(picks.map((pick) => n - (pick % Math.min(n, 4))))];
        const lines = marks.map((mark, at) => `${at === 0 ? "from" : "merge"} :${mark}\n`).join("");
        const head = `mark :${n + 1}\ncommitter U <u@example.com> ${(picks[0] ?? 0) % 99} +0000\ndata 2\n${n + 10}\n`;
        return `commit refs/heads/c${n}\n${head}${lines}\nget-mark :${n + 1}\n`;
      });
      const ids = git(repo.path, ["fast-import", "--quiet", "--force"], commits.join("")).trim().split("\n");
      const range = (...tips: string[]) =>
        repo
          .git("rev-list", "--topo-order", "--reverse", "--parents", ...tips, `^${ids[baseAt]}`)
          .split("\n")
          .filter(Boolean)
          .map((line) => ({ id: line.slice(0, 40), parents: line.split(" ").slice(1) }));
      const all = new Map(range(...ids).map((node) => [node.id, node]));
      for (const tip of ids.slice(-3)) expect(rangeUpTo(all, tip)).toEqual(range(tip));
      expect(rangeUpTo(all, ids[baseAt])).toBeUndefined();
    }),
    { numRuns: 12 },
  );
});

test("a watched tree is like another only where its answers would be the same", async () => {
  const files = { "a/f": "1\n", "a/g": "1\n", "b/h": "1\n" };
  const others = [
    { ...files, "a/g": "2\n" },
    { ...files, "a/f": "2\n" },
    { ...files, "c/new": "1\n" },
    { "a/f": "1\n" },
  ];
  const likenesses = async (ask: (tree: Tree) => Promise<unknown>) => {
    const tree = treeOf(files).watched();
    await ask(tree);
    return Promise.all(others.map((other) => tree.answersLike(treeOf(other))));
  };
  expect(await likenesses((tree) => tree.entry("a/f"))).toEqual([true, false, true, true]);
  expect(await likenesses((tree) => tree.entry("c/new"))).toEqual([true, true, false, true]);
  expect(await likenesses((tree) => tree.foldersAmong(["b"]))).toEqual([true, true, true, false]);
  expect(await likenesses((tree) => tree.files("a"))).toEqual([false, false, true, false]);
  expect(await likenesses((tree) => treeOf({}).manyChangesTo(tree))).toEqual([false, false, false, false]);
});
