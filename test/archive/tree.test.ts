import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeCommits } from "../../src/git/commits.js";
import { killedAt } from "../safety/support.js";
import { type Files, scratch } from "../support/git.js";
import { text, World } from "../support/world.js";
import { digest, tarball } from "./support.js";

function pack(w: World, name: string, files: Files) {
  fs.writeFileSync(join(w.root, name), tarball(files));
  return name;
}

describe.each(["checkout", "files"])("in %s mode, an unpacked archive", (mode) => {
  test("has its empty folders, and loses those that a bump removes", async () => {
    const w = new World();
    const first = pack(w, "1.tgz", {
      "c/f": "1",
      "c/m4/": "",
      "c/old/deep/": "",
      "c/used/": "",
      "c/x/": "",
      "out/": "",
    });
    await w.ok("init", "lib", first, "--mode", mode, "--subdir", "c");
    await w.ok("apply");
    const listed = () => fs.readdirSync(w.vendor).filter((name) => name !== ".git");
    expect(listed()).toEqual(["f", "m4", "old", "used", "x"]);
    w.edit({ "used/output": "built" });
    await w.ok("rebase", "--to", pack(w, "2.tgz", { "c/f": "2", "c/m4/": "", "c/new/": "", "c/x": "a file now" }));
    expect(listed()).toEqual(["f", "m4", "new", "used", "x"]);
    await w.ok("check");
  });

  test("touches nothing behind a symlink that a bump makes a folder", async () => {
    const w = new World();
    const [top, outside] = [scratch(), scratch()];
    fs.writeFileSync(join(outside, "f"), "mine");
    fs.utimesSync(join(outside, "f"), 1, 1);
    fs.writeFileSync(join(top, "g"), "");
    fs.symlinkSync(outside, join(top, "link"));
    execFileSync("tar", ["-czf", join(w.root, "1.tgz"), "-C", top, "g", "link"]);
    await w.ok("init", "lib", "1.tgz", "--mode", mode);
    await w.ok("apply");
    await w.ok("rebase", "--to", pack(w, "2.tgz", { g: "", "link/f": "theirs" }));
    expect([w.read("vendor/lib/link/f"), fs.statSync(join(outside, "f")).mtimeMs]).toEqual(["theirs", 1000]);
  });

  test("has its empty folders and its one time after a kill", async () => {
    const w = new World();
    await w.ok(
      "init",
      "lib",
      pack(w, "1.tgz", { configure: "made", "configure.ac": "source", "m4/": "" }),
      "--mode",
      mode,
    );
    expect(await killedAt(w, "rmSync .*journal$", "apply")).toBe(true);
    fs.utimesSync(join(w.vendor, "configure"), 1, 1);
    fs.rmdirSync(join(w.vendor, "m4"));
    await w.ok("apply");
    const statOf = (path: string) => fs.statSync(join(w.vendor, path));
    expect(statOf("m4").isDirectory()).toBe(true);
    expect(statOf("configure").mtimeMs).toBe(statOf("configure.ac").mtimeMs);
  });

  test("has no generated file that is older than its source", async () => {
    const w = new World();
    const files = { "configure.ac": text().f, configure: "made", "Makefile.in": "made", "main.c": "code" };
    const timeOf = (path: string) => fs.statSync(join(w.vendor, path)).mtimeMs;
    const expectOneTime = () => expect(new Set(["configure.ac", "configure", "Makefile.in"].map(timeOf)).size).toBe(1);
    await w.ok("init", "lib", pack(w, "1.tgz", files), "--mode", mode);
    await w.ok("apply");
    expectOneTime();
    const bumped = { ...files, "configure.ac": text({ 30: "new" }).f };
    await w.ok("rebase", "--to", pack(w, "2.tgz", bumped));
    expectOneTime();

    const before = timeOf("main.c");
    w.write(
      "patches/lib/1.patch",
      w.upstream.diff(bumped, { ...files, "configure.ac": text({ 5: "mine", 30: "new" }).f }),
    );
    w.replace("manifests/lib.yaml", "[]", "[1.patch]");
    await w.ok("apply");
    expectOneTime();
    expect(timeOf("configure")).toBeGreaterThan(before);
    expect(timeOf("main.c")).toBe(before);
  });
});

test("an archive's commit is the one that git would write", async () => {
  const w = new World();
  const files = Object.fromEntries(
    ["a.b", "a/b", "a/b0/c", "a0", "a-/x/y/z", "B", "a b/a", "a/c"].map((path) => [path, path]),
  );
  await w.ok("init", "lib", pack(w, "1.tgz", files));
  await w.ok("apply");
  expect(w.files()).toEqual(files);
  const description = {
    subject: "Upstream's archive",
    body: `sha256 ${digest(fs.readFileSync(join(w.root, "1.tgz")))}`,
  };
  const changes = Object.entries(files).map(([path, data]) => ({ path, after: { mode: "100644" as const, data } }));
  const [written] = await writeCommits(join(w.vendor, ".git"), undefined, [{ description, changes }]);
  expect(w.inTree("rev-parse", "HEAD").trim()).toBe(written.commit);
});

