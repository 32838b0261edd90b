import fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { BIN, text, World } from "../support/world.js";

test("the built library rebases a queue and throws errors that can be told apart", async () => {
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

test("the bundle holds each module once, with source maps and no compiled code", () => {
  const folder = dirname(BIN);
  const files = fs.readdirSync(folder);
  expect(files.filter((file) => !/\.([cm]?js|[cm]js\.map|json|txt)$/.test(file))).toEqual([]);
  const sources = files
    .filter((file) => file.endsWith(".map"))
    .flatMap((file) => JSON.parse(fs.readFileSync(join(folder, file), "utf8")).sources);
  expect(sources).toContainEqual(expect.stringMatching(/src\/base\/error\.ts$/));
  expect(sources.length).toBe(new Set(sources).size);
});

test("a bundled package without a licence text fails the build", async () => {
  const { licenseNotices } = await import(join(import.meta.dirname, "../../src/tooling/licenses.mjs"));
  const w = new World();
  const folder = join(w.root, "node_modules/@some/package");
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(join(folder, "package.json"), '{ "name": "@some/package", "license": "MIT" }');
  fs.writeFileSync(join(folder, "LICENSE"), "\n");
  expect(() => licenseNotices([join(folder, "index.js")])).toThrow("@some/package");
  fs.writeFileSync(join(folder, "LICENSE"), "Use it freely.\n");
  expect(licenseNotices([join(folder, "index.js")])).toContain("Use it freely.");
});
