import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { apply } from "../../src/commands/apply.js";
import { Project } from "../../src/manifest/project.js";
import { readStamp, signatures, writeStamp } from "../../src/state/stamp.js";
import { pathsBelow } from "../safety/support.js";
import { text, type World } from "../support/world.js";
import { applied, applyAndStamp, ONE } from "../support/worlds.js";

const STATES = [
  { "d/g": "g\n", ...text() },
  { "d/g": "g\n", ...text(ONE) },
];
const statusOf = async (w: World) => (await w.json(0, "status")).trees[0];

/** No stamp is made of files that have only just been written. */
async function stamped(w: World) {
  await sleep(15);
  const status = await statusOf(w);
  expect(await readStamp(new Project(w.root), "lib", "status")).toMatchObject({ status });
}

test.each(["checkout", "files"])("a stamped status sees each later change (%s)", async (mode) => {
  const w = await applied(STATES, `mode: ${mode}\n`);
  await stamped(w);
  w.edit({ "d/new": "new\n" });
  expect(await statusOf(w)).toMatchObject({ state: "applied", untracked: ["d/new"] });
  await stamped(w);
  w.write(mode === "files" ? ".gitignore" : "vendor/lib/.git/info/exclude", "new\n");
  expect((await statusOf(w)).untracked).toEqual([]);
  if (mode === "files") w.host("add", "-f", "vendor/lib/d/new");
  else w.inTree("commit", "-q", "--allow-empty", "-m", "Mine");
  expect((await statusOf(w)).state).toBe("edited");
});

test("status writes no commit for a queue that is as `apply` found it, and sees a patch change", async () => {
  const w = await applied(STATES, "mode: files\n");
  w.edit({ "d/g": "G\n" });
  await sleep(15);
  // An object that is written again gets a new time.
  const objects = () =>
    pathsBelow(`${w.root}/.patchq/trees/lib/git/objects`).map((path) => [path, fs.statSync(path).mtimeMs]);
  const written = objects();
  const before = await statusOf(w);
  expect([before.state, objects()]).toEqual(["edited", written]);
  w.replace("patches/lib/1.patch", "+one", "+uno");
  expect((await statusOf(w)).treeId).not.toBe(before.treeId);
});

test("git watches the files of a large tree, except those that are witnesses", async () => {
  const w = await applied(STATES);
  const project = new Project(w.root);
  const stamp = (...paths: string[]) =>
    writeStamp(project, "lib", "apply", {
      witnesses: signatures(project, ["manifests/lib.yaml", ...paths]),
      large: { gitDir: "vendor/lib/.git", folder: "vendor/lib" },
      value: "holds",
    });
  stamp();
  expect(await readStamp(project, "lib", "apply")).toBe("holds");
  fs.utimesSync(`${w.vendor}/f`, 1, 1);
  expect(await readStamp(project, "lib", "apply")).toBeUndefined();
  stamp("vendor/lib/f");
  expect(await readStamp(project, "lib", "apply")).toBe("holds");
  w.remove("vendor/lib/d/g");
  expect(await readStamp(project, "lib", "apply")).toBeUndefined();
});

test.each([
  ["begins to write", "d/g"],
  ["has written", "d/g"],
  ["has written", "f"],
])("an edit that is saved when `apply` %s is seen by the next one (%s)", async (moment, path) => {
  const w = await applied(STATES);
  w.replace("patches/lib/1.patch", "+one", "+uno");
  let wasWriting = false;
  const progress = (message?: string) => {
    const isWriting = message?.startsWith("Writing") ?? false;
    if (moment === "has written" ? wasWriting : isWriting) w.edit({ [path]: "mine\n" });
    wasWriting = isWriting;
  };
  await apply({ cwd: w.root, progress });
  expect(await w.exits(2, "apply")).toContain(`edits in ${path}`);
});

test("a stamped `apply` sees a new file that the host has staged", async () => {
  const w = await applied(STATES, "mode: files\n");
  await applyAndStamp(w);
  w.edit({ "d/new": "new\n" });
  w.host("add", "vendor/lib/d/new");
  expect(await w.exits(2, "apply")).toContain("edits in d/new");
});
