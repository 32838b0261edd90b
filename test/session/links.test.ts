import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/git.js";
import { text, World } from "../support/world.js";

/** Moves a file of the project, and leaves a symlink to it. */
function linkTo(w: World, path: string, target: string) {
  fs.copyFileSync(join(w.root, path), target);
  w.remove(path);
  fs.symlinkSync(target, join(w.root, path));
}

function world() {
  const w = new World();
  w.queue([text(), text({ 5: "five" })]);
  return w;
}

test("a manifest and a patch are written through their links, and --commit has those files", async () => {
  const w = world();
  linkTo(w, "manifests/lib.yaml", join(w.root, "lib.yaml"));
  linkTo(w, "patches/lib/1.patch", join(w.root, "common.patch"));
  w.commitHost();
  const to = w.upstream.commit(text({ 3: "three" }));
  await w.ok("rebase", "--to", to, "--commit");
  expect(w.host("show", "HEAD:lib.yaml")).toContain(to);
  expect(w.host("show", "HEAD:common.patch")).toContain(" three");
  expect(w.host("status", "--porcelain", "--untracked-files=no")).toBe("");
});

test.each(["is outside the project", "other uses too"])("a link to a file that %s stops the write", async (why) => {
  const w = world();
  const target = join(why.includes("outside") ? scratch() : w.root, "common.patch");
  const before = w.read("patches/lib/1.patch");
  linkTo(w, "patches/lib/1.patch", target);
  w.write("manifests/other.yaml", w.read("manifests/lib.yaml"));
  fs.mkdirSync(join(w.root, "patches/other"));
  fs.symlinkSync(target, join(w.root, "patches/other/1.patch"));
  expect(await w.exits(2, "rebase", "lib", "--to", w.upstream.commit(text({ 3: "three" })))).toContain(why);
  expect([fs.readlinkSync(join(w.root, "patches/lib/1.patch")), fs.readFileSync(target, "latin1")]).toEqual([
    target,
    before,
  ]);
});
