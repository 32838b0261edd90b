import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { BIN, text, World } from "../support/world.js";

test("the built library carries a queue over and throws errors that can be told apart", async () => {
  const patchq = await import(join(dirname(BIN), "library.mjs"));
  const w = new World();
  w.queue([text(), text({ 5: "mine" })]);
  const to = w.upstream.commit(text({ 7: "new" }));
  const report = await patchq.rebase({ cwd: w.root, to });
  expect([patchq.exitCodeOf(report), patchq.render(report, "markdown")]).toEqual([
    0,
    expect.stringContaining("1.patch"),
  ]);
  await patchq.apply({ cwd: w.root });
  expect(w.files()).toEqual(text({ 5: "mine", 7: "new" }));
  await expect(patchq.drop({ cwd: w.root, patches: ["none"] })).rejects.toBeInstanceOf(patchq.PatchqError);
});
