import { expect, test } from "vitest";
import { text, World } from "../support/world.js";

test("a series may list a patch beside its folder, and a blank one, through a bump", async () => {
  const w = new World();
  const pin = w.upstream.commit(text());
  const series = "../shared.patch #-1 was bad\nblank.patch\n";
  w.write("patches/shared.patch", w.upstream.diff(text(), text({ 5: "mine" })));
  w.write("patches/lib/blank.patch", "");
  w.write("patches/lib/series", series);
  await w.ok("init", "lib", `file://${w.upstream.path}`, "--ref", pin);
  w.upstream.commit(text({ 7: "near" }));
  await w.ok("rebase");
  expect(await w.rebuilt()).toEqual(text({ 5: "mine", 7: "near" }));
  expect([w.read("patches/lib/series"), w.read("patches/shared.patch")]).toEqual([
    series,
    expect.stringContaining(" near\n"),
  ]);
  await w.ok("check");
  for (const name of ["../../../x.patch", "../../.git/config", "../../vendor/lib/f", "../lib/blank.patch"]) {
    w.write("patches/lib/series", `${series}${name}\n`);
    expect((await w.report(2, "check")).error).toMatchObject({ code: "series-invalid", line: 3 });
  }
});
