import { describe, expect, test } from "vitest";
import { numbered } from "../support/git.js";
import { mail, text, World } from "../support/world.js";

const FIX = { 5: "the fix" };

function queueOf(subject: string, body: string, after = text(FIX), before = text()) {
  const w = new World();
  w.declare(w.upstream.commit(before), { "1.patch": mail(subject, body, w.upstream.diff(before, after)) });
  return w;
}

const judged = async (w: World, code: number, to: string) => (await w.report(code, "drift", "--to", to)).patches;

describe("a patch is certainly upstream when a commit", () => {
  test("makes the same change, even if upstream edited it since", async () => {
    const w = queueOf("Fix", "");
    const taken = w.upstream.commit(text(FIX), "Reworded");
    const [patch] = await judged(w, 0, w.upstream.commit(text({ 5: "a better fix" })));
    expect(patch).toMatchObject({ status: "upstreamed", method: "patch-id", upstreamCommit: { id: taken } });
  });

  test("holds its result among other changes", async () => {
    const w = queueOf("Fix", "");
    const taken = w.upstream.commit(text({ ...FIX, 30: "more" }));
    const [patch] = await judged(w, 0, w.upstream.commit(text({ 5: "a better fix" })));
    expect(patch).toMatchObject({ status: "upstreamed", method: "content", upstreamCommit: { id: taken } });
  });

  test("has its subject and all its changed lines, beside other edits", async () => {
    const w = queueOf("Fix the overflow", "");
    const id = w.upstream.commit(text({ ...FIX, 6: "more" }), "Fix the overflow (#7)");
    const [patch] = await judged(w, 0, id);
    expect(patch).toMatchObject({ status: "upstreamed", method: "content", upstreamCommit: { id } });
  });

  test("took it before the file was renamed", async () => {
    const w = queueOf("Fix", "");
    const taken = w.upstream.commit(text(FIX));
    const [patch] = await judged(w, 0, w.upstream.commit({ g: numbered(40, { 5: "a better fix" }) }));
    expect(patch.upstreamCommit?.id).toBe(taken);
  });

  test("renames its file as it does, however much upstream changes that file later", async () => {
    const renamed = { g: numbered(40, FIX) };
    const w = queueOf("Fix", "", renamed);
    const taken = w.upstream.commit(renamed);
    const [patch] = await judged(w, 0, w.upstream.commit({ g: renamed.g + "more code\n".repeat(200) }));
    expect(patch.upstreamCommit?.id).toBe(taken);
  });

  test("took it far back, beyond the history that is fetched first", async () => {
    const w = queueOf("Fix", "");
    const taken = w.upstream.commit(text(FIX));
    let tip = "";
    for (let n = 0; n < 80; n++) tip = w.upstream.commit({ ...text({ 5: "a better fix" }), counter: `${n}\n` });
    expect((await judged(w, 0, tip))[0].upstreamCommit?.id).toBe(taken);
  });
});

describe("a patch stays when", () => {
  test("a commit with its subject touches other files", async () => {
    const w = queueOf("Fix the overflow", "");
    expect((await judged(w, 0, w.upstream.commit({ ...text(), g: "g\n" }, "Fix the overflow")))[0].status).toBe(
      "clean",
    );
  });

  test("upstream makes the same change in a look-alike block", async () => {
    const block = (name: string, middle: string) => `${name}\n1\n2\n3\n${middle}\n5\n6\n7\n${numbered(45)}`;
    const file = (a: string, b: string) => ({ f: block("A", a) + block("B", b) });
    const w = queueOf("Fix B", "", file("old", "checked_call(value)"), file("old", "old"));
    await w.ok("rebase", "--to", w.upstream.commit(file("checked_call(value)", "old")));
    expect(await w.rebuilt()).toEqual(file("checked_call(value)", "checked_call(value)"));
  });

  test("upstream took only some of its hunks", async () => {
    const w = queueOf("Fix", "", text({ ...FIX, 30: "the rest" }));
    const [patch] = (await w.report(0, "rebase", "--to", w.upstream.commit(text(FIX)))).patches;
    expect([patch.status, ...patch.hunks.map((hunk) => hunk.status)]).toEqual(["merged", "upstreamed", "clean"]);
    expect(await w.rebuilt()).toEqual(text({ ...FIX, 30: "the rest" }));
  });

  test("the commit with its subject is older than the base", async () => {
    const w = new World();
    w.upstream.commit(text({ 20: "older" }), "Fix the overflow");
    w.declare(w.upstream.commit(text()), {
      "1.patch": mail("Fix the overflow", "", w.upstream.diff(text(), text(FIX))),
    });
    expect((await judged(w, 0, w.upstream.commit(text({ 30: "new" }))))[0].status).toBe("clean");
  });

  test("it deletes a file that upstream moved", async () => {
    const w = queueOf("Remove f", "", { g: "g\n" }, { ...text(), g: "g\n" });
    expect((await judged(w, 1, w.upstream.commit({ moved: numbered(40), g: "g\n" })))[0].status).toBe("conflict");
  });
});

