import { expect, test } from "vitest";
import { text, World } from "../support/world.js";

const calls = (name: string) => ({ 5: `${name}(1);`, 10: `${name}(2);`, 15: `${name}(3);` });

test("an amended patch extends the sweep that it makes now", async () => {
  const w = new World();
  const pin = w.queue([text(calls("old")), text(calls("first"))]);
  await w.ok("apply");
  w.edit(text(calls("second")));
  w.inTree("commit", "-qa", "--amend", "--no-edit");
  w.replace("manifests/lib.yaml", pin, w.upstream.commit(text({ ...calls("old"), 30: "old(4);" })));
  await w.ok("refresh", "--extend-sweeps");
  expect(await w.rebuilt()).toEqual(text({ ...calls("second"), 30: "second(4);" }));
});

async function pausedWithNewSites(...flags: string[]) {
  const w = new World();
  w.queue([text(calls("old")), text({ ...calls("fresh"), 20: "my own" })]);
  const to = w.upstream.commit(text({ ...calls("old"), 20: "other", 30: "old(4);", 35: "old(5);" }));
  await w.exits(3, "rebase", "--to", to, ...flags);
  await w.run("resolve", "--at", "1", "--take", "patch");
  return w;
}

async function finish(w: World, ...flags: string[]) {
  const [patch] = (await w.report(0, "rebase", "--continue", ...flags)).patches;
  return patch.sweeps.map(({ extended, newSites }) => [extended, ...newSites.map(({ line }) => line)]);
}

test("the summary after a pause has the sites that were extended before it", async () => {
  expect(await finish(await pausedWithNewSites("--extend-sweeps"))).toEqual([[true, 30, 35]]);
});

test("the summary after a pause has the sites that were extended on going on", async () => {
  expect(await finish(await pausedWithNewSites(), "--extend-sweeps")).toEqual([[true, 30, 35]]);
});

test("the summary after a pause tells extended sites from those that were left", async () => {
  const w = await pausedWithNewSites();
  w.replace("vendor/lib/f", "old(4);", "fresh(4);");
  expect(await finish(w)).toEqual([
    [true, 30],
    [false, 35],
  ]);
});
