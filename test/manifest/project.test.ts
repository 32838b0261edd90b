import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cloneOf, plainDiff, statusOf } from "../commands/init/support.js";
import { numbered, scratch } from "../support/git.js";
import { mail, text, World } from "../support/world.js";

const namesOf = ({ trees }: { trees: { name: string }[] }) => trees.map(({ name }) => name);

test("the tree is the one named, or the innermost around the current folder, or all", async () => {
  const w = new World();
  w.queue([text(), text({ 5: "patch" })]);
  w.write("manifests/inner.yaml", `${w.read("manifests/lib.yaml").split("patches:")[0]}tree: vendor/lib/dep\n`);
  w.write("manifests/README.md", "Not a manifest.\n");
  for (const path of ["vendor/lib/dep/src/x", "vendor/lib/src/x", "docs/x"]) w.write(path, "");
  const link = join(scratch(), "link");
  fs.symlinkSync(join(w.vendor, "src"), link);
  const from = async (folder: string, ...names: string[]) => namesOf(await w.json(0, "-C", folder, "list", ...names));
  expect(await from("docs")).toEqual(["inner", "lib"]);
  expect(await from("vendor/lib/dep/src")).toEqual(["inner"]);
  expect(await from("vendor/lib/src", "inner")).toEqual(["inner"]);
  for (const folder of ["vendor/lib/src", "patches/lib", link]) expect(await from(folder)).toEqual(["lib"]);
  expect(await w.exits(2, "show", "1")).toContain("name one of: inner, lib");
  expect(await w.exits(2, "list", "lbi")).toContain("did you mean lib?");
  expect((await w.json(2, "-C", scratch(), "list")).error.code).toBe("no-project");
  w.write("manifests/lib.yml", w.read("manifests/lib.yaml"));
  expect(await w.exits(2, "list", "lib")).toContain("lib.yml names the same tree");
});

test("a manifests/ folder of upstream's is not taken for a project, even in a fresh clone", async () => {
  const w = new World();
  w.queue([{ "manifests/pod.yaml": "kind: Pod\n" }], "# tree: old\ntree: './third party/lib/' # here\nmode: files\n");
  await w.ok("apply");
  w.commitHost();
  const mate = cloneOf(w);
  expect((await mate.json(0, "-C", "third party/lib", "status")).root).toBe(mate.root);
});

test("status follows the tree through its states, and gives the tree id before there is a tree", async () => {
  const w = new World();
  const pin = w.queue([text(), text({ 5: "one" }), text({ 5: "one", 20: "two" })]);
  const before = await statusOf(w);
  const patches = ["1.patch", "2.patch"].map((file) => ({ file, path: `patches/lib/${file}`, applied: false }));
  expect(before).toMatchObject({ state: "unapplied", repo: `file://${w.upstream.path}`, pin, patches });
  expect([w.exists("vendor"), w.exists(".patchq")]).toEqual([false, false]);
  await w.ok("apply");
  expect(w.inTree("rev-parse", "HEAD^{tree}").trim()).toBe(before.treeId);
  w.edit({ "build/out": "x" });
  expect(await statusOf(w)).toMatchObject({ state: "applied", untracked: ["build/"] });
  w.replace("manifests/lib.yaml", "  - 2.patch\n", "");
  expect(await w.ok("status")).toContain("outdated");
  w.write("patches/lib/1.patch", plainDiff("a/nope", "b/nope", 5, "x"));
  const broken = await statusOf(w);
  expect([broken.treeId, broken.warnings[0].code]).toEqual([undefined, "does-not-apply"]);
  w.remove("vendor/lib/f");
  expect(await w.ok("status")).toMatch(/edited.*\n {2}deleted {3}f\n {2}untracked build\/\n.*patchq refresh lib/);
});

test("check reports every kind of fault, and one broken manifest hides no other tree", async () => {
  const w = new World();
  const pin = w.queue([text(), text({ 5: "patch" })]);
  await w.ok("check");
  w.write("patches/lib/.base", `repo: file://${w.upstream.path}\ncommit: ${pin}\n`);
  w.replace("manifests/lib.yaml", pin, w.upstream.commit(text({ 30: "upstream" })));
  for (const name of ["no-ending", "off.patch.disabled", "1.patch.orig"])
    w.write(`patches/lib/${name}`, w.read("patches/lib/1.patch"));
  expect((await w.report(1, "check")).problems).toMatchObject([
    { code: "stale", file: "manifests/lib.yaml", line: 3 },
    { code: "unlisted-patch", file: "patches/lib/no-ending" },
  ]);
  w.write("manifests/a.yaml", "upstrem: {}\n");
  const { trees } = await w.json(2, "check");
  expect(trees).toMatchObject([{ error: { file: "manifests/a.yaml", line: 1 } }, { outcome: "failed" }]);
  w.replace("manifests/lib.yaml", "- 1.patch", "- patches/lib/1.patch");
  expect(await w.exits(2, "check", "lib")).toMatch(/lib.yaml:5: .*\n.*did you mean 1.patch\?/);
});

test("list, show and which read the queue alone, and follow renames both ways", async () => {
  const w = new World();
  const moved = (changes: Record<number, string>) => ({ "src/g": numbered(40, changes) });
  w.queue([text(), text({ 5: "one" }), moved({ 5: "one" }), moved({ 5: "one", 20: "caf\xe9" })]);
  w.write("patches/lib/1.patch", mail("Red \x1b[31m", "", w.read("patches/lib/1.patch")));
  fs.rmSync(w.upstream.path, { recursive: true });
  expect((await w.ok("list")).replace(/\d+ years/, "AGE")).toBe(
    "lib: 3 patches\n  1  1.patch  +1 -1  Test  AGE  Red \u241b[31m\n  2  2.patch  +0 -0\n  3  3.patch  +1 -1\n",
  );
  expect(await w.ok("show", "3")).toBe(w.read("patches/lib/3.patch"));
  expect(await w.ok("show", "lib", "2", "--stat")).toContain("f => src/g");
  const which = async (...argv: string[]) =>
    (await w.json(0, "which", ...argv)).trees[0].patches.map(({ number }: { number }) => number);
  for (const path of ["vendor/lib/src/g", "src/g", "f", "vendor/lib", "."])
    expect(await which(path)).toEqual([1, 2, 3]);
  w.edit({ "src/h": "" });
  expect(await which("g", "-C", "vendor/lib/src")).toEqual([1, 2, 3]);
  expect(await w.ok("which", "src/h")).toBe("no patch touches src/h\n");
});
