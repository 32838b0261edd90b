import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { listFiles } from "../../src/system/files.js";
import { interceptSteps } from "../safety/steps.mjs";
import { bumpable, holding, withEnvironment } from "../safety/support.js";
import { numbered, scratch } from "../support/git.js";
import { text, type World } from "../support/world.js";
import { applied, applyAndStamp, ONE } from "../support/worlds.js";

const saved = (world: World, content: string) => holding(join(world.root, ".patchq/saved"), content);
const outcome = async (world: World) => (await world.report(0, "apply")).outcome;

test("only files whose content changes are rewritten, and build output stays", async () => {
  const { world, patched } = bumpable();
  await world.ok("apply");
  world.edit({ "new/out.o": "output\n" });
  for (const path of Object.keys(world.files())) fs.utimesSync(join(world.vendor, path), 1000, 1000);
  world.replace("patches/lib/1.patch", "+five", "+FIVE");
  world.replace("manifests/lib.yaml", "  - 2.patch\n", "");
  await world.ok("apply");
  const { "new/added": _, ...kept } = patched;
  expect(world.files()).toEqual({ ...kept, ...text({ 5: "FIVE" }), "new/out.o": "output\n" });
  const isNew = (path: string) => fs.statSync(join(world.vendor, path)).mtimeMs !== 1_000_000;
  expect(Object.keys(world.files()).filter(isNew)).toEqual(["f"]);
});

test("a patch that fails changes nothing", async () => {
  const { world, patched } = bumpable();
  await world.ok("apply");
  world.replace("patches/lib/1.patch", "+five", "+FIVE");
  world.replace("patches/lib/1.patch", "-line 2", "-no such line");
  await world.exits(1, "apply");
  expect(world.files()).toEqual(patched);
});

test("what is only staged is saved before the index is reset, and what is on disk too is not", async () => {
  const { world, patched } = bumpable();
  await world.ok("apply");
  world.edit({ f: "staged f\n", still: "staged still\n", extra: "staged extra\n" });
  fs.symlinkSync("staged link\n", join(world.vendor, "link"));
  world.inTree("add", "-A");
  world.edit({ f: patched.f, still: patched.still });
  world.remove("vendor/lib/link");
  world.remove("vendor/lib/extra");
  world.replace("patches/lib/1.patch", "+five", "+FIVE");
  expect(await world.ok("apply")).toContain("only staged");
  for (const name of ["f", "still", "extra", "link"]) expect(saved(world, `staged ${name}\n`)).toBeTruthy();
  expect(world.inTree("status", "--porcelain")).toBe("");
  world.replace("vendor/lib/f", "FIVE", "fifth");
  world.inTree("add", "-A");
  world.replace("vendor/lib/f", "line 3\n", "third\n");
  expect(await world.ok("refresh", "--into", "1.patch")).not.toContain("[saved]");
  world.replace("vendor/lib/f", "fifth", "taken back");
  const staged = world.read("vendor/lib/f");
  world.inTree("add", "-A");
  world.replace("vendor/lib/f", "taken back", "other");
  await world.ok("refresh");
  expect(saved(world, staged)).toBeTruthy();
});

