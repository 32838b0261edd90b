import fs from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { writeNew } from "../../src/state/file-write.js";
import { JOURNAL_FORMAT } from "../../src/state/formats.js";
import { encodeRecord } from "../../src/state/record.js";
import { text, World } from "../support/world.js";

test("a command on all trees reads each manifest as often among five trees as among two", async () => {
  const w = new World();
  w.queue([text(), text({ 5: "five" })]);
  const stat = vi.spyOn(fs, "statSync");
  onTestFinished(() => stat.mockRestore());
  const looksWith = async (...names: string[]) => {
    for (const name of names) {
      w.write(`manifests/${name}.yaml`, w.read("manifests/lib.yaml"));
      w.write(`patches/${name}/1.patch`, w.read("patches/lib/1.patch"));
    }
    const looks = {};
    for (const command of ["apply", "status", "list", "check", "drift"]) {
      stat.mockClear();
      await w.ok(command);
      looks[command] = stat.mock.calls.filter(([path]) => String(path).endsWith(`manifests/${names[0]}.yaml`)).length;
    }
    return looks;
  };
  const few = await looksWith("a");
  expect(few.apply).toBeGreaterThan(0);
  expect(await looksWith("b", "c", "d")).toEqual(few);
});

test("the patch of a tree that recovery adds is no stray to the trees that share its folder", async () => {
  const w = new World();
  w.queue([text(), text({ 5: "five" })], "folder: patches/lib\n");
  const manifest = w.read("manifests/lib.yaml");
  w.write("manifests/other.yaml", manifest);
  const files = [
    writeNew("manifests/third.yaml", [manifest.replace("1.patch", "3.patch")]),
    writeNew("patches/lib/3.patch", [w.read("patches/lib/1.patch")]),
  ];
  w.write(".patchq/journal", encodeRecord(JOURNAL_FORMAT, { tree: "third", files }).join(""));
  expect(await w.ok("check")).toContain("finished an interrupted change");
});

describe("plain files that two manifests claim", () => {
  async function claimed() {
    const w = new World();
    w.queue([text(), text({ 5: "five" })], "mode: files\ntree: vendor/lib\n");
    await w.ok("apply");
    return { w, other: w.read("manifests/lib.yaml").replace(/patches:.*/s, "patches: []\n") };
  }

  test("are not given to either in a clone, which has no record", async () => {
    const { w, other } = await claimed();
    w.write("manifests/other.yaml", other);
    w.remove(".patchq");
    expect(await w.exits(2, "new", "other", "x.patch")).toContain("cannot also be that of other");
    expect(await w.exits(2, "apply", "other", "--force")).toContain("cannot also be that of other");
    w.remove("manifests/other.yaml");
    expect((await w.report(0, "apply")).outcome).toBe("unchanged");
  });

  test("are not given to either if each has a record from another branch", async () => {
    const { w, other } = await claimed();
    const lib = w.read("manifests/lib.yaml");
    w.remove("manifests/lib.yaml");
    w.write("manifests/other.yaml", other);
    await w.ok("apply", "--force");
    w.write("manifests/lib.yaml", lib);
    expect(await w.exits(2, "refresh", "lib")).toContain("cannot also be that of lib");
    expect(await w.exits(2, "apply", "lib", "--force")).toContain("cannot also be that of lib");
  });
});

test.each(["checkout", "files"])("a second tree is not written into the folder of the first (%s)", async (mode) => {
  const w = new World();
  w.queue([text(), text({ 5: "five" })], `mode: ${mode}\ntree: vendor/lib\n`);
  w.write("manifests/first.yaml", w.read("manifests/lib.yaml").replace(/patches:.*/s, "patches: []\n"));
  const next = w.upstream.commit(text({ 30: "thirty" }));
  for (const argv of [["apply"], ["apply", "lib", "--force"], ["refresh", "lib"], ["rebase", "lib", "--to", next]])
    expect(await w.exits(2, ...argv)).toContain("vendor/lib is the tree of first, and cannot also be that of lib");
  expect(w.files()).toEqual(text());
  await w.ok("apply", "first");
});
