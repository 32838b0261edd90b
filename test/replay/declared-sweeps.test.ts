import { describe, expect, test } from "vitest";
import { audit } from "../../src/audit/audit.js";
import { beyondSweeps } from "../../src/replay/beyond-sweeps.js";
import { rebaseQueue } from "../../src/replay/rebase-queue.js";
import { treeOf } from "../support/memory.js";
import { patchOf, type State } from "../support/replay.js";
import { mail, text, World } from "../support/world.js";
import { open, paused } from "../tui/screen.js";

async function rebased(header: string, base: State, patched: State, target: State) {
  const patch = { ...patchOf("1.patch", base, patched), description: { subject: "Rename", body: header } };
  const trees = { base: treeOf(base), target: treeOf(target) };
  const [result] = await rebaseQueue([patch], trees);
  const [{ lost, undone }] = await audit([beyondSweeps(result)], trees);
  const files = { ...target, ...Object.fromEntries(result.changes.map(({ path, after }) => [path, after?.data])) };
  return { result, files, cost: [...lost, ...undone] };
}

describe("a rebase", () => {
  test("sweeps changed, new and forgotten sites in the scope, at no cost", async () => {
    const base = { "src/a": "old(1)\n-\nold(2)\n", "src/gone": "old(3)\n", "src/left": "old(4)\n", demo: "old(5)\n" };
    const patched = { ...base, "src/a": "fresh(\n  1)\n-\nfresh(2)\n", "src/gone": "fresh(3)\n" };
    const target = { "src/a": "old(11)\n-\n", "src/left": "old(4)\n", "src/x/b": "old(my_old)\n", demo: "old(6)\n" };
    const { result, files, cost } = await rebased("Sweep: old -> fresh in src", base, patched, target);
    expect(files).toEqual({
      ...target,
      "src/a": "fresh(11)\n-\n",
      "src/left": "fresh(4)\n",
      "src/x/b": "fresh(my_old)\n",
    });
    expect([result.status, cost]).toEqual(["merged", []]);
  });

  test("leaves the old text that the patch writes itself", async () => {
    const wrapper = "fresh(x) { old(x) }\n-\nfresh(1)\n-\n";
    const { files } = await rebased(
      "Sweep: old -> fresh",
      { f: "-\nold(1)\n-\n" },
      { f: wrapper },
      { f: "-\nold(1)\n-\nold(2)\n" },
    );
    expect(files.f).toBe(`${wrapper}fresh(2)\n`);
  });

  test("still asks about the rest of a conflict, with the sweep made on each side", async () => {
    const { result } = await rebased("Sweep: old -> fresh", { f: "old(1)\n" }, { f: "fresh(2)\n" }, { f: "old(3)\n" });
    expect(result.hunks[0].conflicts).toMatchObject([{ base: ["fresh(1)\n"], upstream: ["fresh(3)\n"] }]);
  });

  test("lets a hunk outside the scope follow its line, and gain no site", async () => {
    const outside = (f: string) => rebased("Sweep: old -> fresh in src", { f: "old(1)\n" }, { f: "fresh(1)\n" }, { f });
    expect((await outside("old(2)\n")).files.f).toBe("fresh(2)\n");
    expect((await outside("old(2)\nold(3)\n")).result.status).not.toBe("merged");
  });

  test("keeps a patch that upstream took, while it has a new site", async () => {
    const target = { f: "fresh(1)\n", g: "old(2)\n" };
    const { result, files } = await rebased("Sweep: old -> fresh", { f: "old(1)\n" }, { f: "fresh(1)\n" }, target);
    expect([result.dropped, files.g]).toEqual([false, "fresh(2)\n"]);
  });
});

const calls = (name: string) => ({ 5: `${name}(1);`, 10: `${name}(2);`, 15: `${name}(3);` });

test("check fails on a site that is left, and its hint mends that", async () => {
  const w = new World();
  w.queue([text({ ...calls("old"), 30: "old(4);" }), text({ ...calls("fresh"), 30: "old(4);" })]);
  const diff = w.read("patches/lib/1.patch").replace(/^.*?(?=diff --git)/s, "");
  w.write("patches/lib/1.patch", mail("Rename", "Sweep: old -> fresh\nSweep: a->b", diff));
  expect(await w.report(1, "check")).toMatchObject({
    problems: [{ code: "sweep-site-left", message: expect.stringContaining("f:30") }],
    warnings: [{ code: "sweep-unread" }],
  });
  await w.ok("refresh", "--extend-sweeps");
  await w.ok("check");
  expect(await w.rebuilt()).toEqual(text({ ...calls("fresh"), 30: "fresh(4);" }));
});

test("split takes a sweep out, and declares it", async () => {
  const w = new World();
  const patched = text({ ...calls("fresh"), 6: "my own" });
  w.queue([text(calls("old")), patched]);
  expect(await w.exits(2, "split", "1.patch", "--sweep", "other")).toContain("--sweep 'old -> fresh'");
  await w.ok("split", "1.patch", "--sweep", "old", "--as", "2.patch");
  expect(w.read("patches/lib/1.patch")).not.toContain("fresh");
  expect(w.read("patches/lib/2.patch")).toContain("\nSweep: old -> fresh in f\n");
  expect(await w.rebuilt()).toEqual(patched);
});

test("the screen declares a sweep, and the next bump needs no person", async () => {
  const target = { ...calls("old"), 5: "old(11);", 30: "old(4);" };
  const w = await paused([text(calls("old")), text(calls("fresh"))], text(target));
  const screen = await open(w);
  expect(screen.text()).toContain("D declare");
  expect(await screen.press("D")).toContain("Sweep: old -> fresh in f");
  expect(await screen.press("z")).toMatch(/2 open.*D declare/s);
  await screen.press("Z c");
  expect(screen.outcome()).toBe("done");
  await w.ok("rebase", "--to", w.upstream.commit(text({ ...target, 10: "old(12);", 35: "old(5);" })));
  const swept = { 5: "fresh(11);", 10: "fresh(12);", 15: "fresh(3);", 30: "fresh(4);", 35: "fresh(5);" };
  expect(await w.rebuilt()).toEqual(text(swept));
});
