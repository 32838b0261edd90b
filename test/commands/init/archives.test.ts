import { createHash } from "node:crypto";
import fs from "node:fs";
import { expect, test } from "vitest";
import { type Files, Repo } from "../../support/git.js";
import { text, World } from "../../support/world.js";
import { plainDiff, serve } from "./support.js";

function archive(files: Files, format = "tar.gz", prefix = "lib-1/") {
  const repo = new Repo();
  return repo.git("archive", `--format=${format}`, `--prefix=${prefix}`, repo.commit(files));
}

const sha256 = (bytes: string) => createHash("sha256").update(bytes, "latin1").digest("hex");

async function released(...flags: string[]) {
  const files = {
    "/lib-1.tar.gz": archive(text()),
    "/lib-2.zip": archive(text({ 30: "two" }), "zip", "lib-2/"),
    "/lib-3.tar": archive(text({ 5: "three" }), "tar", ""),
  };
  const { url, asked } = await serve(files);
  const w = new World();
  w.write("patches/lib/1.patch", plainDiff("a/f", "b/f", 5, "patch"));
  await w.ok("init", "lib", `${url}/lib-1.tar.gz`, "--patches", "patches/lib", ...flags);
  return { w, url, asked, files };
}

test.each(["checkout", "files"])("in %s mode, drift and rebase go to another archive", async (mode) => {
  const { w, url, asked, files } = await released("--mode", mode);
  await w.ok("apply", "--offline");
  expect(await w.exits(2, "rebase")).toContain("--to ARCHIVE");
  expect((await w.report(1, "drift", "--to", `${url}/lib-3.tar`)).patches[0].status).toBe("conflict");
  await w.ok("rebase", "--to", `${url}/lib-2.zip`, "--commit");
  expect(w.host("log", "--format=%s")).toBe("Update lib from lib-1.tar.gz to lib-2.zip\nChange the queue of lib\n");
  expect(w.read("manifests/lib.yaml")).toContain(sha256(files["/lib-2.zip"]));
  expect(w.files()).toEqual(text({ 5: "patch", 30: "two" }));
  expect(asked).toEqual(["/lib-1.tar.gz", "/lib-3.tar", "/lib-2.zip"]);

  await w.exits(3, "rebase", "--to", `${url}/lib-3.tar`);
  fs.rmSync(w.cache, { recursive: true });
  await w.ok("resolve", "--take", "patch", "--continue");
  expect(await w.rebuilt()).toEqual(text({ 5: "patch" }));
  await w.ok("undo");
  expect(w.files()).toEqual(text({ 5: "patch", 30: "two" }));
  await w.ok("check");
});

test("a URL that was edited alone fails check, though the cache could answer, and refresh follows it", async () => {
  const { w, files } = await released();
  w.replace("manifests/lib.yaml", "lib-1.tar.gz", "lib-2.zip");
  expect((await w.report(1, "check")).problems).toMatchObject([{ code: "stale", line: 2 }]);
  await w.ok("refresh");
  expect(w.read("manifests/lib.yaml")).toContain(sha256(files["/lib-2.zip"]));
  expect(await w.rebuilt()).toEqual(text({ 5: "patch", 30: "two" }));
});

test("an archive that was replaced, is missing or has another checksum is refused", async () => {
  const { w, url, files } = await released();
  files["/lib-1.tar.gz"] = archive(text({ 1: "replaced" }));
  fs.rmSync(w.cache, { recursive: true });
  expect((await w.report(2, "apply")).error?.code).toBe("checksum-mismatch");
  expect(await w.exits(2, "init", "two", `${url}/lib-2.zip`, "--sha256", "A".repeat(64))).toContain("not the expected");
  expect(await w.exits(2, "init", "two", `${url}/lib-9.zip`)).toContain("404");
  expect([w.exists("vendor"), w.exists("manifests/two.yaml")]).toEqual([false, false]);
});

test("a checkout stands in for an archive that is gone from both the cache and its place", async () => {
  const w = new World();
  w.write("lib.tgz", archive(text()));
  await w.ok("init", "lib", "lib.tgz");
  await w.ok("apply");
  w.remove("lib.tgz");
  fs.rmSync(w.cache, { recursive: true });
  w.stdin = plainDiff("a/f", "b/f", 5, "patch");
  await w.ok("import", "-");
  await w.ok("apply");
  expect(w.files()).toEqual(text({ 5: "patch" }));
});

test("a path is kept from the root, and the top folder goes even beside the attributes that macOS adds", async () => {
  const w = new World();
  w.write("manifests/.keep", "");
  w.write(
    "dl/lib.tgz",
    archive({ "._top": "attributes", "top/src/run": ["100755", "x\n"], "top/other": "y\n" }, "tgz", ""),
  );
  w.cwd = `${w.root}/dl`;
  await w.ok("init", "lib", "lib.tgz", "--subdir", "src");
  expect(w.read("manifests/lib.yaml")).toContain("archive: dl/lib.tgz\n");
  await w.ok("apply");
  expect(w.files()).toEqual({ run: ["100755", "x\n"] });
});

test("an archive that was renamed without its checksum holds off changes to the queue", async () => {
  const w = new World();
  w.write("lib-1.tgz", archive(text()));
  w.write("lib-2.tgz", archive(text({ 30: "two" })));
  w.write("fix.patch", w.upstream.diff(text(), text({ 5: "one" })));
  await w.ok("init", "lib", "lib-1.tgz");
  w.replace("manifests/lib.yaml", "lib-1.tgz", "lib-2.tgz");
  expect(await w.exits(2, "import", "lib", "fix.patch")).toContain("patchq refresh lib");
  await w.ok("refresh");
  await w.ok("import", "lib", "fix.patch");
  await w.ok("apply");
  expect(w.files()).toEqual(text({ 5: "one", 30: "two" }));
});
