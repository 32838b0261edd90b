import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { Files } from "../support/git.js";
import { text, World } from "../support/world.js";
import { tarball } from "./support.js";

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