describe("dropping is only proposed when", () => {
  test.each(["[core] fix the Overflow.", "Fix the overflow (#494)", "Fix the overflow. (#494) (#501)"])(
    "the commit %s has its subject and other content",
    async (subject) => {
      const w = queueOf("Fix the overflow", "");
      const [patch] = await judged(w, 1, w.upstream.commit(text({ 5: "done otherwise" }), subject));
      expect(patch).toMatchObject({ status: "proposed", method: "subject" });
    },
  );

  test("the commit with its subject has half of it, and keeping it leaves the other half", async () => {
    const w = queueOf("Fix the overflow", "", text({ ...FIX, 30: "my own" }));
    const to = w.upstream.commit(text(FIX), "Fix the overflow");
    const [patch] = (await w.report(3, "rebase", "--to", to)).patches;
    expect([patch.status, ...patch.hunks.map((hunk) => hunk.status)]).toEqual(["proposed", "upstreamed", "proposed"]);
    expect(patch.note).toContain("f:27");
    await w.ok("rebase", "--continue");
    expect(w.read("patches/lib/1.patch").match(/^[+-][a-z].*/gm)).toEqual(["-line 30", "+my own"]);
    expect(await w.rebuilt()).toEqual(text({ ...FIX, 30: "my own" }));
  });

  test("the commit with its subject lacks one line of a hunk, and a drop keeps the proposal's method", async () => {
    const w = queueOf("Fix the overflow", "", text({ ...FIX, 6: "my own" }));
    await w.exits(3, "rebase", "--to", w.upstream.commit(text(FIX), "Fix the overflow"));
    const [patch] = (await w.report(0, "rebase", "--skip")).patches;
    expect(patch).toMatchObject({ status: "upstreamed", method: "subject", action: "dropped" });
  });

  test("the commit with its subject rewrites a line that the patch deletes", async () => {
    const w = queueOf("Fix the overflow", "", { f: numbered(40).replace("line 5\n", "") });
    const [patch] = await judged(w, 1, w.upstream.commit(text({ 5: "line 5 again" }), "Fix the overflow"));
    expect(patch).toMatchObject({ status: "proposed", method: "subject" });
  });

  test.each([
    ["indentation", "line 5\n        flush()", "line 5\n    flush()"],
    ["a space in a string", 'split(" ")', 'split("")'],
  ])("upstream's change differs in %s", async (_, own, taken) => {
    const w = queueOf("Fix", "", text({ 5: own }));
    expect((await judged(w, 1, w.upstream.commit(text({ 5: taken }))))[0].status).toBe("proposed");
  });

  test.each([
    ["Upstream: https://example.com/a/b/pull/12", "Other words (#12)", "proposed"],
    ["Sent as PR #12.", "Other words\n\nCloses #12", "proposed"],
    ["Upstream: https://example.com/a/b/pull/12", "Other words (#123)", "clean"],
    ["Broken by https://example.com/a/b/pull/12", "Other words (#12)", "clean"],
  ])("it cites a pull request: %s, and %j is %s", async (body, message, status) => {
    const w = queueOf("Fix", body);
    const to = w.upstream.commit(text({ 30: "otherwise" }), message);
    expect((await judged(w, Number(status === "proposed"), to))[0].status).toBe(status);
  });

  test("it cites a pull request that a merge commit names", async () => {
    const w = queueOf("Fix", "https://example.com/a/b/pull/12");
    const pin = w.upstream.git("rev-parse", "main").trim();
    const id = w.upstream.commit(text({ 30: "otherwise" }), "Other words", "side", pin);
    const message = "Merge pull request #12 from a/side";
    const merge = w.upstream.git("commit-tree", "-m", message, "-p", pin, "-p", id, `${id}^{tree}`).trim();
    expect((await judged(w, 1, merge))[0]).toMatchObject({
      status: "proposed",
      method: "cited",
      upstreamCommit: { id },
    });
  });

  test("the patch cites a commit that upstream now has", async () => {
    const w = new World();
    const pin = w.upstream.commit(text());
    const cited = w.upstream.commit(text({ 30: "otherwise" }));
    w.declare(pin, {
      "1.patch": mail("Fix", `Backport of ${cited.slice(0, 12)}.`, w.upstream.diff(text(), text(FIX))),
    });
    expect((await judged(w, 1, cited))[0]).toMatchObject({ status: "proposed", method: "cited" });
    await w.ok("rebase", "--to", cited, "--accept-proposals");
    expect(await w.patchNames()).toEqual([]);
  });

  test("two patches share the subject of one commit", async () => {
    const w = new World();
    const [one, two] = [text(FIX), text({ ...FIX, 30: "another" })];
    const patches = {
      "1.patch": mail("Fix build", "", w.upstream.diff(text(), one)),
      "2.patch": mail("Fix build", "", w.upstream.diff(one, two)),
    };
    w.declare(w.upstream.commit(text()), patches);
    expect((await judged(w, 1, w.upstream.commit(one, "Fix build"))).map((patch) => patch.status)).toEqual([
      "upstreamed",
      "proposed",
    ]);
  });
});

