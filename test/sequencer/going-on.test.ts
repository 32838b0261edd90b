import { describe, expect, it } from "vitest";
import { text, World } from "../support/world.js";
import { applied, ONE } from "../support/worlds.js";

describe("the flags that go on from a pause", () => {
  it("work on the command that paused, with no operand", async () => {
    const w = await applied([text(), text(ONE), text({ 5: "again" })], "verify: grep -q again f\n");
    w.commitHost();
    await w.exits(3, "drop", "1.patch");
    w.edit({ ...text({ 5: "wrong" }), extra: "new\n" });
    expect(await w.exits(3, "drop", "--continue", "--add", "vendor/lib/extra", "--verify")).toContain("verify-failed");
    w.edit(text({ 5: "again, mended" }));
    expect(await w.exits(2, "resolve", "--list", "--commit")).toContain("go with --continue");
    await w.ok("resolve", "--continue", "--commit");
    expect(w.host("status", "--porcelain")).toBe("");
    expect(await w.rebuilt()).toEqual({ ...text({ 5: "again, mended" }), extra: "new\n" });
  });

  it("verify a merge, whose commit is git's", async () => {
    const w = await applied([text(), text(ONE)], "verify: grep -q incoming f && grep -q current f\n");
    w.commitHost();
    for (const [side, line] of [
      ["incoming", 20],
      ["current", 30],
    ] as const) {
      w.host("checkout", "-q", "-b", side, ...(side === "current" ? ["incoming~"] : []));
      await w.ok("apply");
      w.edit(text({ ...ONE, [line]: side }));
      await w.ok("new", side, "--commit");
    }
    expect(() => w.host("merge", "incoming")).toThrow();
    expect(await w.exits(2, "merge", "--commit")).toContain("git's to make");
    await w.ok("merge", "--verify");
    expect(await w.rebuilt()).toEqual(text({ ...ONE, 20: "incoming", 30: "current" }));
  });
});

describe("rebase --safe on a branch", () => {
  it.each([
    ["past a conflict that upstream took back", ["clash", "line 5", "line 5", "clash"], 2],
    ["below more conflicts than are tried in turn", ["line 5", "line 5", ...Array(19).fill("clash")], 1],
    ["nowhere", ["clash", "clash"], undefined],
  ])("goes %s", async (_, fifthLines, last) => {
    const w = new World();
    const pin = w.queue([text(), text(ONE)]);
    const commits = fifthLines.map((line, n) => w.upstream.commit({ ...text({ 5: line }), other: `${n}\n` }));
    const { to } = await w.report(0, "rebase", "--safe", "--dry-run");
    expect(to?.commit).toBe(last === undefined ? pin : commits[last]);
  });
});
