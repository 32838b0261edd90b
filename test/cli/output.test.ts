import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { text, World } from "../support/world.js";

async function applied(extra = "") {
  const w = new World();
  w.queue([text(), text({ 5: "patched" })], extra);
  await w.ok("apply");
  return w;
}

test("a report never lands on a part of the project, by any route", async () => {
  const w = await applied();
  const link = (target: string, name: string) => fs.symlinkSync(target, join(w.root, name));
  w.write("shared/kept.json", w.read("patches/lib/1.patch"));
  w.remove("patches/lib/1.patch");
  link("../../shared/kept.json", "patches/lib/1.patch");
  link("manifests/lib.yaml", "to-manifest.json");
  link("to-manifest.json", "twice.json");
  link("vendor/lib", "to-tree");
  link(".patchq/missing/new", "dangling");
  const before = [w.sources(), w.files()];
  const direct = ["manifests/lib.yaml", "manifests/new.yaml", "patches/lib/1.patch", "patches/lib/.base"];
  const inside = ["patches/lib/unlisted.patch", ".patchq/report.json", "vendor/lib/f", ".git/config"];
  const linked = ["shared/kept.json", "twice.json", "to-tree/f", "dangling", "dangling/x"];
  for (const file of [...direct, ...inside, ...linked]) {
    const { error } = await w.json(2, "check", "--output", `json=${file}`);
    expect(error).toMatchObject({ code: "unsafe-path", message: expect.stringContaining(file) });
  }
  const other = await applied();
  await other.exits(2, "check", "--output", `text=${join(w.vendor, "f")}`);
  expect([w.sources(), w.files()]).toEqual(before);
});

test("the refusal comes before any work, and is said once", async () => {
  const w = new World();
  w.queue([text(), text({ 5: "patched" })]);
  const before = w.sources();
  const said = await w.exits(2, "apply", "--output", "text=manifests/lib.yaml");
  expect(said.match(/it is the manifest of lib/g)).toHaveLength(1);
  await w.exits(2, "rebase", "--to", w.upstream.commit(text({ 30: "new" })), "--output", "text=patches/lib/1.patch");
  expect([w.sources(), w.exists("vendor")]).toEqual([before, false]);
});

test("a report may lie in a tree, but not on a file that the command itself puts there", async () => {
  const w = new World();
  w.queue([text(), text({ 5: "patched" })]);
  await w.exits(2, "apply", "--output", "text=vendor/lib/f");
  expect(w.files()).toEqual(text({ 5: "patched" }));
  for (const command of ["check", "apply"]) {
    await w.ok(command, "--output", "json=vendor/lib/build/report");
    expect(JSON.parse(w.read("vendor/lib/build/report")).command).toBe(command);
  }
});

test("the tree of a broken manifest is guarded too, and the error is still reported", async () => {
  const w = await applied("tree: third_party/lib\n");
  w.write("manifests/lib.yaml", `${w.read("manifests/lib.yaml")}fuzz: [\n`);
  expect(await w.exits(2, "check", "--output", "text=third_party/lib/f")).toContain("[unsafe-path]");
  await w.exits(2, "check", "--output", "json=report.json");
  expect(w.read("report.json")).toContain("manifest-invalid");
});

test("an earlier report is replaced, and a hard link's other name keeps its content", async () => {
  const w = await applied();
  fs.linkSync(join(w.vendor, "f"), join(w.root, "linked"));
  for (const file of ["out/report", "patches/lib/baseline.json", "vendor/lib.json", "linked"]) {
    for (const command of ["check", "apply"]) {
      await w.ok(command, "--output", `json=${file}`);
      expect(JSON.parse(w.read(file)).command).toBe(command);
    }
  }
  expect(w.files()).toEqual(text({ 5: "patched" }));
});

test("a report that cannot be written leaves one JSON document, with the result and the error", async () => {
  const w = await applied();
  w.write("folder/file", "");
  expect(await w.json(2, "check", "--output", "html=folder")).toMatchObject({
    trees: [{ name: "lib" }],
    error: { code: "io" },
  });
});
