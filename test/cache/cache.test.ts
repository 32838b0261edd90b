import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { bumpable, killedAt, pathsBelow } from "../safety/support.js";
import { git, numbered } from "../support/git.js";
import { text, World } from "../support/world.js";

/** In place, so that a checkout's hard link is damaged too. */
const rewrite = (pattern: RegExp, change: (data: Buffer) => Buffer) => (cache: string) => {
  for (const path of pathsBelow(cache, pattern)) {
    fs.chmodSync(path, 0o644);
    fs.writeFileSync(path, change(fs.readFileSync(path)));
  }
};
const erase = (pattern: RegExp) => (cache: string) => {
  for (const path of pathsBelow(cache, pattern)) fs.rmSync(path);
};
const half = (data: Buffer) => data.subarray(0, data.length >> 1);

/** Makes an index give each object's place for its neighbour. */
function rotateOffsets(index: Buffer) {
  const count = index.readUInt32BE(1028);
  const offsets = index.subarray(1032 + count * 24, 1032 + count * 28);
  Buffer.concat([offsets.subarray(4), offsets.subarray(0, 4)]).copy(offsets);
  return index;
}

const SHARED: Record<string, (cache: string) => void> = {
  "truncated packs": rewrite(/\.pack$/, half),
  "garbled packs": rewrite(/\.pack$/, (data) => data.fill(0x55, data.length >> 1, data.length - 20)),
  "truncated indexes": rewrite(/\.idx$/, half),
  "indexes that point at other objects": rewrite(/\.idx$/, rotateOffsets),
};
const UNSHARED: Record<string, (cache: string) => void> = {
  "no files at all": erase(/./),
  "no packs": erase(/\.pack$/),
  "no objects": erase(/objects\//),
  "no HEAD": erase(/HEAD$/),
  "no shallow file": erase(/shallow$/),
  "garbled small files": rewrite(/(shallow|config|\/(refs|marks)\/.*)$/, () => Buffer.from("\0[garbage\n")),
};

const hideUpstream = ({ upstream: { path } }: World) => {
  fs.renameSync(path, `${path}-away`);
  return () => fs.renameSync(`${path}-away`, path);
};

describe("a cache with", () => {
  test.each(Object.entries({ ...SHARED, ...UNSHARED }))("%s is repaired from upstream", async (_, damage) => {
    const { world, clean, bumped, patched } = bumpable();
    await world.ok("apply");
    world.edit({ still: "edited\n" });
    damage(world.cache);
    await world.ok("refresh", "--into", "2.patch");
    await world.ok("rebase", "--to", clean);
    expect(world.files()).toEqual({ ...bumped, still: "edited\n" });
    await world.ok("undo");
    expect(world.files()).toEqual({ ...patched, still: "edited\n" });
    expect(world.inTree("status", "--porcelain")).toBe("");
    world.inTree("fsck", "--connectivity-only");
  });

  test.each(Object.entries({ ...SHARED, ...UNSHARED }))("%s still gives a new checkout", async (_, damage) => {
    const { world, patched } = bumpable();
    await world.ok("apply");
    world.remove("vendor");
    damage(world.cache);
    await world.ok("apply");
    expect(world.files()).toEqual(patched);
  });

  test.each(Object.entries(UNSHARED))(
    "%s is repaired from the checkout when upstream is gone",
    async (name, damage) => {
      const { world, patched } = bumpable();
      await world.ok("apply");
      damage(world.cache);
      hideUpstream(world);
      await world.ok("drop", "2.patch", ...(name.includes("no") ? ["--offline"] : []));
      expect({ ...world.files(), "new/added": "added\n" }).toEqual(patched);
    },
  );

  test("damage that the checkout shares changes nothing until upstream is back", async () => {
    const { world, patched } = bumpable();
    await world.ok("apply");
    SHARED["truncated packs"](world.cache);
    const bringBack = hideUpstream(world);
    expect(await world.exits(2, "drop", "2.patch", "--offline")).toContain("without --offline");
    expect(await world.exits(2, "drop", "2.patch")).toContain("could not fetch");
    expect(world.files()).toEqual(patched);
    bringBack();
    await world.ok("drop", "2.patch");
    expect(world.exists("vendor/lib/new/added")).toBe(false);
  });

  test("a damaged copy of a borrowed patch is repaired", async () => {
    const { world, pin, patched } = bumpable();
    const lender = new World().upstream;
    const commit = lender.commit({ "2.patch": world.read("patches/lib/2.patch") });
    const from = `  - file: 2.patch\n    from: { repo: "${lender.path}", commit: "${commit}", path: 2.patch }\n`;
    world.remove("patches/lib/2.patch");
    world.replace("manifests/lib.yaml", "  - 2.patch\n", from);
    expect((await world.report(0, "check")).to?.commit).toBe(pin);
    UNSHARED["no HEAD"](world.cache);
    await world.ok("apply");
    expect(world.files()).toEqual(patched);
  });
});

describe("without the cache", () => {
  test("a checkout is whole for git, and can be rebased", async () => {
    const { world, clean, conflicting, bumped } = bumpable();
    await world.exits(1, "drift", "--to", conflicting);
    await world.ok("apply");
    await world.ok("cache", "prune", "--all");
    for (const args of [["fsck", "--full"], ["gc", "--prune=now"], ["log", "-p"], ["fsck"]]) world.inTree(...args);
    expect(world.inTree("status", "--porcelain")).toBe("");
    await world.ok("check", "--offline");
    await world.ok("rebase", "--to", clean);
    world.inTree("gc", "--prune=now");
    expect(world.files()).toEqual(bumped);
    await world.ok("undo");
    world.inTree("fsck");
  });

  test.each([
    ["is new to the checkout", false],
    ["was applied there before", true],
  ])("a pause goes on without upstream too, when the target %s", async (_, wasApplied) => {
    const world = new World();
    world.queue([text(), text({ 5: "patched" })]);
    world.upstream.commit(text({ 20: "passing" }));
    const target = world.upstream.commit(text({ 5: "upstream" }));
    if (wasApplied) {
      const manifest = world.read("manifests/lib.yaml");
      world.declare(target, {});
      await world.ok("apply");
      world.write("manifests/lib.yaml", manifest);
    }
    await world.ok("apply");
    await world.exits(3, "rebase", "--to", target);
    await world.ok("cache", "prune", "--all");
    hideUpstream(world);
    await world.ok("resolve", "--take", "patch", "--continue");
    expect(world.files()).toEqual(text({ 5: "patched" }));
  });

  test("a checkout of one folder serves offline too", async () => {
    const world = new World();
    const pin = world.upstream.commit({ "src/f": numbered(9), other: "other\n" });
    const patch = world.upstream.diff({ f: numbered(9) }, { f: numbered(9, { 2: "two" }) });
    world.declare(pin, { "1.patch": patch }, "  subdir: src\n");
    await world.ok("apply");
    await world.ok("cache", "prune", "--all");
    await world.ok("drop", "1.patch", "--offline");
    expect(world.files()).toEqual({ f: numbered(9) });
  });
});

test("--offline uses what was fetched, and says what to do about the rest", async () => {
  const { world, patched } = bumpable();
  expect(await world.exits(2, "apply", "--offline")).toContain("once without --offline");
  await world.ok("check");
  expect(await world.exits(2, "apply", "--offline")).toContain("[offline]");
  await world.ok("apply");
  const drift = await world.report(1, "drift");
  hideUpstream(world);
  world.remove("vendor");
  await world.ok("apply", "--offline");
  expect(world.files()).toEqual(patched);
  expect(await world.report(1, "drift", "--offline")).toEqual(drift);
});

test("the packs of many fetches are joined, and lose nothing", async () => {
  const { world, clean, bumped } = bumpable();
  await world.ok("check");
  const [{ path }] = (await world.json(0, "cache")).upstreams;
  const blobs = Array.from({ length: 50 }, (_, n) => `blob\ndata ${String(n).length}\n${n}\ncheckpoint\n`);
  git(path, ["fast-import", "--quiet"], blobs.join(""));
  expect(pathsBelow(path, /\.pack$/).length).toBeGreaterThan(50);
  await world.ok("rebase", "--to", clean);
  expect(pathsBelow(path, /\.pack$/).length).toBeLessThan(10);
  expect(await world.ok("apply")).not.toContain("damaged");
  expect(world.files()).toEqual(bumped);
});

describe("the cache command", () => {
  test("shows upstreams, and prunes the unused and nothing else", async () => {
    const { world } = bumpable();
    await world.ok("check");
    fs.mkdirSync(join(world.cache, "git/not-ours"));
    const [entry, ...others] = (await world.json(0, "cache")).upstreams;
    expect([entry.upstream, entry.bytes > 0, others]).toEqual([`file://${world.upstream.path}`, true, []]);
    expect((await world.json(0, "cache", "prune")).upstreams[0].pruned).toBe(false);
    fs.utimesSync(join(entry.path, "description"), 0, Date.now() / 1000 - 31 * 86_400);
    expect((await world.json(0, "cache", "prune")).upstreams[0].pruned).toBe(true);
    expect(fs.readdirSync(join(world.cache, "git"))).toEqual(["not-ours"]);
  });

  test("finishes a pruning that was killed", async () => {
    const { world } = bumpable();
    await world.ok("check");
    expect(await killedAt(world, "rmSync .*deleted", "cache", "prune", "--all")).toBe(true);
    await world.ok("cache", "prune");
    expect(pathsBelow(world.cache)).toEqual([]);
  });
});
