import { expect, test } from "vitest";
import type { TreeReview } from "../../src/report/review.js";
import { mail, text, World } from "../support/world.js";
import { applied, ONE, TWO } from "../support/worlds.js";

const reviewed = async (w: World, ...args: string[]): Promise<TreeReview> =>
  (await w.json(0, "review", ...args)).trees[0];

test.each(["checkout", "files"])("diff shows only what no patch has, in %s mode", async (mode) => {
  const w = await applied(undefined, `mode: ${mode}\n`);
  expect((await w.run("diff")).stdout).toBe("");
  w.edit({ ...text({ ...TWO, 18: "caf\xe9" }), extra: "new\n" });
  if (mode === "checkout") w.inTree("commit", "-qam", "work");
  const { stdout } = await w.run("diff", "--add", "extra");
  expect(stdout.match(/^[-+][^-+].*/gm)).toEqual(["+new", "-line 18", "+caf\xe9"]);
  expect((await w.json(0, "diff")).trees[0].paths).toEqual(["f"]);
});

test("a bump is reviewed from a clone with no tree, with the audit's counts", async () => {
  const w = await applied([text(), text(ONE), text(TWO), text({ ...TWO, 18: "three" })]);
  w.commitHost();
  await w.exits(3, "rebase", "--to", w.upstream.commit(text({ 7: "context", 18: "upstream", 30: "two" })));
  await w.ok("resolve", "--take", "patch");
  await w.ok("rebase", "--continue", "--commit");
  expect(w.host("log", "-1", "--format=%b").trim().split("\n")).toHaveLength(3);
  const clone = new World();
  clone.host("pull", "-q", w.root, "main");
  const { patches, from, to } = await reviewed(clone, "--since", "HEAD^");
  expect(from?.commit).not.toBe(to?.commit);
  expect(patches.map(({ file, change, lost, undone }) => [file, change, lost, undone > 0])).toEqual([
    ["1.patch", "unchanged", 0, false],
    ["3.patch", "changed", 0, true],
    ["2.patch", "dropped", 0, false],
  ]);
  expect(patches[1].interdiff).toEqual(["## f", "--line 18", " (after line 17: line 17)", "+-upstream"]);
  expect(patches.map(({ undoneIn }) => undoneIn)).toEqual([undefined, ["f"], undefined]);
  expect([clone.exists("vendor"), clone.exists(".patchq")]).toEqual([false, false]);
});

test("a review names only the files that lose a line, and what else the bump brings", async () => {
  const w = await applied([
    { a: "old\n", b: "old\n" },
    { a: "new\n", b: "new\n" },
  ]);
  w.commitHost();
  await w.ok(
    "rebase",
    "--to",
    w.upstream.commit({ a: "old\n", b: "x\ny\nz\nold\n", LICENSE: "BUSL\n" }),
    "--accept-proposals",
  );
  w.write("vendor/lib/a", "other\n");
  await w.ok("refresh");
  const { patches, alsoBrings } = await reviewed(w);
  expect(patches[0]).toMatchObject({ lost: 1, lostIn: ["a"] });
  expect(alsoBrings?.licenses).toEqual([{ path: "LICENSE", change: "added" }]);
  expect(await w.ok("review")).toContain("LICENSE");
});

test("names, places, messages and settings are told, and markup stays text", async () => {
  const w = await applied();
  w.commitHost();
  await w.ok("rename", "1.patch", "first.patch");
  await w.ok("move", "2.patch", "--first");
  w.write("patches/lib/2.patch", mail("<script>@all ``` x", "Why.", w.read("patches/lib/2.patch")));
  w.replace("manifests/lib.yaml", "patches:", "verify: make\npatches:");
  const { patches, settings } = await reviewed(w);
  expect(patches).toMatchObject([
    { file: "2.patch", change: "unchanged", message: expect.arrayContaining(["+ Why."]) },
    { file: "first.patch", change: "unchanged", renamedFrom: "1.patch" },
  ]);
  expect(patches.filter(({ moved }) => moved)).toHaveLength(1);
  expect(settings).toEqual([{ key: "verify", after: '"make"' }]);
  const { stdout } = await w.run("review", "--format", "markdown", "--output", "html=r.html");
  expect(stdout).toContain("- ````<script>@all ``` x````\n");
  expect(w.read("r.html")).not.toContain("<script>");
});

test("a new tree, a removed tree and an unknown revision", async () => {
  const w = await applied();
  w.host("commit", "-q", "--allow-empty", "-m", "empty");
  expect((await reviewed(w)).patches.map(({ change }) => change)).toEqual(["added", "added"]);
  w.commitHost();
  w.remove("manifests/lib.yaml");
  expect((await reviewed(w, "--since", "main...")).patches.map(({ change }) => change)).toEqual(["dropped", "dropped"]);
  expect((await w.json(2, "review", "--since=--all")).error.code).toBe("unknown-ref");
});

test("a closing summary stays short, and --verbose shows all", async () => {
  const w = await applied();
  const grow = async (word: string, ...flags: string[]) => {
    w.replace("vendor/lib/f", "one\n", `one\n${`${word}\n`.repeat(200)}`);
    return (await w.ok("refresh", ...flags)).split(word).length - 1;
  };
  expect(await grow("first")).toBeLessThan(50);
  expect(await grow("second", "--verbose")).toBe(200);
});

test("a squash loses no line, and a setting that differs only in a query is told", async () => {
  const w = await applied(undefined, "verify: get https://example.com/?a\n");
  w.commitHost();
  await w.ok("squash", "1.patch", "2.patch");
  w.replace("manifests/lib.yaml", "?a", "?b");
  const { patches, settings } = await reviewed(w);
  expect(patches.map(({ change, lost }) => [change, lost])).toEqual([
    ["changed", 0],
    ["dropped", 0],
  ]);
  expect(settings.map(({ key }) => key)).toEqual(["verify"]);
  await w.ok("drop", patches[0].file);
  expect((await reviewed(w)).patches.map(({ lost }) => lost)).toEqual([2, 2]);
});

test("a shared patch that does something else in one variant only is shown there", async () => {
  const w = new World();
  const block = (word: string) => `a\nb\nc\n${word}\nd\ne\nf\n`;
  const file = (first: string, second?: string) => ({
    f: `top\none:\n${block(first)}${second ? `two:\n${block(second)}` : ""}end\n`,
  });
  const shared = (heading: string) =>
    `--- a/f\n+++ b/f\n@@ -3,7 +3,7 @@ ${heading}\n a\n b\n c\n-DENY\n+ALLOW\n d\n e\n f\n`;
  const patches = { "win.patch": w.upstream.diff(file("DENY"), file("DENY", "DENY")), "all.patch": shared("one:") };
  w.declare(w.upstream.commit(file("DENY")), patches);
  w.replace("manifests/lib.yaml", "- win.patch", "- file: win.patch\n    when: win");
  w.commitHost();
  w.write("patches/lib/all.patch", shared("two:").replace("-3,7 +3,7", "-11,7 +11,7"));
  const [, patch] = (await reviewed(w)).patches;
  expect([patch.change, patch.interdiff?.[0]]).toEqual(["changed", "## (with the variant win)"]);
});
