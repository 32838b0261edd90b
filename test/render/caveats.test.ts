import { expect, it } from "vitest";
import { render } from "../../src/render/formats.js";
import { FORMATS } from "../../src/render/names.js";
import type { Report } from "../../src/report/schema.js";
import { text, World } from "../support/world.js";

async function answered() {
  const w = new World();
  w.queue([text(), text({ 5: "patched" })]);
  const target = w.upstream.commit(text({ 5: "early" }));
  w.upstream.git("tag", "v2", target);
  await w.exits(3, "rebase", "--to", "v2");
  const report: Report = await w.json(0, "resolve", "--take", "patch", "--continue");
  return { w, report };
}

it("says in every format which side won, and what that costs", async () => {
  const { report } = await answered();
  const [patch] = report.trees[0].patches;
  Object.assign(patch, { lost: 0, undone: 332 });
  for (const format of FORMATS) expect(render(report, format, {}), format).toMatch(/332 lines|"undone": 332/);
  expect(render(report, "text", {})).toContain("the patch's side won");
  Object.assign(patch, { lost: 7, undone: 0 });
  expect(render(report, "text", {})).toMatch(/upstream's side won.*7 lines/);
  Object.assign(patch, { lostRemovals: 2 });
  expect(render(report, "text", {})).toContain("loses 7 lines of the patch's change (+5 -2)");
  // The hunk starts at line 2.
  expect(render(report, "text", {})).toMatch(/answered during a pause\n +f:5\n/);
});

it("says how to be asked again, once remembered answers are written", async () => {
  const { w } = await answered();
  await w.ok("undo");
  const said = await w.ok("rebase", "--to", "v2");
  expect(said).not.toContain("other clones");
  await w.ok("undo");
  await w.ok(.../undo this and run patchq (.*)/.exec(said)[1].split(" "));
  await w.exits(3, "rebase", "--to", "v2");
  expect(await w.ok("resolve", "--list")).toContain("--at NUMBER --take CHOICE");
  expect(await w.ok("resolve", "--take", "patch")).toContain("continue with: patchq resolve lib --continue");
});

it("says in every format when a forecast rests on answers that only this clone has", async () => {
  const { w } = await answered();
  await w.ok("undo");
  const report: Report = await w.json(0, "drift", "--to", "v2", "--releases");
  expect(report.trees[0].releases).toMatchObject([{ ref: "v2", remembered: 1 }]);
  for (const format of FORMATS) expect(render(report, format, {}), format).toContain("remembered");
  expect((await w.run("rebase", "--to", "v2", "--dry-run")).stdout).toContain("remembered");
  await w.ok("resolve", "--forget");
  expect(await w.exits(1, "drift", "--to", "v2")).not.toContain("remembered");
});
