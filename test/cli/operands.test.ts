import { expect, test } from "vitest";
import { text, World } from "../support/world.js";

test("a tree's name alone is not taken for a patch", async () => {
  const w = new World();
  w.declare(w.upstream.commit(text()), { "lib.patch": w.upstream.diff(text(), text({ 5: "five" })) });
  for (const command of ["drop", "edit", "show"])
    expect(await w.exits(2, command, "lib")).toContain("too few arguments");
  await w.ok("drop", "lib", "lib");
  expect(w.exists("patches/lib/lib.patch")).toBe(false);
});