test.each([
  ["emptied", () => ""],
  ["zeroed", (data: string) => "\0".repeat(data.length)],
  ["cut short", (data: string) => data.slice(0, -9)],
])("apply --force mends a checkout whose newest objects a power cut left %s", async (_, damage) => {
  const { world, patched } = bumpable();
  await world.ok("apply");
  for (const name of listFiles(join(world.vendor, ".git/objects")).filter((name) => /^\w\w\//.test(name))) {
    const path = `vendor/lib/.git/objects/${name}`;
    const data = world.read(path);
    world.remove(path);
    world.write(path, damage(data));
  }
  world.edit({ f: "" });
  await world.ok("apply", "--force");
  expect([world.files(), world.inTree("status", "--porcelain")]).toEqual([patched, ""]);
  world.inTree("fsck");
});

describe("someone's work", () => {
  test.each<[string, (world: World) => unknown]>([
    ["an edit", (world) => world.edit({ still: "mine\n" })],
    ["a staged file", (world) => [world.edit({ extra: "mine\n" }), world.inTree("add", "extra")]],
    ["a file where a patch adds one", (world) => world.edit({ "new/added": "mine\n" })],
    ["a file where a folder must go", (world) => world.edit({ new: "mine\n" })],
    ["a folder where a file must go", (world) => world.edit({ "new/added/inside": "mine\n" })],
  ])("%s is refused, and saved by --force", async (_, work) => {
    const { world, patched } = bumpable();
    world.replace("manifests/lib.yaml", "  - 2.patch", "# - 2.patch");
    await world.ok("apply");
    work(world);
    const files = world.files();
    world.replace("manifests/lib.yaml", "# - 2.patch", "  - 2.patch");
    expect(await world.exits(2, "apply")).toContain("--force");
    expect(world.files()).toEqual(files);
    expect(await world.ok("apply", "--force")).toContain(".patchq/saved/");
    expect(world.files()).toEqual(patched);
    expect(saved(world, "mine")).toHaveLength(1);
  });

  test("commits are refused, and kept on a branch by --force", async () => {
    const { world, patched } = bumpable();
    await world.ok("apply");
    world.edit({ still: "mine\n" });
    world.inTree("commit", "-qam", "Mine");
    expect(await world.exits(2, "apply")).toContain("commits");
    const branch = /patchq-saved\/\w+/.exec(await world.ok("apply", "--force"))?.[0];
    expect(world.files()).toEqual(patched);
    expect(world.inTree("show", `${branch}:still`)).toBe("mine\n");
  });

  test("commits on a branch that is not checked out are kept", async () => {
    const { world, patched } = bumpable();
    await world.ok("apply");
    world.edit({ still: "mine\n" });
    world.inTree("commit", "-qam", "Mine");
    world.inTree("checkout", "-q", "upstream");
    world.inTree("pack-refs", "--all");
    const branch = /patchq-saved\/\w+/.exec(await world.ok("apply"))?.[0];
    expect(world.files()).toEqual(patched);
    expect(world.inTree("show", `${branch}:still`)).toBe("mine\n");
  });

  test("--keep-edits lets edits stand only on top of the right queue", async () => {
    const { world } = bumpable();
    await world.ok("apply");
    world.edit({ still: "mine\n" });
    expect(await world.ok("apply", "--keep-edits")).toContain("still");
    await world.exits(2, "apply");
    world.replace("patches/lib/1.patch", "+five", "+FIVE");
    await world.exits(2, "apply", "--keep-edits");
    expect(world.read("vendor/lib/still")).toBe("mine\n");
  });
});

describe("with nothing to do", () => {
  test("neither git nor the cache is needed", async () => {
    const { world } = bumpable();
    await applyAndStamp(world);
    expect(await withEnvironment({ PATH: scratch() }, () => outcome(world))).toBe("unchanged");
  });

  test("a change that keeps size and mtime is seen", async () => {
    const { world } = bumpable();
    const rewrite = (path: string, find: string, replacement: string) => {
      world.replace(path, find, replacement);
      fs.utimesSync(join(world.root, path), 1000, 1000);
    };
    rewrite("patches/lib/1.patch", "+five", "+five");
    await applyAndStamp(world);
    rewrite("patches/lib/1.patch", "+five", "+FIVE");
    expect(await outcome(world)).toBe("done");
    expect(world.read("vendor/lib/f")).toBe(numbered(40, { 5: "FIVE" }));
  });

  test.each<[string, (world: World) => unknown]>([
    ["the tree is deleted", (world) => world.remove("vendor")],
    ["git resets it", (world) => world.inTree("reset", "-q", "--hard", "upstream")],
    ["git leaves its branch", (world) => world.inTree("checkout", "-q", "upstream")],
  ])("it is seen when %s", async (_, change) => {
    const { world, patched } = bumpable();
    await applyAndStamp(world);
    change(world);
    expect(await outcome(world)).toBe("done");
    expect(world.files()).toEqual(patched);
  });

  test.each([
    ["manifests/lib.yaml", "  - 2.patch\n", "", "description"],
    ["patches/lib/1.patch", "+five", "+FIVE", ".git/objects/"],
    ["manifests/lib.yaml", "  - 2.patch\n", "", "stamp"],
    ["patches/lib/1.patch", "+five", "+FIVE", "stamp"],
  ])("a change to %s during the last apply is seen (%#)", async (path, find, replacement, step) => {
    const { world } = bumpable();
    if (step === "stamp") await world.ok("apply");
    const stop = interceptSteps(({ what }) => {
      if (what.includes(step) && world.read(path).includes(find)) {
        stop();
        world.replace(path, find, replacement);
      }
      return false;
    });
    await world.ok("apply").finally(stop);
    expect(await outcome(world)).toBe("done");
  });
});

test("a file that is written outside a large sparse checkout is an edit", async () => {
  const filler = Object.fromEntries(Array.from({ length: 6000 }, (_, n) => [`many/${n}.txt`, ""]));
  const world = await applied([{ ...filler, "out/g": "g\n" }]);
  world.inTree("sparse-checkout", "set", "many");
  await sleep(15);
  await world.ok("apply");
  expect((await world.json(0, "status")).trees[0].state).toBe("applied");
  world.edit({ "out/g": "mine\n" });
  expect((await world.json(0, "status")).trees[0].state).toBe("edited");
  expect(await world.exits(2, "apply")).toContain("edits in out/g");
});

describe.each(["--assume-unchanged", "--skip-worktree"])("in a file with git's %s", (flag) => {
  test.each([0, 6000])("an edit is an edit, among %i other files", async (others) => {
    const filler = Object.fromEntries(Array.from({ length: others }, (_, n) => [`many/${n}.txt`, ""]));
    const world = await applied([{ ...filler, ...text() }]);
    world.inTree("update-index", flag, "f");
    await applyAndStamp(world);
    expect(world.read(".patchq/trees/lib/stamp").includes('"large"')).toBe(others > 0);
    world.edit(text(ONE));
    expect(await world.exits(2, "apply")).toContain("edits in f");
    await world.ok("new", "mine.patch");
    expect(world.read("patches/lib/mine.patch")).toContain("+one");
  });

  test("an edit is saved before `--force` overwrites it", async () => {
    const world = await applied([text()]);
    world.inTree("update-index", flag, "f");
    world.edit({ f: "mine\n" });
    await world.ok("apply", "--force");
    expect([world.files(), saved(world, "mine\n").length]).toEqual([text(), 1]);
  });

  test("a mode is that on disk, though other content is staged", async () => {
    const world = await applied([text()]);
    world.edit(text(ONE));
    world.inTree("add", "f");
    world.inTree("update-index", flag, "f");
    fs.chmodSync(join(world.vendor, "f"), 0o755);
    await world.ok("new", "mine.patch");
    expect(world.read("patches/lib/mine.patch")).toContain("new mode 100755");
  });

  test("a missing file is deleted, and `--force` brings it back", async () => {
    const world = await applied([{ g: "g\n", ...text() }]);
    world.inTree("update-index", flag, "f");
    world.remove("vendor/lib/f");
    expect(await world.exits(2, "apply")).toContain("edits in f");
    await world.ok("apply", "--force");
    expect(world.files()).toEqual({ g: "g\n", ...text() });
  });
});
