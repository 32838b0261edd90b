import fs from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { openConflicts } from "../../src/commands/resolve.js";
import { reduce } from "../../src/tui/reducer.js";
import { initialState } from "../../src/tui/state.js";
import { numbered, scratch } from "../support/git.js";
import { text, World } from "../support/world.js";
import { open, paused, twoConflicts } from "./screen.js";

afterEach(() => vi.unstubAllEnvs());

/** An editor of that name which runs a shell script. */
function editor(name: string, script: string) {
  const path = join(scratch(), name);
  fs.writeFileSync(path, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  vi.stubEnv("VISUAL", path);
}

describe("the reducer", () => {
  it("asks for a write and moves on only once it is told that the write was made", async () => {
    const world = await twoConflicts();
    const board = await openConflicts({ cwd: world.root });
    const before = world.files();
    const [asked, effect] = reduce(initialState(board, { columns: 80, rows: 24 }), { kind: "key", key: "2" }, board);
    expect(effect).toMatchObject({ kind: "choose", choice: "patch", entries: [{ number: 1 }] });
    expect([asked.cursor, world.files()]).toEqual([0, before]);
    const savedAnswers = board.choose([board.entries[0]], "patch");
    const [moved] = reduce(asked, { kind: "answered", said: "", savedAnswers }, board);
    expect(moved.cursor).toBe(1);
    expect(reduce(moved, { kind: "key", key: "z" }, board)[1]).toEqual({ kind: "restore", from: "undo", savedAnswers });
  });

  it("takes no answer while the window is too small to show the question", async () => {
    const board = await openConflicts({ cwd: (await twoConflicts()).root });
    const state = initialState(board, { columns: 20, rows: 5 });
    expect(reduce(state, { kind: "key", key: "1" }, board)[1]).toBeUndefined();
    expect(reduce(state, { kind: "key", key: "q" }, board)[1]).toEqual({ kind: "leave" });
  });
});

describe("answering", () => {
  it("saves each choice at once, moves on, and will not continue past an open conflict", async () => {
    const world = await twoConflicts();
    const screen = await open(world);
    expect(await screen.press("1")).toContain("conflict 2 of 2, 1 open");
    expect(world.read("vendor/lib/f")).toContain("line 4\nearly\nline 6\n");
    expect(await screen.press("k c")).toMatch(/conflict 2 of 2.*1 conflict is still open/s);
    await screen.press("2 c");
    expect(screen.outcome()).toBe("done");
    expect(await world.rebuilt()).toEqual(text({ 5: "early", 30: "patched thirty" }));
  });

  it("undoes and redoes, going back to the conflict concerned", async () => {
    const world = await twoConflicts();
    const [screen, marked] = [await open(world), world.files()];
    expect(await screen.press("1 2 z z")).toContain("conflict 1 of 2, 2 open");
    expect(world.files()).toEqual(marked);
    expect(await screen.press("Z Z Z")).toContain("nothing to redo");
    expect(world.files()).toEqual(text({ 5: "early", 30: "patched thirty" }));
  });

  it("takes both sides in either order, and one side throughout a file", async () => {
    const world = await twoConflicts();
    const screen = await open(world);
    await screen.press("b");
    expect(world.read("vendor/lib/f")).toContain("\nearly\npatched five\n");
    expect(await screen.press("b Enter")).toContain("conflict 2 of 2");
    expect(world.read("vendor/lib/f")).toContain("\npatched five\nearly\n");
    await screen.press("U");
    expect(world.files()).toEqual(text({ 5: "early", 30: "late" }));
    await screen.press("P");
    expect(world.files()).toEqual(text({ 5: "patched five", 30: "patched thirty" }));
  });

  it("accepts all proposals as one step, and stops at what has none", async () => {
    const calls = (name: string, size: number, last: string) =>
      text({ 5: `a = ${name}(x, ${size});`, 15: `b = ${name}(y, ${size});`, 30: last });
    const world = await paused([calls("f", 1, "old"), calls("f", 2, "patched")], calls("g", 1, "late"));
    const screen = await open(world);
    expect(await screen.press("A")).toContain("conflict 3 of 3, 1 open");
    expect(await screen.press("Enter")).toContain("no proposal for conflict 3");
    expect(await screen.press("z")).toContain("3 open");
    await screen.press("A 2 c");
    expect(await world.rebuilt()).toEqual(calls("g", 2, "patched"));
  });

  it("keeps progress on leaving, and opens on the first open conflict", async () => {
    const world = await twoConflicts();
    const screen = await open(world);
    await screen.press("2 q");
    expect(screen.outcome()).toBe("paused");
    expect((await open(world)).text()).toContain("conflict 2 of 2, 1 open");
  });

  it("drops a patch only on continuing, and goes on to the next conflicting one", async () => {
    const world = await paused([text(), text({ 5: "a" }), text({ 5: "a", 30: "b" })], text({ 5: "x", 30: "y" }));
    expect(await (await open(world)).press("d")).toContain("Press c to drop the patch");
    const screen = await open(world);
    expect(screen.text()).toContain("result  ✓ drop the patch");
    expect(await screen.press("2")).not.toContain("drop the patch");
    expect(await screen.press("z c")).toMatch(/patch 2 of 2.*1\.patch is dropped/s);
    await screen.press("2 c");
    expect(await world.patchNames()).toEqual(["2.patch"]);
    expect(await world.rebuilt()).toEqual(text({ 5: "x", 30: "b" }));
  });

  it("aborts only after a yes", async () => {
    const world = await twoConflicts();
    const screen = await open(world);
    expect(await screen.press("X")).toContain("Abort the rebase");
    expect(await screen.press("1")).toContain("2 open");
    await screen.press("X y");
    expect(screen.controller.report?.command).toBe("abort");
    expect(world.files()).toEqual(text({ 5: "patched five", 30: "patched thirty" }));
  });

  it("reviews new sweep sites one by one or all at once, and asks before leaving any out", async () => {
    const calls = (names: Record<number, string>) =>
      Object.fromEntries(Object.entries(names).map(([line, name]) => [line, `${name}(${line});`]));
    const [old, renamed] = ["warn", "report"].map((name) => calls({ 10: name, 15: name, 20: name }));
    const added = calls({ 26: "warn", 32: "warn", 38: "warn" });
    const world = await paused([text(old), text({ ...renamed, 3: "patched" })], text({ ...old, ...added, 3: "early" }));
    const screen = await open(world);
    expect(await screen.press("2")).toMatch(/new site 2 of 4.*sweep warn → report/s);
    expect(await screen.press("1 c")).toContain("leave 2 new sites out of the patch?");
    await screen.press("n S c");
    const sites = calls({ 26: "warn", 32: "report", 38: "report" });
    expect(await world.rebuilt()).toEqual(text({ ...renamed, ...sites, 3: "patched" }));
  });

  it("asks whether to drop a patch that upstream took and reverted", async () => {
    const world = new World();
    world.queue([text(), text({ 5: "patched" })]);
    world.upstream.commit(text({ 5: "patched" }), "Take it");
    await world.exits(3, "rebase", "--to", world.upstream.commit(text({ 30: "late" }), "Back it out"));
    const screen = await open(world);
    expect(screen.text()).toMatch(/reverted by \w+ Back it out.*1 drop {2}2 keep/s);
    expect(await screen.press("1")).toContain("leaves the queue");
    await screen.press("2 c");
    expect(await world.rebuilt()).toEqual(text({ 5: "patched", 30: "late" }));
  });

  it("makes a moved edit with the proposal, and takes it back with another answer", async () => {
    const body = (size: number) => numbered(8, { 4: `read(block, ${size});` }).replaceAll("line", "moved statement");
    const [base, patch] = [512, 4096].map((size) => ({ a: numbered(20) + body(size), b: "other\n" }));
    const world = await paused([base, patch], { a: numbered(20), b: `other\n${body(512)}` });
    const screen = await open(world, 80, 40);
    expect(screen.text()).toContain("and in b:");
    await screen.press("Enter");
    expect(world.files().b).toBe(`other\n${body(4096)}`);
    world.edit({ a: `${numbered(20)}by hand\n` });
    await screen.press("1");
    expect(world.files()).toEqual({ a: numbered(20), b: `other\n${body(512)}` });
    await screen.press("z");
    expect(world.files()).toEqual({ a: `${numbered(20)}by hand\n`, b: `other\n${body(4096)}` });
  });
});

describe("other programs", () => {
  it("picks up edits from another editor, and keeps those beside a conflict through a choice", async () => {
    const world = await twoConflicts();
    const screen = await open(world);
    const edited = world.read("vendor/lib/f").replace(/<{7}[\s\S]*?>{7}.*\n/, "by hand\n");
    world.edit({ f: edited.replace("line 29\n", "line 29\nbeside\n") });
    await screen.controller.poll();
    expect(screen.text()).toMatch(/1 open.*result {2}✓ edited by hand/s);
    await screen.press("n 2");
    expect(world.files()).toEqual(text({ 5: "by hand", 30: "beside\npatched thirty" }));
  });

  it("saves a copy of a half-done edit, or of an edited whole file, before a choice replaces it", async () => {
    const world = await paused(
      [
        { ...text(), gone: "a\n" },
        { ...text({ 5: "patched" }), gone: "b\n" },
      ],
      text({ 5: "early" }),
    );
    const screen = await open(world);
    await screen.press("2");
    world.edit({ gone: "mine\n" });
    world.replace("vendor/lib/f", "patched\n", "half done\n");
    await screen.press("1 g 1 q");
    const saved = Object.values(world.files(join(world.root, ".patchq/saved")));
    expect(saved).toEqual(expect.arrayContaining(["mine\n", expect.stringContaining("half done")]));
    expect(screen.controller.report?.trees[0].warnings.map(({ code }) => code)).toEqual(["saved", "saved"]);
  });

  it("opens the editor at the conflict's line on disk, and can undo the edit", async () => {
    const world = await twoConflicts();
    const [screen, marked] = [await open(world), world.read("vendor/lib/f")];
    editor("vim", 'sed -i.bak "$(echo $1 | tr -d +),/^>>>>>>>/d" "$2" && rm "$2.bak"');
    expect(await screen.press("j e")).toContain("conflict 1 of 2, 1 open");
    expect(world.read("vendor/lib/f")).toContain("line 29\nline 31\n");
    await screen.press("z");
    expect(world.read("vendor/lib/f")).toBe(marked);
  });

  it("says so when the editor is missing, or markers are left elsewhere in the file", async () => {
    const world = await twoConflicts();
    const screen = await open(world);
    vi.stubEnv("VISUAL", "no-such-editor 2>/dev/null");
    expect(await screen.press("e")).toContain("was not found");
    await screen.press("U");
    world.replace("vendor/lib/f", "line 15\n", "=======\n");
    expect(await screen.press("c")).toContain("vendor/lib/f:15: conflict markers are left here");
    expect(screen.outcome()).toBeUndefined();
  });

  it("runs the merge tool that the host repository names, on the open conflicts only", async () => {
    const world = await twoConflicts();
    const screen = await open(world);
    world.host("config", "merge.tool", "mine");
    world.host("config", "mergetool.mine.trustExitCode", "true");
    world.host("config", "mergetool.mine.cmd", 'echo spoilt >"$MERGED"; false');
    expect(await screen.press("1 m")).toMatch(/1 open.*did not finish the merge/s);
    world.host("config", "mergetool.mine.cmd", 'git merge-file -p --union "$LOCAL" "$BASE" "$REMOTE" >"$MERGED"');
    expect(await screen.press("m")).toContain("none open");
    expect(world.files()).toEqual(text({ 5: "early", 30: "late\npatched thirty" }));
  });

  it("completes when verify passes, and leaves the operation paused when it fails", async () => {
    const world = new World();
    world.queue([text(), text({ 5: "patched" })], "verify: grep -q patched f\n");
    await world.exits(3, "rebase", "--verify", "--to", world.upstream.commit(text({ 5: "early" })));
    const screen = await open(world);
    await screen.press("b c");
    expect(screen.outcome()).toBe("done");
    await world.ok("undo");
    await world.ok("resolve", "--forget");
    await world.exits(3, "rebase", "--verify", "--to", "main");
    const again = await open(world);
    await again.press("1 c");
    expect(again.controller.report?.trees[0]).toMatchObject({
      outcome: "paused",
      problems: [{ code: "verify-failed" }],
    });
  });

  it("follows when the operation is continued elsewhere, without answering the new patch", async () => {
    const world = await paused([text(), text({ 5: "a" }), text({ 5: "a", 30: "b" })], text({ 5: "x", 30: "y" }));
    const screen = await open(world);
    await world.exits(3, "rebase", "--skip");
    expect(await screen.press("1")).toMatch(/patch 2 of 2.*1 open.*continued elsewhere/s);
    await world.ok("rebase", "--abort");
    await expect(screen.press("1")).rejects.toMatchObject({ code: "not-paused" });
  });
});

describe("an answer for all conflicts", () => {
  const mine = { 5: "retry(limit);", 15: "taken", 20: "taken too" };
  const theirs = { 5: "retry(limit, 3);", 15: "taken", 20: "taken too" };
  /** Upstream has two hunks and says all that the third does, which proposes to drop the patch. */
  async function obsolete() {
    const spread = (lines: Record<number, string>) =>
      Object.fromEntries(
        Object.entries({ 5: "5", 15: "15", 20: "20", ...lines }).map(([n, line]) => [`f${n}`, `${line}\n`]),
      );
    const w = await paused([spread({}), spread(mine)], spread(theirs));
    expect((await w.json(0, "resolve", "--list")).conflicts.map(({ kind }) => kind)).toEqual(["question", "lines"]);
    return w;
  }

  it("drops an obsolete patch that nobody has worked on", async () => {
    const w = await obsolete();
    expect((await open(w)).text()).toContain("Rework both ends");
    await w.ok("resolve", "--continue", "--accept-proposals");
    expect(await w.patchNames()).toEqual([]);
  });

  it.each(["resolve", "rebase"])("keeps a conflict resolved by hand, with %s --continue", async (command) => {
    const w = await obsolete();
    w.edit({ f5: "by hand\n" });
    await (await open(w)).press("A");
    await w.ok(command, "--continue", "--accept-proposals");
    expect(w.files()).toMatchObject({ f5: "by hand\n" });
  });

  it("keeps the patch, with --take both", async () => {
    const w = await obsolete();
    await w.ok("resolve", "--take", "both", "--continue");
    expect(w.files().f5).toBe("retry(limit, 3);\nretry(limit);\n");
  });

  it.each(["resolve", "rebase"])("does not cancel a drop, with %s --continue", async (command) => {
    const w = await paused([text(), text({ 5: "patched" })], text({ 6: "beside it" }));
    await (await open(w)).press("d");
    await w.ok(command, "--continue", "--accept-proposals");
    expect(await w.patchNames()).toEqual([]);
  });
});
