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

  test("has its subject, whatever the case, tags and final stop, and touches its file", async () => {
    const w = queueOf("Fix the overflow", "");
    const [patch] = await judged(w, 0, w.upstream.commit(text({ 5: "done otherwise" }), "[core] fix the Overflow."));
    expect(patch).toMatchObject({ status: "upstreamed", method: "subject" });
  });

  test("took it before the file was renamed", async () => {
    const w = queueOf("Fix", "");
    const taken = w.upstream.commit(text(FIX));
    const [patch] = await judged(w, 0, w.upstream.commit({ g: numbered(40, { 5: "a better fix" }) }));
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

  test("of one hunk counts, and rework that happens to put a line back does not", async () => {
    for (const [later, status] of [
      [text(FIX), "conflict"],
      [text({ 5: "reworked" }), "upstreamed"],
    ] as const) {
      const w = queueOf("Fix", "", text(BOTH));
      w.upstream.commit(text(BOTH));
      expect((await judged(w, Number(status === "conflict"), w.upstream.commit(later)))[0].status).toBe(status);
    }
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

test("a subject of two words drops a patch only by proposal when all of it still applies", async () => {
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
