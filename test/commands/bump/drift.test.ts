import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { reportSchema, type TreeReport } from "../../../src/report/schema.js";
import { type Files, numbered } from "../../support/git.js";
import { text, World } from "../../support/world.js";

function tagged(w: World, tag: string, files: Files, branch?: string, parent?: string) {
  const id = w.upstream.commit(files, tag, branch, parent);
  w.upstream.git("tag", "-a", "-m", tag, tag, id);
  return id;
}

test("drift predicts what rebase then does, and a finished rebase agrees with git", async () => {
  const edit = fc.tuple(fc.integer({ min: 1, max: 14 }), fc.constantFrom("x", "y", "call(a, b)", "call(a, c)", "p\nq"));
  const edits = fc.array(edit, { minLength: 1, maxLength: 2 });
  const resultsOf = ({ patches }: TreeReport) =>
    patches.map(({ file, status, hunks }) => [file, status, hunks.map((hunk) => [hunk.status, hunk.method])]);
  const seen = new Set<number>();
  await fc.assert(
    fc.asyncProperty(fc.array(edits, { minLength: 1, maxLength: 3 }), edits, async (queue, bump) => {
      const states = [[], ...queue].map((_, n) => ({ f: numbered(14, Object.fromEntries(queue.slice(0, n).flat())) }));
      fc.pre(new Set(states.map((state) => state.f)).size === states.length);
      const w = new World();
      const pin = w.queue(states);
      const to = w.upstream.commit({ f: numbered(14, Object.fromEntries(bump)) });
      const predicted = await w.run("drift", "--to", to, "--json");
      const done = await w.report(predicted.code === 0 ? 0 : 3, "rebase", "--to", to);
      seen.add(predicted.code);
      expect(resultsOf(done)).toEqual(resultsOf(JSON.parse(predicted.stdout).trees[0]));
      if (predicted.code !== 0) return;
      const merged = w.upstream.git(
        "merge-tree",
        "--write-tree",
        to,
        w.upstream.commit(states.at(-1) as Files, "queue", "queue", pin),
      );
      expect((await w.json(0, "status")).trees[0].treeId).toBe(merged.trim());
    }),
    { numRuns: 20 },
  );
  expect([...seen].sort()).toEqual([0, 1]);
});

describe("track", () => {
  test("says how far behind the pin is, and tries each release, also those on branches of their own", async () => {
    const w = new World();
    const fork = w.upstream.commit(text({ 40: "fork" }));
    const pin = tagged(w, "v1.0", text(), "release", fork);
    w.declare(pin, { "1.patch": w.upstream.diff(text(), text({ 5: "mine" })) }, "  ref: v1.0\n  track: v*\n");
    tagged(w, "v1.1", text({ 30: "a" }));
    tagged(w, "v1.2", text({ 5: "other" }));
    tagged(w, "v1.3-rc1", text({ 5: "still other" }));
    const report = reportSchema.parse(await w.json(1, "drift", "--releases"));
    expect(report.trees[0]).toMatchObject({
      to: { ref: "v1.2" },
      behind: { commits: 2, pinOnly: 1, releases: ["v1.1", "v1.2"] },
      releases: [
        { ref: "v1.1", needsPerson: false },
        { ref: "v1.2", needsPerson: true, patches: [{ status: "conflict" }] },
      ],
      newestClearRelease: "v1.1",
    });
    expect(w.exists(".patchq") || w.exists("vendor")).toBe(false);
  });

  test("never moves a pin backwards", async () => {
    const w = new World();
    tagged(w, "v1.0", text({ 30: "older" }));
    const pin = w.queue([text(), text({ 5: "mine" })], "  track: v*\n");
    expect((await w.report(0, "drift")).to?.commit).toBe(pin);
    expect((await w.report(0, "rebase")).outcome).toBe("unchanged");
  });

  test("a tag pin without it needs --to for rebase, and a moved tag is reported", async () => {
    const w = new World();
    w.queue([text(), text({ 5: "mine" })], "  ref: v1\n");
    tagged(w, "v1", text({ 30: "sneaked in" }));
    expect(await w.exits(2, "rebase")).toContain("--to");
    expect(await w.ok("drift")).toContain("tag-moved");
  });
});

describe("what fails", () => {
  test("--fail-on picks the kinds", async () => {
    const w = new World();
    w.queue([text(), text({ 5: "mine" })]);
    w.upstream.commit(text({ 30: "new" }));
    await w.ok("drift");
    await w.exits(1, "drift", "--fail-on", "behind");
    w.upstream.commit(text({ 5: "other" }));
    await w.exits(1, "drift", "--fail-on", "sweep,conflict");
    await w.ok("drift", "--fail-on", "proposed");
    expect(await w.exits(2, "drift", "--fail-on", "everything")).toContain("the kinds are");
  });

  test("--baseline lets known findings pass, though their lines have shifted", async () => {
    const w = new World();
    w.queue([text(), text({ 5: "mine", 30: "also mine" })]);
    w.upstream.commit(text({ 5: "other" }));
    await w.exits(1, "drift", "--output", "json=out/earlier.json", "--output", "junit=out/junit.xml");
    expect(w.read("out/junit.xml")).toContain("<failure");
    w.upstream.commit(text({ 1: "a\nb", 5: "another" }));
    await w.ok("drift", "--baseline", "out/earlier.json");
    w.upstream.commit(text({ 5: "another", 30: "other" }));
    expect((await w.report(1, "drift", "--baseline", "out/earlier.json")).known).toHaveLength(1);
    expect(await w.exits(2, "drift", "--baseline", "out/junit.xml")).toContain("not JSON");
  });

  test("an unreachable upstream gives exit 2, and the other trees are still checked", async () => {
    const w = new World();
    const pin = w.queue([text(), text({ 5: "mine" })]);
    w.write("manifests/gone.yaml", `upstream:\n  repo: nowhere.git\n  commit: ${pin}\n`);
    const { trees } = await w.json(2, "drift", "--jobs", "2");
    expect(trees).toMatchObject([
      { name: "gone", error: { code: "fetch-failed" } },
      { name: "lib", outcome: "judged" },
    ]);
  });
});

test("drift downloads no file that it does not read", async () => {
  const w = new World();
  const idle = (version: number) => ({ "docs/big.txt": numbered(500, { 1: `version ${version}` }) });
  w.queue([
    { ...text(), ...idle(1) },
    { ...text({ 5: "mine" }), ...idle(1) },
  ]);
  const to = w.upstream.commit({ ...text({ 30: "new" }), ...idle(2) });
  await w.ok("drift");
  const [{ path }] = (await w.json(0, "cache")).upstreams;
  const cached = w.host("--git-dir", path, "cat-file", "--batch-all-objects", "--batch-check");
  expect(cached).toContain(w.upstream.git("rev-parse", `${to}:f`).trim());
  for (const commit of [to, `${to}^`])
    expect(cached).not.toContain(w.upstream.git("rev-parse", `${commit}:docs/big.txt`).trim());
});