describe("a revert", () => {
  const BOTH = { ...FIX, 30: "second half" };

  test("needs a person even when proposals are accepted", async () => {
    const w = queueOf("Fix", "");
    w.upstream.commit(text(FIX));
    const revert = w.upstream.commit(text({ 30: "new" }), "Back that out");
    const [patch] = (await w.report(3, "rebase", "--to", revert, "--accept-proposals")).patches;
    expect(patch).toMatchObject({ status: "conflict", method: "reverted", revertCommit: { id: revert } });
  });

  test("of one hunk counts, and rework that puts a line back leaves a proposal", async () => {
    for (const [later, status] of [
      [text(FIX), "conflict"],
      [text({ 5: "reworked" }), "proposed"],
    ] as const) {
      const w = queueOf("Fix", "", text(BOTH));
      w.upstream.commit(text(BOTH));
      expect((await judged(w, 1, w.upstream.commit(later)))[0].status).toBe(status);
    }
  });

  test.each([
    ["and then touches the line", FIX, [text(), text({ 5: "line 5, do not change" })]],
    ["and then rewrites the line", FIX, [text(), text({ 5: "something else" })]],
    ["and touches the line at once", FIX, [text({ 5: "line 5, do not change" })]],
    ["and then renames the file", FIX, [text(), { g: numbered(40, { 5: "something else" }) }]],
    ["that was only indentation", { 5: "  line 5" }, [text()]],
  ])("counts when upstream backs a change out %s", async (_, fix, later) => {
    const w = queueOf("Fix", "", text(fix));
    const ids = [text(fix), ...later].map((state) => w.upstream.commit(state));
    const [patch] = await judged(w, 1, ids[ids.length - 1]);
    expect(patch).toMatchObject({ status: "conflict", method: "reverted", revertCommit: { id: ids[1] } });
  });

  test("leaves a proposal when a second attempt has the first one's subject", async () => {
    const w = queueOf("Fix", "");
    w.upstream.commit(text(FIX), "Check the size");
    w.upstream.commit(text(), "Back that out");
    const id = w.upstream.commit(text({ 5: "second attempt" }), "Check the size");
    expect((await judged(w, 1, id))[0]).toMatchObject({ status: "proposed", upstreamCommit: { id } });
  });

  test("does not count once the change has landed again", async () => {
    const w = queueOf("Fix", "");
    for (const state of [text(FIX), text()]) w.upstream.commit(state);
    expect((await judged(w, 0, w.upstream.commit(text(FIX))))[0].status).toBe("upstreamed");
  });

  test("does not count when the queue makes it too", async () => {
    const w = new World();
    w.queue([text(), text(BOTH), text(FIX)]);
    w.upstream.commit(text(BOTH));
    expect((await judged(w, 0, w.upstream.commit(text(FIX)))).map((patch) => patch.status)).toEqual([
      "upstreamed",
      "upstreamed",
    ]);
  });
});

