import { describe, expect, it } from "vitest";
import { edit } from "../../src/index.js";
import type { Files } from "../support/git.js";
import { text, World } from "../support/world.js";
import { applied, ONE, TWO } from "../support/worlds.js";

describe("new", () => {
  it("takes the edits, and the log names it", async () => {
    const w = await applied();
    w.edit(text({ ...TWO, 18: "three" }));
    await w.ok("new", "patches/lib/0003-third", "--after", "1", "-m", "Third\n\nWhy.");
    expect(await w.patchNames()).toEqual(["1.patch", "0003-third.patch", "2.patch"]);
    expect(w.read("patches/lib/0003-third.patch")).toMatch(/\[PATCH\] Third\n\nWhy\.[\s\S]*\+three/);
    expect(await w.ok("log")).toContain("new 0003-third.patch");
  });

  it("waits for the next refresh when there are none, even past an apply", async () => {
    const w = await applied();
    await w.ok("new", "later");
    await w.ok("apply");
    w.edit(text({ ...TWO, 5: "ONE" }));
    await w.ok("refresh");
    expect(w.read("patches/lib/later.patch")).toContain("-one\n+ONE\n");
  });

  it("refuses names that are taken or unsafe, and an empty message", async () => {
    const w = await applied();
    const before = w.sources();
    for (const words of [["1"], ["../x"], ["dir/"], ["x", "-m", " "]]) await w.exits(2, "new", ...words);
    expect(w.sources()).toEqual(before);
  });
});

describe("edit", () => {
  it("puts the tree at a patch, which takes the edits on the way back to the top", async () => {
    const w = await applied();
    await w.ok("edit", "1");
    expect(w.files()).toEqual(text(ONE));
    w.edit(text({ ...ONE, 18: "more" }));
    await w.ok("refresh");
    expect(w.read("patches/lib/1.patch")).toContain("+more");
    expect(w.files()).toEqual(text({ ...TWO, 18: "more" }));
  });

  it("lets --into name a patch that is not applied", async () => {
    const w = await applied();
    await w.ok("edit", "1");
    w.edit(text({ ...ONE, 18: "more" }));
    await w.ok("refresh", "--into", "2");
    expect(w.read("patches/lib/2.patch")).toContain("+more");
  });

  it("does not remove a later patch that the edits make empty", async () => {
    const w = await applied();
    await w.ok("edit", "1");
    w.edit(text(TWO));
    const said = await w.ok("refresh");
    expect(said).toContain("2.patch no longer changes anything");
    expect(said).not.toContain("upstream");
    expect(await w.patchNames()).toEqual(["1.patch", "2.patch"]);
  });
});

describe("drop", () => {
  it("pauses at a patch that builds on the dropped one", async () => {
    const w = await applied([text(), text(ONE), text({ 5: "two" })]);
    await w.exits(3, "drop", "1");
    expect(w.exists("patches/lib/1.patch")).toBe(true);
    expect(await w.ok("resolve", "--take", "patch", "--continue")).toContain("1.patch: dropped");
    expect(await w.rebuilt()).toEqual(text({ 5: "two" }));
  });

  it("mends a queue that does not apply", async () => {
    const w = await applied();
    w.replace("patches/lib/1.patch", "-line 5", "-other");
    await w.ok("drop", "1");
    expect(w.files()).toEqual(text({ 30: "two" }));
  });

  it("does not go over edits", async () => {
    const w = await applied();
    w.edit({ f: "mine\n" });
    expect(await w.exits(2, "drop", "1")).toContain("has edits in f");
  });
});

describe("move and squash", () => {
  it("move changes only the manifest when the patches are apart", async () => {
    const w = await applied();
    const { "manifests/lib.yaml": _, ...patches } = w.sources();
    await w.ok("move", "2", "--before", "1");
    expect(await w.patchNames()).toEqual(["2.patch", "1.patch"]);
    expect(w.sources()).toMatchObject(patches);
    await w.exits(2, "move", "2", "--first", "--last");
  });

  it("refuse an order in which a revert comes first and so reverts nothing", async () => {
    const w = await applied([text(), text(ONE), text(TWO), text({ ...ONE, 18: "three" })]);
    const before = w.sources();
    expect(await w.exits(2, "move", "3", "--first")).toContain("leave f different");
    await w.exits(2, "squash", "1", "3");
    expect(w.sources()).toEqual(before);
  });

  it("say so when a person's answer changes the tree", async () => {
    const w = await applied([text(), text(ONE), text({ 5: "two" })]);
    await w.exits(3, "move", "2", "--first");
    await w.exits(3, "resolve", "--take", "patch", "--continue");
    expect(await w.ok("resolve", "--take", "patch", "--continue")).toContain("the move changes f");
  });

  it("squash joins changes and messages, and says which patches it folded", async () => {
    const w = await applied([text(), text(ONE), text(TWO), text({ ...TWO, 5: "three" })]);
    for (const n of [1, 3]) w.write(`patches/lib/${n}.patch`, `Words ${n}\n\n${w.read(`patches/lib/${n}.patch`)}`);
    await w.exits(2, "squash", "2", "2");
    expect(await w.ok("squash", "1", "3")).toContain("folded in: 3.patch");
    expect(w.read("patches/lib/1.patch")).toMatch(/^Words 1\n\nWords 3\n[\s\S]*-line 5\n\+three\n/);
    await w.ok("squash", "2");
    expect(await w.patchNames()).toEqual(["1.patch"]);
    expect(await w.rebuilt()).toEqual(text({ ...TWO, 5: "three" }));
    expect(await w.ok("log")).toContain("squash 3.patch into 1.patch");
  });
});

