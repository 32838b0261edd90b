import { expect, test } from "vitest";
import { interceptSteps } from "../safety/steps.mjs";
import { text, World } from "../support/world.js";

test("a build folder follows the files that match `keep`", async () => {
  const w = new World();
  w.queue([text()], "mode: files\nkeep: BUILD*\n");
  w.edit({ BUILD: "old\n", "BUILD.gone": "x\n" });
  await w.ok("apply", "--into", "out");
  w.edit({ BUILD: "new\n" });
  w.remove("vendor/lib/BUILD.gone");
  await w.ok("apply", "--into", "out");
  expect([w.read("out/BUILD"), w.exists("out/BUILD.gone")]).toEqual(["new\n", false]);
});

test("what a failed run wrote to a build folder is deleted when no patch has it", async () => {
  const w = new World();
  const pin = w.queue([text(), { ...text(), a: "a\n", z: "z\n" }]);
  const stop = interceptSteps(({ what }) => what.includes("out/z"));
  await w.exits(2, "apply", "--into", "out").finally(stop);
  expect(w.exists("out/a")).toBe(true);
  w.declare(pin, {});
  await w.ok("apply", "--into", "out");
  expect(Object.keys(w.files(`${w.root}/out`))).toEqual([".patchq-files", "f"]);
});

test("`needed` does not trust output that an earlier step left", async () => {
  const w = new World();
  w.queue([text(), { ...text(), port: "port\n" }], "verify: test -e built || cp port built\n");
  expect((await w.json(0, "needed")).trees[0].patches).toMatchObject([{ needed: true }]);
});
