import { describe, expect, test } from "vitest";
import { audit } from "../../src/audit/audit.js";
import { beyondSweeps } from "../../src/replay/beyond-sweeps.js";
import { rebaseQueue } from "../../src/replay/rebase-queue.js";
import { numbered } from "../support/git.js";
import { treeOf } from "../support/memory.js";
import { patchOf, replay, type State } from "../support/replay.js";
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

  test("ends a sweep when upstream takes the line in which the patch writes its old text", async () => {
    const wrapper = "fresh(x) { old(x) }\n-\n";
    const [base, patched] = [
      { f: "-\n-\n", g: "old(1)\n" },
      { f: `-\n${wrapper}`, g: "fresh(1)\n" },
    ];
    const { result, files } = await rebased("Why.\n\nSweep: old -> fresh", base, patched, { ...base, f: patched.f });
    expect([files, result.description?.body]).toEqual([patched, "Why."]);
  });

  test("drops a patch that upstream took, and leaves a name that has got a new meaning", async () => {
    const [base, patched] = [{ f: "a(1)\nb(2)\n" }, { f: "b(1)\nc(2)\n" }];
    const later = { f: "b(11)\nc(2)\n", g: "b(3)\n" };
    const { results, files } = await replay(base, [patched], [patched, later], {
      body: "Sweep: b -> c\nSweep: a -> b",
    });
    expect([results[0].dropped, files]).toEqual([true, later]);
  });

  const [a, compat] = [(name: string) => `${numbered(9)}${name}(1)\n`, "int old(int number) {\n  return number;\n}\n"];
  test.each([
    ["a folder", { "lib/a.c": "a", "lib/compat.c": "compat", "lib/new.c": "new" }, "lib/*.c, !lib/compat.c"],
    [
      "a file that is taken out",
      { "src/a.c": "a", "src/shim.c": "compat", "src/new.c": "new" },
      "src/*.c, !src/shim.c",
    ],
    ["a file that leaves", { "demo/a.c": "a", "src/compat.c": "compat" }, "src/*.c, !src/compat.c, demo/a.c"],
    ["files that join others", { "demo/a.c": "a", "demo/compat.c": "compat" }, "src/*.c, !demo/compat.c, demo/a.c"],
  ])("the scope follows %s", async (_, layout, scope) => {
    const base = { "src/a.c": a("old"), "src/compat.c": compat, "demo/d.c": "old(9)\n" };
    const state = (name: string) => {
      const data: State = { a: a(name), compat, new: `${name}(2)\n` };
      const moved = Object.entries(layout).map(([path, kind]) => [path, data[kind]]);
      return { "demo/d.c": "old(9)\n", ...Object.fromEntries(moved) };
    };
    const header = "Sweep: old -> fresh in src/*.c, !src/compat.c";
    const { result, files } = await rebased(header, base, { ...base, "src/a.c": a("fresh") }, state("old"));
    expect([files, result.description?.body]).toEqual([state("fresh"), `Sweep: old -> fresh in ${scope}`]);
  });
});

const calls = (name: string) => ({ 5: `${name}(1);`, 10: `${name}(2);`, 15: `${name}(3);` });

test("check fails on a site that is left, and its hint mends that", async () => {
  const w = new World();
  w.queue([text({ ...calls("old"), 30: "old(4);" }), text({ ...calls("fresh"), 30: "old(4);" })]);
  describeAs(w, "1.patch", "Sweep: old -> fresh\nSweep: a->b");
  expect(await w.report(1, "check")).toMatchObject({
    problems: [{ code: "sweep-site-left", message: expect.stringContaining("f:30") }],
    warnings: [{ code: "sweep-unread" }],
  });
  await w.ok("refresh", "--extend-sweeps");
  await w.ok("check");
  expect(await w.rebuilt()).toEqual(text({ ...calls("fresh"), 30: "fresh(4);" }));
});

/** Puts a message on a patch of `World.queue`. */
function describeAs(w: World, file: string, body: string) {
  const diff = w.read(`patches/lib/${file}`).replace(/^.*?(?=diff --git)/s, "");
  w.write(`patches/lib/${file}`, mail("Rename", body, diff));
}

test("a pause keeps old text that a person writes, and the patch file gets the scope's new name", async () => {
  const w = new World();
  const state = (folder: string, first: string) => ({ [`${folder}/f`]: numbered(40, { 5: first }) });
  w.queue([state("src", "old(1);"), state("src", "fresh(2);")]);
  describeAs(w, "1.patch", "Sweep: old -> fresh in src, *.h");
  await w.exits(3, "rebase", "--to", w.upstream.commit(state("lib", "old(3);")));
  const answer = state("lib", "ready ? fresh(2) : old(3);");
  w.edit(answer);
  await w.ok("resolve", "--continue");
  expect(w.read("patches/lib/1.patch")).toContain("\nSweep: old -> fresh in lib, *.h\n");
  expect(await w.rebuilt()).toEqual(answer);
  expect((await w.report(0, "check")).warnings).toMatchObject([{ message: expect.stringContaining('"*.h"') }]);
});

test("squash and split keep the order of sweeps that feed one another", async () => {
  const w = new World();
  w.queue([text({ 5: "a;", 20: "b;" }), text({ 5: "a;", 20: "c;" }), text({ 5: "b;", 20: "c;" })]);
  describeAs(w, "1.patch", "Sweep: b -> c");
  describeAs(w, "2.patch", "Sweep: a -> b");
  for (const flags of [["-m", "Both"], []]) {
    await w.ok("squash", "2.patch", "1.patch", ...flags);
    expect(w.read("patches/lib/2.patch")).toContain("\nSweep: b -> c\nSweep: a -> b\n");
    if (flags.length > 0) await w.ok("undo");
  }
  expect(await w.exits(2, "split", "2.patch", "--sweep", "b")).toContain("--sweep a");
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
