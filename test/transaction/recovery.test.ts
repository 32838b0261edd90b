import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeNew } from "../../src/state/file-write.js";
import { JOURNAL_FORMAT } from "../../src/state/formats.js";
import { encodeRecord } from "../../src/state/record.js";
import { interceptSteps } from "../safety/steps.mjs";
import { bumpable, holding, killedAt } from "../safety/support.js";
import { numbered } from "../support/git.js";

/** A rebase that was killed after its journal was written. */
async function interrupted(step: string, manifest = "") {
  const fixture = bumpable(manifest);
  await fixture.world.ok("apply");
  expect(await killedAt(fixture.world, step, "rebase", "--to", fixture.clean)).toBe(true);
  expect(fixture.world.exists(".patchq/journal")).toBe(true);
  return fixture;
}

describe("between a kill and the next command", () => {
  test.each([
    ["git checkout-index", ["list"]],
    ["rmSync .*journal$", ["drop", "no-such.patch"]],
  ])("edits after a kill at %s are kept or saved, and even %j says so", async (step, next) => {
    const { world, bumped } = await interrupted(step);
    world.edit({ f: "edit on the way\n", still: "edit elsewhere\n", "build/out": "output\n" });
    world.write("manifests/lib.yaml", `${world.read("manifests/lib.yaml")}# edit to the manifest\n`);
    const { stderr } = await world.run(...next);
    expect(world.files()).toEqual({ ...bumped, still: "edit elsewhere\n", "build/out": "output\n" });
    for (const edit of ["edit on the way", "edit to the manifest"]) {
      const [copy] = holding(join(world.root, ".patchq/saved"), edit);
      expect(stderr).toContain(/\.patchq\/saved\/[^/]+/.exec(copy)?.[0]);
    }
    expect(stderr.match(/\[recovered\]/g)).toHaveLength(1);
  });

  test("a commit is kept on a branch", async () => {
    const { world } = await interrupted("git update-ref");
    world.edit({ still: "committed\n" });
    world.inTree("commit", "-qam", "Mine");
    const branch = /patchq-saved\/\w+/.exec(await world.ok("status"))?.[0];
    expect(world.inTree("show", `${branch}:still`)).toBe("committed\n");
  });

  test("a git that died while writing leaves no lock and no half file", async () => {
    const { world, bumped } = await interrupted("git checkout-index");
    world.edit({ f: "line 1\nli", ".git/index.lock": "", ".git/refs/heads/patchq.lock": "" });
    await world.ok("apply");
    expect(world.files()).toEqual(bumped);
    expect(world.inTree("status", "--porcelain")).toBe("");
  });

  test.each(["checkout", "files"])("a %s tree that was deleted comes back whole", async (mode) => {
    const { world, bumped } = await interrupted("git update-ref", `mode: ${mode}\n`);
    world.remove("vendor");
    await world.ok("apply");
    expect(world.files()).toEqual(bumped);
  });

  test("packs that were garbled are fetched again", async () => {
    const { world, bumped } = await interrupted("git checkout-index");
    const packs = join(world.vendor, ".git/objects/pack");
    for (const name of fs.readdirSync(packs).filter((name) => name.endsWith(".pack"))) {
      fs.chmodSync(join(packs, name), 0o644);
      fs.truncateSync(join(packs, name), 40);
    }
    await world.ok("apply");
    expect(world.files()).toEqual(bumped);
  });
});

describe("state", () => {
  test.each(["checkout", "files"])("deleting .patchq/ loses no edit in a %s tree", async (mode) => {
    const { world, patched } = bumpable(`mode: ${mode}\n`);
    await world.ok("apply");
    world.edit({ g: numbered(9, { 2: "edited" }) });
    world.remove(".patchq");
    expect(await world.exits(2, "apply")).toContain("[tree-edited]");
    await world.ok("refresh");
    expect(await world.rebuilt()).toEqual({ ...patched, g: numbered(9, { 2: "edited" }) });
  });

  test("deleting .patchq/ during a pause leaves the queue, and a way back", async () => {
    const { world, conflicting, patched } = bumpable();
    await world.ok("apply");
    await world.exits(3, "rebase", "--to", conflicting);
    world.remove(".patchq");
    await world.exits(2, "apply");
    await world.ok("apply", "--force");
    expect(world.files()).toEqual(patched);
  });

  test.each([
    ["", "damaged"],
    ["{}\n{}\n", "damaged"],
    ['{"version":1,"sizes":[9]}\n{"tree":"lib","files":[]}\ncut', "damaged"],
    ['{"version":2}\n', "newer patchq"],
  ])("a journal of %j is reported", async (content, words) => {
    const { world } = bumpable();
    world.write(".patchq/journal", content);
    expect(await world.exits(2, "apply")).toContain(words);
  });

  test("a file that a journal holds in parts is written whole, and is not taken for an edit", async () => {
    const { world } = bumpable();
    const files = ["written", "due"].map((path) => writeNew(path, ["one\n", "two\n"]));
    world.write("written", "one\ntwo\n");
    world.write(".patchq/journal", encodeRecord(JOURNAL_FORMAT, { tree: "lib", files }).join(""));
    await world.run("status");
    expect([world.read("written"), world.read("due")]).toEqual(["one\ntwo\n", "one\ntwo\n"]);
    expect([world.exists(".patchq/journal"), world.exists(".patchq/saved")]).toEqual([false, false]);
  });

  test.each([".git/hooks/pre-commit", "vendor/lib/.GIT/config", "../outside"])(
    "a journal cannot write %s",
    async (path) => {
      const { world } = bumpable();
      world.write(
        ".patchq/journal",
        encodeRecord(JOURNAL_FORMAT, { tree: "lib", files: [{ path, after: { data: "x" } }] }).join(""),
      );
      expect(await world.exits(2, "status")).toContain("[unsafe-path]");
      expect(world.exists(path)).toBe(false);
    },
  );

  test("a checkout that lost its HEAD file keeps its commits", async () => {
    const { world, patched } = bumpable();
    await world.ok("apply");
    world.edit({ still: "committed\n" });
    world.inTree("commit", "-qam", "Mine");
    const mine = world.inTree("rev-parse", "HEAD").trim();
    world.remove("vendor/lib/.git/HEAD");
    await world.ok("apply", "--force");
    expect(world.files()).toEqual(patched);
    expect(world.inTree("branch", "--contains", mine)).toContain("patchq-saved/");
  });
});

test.each(["manifests/lib.yaml", "patches/lib/1.patch", "vendor/lib/f"])(
  "an edit to %s while a rebase fetches is not overwritten",
  async (path) => {
    const { world, clean } = bumpable();
    await world.ok("apply");
    const edited = `${world.read(path)}# meanwhile\n`;
    const stop = interceptSteps(({ what }) => {
      if (what === "git fetch") fs.promises.writeFile(join(world.root, path), edited);
      return false;
    });
    await world.exits(2, "rebase", "--to", clean).finally(stop);
    expect(world.read(path)).toBe(edited);
  },
);
