import fs from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { apply, cache, check, exportQueue, importPatches, rebase } from "../../src/index.js";
import * as operations from "../../src/library/operations.js";
import { withLock } from "../../src/system/lock.js";
import { scratch } from "../support/git.js";
import { text, World } from "../support/world.js";

const INTERRUPTED = { name: "PatchqError", code: "interrupted" };

function world() {
  const w = new World();
  w.queue([text(), text({ 5: "mine" })]);
  return { w, options: { cwd: w.root, cacheDir: w.cache } };
}

/** A server that never answers, and a signal that is aborted once it has been asked. */
async function silentServer() {
  const controller = new AbortController();
  const server = createServer(() => controller.abort());
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, signal: controller.signal };
}

test("a patch is imported from a Uint8Array, and text is refused", async () => {
  const { w, options } = world();
  const diff = "--- /dev/null\n+++ b/price\n@@ -0,0 +1 @@\n+5 €\n";
  const before = w.sources();
  await expect(importPatches({ ...options, source: { bytes: diff } })).rejects.toMatchObject({ code: "usage" });
  expect(w.sources()).toEqual(before);
  await importPatches({ ...options, source: new TextEncoder().encode(`padding${diff}`).subarray(7) });
  await apply(options);
  expect(fs.readFileSync(join(w.vendor, "price"), "utf8")).toBe("5 €\n");
});

test("an option that a function does not have is refused before any work", async () => {
  const { w, options } = world();
  const before = w.sources();
  const to = w.upstream.commit(text({ 20: "new" }));
  await expect(rebase({ ...options, to, dry_run: true })).rejects.toMatchObject({
    code: "usage",
    details: { hint: expect.stringContaining("did you mean dryRun?") },
  });
  await expect(apply({ ...options, dryRun: true })).rejects.toMatchObject({ code: "usage" });
  await expect(apply("lib")).rejects.toMatchObject({ code: "usage" });
  for (const run of Object.values(operations))
    await expect(run({ ...options, nonsense: 1 })).rejects.toMatchObject({ code: "usage" });
  expect([w.sources(), w.exists("vendor")]).toEqual([before, false]);
  expect((await check({ ...options, dryRun: undefined })).trees[0].outcome).toBe("judged");
});

test("options have the names of the flags, and their older names still work", async () => {
  const { options } = world();
  const { bytes } = await exportQueue({ ...options, format: "diff" });
  expect(bytes).toMatch(/^diff --git/);
  expect((await exportQueue({ ...options, form: "diff" })).bytes).toBe(bytes);
  expect((await exportQueue(options)).bytes).toMatch(/^From /);
  await expect(exportQueue({ ...options, format: "zip" as "diff" })).rejects.toMatchObject({ code: "usage" });
  await expect(cache({ ...options, days: -1 })).rejects.toMatchObject({ code: "usage" });
  expect((await cache({ ...options, days: 1 })).upstreams).toMatchObject([{ pruned: false }]);
  expect((await cache({ ...options, days: 0 })).upstreams).toMatchObject([{ pruned: true }]);
});

test("calls that run at the same time each use their own cache folder", async () => {
  const worlds = [world(), world()];
  process.env.PATCHQ_CACHE = scratch();
  await Promise.all(worlds.map(({ options }) => apply(options)));
  for (const { w, options } of worlds)
    expect(await cache(options)).toMatchObject({
      path: w.cache,
      upstreams: [{ upstream: `file://${w.upstream.path}` }],
    });
  expect(await cache()).toMatchObject({ path: process.env.PATCHQ_CACHE, upstreams: [] });
});

describe("a signal", () => {
  test.each(Object.entries(operations))("that is already aborted stops %s", async (_, run) => {
    await expect(run({ cwd: scratch(), signal: AbortSignal.abort() } as never)).rejects.toMatchObject(INTERRUPTED);
  });

  test("stops git while a server says nothing, and no other call", async () => {
    const [{ w, options }, other] = [world(), world()];
    const { url, signal } = await silentServer();
    w.replace("manifests/lib.yaml", `file://${w.upstream.path}`, `${url}/lib.git`);
    const unaffected = apply(other.options);
    await expect(check({ ...options, signal })).rejects.toMatchObject(INTERRUPTED);
    await unaffected;
    expect(other.w.files()).toEqual(text({ 5: "mine" }));
  });

  test("stops a download", async () => {
    const { url, signal } = await silentServer();
    await expect(importPatches({ ...world().options, signal, source: `${url}/a.patch` })).rejects.toMatchObject(
      INTERRUPTED,
    );
  }, 60_000);

  test("ends a wait for a lock", async () => {
    const { w, options } = world();
    let release = () => {};
    const holding = withLock(join(w.root, ".patchq/lock"), () => new Promise<void>((resolve) => (release = resolve)));
    const controller = new AbortController();
    const waiting = apply({ ...options, signal: controller.signal });
    await expect.poll(() => fs.readdirSync(join(w.root, ".patchq")).length, { timeout: 60_000 }).toBe(2);
    controller.abort();
    await expect(waiting).rejects.toMatchObject(INTERRUPTED);
    expect(fs.readdirSync(join(w.root, ".patchq"))).toEqual(["lock"]);
    release();
    await holding;
  });

  test("in the middle of a transaction leaves a state that the next run recovers", async () => {
    const { w, options } = world();
    await apply(options);
    const to = w.upstream.commit(text({ 30: "new" }));
    const controller = new AbortController();
    const watcher = fs.watch(join(w.root, ".patchq"), (_, name) => name === "journal" && controller.abort());
    onTestFinished(() => watcher.close());
    await expect(rebase({ ...options, to, signal: controller.signal })).rejects.toMatchObject(INTERRUPTED);
    expect(await w.json(0, "status")).toMatchObject({ trees: [{ state: "applied" }] });
    expect(w.files()).toEqual(await w.rebuilt());
    await rebase({ ...options, to });
    expect(w.files()).toEqual(text({ 5: "mine", 30: "new" }));
  });
});

test("a call leaves no process behind, which would keep its caller from exiting", async () => {
  const { options } = world();
  await apply(options);
  await check(options);
  // Node lets go of an ended process one turn later.
  await new Promise((resolve) => setTimeout(resolve, 5));
  expect(process.getActiveResourcesInfo()).not.toContain("ProcessWrap");
});
