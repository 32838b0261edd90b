import fc from "fast-check";
import { expect, test } from "vitest";
import { fromText } from "../../src/base/bytes.js";
import { Cache } from "../../src/cache/cache.js";
import { between, commitsTouching } from "../../src/cache/history.js";
import { Tree } from "../../src/objects/tree.js";
import { nearestTo } from "../../src/replay/nearness.js";
import { findRenames } from "../../src/replay/renames.js";
import { type Files, numbered, Repo, scratch } from "../support/git.js";
import { treeOf } from "../support/memory.js";
import { replay } from "../support/replay.js";

test("putting off a class of files finds the renames that pairing every class does", async () => {
  const name = fc.tuple(fc.constantFrom("a", "b", "c"), fc.constantFrom(".c", ".h")).map((parts) => parts.join(""));
  const content = fc
    .tuple(fc.nat(2), fc.nat(3), fc.integer({ min: 0, max: 12 }))
    .map(([kind, from, count]) => Array.from({ length: count }, (_, n) => `call_${kind}(${from + n});\n`).join(""));
  const folder = (path: string) =>
    fc
      .array(fc.tuple(name, content), { maxLength: 5 })
      .map((files) => files.map(([file, data]) => [path + file, data]));
  const counts = { moved: 0, deleted: 0 };
  await fc.assert(
    fc.asyncProperty(folder("old/"), folder("new/"), fc.nat(2), async (gone, added, more) => {
      const [base, target] = [treeOf(Object.fromEntries(gone)), treeOf(Object.fromEntries(added))];
      const wanted = new Set(gone.slice(0, 1 + more).map(([path]) => path));
      const changes = await base.changesTo(target);
      const found = await findRenames(base.reader, changes, wanted);
      expect(found).toEqual(await findRenames(base.reader, changes, wanted, 0));
      counts.moved += found.size;
      counts.deleted += wanted.size - found.size;
    }),
    { numRuns: 500 },
  );
  expect(Math.min(counts.moved, counts.deleted)).toBeGreaterThan(30);
});

test("a deleted file is compared only with new files of about its size", async () => {
  const [base, target] = [treeOf({ "a.c": numbered(9) }), treeOf({ "b.c": numbered(99), "c.c": "other\n".repeat(9) })];
  const changes = await base.changesTo(target);
  const read: string[] = [];
  const reader = {
    ...base.reader,
    read(ids: readonly string[]) {
      read.push(...ids);
      return base.reader.read(ids);
    },
  };
  expect(await findRenames(reader, changes, new Set(["a.c"]))).toEqual(new Map());
  expect(new Set(read)).toEqual(new Set([(await base.entry("a.c"))?.id, (await target.entry("c.c"))?.id]));
});

test("the nearest files are those of the same kind with the fewest folders between", () => {
  const files = ["x/y/far.c", "a/b/other.py", "top.h", "a/b/c/below.c", "a/b/beside.h"].map((path) => ({ path }));
  const nearest = (...paths: string[]) => nearestTo(paths, files).map(({ path }) => path);
  expect(nearest("a/b/mine.c")).toEqual(["a/b/beside.h", "a/b/c/below.c", "top.h", "x/y/far.c"]);
  expect(nearest("x/y/mine.c", "a/mine.py").slice(0, 2)).toEqual(["x/y/far.c", "a/b/other.py"]);
});

test("history is the same whether or not git is given the paths, and sizes need no read", async () => {
  const names = ["a/f", "a/g", "-p", "x*", "xy", ":(top)z", "back\\slash", "grüße", "turns", "with space"];
  const repo = new Repo();
  const files: Files = Object.fromEntries(names.map((name) => [name, "0\n"]));
  const base = repo.commit(files);
  for (const name of names) repo.commit(Object.assign(files, { [name]: "one\n" }));
  delete files.turns;
  const target = repo.commit({ ...files, "turns/into-a-folder": "1\n" });
  process.env.PATCHQ_CACHE = scratch();
  const url = `file://${repo.path}`;
  const cache = await Cache.open(url, {}, { root: scratch() });
  await cache.fetchCommits(url, [base, target]);
  const nodes = await between(cache, base, target);
  for (const paths of [...names.map((name) => [fromText(name)]), names.slice(0, 6)]) {
    const rename = (path: string) => (paths.includes(path) ? path : undefined);
    const commits = await commitsTouching(cache, nodes, rename, paths);
    expect(commits).toEqual(await commitsTouching(cache, nodes, rename));
    expect(commits).toHaveLength(paths[0] === "turns" ? 2 : paths.length);
  }
  const entries = await new Tree(cache.reader, repo.git("rev-parse", "main^{tree}").trim()).entries([
    "a/f",
    "turns/into-a-folder",
  ]);
  expect(await cache.reader.sizes(entries.map((entry) => entry?.id ?? ""))).toEqual([4, 2]);
});

test("a conflict is touched by the commits that change how often the whole file has one of its lines", async () => {
  const edit = fc.tuple(fc.integer({ min: 1, max: 12 }), fc.constantFrom("line 6", "upstream's", "other"));
  await fc.assert(
    fc.asyncProperty(fc.array(edit, { maxLength: 4 }), async (edits) => {
      const base = { f: numbered(12) };
      const steps = edits.map((one) => ({ f: numbered(12, Object.fromEntries([one])) }));
      const states = [...steps, { f: numbered(12, { 6: "upstream's" }) }];
      const { results } = await replay(base, [{ f: numbered(12, { 6: "mine" }) }], states);
      const counts = ({ f }: { f: string }) =>
        ["line 6", "upstream's"].map((line) => f.split("\n").filter((each) => each === line).length).join();
      const expected = states.flatMap((state, n) =>
        counts(state) === counts(states[n - 1] ?? base) ? [] : `commit${n + 1}`,
      );
      expect(results[0]?.touchedBy?.map(({ id }) => id)).toEqual(expected);
    }),
  );
});