it("rename keeps the bytes, and a new message keeps the diff", async () => {
  const w = await applied();
  const diff = w.read("patches/lib/1.patch");
  expect(await w.ok("rename", "1", "first")).toContain("was 1.patch");
  expect([w.exists("patches/lib/1.patch"), w.read("patches/lib/first.patch")]).toEqual([false, diff]);
  await w.ok("rename", "first", "-m", "Say why");
  expect(w.read("patches/lib/first.patch")).toContain(`Say why\n\n---\n${diff}`);
});

it("split moves some paths into a patch of their own", async () => {
  const top = { ...text(ONE), "test/a": "a\n" };
  const w = await applied([text(), top]);
  expect(await w.exits(2, "split", "1", "nowhere")).toContain("match none");
  await w.ok("split", "1", "vendor/lib/test/", "--as", "tests");
  expect(w.read("patches/lib/1.patch")).toBe(w.upstream.diff(text(), text(ONE)));
  expect(w.read("patches/lib/tests.patch")).toContain("+++ b/test/a");
  expect(await w.rebuilt()).toEqual(top);
});

it("split counts the hunks that the two files have", async () => {
  const g = (changes = {}) => ({ g: text(changes).f });
  const w = await applied([
    { ...text(), ...g() },
    { ...text(ONE), ...g({ 5: "a", 7: "b", 9: "c", 30: "d" }) },
  ]);
  const { patches } = await w.report(0, "split", "1", "g", "--as", "g");
  expect(patches.map(({ hunks }) => hunks.length)).toEqual([1, 2]);
  expect(w.read("patches/lib/g.patch").match(/^@@/gm)).toHaveLength(2);
});

it("split moves the hunks that show numbers, and leaves the others' bytes", async () => {
  const [base, top] = [
    { ...text(), run: "x\n" },
    { ...text({ 5: "a\nb", 18: "c", 40: "d" }), run: ["100755", "x\n"] },
  ] as Files[];
  const w = await applied([base, top]);
  expect((await w.json(0, "show", "1")).hunks.map(Object.values)).toEqual([
    [1, "f", 2, 2, 1, "-line 5"],
    [2, "f", 15, 1, 1, "-line 18"],
    [3, "f", 37, 1, 1, "-line 40"],
    [4, "run", 0, 0],
  ]);
  for (const wrong of ["0", "5", "3-2", "x", "1,", "1-4"])
    expect((await w.json(2, "split", "1", "--hunk", wrong)).error.code).toBe("usage");
  await w.ok("split", "lib", "1", "--hunk", "1,3-4", "--as", "rest");
  const middle = { ...base, ...text({ 18: "c" }) };
  expect(w.read("patches/lib/1.patch")).toBe(w.upstream.diff(base, middle));
  expect(w.read("patches/lib/rest.patch")).toContain(w.upstream.diff(middle, top));
  expect([w.files(), await w.rebuilt()]).toEqual([top, top]);
});

it("split leaves a rename with the hunks that stay, and takes paths beside hunks", async () => {
  const top = { g: text(TWO).f, new: "n\n" };
  const w = await applied([text(), top]);
  await w.ok("split", "1", "new", "--hunk", "2", "--as", "rest");
  expect(w.read("patches/lib/1.patch")).toBe(w.upstream.diff(text(), { g: text(ONE).f }));
  expect(await w.rebuilt()).toEqual(top);
});

it("split refuses to part hunks of which one changes the other's lines", async () => {
  const w = new World();
  const diffs = w.upstream.diff(text(), text(ONE)) + w.upstream.diff(text(ONE), text({ 5: "again" }));
  w.declare(w.upstream.commit(text()), { "1.patch": diffs });
  expect((await w.json(2, "split", "1", "--hunk", "1")).error.code).toBe("usage");
  expect(w.read("patches/lib/1.patch")).toBe(diffs);
});

it("both parts of a variant's patch stay in that variant", async () => {
  const w = await applied([text(), text(TWO)]);
  w.replace("manifests/lib.yaml", "- 1.patch", "- { file: 1.patch, when: [win, mac] }");
  await w.ok("split", "1", "--hunk", "2", "--variant", "win");
  expect((await w.json(0, "list")).trees[0].patches).toMatchObject([
    { when: ["win", "mac"] },
    { when: ["win", "mac"] },
  ]);
  expect(await w.rebuilt()).toEqual(text());
});