describe("`also`", () => {
  const upstream: Files = {
    LICENSE: "terms\n",
    "doc/a": "a\n",
    "c/COPYING": ["120000", "../LICENSE"],
    "c/f": "f\n",
    x: "x\n",
  };

  test("adds files and folders, in place of a link that leaves the subdir", async () => {
    const w = new World();
    const pin = w.upstream.commit({ ...upstream, "c/sub/inside": ["120000", "../f"] });
    w.declare(pin, {}, "  subdir: c\n");
    expect((await w.report(0, "apply")).warnings).toMatchObject([{ code: "link-leaves-subdir", line: 4 }]);
    w.declare(pin, {}, "  subdir: c\n  include: [f, COPYING]\n  also: [doc, { from: LICENSE, to: COPYING }]\n");
    expect((await w.report(0, "apply")).warnings).toEqual([]);
    expect(w.files()).toEqual({ COPYING: "terms\n", "doc/a": "a\n", f: "f\n" });
  });

  test("gives its files a history", async () => {
    const w = new World();
    const patch = w.upstream.diff({ NOTICE: "terms\n" }, { NOTICE: "mine\n" });
    w.declare(
      w.upstream.commit(upstream),
      { "1.patch": patch },
      "  subdir: c\n  also: [{ from: LICENSE, to: NOTICE }]\n",
    );
    const id = w.upstream.commit({ ...upstream, LICENSE: "other\n" });
    w.upstream.commit({ ...upstream, LICENSE: "other\n", x: "later\n" });
    expect((await w.report(1, "drift")).patches).toMatchObject([
      { hunks: [{ status: "conflict", upstreamCommit: { id } }] },
    ]);
  });

  test.each([
    ["gone", "unknown-ref"],
    ["{ from: x, to: f }", "manifest-invalid"],
    ["{ from: x, to: f/x }", "manifest-invalid"],
  ])("refuses %s", async (entry, code) => {
    const w = new World();
    w.declare(w.upstream.commit(upstream), {}, `  subdir: c\n  also:\n    - doc\n    - ${entry}\n`);
    expect((await w.report(2, "check")).error).toMatchObject({ code, line: 7 });
  });
});

describe("an archive with a stray file beside its top folder", () => {
  const files = { a: "a\n", "sub/b": "b\n" };
  const inFolder = (top: string) =>
    Object.fromEntries(Object.entries(files).map(([path, data]) => [`${top}/${path}`, data]));
  const loose = (w: World, name: string, content: Files) => {
    fs.writeFileSync(join(w.root, name), tarball(content, "."));
    return name;
  };
  const byHand = (w: World, name: string) =>
    w.write(
      "manifests/lib.yaml",
      `upstream:\n  archive: ${name}\n  sha256: ${digest(fs.readFileSync(join(w.root, name)))}\npatches: []\n`,
    );

  test("keeps the tree in place through bumps, whatever the folder is called", async () => {
    const w = new World();
    await w.ok("init", "lib", loose(w, "1.tgz", { ...inFolder("lib-1.0"), NOTE: "stray", "lib-1.0/m4/": "" }));
    await w.ok("apply");
    expect(fs.readdirSync(w.vendor)).toEqual([".git", "a", "m4", "sub"]);
    const { warnings } = await w.report(
      0,
      "rebase",
      "--to",
      loose(w, "2.tgz", { ...inFolder("src"), "ci/job": "stray" }),
    );
    expect(warnings).toMatchObject([{ code: "stray-files", message: expect.stringContaining("ci/job") }]);
    expect(w.files()).toEqual(files);
    await w.ok("rebase", "--to", pack(w, "3.tgz", files));
    expect(w.read("manifests/lib.yaml")).not.toContain("top");
    expect(w.files()).toEqual(files);
  });

  test("is not mistaken for a tree that has one folder", async () => {
    const w = new World();
    await w.ok("init", "lib", loose(w, "1.tgz", files));
    await w.ok("rebase", "--to", loose(w, "2.tgz", { ...files, "sub/a": "more\n" }));
    await w.ok("apply");
    expect(w.files()).toEqual({ ...files, "sub/a": "more\n" });
  });

  test("keeps its folder, with a warning, in a manifest that has no `top`", async () => {
    const [w, all] = [new World(), { ...inFolder("lib-1.0"), NOTE: "stray" }];
    byHand(w, loose(w, "1.tgz", all));
    expect((await w.report(0, "apply")).warnings).toMatchObject([{ code: "stray-files" }]);
    expect(w.files()).toEqual(all);
    w.replace("manifests/lib.yaml", "patches:", "  top: .\npatches:");
    expect((await w.report(0, "apply")).warnings).toEqual([]);
    expect(w.files()).toEqual(all);
  });

  test("is refused when a bot pinned it without `top`", async () => {
    const w = new World();
    await w.ok("init", "lib", pack(w, "1.tgz", files));
    byHand(w, loose(w, "2.tgz", { ...inFolder("lib-2.0"), NOTE: "stray" }));
    expect((await w.report(2, "apply")).error?.hint).toContain("top: lib-2.0");
    w.replace("manifests/lib.yaml", "patches:", "  top: lib-2.0\npatches:");
    await w.ok("refresh");
    await w.ok("apply");
    expect(w.files()).toEqual(files);
  });
});
