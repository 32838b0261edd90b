import { expect, test } from "vitest";
import { text, World } from "../support/world.js";
import { ONE } from "../support/worlds.js";

test("a pick takes the commit's change to a file that `also` vendors", async () => {
  const w = new World();
  w.declare(w.upstream.commit({ "src/a": "a\n", "include/b": "b\n" }), {}, "  subdir: src\n  also: [include]\n");
  await w.ok("apply");
  await w.ok("pick", w.upstream.commit({ "src/a": "A\n", "include/b": "B\n", other: "x\n" }));
  expect(w.files()).toEqual({ a: "A\n", "include/b": "B\n" });
});

test("with --variant, a picked and an imported patch belong to that variant", async () => {
  const w = new World();
  w.queue([text(), text(ONE)]);
  w.replace("manifests/lib.yaml", "- 1.patch", "- {file: 1.patch, when: win}");
  await w.ok("pick", w.upstream.commit(text({ 20: "picked" })), "--variant", "win");
  w.write("x.patch", w.upstream.diff(text(), text({ 30: "imported" })));
  await w.ok("import", "x.patch", "--variant", "win");
  await w.ok("apply");
  expect(w.files()).toEqual(text());
  await w.ok("apply", "--variant", "win");
  expect(w.files()).toEqual(text({ ...ONE, 20: "picked", 30: "imported" }));
});