test("a change that upstream took on a branch and lost in a merge is not dropped", async () => {
  const w = queueOf("Fix", "");
  const taken = w.upstream.commit(text(FIX), "Fix", "side", w.upstream.git("rev-parse", "main").trim());
  const main = w.upstream.commit({ ...text(), g: "g\n" });
  const merge = w.upstream.git("commit-tree", "-m", "Merge", "-p", main, "-p", taken, `${main}^{tree}`).trim();
  expect((await judged(w, 1, merge))[0]).toMatchObject({ status: "conflict", method: "reverted" });
});

test.each([
  ["a merge prefers another edit of the line", text({ 5: "other" }), text({ 5: "other" }), "conflict"],
  ["it is reworked after the merge", text({ 30: "other" }), text({ ...FIX, 30: "other" }), "upstreamed"],
])("a change taken on a branch, when %s", async (_, onMain, merged, status) => {
  const w = queueOf("Fix", "");
  const taken = w.upstream.commit(text(FIX), "Fix", "side", w.upstream.git("rev-parse", "main").trim());
  const main = w.upstream.commit(onMain);
  const tree = `${w.upstream.commit({ ...merged, g: "g\n" })}^{tree}`;
  const merge = w.upstream.git("commit-tree", "-m", "Merge", "-p", main, "-p", taken, tree).trim();
  const to = w.upstream.commit(text({ 5: "touched" }), "Touch", "later", merge);
  expect((await judged(w, Number(status === "conflict"), to))[0].status).toBe(status);
});

test("one hunk that upstream added nearby is left out by proposal, and the rest stays", async () => {
  const w = queueOf("Fix", "", text({ 5: "line 5\nfree(p);", 30: "my own" }));
  const to = w.upstream.commit(text({ 7: "line 7\nfree(p);" }));
  expect((await judged(w, 1, to))[0].hunks).toMatchObject([
    { status: "proposed", method: "nearby" },
    { status: "clean" },
  ]);
  await w.exits(3, "rebase", "--to", to);
  await w.ok("rebase", "--continue", "--accept-proposals");
  expect(await w.rebuilt()).toEqual(text({ 7: "line 7\nfree(p);", 30: "my own" }));
});

test("a patch that makes again what an earlier patch took back is kept", async () => {
  const w = new World();
  w.queue([text(), text(FIX), text(), text(FIX)]);
  await w.ok("rebase", "--to", w.upstream.commit(text(FIX)));
  expect(await w.rebuilt()).toEqual(text(FIX));
});

test.each([
  ["a replacement", FIX],
  ["an insertion", { 5: "line 5\nthe fix" }],
])("the revert of %s is seen beside an edit to the next line", async (_, fix) => {
  const w = queueOf("Fix", "", text(fix));
  w.upstream.commit(text(fix));
  expect((await judged(w, 1, w.upstream.commit(text({ 6: "changed" }))))[0].method).toBe("reverted");
});

test("a subject drops a patch only by proposal when all of it still applies", async () => {
  const w = queueOf("Update Makefile", "");
  const [patch] = await judged(w, 1, w.upstream.commit(text({ 30: "unrelated" }), "Update Makefile"));
  expect(patch).toMatchObject({ status: "proposed", note: expect.stringContaining("lacks 1 of the patch's 1 hunk") });
});

test("the commit that a patch blames is not taken for its origin", async () => {
  const w = new World();
  const pin = w.upstream.commit(text());
  const bug = w.upstream.commit(text({ 30: "the bug" }));
  w.declare(pin, { "1.patch": mail("Fix", `Fixes: ${bug.slice(0, 12)}`, w.upstream.diff(text(), text(FIX))) });
  expect((await judged(w, 0, bug))[0].status).toBe("clean");
});