it.each([
  [["--first"], 0],
  [["--before", "2.patch"], 1],
  [["--after", "1.patch"], 1],
  [["--last"], 2],
])("pick %j puts the backport there", async (position, index) => {
  const w = await applied();
  const fix = w.upstream.commit(text({ 18: "fix" }), "Fix");
  await w.exits(2, "pick", fix, "--first", "--last");
  await w.ok("pick", fix, ...position);
  expect((await w.patchNames())[index]).toContain("Fix");
  expect(await w.rebuilt()).toEqual(text({ ...TWO, 18: "fix" }));
});

it("split, rename and export credit git's user where a patch has no author and needs one", async () => {
  const w = await applied([text(), { ...text(ONE), g: "g\n" }]);
  const user = "From: Test <test@example.com>";
  expect(await w.ok("export")).toContain(user);
  await w.ok("export", "--format", "branch");
  expect(w.inTree("log", "-1", "--format=%ae", "lib-patches").trim()).toBe("test@example.com");
  await w.ok("split", "1", "g", "--as", "g");
  await w.ok("rename", "1.patch", "-m", "Say why");
  for (const file of ["1.patch", "g.patch"]) expect(w.read(`patches/lib/${file}`)).toContain(user);
  w.replace("patches/lib/g.patch", user, "From: Other <other@example.com>");
  await w.ok("rename", "g.patch", "-m", "Add g");
  expect(w.read("patches/lib/g.patch")).toContain("From: Other <other@example.com>");
});

it("pick records where a backport came from, and the next bump drops it", async () => {
  const w = await applied();
  w.upstream.commit(text({ 16: "unrelated" }));
  const fix = w.upstream.commit(text({ 16: "unrelated", 18: "fix" }), "Fix it");
  await w.ok("pick", fix);
  expect(w.files()).toEqual(text({ ...TWO, 18: "fix" }));
  expect(w.read("patches/lib/3-Fix-it.patch")).toContain(`(cherry picked from commit ${fix})`);
  expect(await w.ok("pick", fix)).toContain("the tree already has this change");
  const { patches } = await w.report(0, "rebase");
  expect(patches[2]).toMatchObject({ action: "dropped", upstreamCommit: { id: fix } });
});

it("a patch that is read through `from` becomes a file only once it is rewritten", async () => {
  const w = new World();
  const pin = w.upstream.commit(text());
  const home = w.upstream.commit({ "p.patch": w.upstream.diff(text(), text(ONE)) }, "patches", "other");
  w.declare(pin, {});
  const from = `    from: {repo: "file://${w.upstream.path}", commit: ${home}, path: p.patch}\n`;
  w.replace("manifests/lib.yaml", " []\n", `\n  - file: 1.patch # borrowed\n${from}`);
  await w.ok("rebase", "--to", w.upstream.commit(text({ 30: "far" })));
  expect([w.exists("patches/lib/1.patch"), w.read("manifests/lib.yaml").endsWith(from)]).toEqual([false, true]);
  await w.ok("rebase", "--to", w.upstream.commit(text({ 7: "near" })));
  expect(w.read("manifests/lib.yaml")).toMatch(/- file: 1\.patch # borrowed\n$/);
  expect(await w.rebuilt()).toEqual(text({ ...ONE, 7: "near" }));
});

it.each([
  ["out of", "src/a", "test/a", {}],
  ["into", "test/a", "src/a", { "src/a": "moving\n" }],
])("pick takes the vendored half of a rename %s the tree", async (_, from, to, moved) => {
  const w = new World();
  w.declare(w.upstream.commit({ ...text(), [from]: "moving\n" }), {}, "  exclude: [test]\n");
  await w.ok("pick", w.upstream.commit({ ...text(ONE), [to]: "moving\n" }));
  expect(await w.rebuilt()).toEqual({ ...text(ONE), ...moved });
});

it("edit only judges in a dry run", async () => {
  const w = await applied();
  const { trees } = await edit({ cwd: w.root, patch: "1", dryRun: true });
  expect([trees[0].outcome, w.files()]).toEqual(["judged", text(TWO)]);
});

describe("drop, on a queue that fails", () => {
  /** The context of 2.patch is stale, so that it gets a proposal. */
  async function failing(extra = "") {
    const w = await applied([text(), text(ONE), text(TWO), text({ ...TWO, 18: "three" })], extra);
    w.replace("patches/lib/2.patch", " line 28", " stale");
    return w;
  }

  it("accepts proposals without pausing", async () => {
    const w = await failing();
    await w.ok("drop", "3", "--accept-proposals");
    expect(await w.rebuilt()).toEqual(text(TWO));
  });

  it("keeps the edits that make `verify` pass", async () => {
    const w = await failing("verify: grep -q mended f\n");
    await w.exits(3, "drop", "3");
    await w.exits(3, "rebase", "--continue", "--accept-proposals", "--verify");
    w.edit(text({ ...TWO, 5: "mended", 18: "unowned" }));
    expect(await w.exits(2, "resolve", "--continue")).toContain("--into 2.patch");
    w.edit(text({ ...TWO, 5: "mended" }));
    await w.ok("resolve", "--continue");
    expect(w.read("patches/lib/1.patch")).toContain("+mended");
    expect(await w.rebuilt()).toEqual(text({ ...TWO, 5: "mended" }));
  });
});
