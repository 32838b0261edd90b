import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { mayMean, readBuildFile } from "../../src/check/mentions.js";
import { text, World } from "../support/world.js";
import { applied, ONE, TWO } from "../support/worlds.js";

test.each([
  [`PATCHES \${DIR}/lib/a.patch)`, true],
  ['"//patches/lib:a.patch",', true],
  ["file://a.patch;striplevel=2 \\", true],
  ["patch </src/patches/lib/a.patch", true],
  ["for p in $(TOP)/patches/lib/*.patch", true],
  ["other/a.patch", false],
  ["https://example.com/lib/a.patch", false],
  ["aa.patch a.patch.orig", false],
  ["x # a.patch", false],
  ["%changelog\n- Drop a.patch", false],
])("whether %j may mean patches/lib/a.patch", (line, means) => {
  expect(readBuildFile("f", line).mentions.some((mention) => mayMean(mention, "patches/lib/a.patch"))).toBe(means);
});

const faults = async (w: World) =>
  (await w.report(1, "check")).problems.map(({ file, line, message }) => `${file}:${line}: ${message}`);

test("check names the build files that leave a patch out or name one that is gone, and no others", async () => {
  const w = await applied(undefined, "ignore: ignored.sh\n");
  const files = {
    "some.cmake": "set(P\n patches/lib/1.patch\n # patches/lib/2.patch\n)",
    "gone.bzl": 'p = ["1.patch", "2.patch",\n "3.patch"]\nx = version.patch',
    "renamed.sh": "patch <patches/lib/old.patch",
    "all.mk": "P = 1.patch 2.patch\nx: ; git diff >out/tmp.patch",
    "loop.sh": "for p in patches/lib/*.patch; do [ $p = patches/lib/1.patch ]; done",
    "ignored.sh": "patch <patches/lib/1.patch",
    "README.md": "See patches/lib/1.patch",
    "other/other.spec": "Patch0: 1.patch",
    "other/1.patch": "",
  };
  for (const [file, content] of Object.entries(files)) w.write(file, content);
  w.commitHost();
  expect(await faults(w)).toEqual([
    "gone.bzl:2: this file names 3.patch, which does not exist",
    "renamed.sh:1: this file names old.patch, which does not exist",
    "some.cmake:2: this file names some of the queue's patches, but not 2.patch",
  ]);
});

test("check finds a patch's and the pin's old checksums", async () => {
  const w = await applied();
  const sum = (file: string, algorithm: string, form: "hex" | "base64" = "hex") =>
    createHash(algorithm)
      .update(w.read(`patches/lib/${file}`))
      .digest(form);
  const both = ["1.patch", "2.patch"];
  w.write("source.json", both.map((file) => `"${file}": "sha256-${sum(file, "sha256", "base64")}",\n`).join(""));
  w.write("apart.sh", `source=(1.patch 2.patch)\nsums=(${both.map((file) => sum(file, "md5")).join("\n")})`);
  w.write("pin.cmake", `set(P 1.patch 2.patch)\nset(TAG ${w.pin})\nset(OTHER ${"1".repeat(40)})`);
  w.commitHost();
  await w.ok("check");
  w.edit(text({ ...TWO, 5: "better" }));
  await w.ok("refresh");
  await w.ok("rebase", "--to", w.upstream.commit(text({ 18: "new" })));
  expect(await faults(w)).toEqual([
    "apart.sh:2: this file holds an old checksum of 1.patch",
    "pin.cmake:2: this file holds an old checksum of upstream, from an earlier pin",
    "source.json:1: this file holds an old checksum of 1.patch",
  ]);
});

test("init names a recipe that lists the adopted patches", async () => {
  const w = new World();
  w.upstream.commit(text());
  w.write("lib/fix.patch", w.upstream.diff(text(), text(ONE)));
  w.write("lib/lib.spec", "Name: lib\nVersion: 1\nPatch0: fix.patch\n");
  w.commitHost();
  const { warnings } = await w.report(0, "init", "lib", w.upstream.path, "--patches", "lib");
  expect(warnings).toMatchObject([{ code: "recipe-found", hint: expect.stringMatching(/init lib lib\/lib.spec$/) }]);
});
