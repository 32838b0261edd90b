import fs from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { git, numbered, scratch } from "../support/git.js";
import { text, World } from "../support/world.js";
import { applied, ONE, TWO } from "../support/worlds.js";

function withSeries(series: string, more = "", folder = "debian/patches") {
  const w = new World();
  const pin = w.upstream.commit(text());
  w.write(`${folder}/one.patch`, w.upstream.diff(text(), text(ONE)));
  w.write(`${folder}/off.patch`, w.upstream.diff(text(), text({ 15: "off" })));
  w.write(`${folder}/two.patch`, w.upstream.diff(text(ONE), text(TWO)));
  w.write(`${folder}/series`, series);
  w.write(
    "manifests/lib.yaml",
    `upstream:\n  repo: ${w.upstream.path}\n  commit: ${pin}\nseries: ${folder}/series\n${more}`,
  );
  return w;
}

describe("a series file", () => {
  test.each(["\n", "\r\n"])("is the one list, and keeps its comments and options (%j)", async (eol) => {
    const saved = (...lines: string[]) => lines.map((line) => line + eol).join("");
    const w = withSeries(saved("# Ours", "", "one.patch", "#off.patch", "two.patch -p1 # why", "# The end"));
    await w.ok("check");
    await w.ok("apply");
    await w.ok("move", "two.patch", "--first");
    await w.ok("rename", "two.patch", "first.patch");
    w.edit(text({ ...TWO, 20: "three" }));
    await w.ok("new", "three.patch");
    await w.ok("rebase", "--to", w.upstream.commit(text(ONE)));
    expect(w.read("debian/patches/series")).toBe(
      saved("# Ours", "", "#off.patch", "first.patch -p1 # why", "three.patch", "# The end"),
    );
    expect(w.read("manifests/lib.yaml")).not.toContain("patches:");
    await w.ok("check");
  });

  test.each(["manifests/lib.base", "debian/patches/.base"])("keeps its base in %s", async (file) => {
    const w = withSeries("one.patch\ntwo.patch\n#off.patch\n");
    const pin = w.upstream.git("rev-parse", "main").trim();
    if (file.endsWith("/.base")) w.write(file, `repo: ${w.upstream.path}\ncommit: ${pin}\n`);
    const next = w.upstream.commit(text({ 20: "new" }));
    await w.ok("rebase", "--to", next);
    expect(w.read(file)).toContain(next);
    expect(["manifests/lib.base", "debian/patches/.base"].filter((one) => w.exists(one))).toEqual([file]);
    w.replace("manifests/lib.yaml", next, pin);
    expect((await w.report(1, "check")).problems).toMatchObject([{ code: "stale" }]);
  });

  test("is followed by apply when it changes, and names the line of a missing patch", async () => {
    const w = withSeries("one.patch\n#off.patch\n#two.patch\n");
    await w.ok("apply");
    w.write("debian/patches/series", "one.patch\noff.patch\n");
    await w.ok("apply");
    expect(w.files()).toEqual(text({ ...ONE, 15: "off" }));
    w.write("debian/patches/series", "# x\none.patch\ngone.patch\n");
    expect((await w.report(2, "apply")).error).toMatchObject({
      code: "patch-missing",
      file: "debian/patches/series",
      line: 3,
    });
  });

  test("that two trees read is not changed for one of them", async () => {
    const w = withSeries("one.patch\ntwo.patch\n");
    w.write("manifests/other.yaml", w.read("manifests/lib.yaml"));
    expect((await w.json(2, "drop", "lib", "two.patch")).error.code).toBe("exists");
    expect(w.read("debian/patches/series")).toBe("one.patch\ntwo.patch\n");
  });

  test.each(["one.patch", ".base"])("has no reference in its own %s", async (file) => {
    const w = withSeries("one.patch\n", `references:\n  - { file: debian/patches/${file}, text: "{commit}" }\n`);
    expect((await w.report(2, "check")).error).toMatchObject({ code: "manifest-invalid", line: 6 });
  });

  test("may lie inside the tree, with its patches", async () => {
    const w = withSeries("one.patch\ntwo.patch\n", "mode: files\nignore: off.patch\n", "vendor/lib/debian/patches");
    await w.ok("apply");
    w.commitHost();
    w.edit(text({ ...TWO, 5: "better" }));
    await w.ok("refresh");
    await w.ok("rebase", "--commit", "--to", w.upstream.commit(text({ 20: "new" })));
    expect([w.files().f, w.host("status", "--porcelain")]).toEqual([
      numbered(40, { ...TWO, 5: "better", 20: "new" }),
      "",
    ]);
    await w.ok("check");
  });
});

describe("trees that share a folder", () => {
  function shared(second: string) {
    const w = new World();
    const pin = w.upstream.commit(text());
    w.write("patches/one.patch", w.upstream.diff(text(), text(ONE)));
    if (second !== "one") w.write("patches/two.patch", w.upstream.diff(text(), text({ 30: "two" })));
    w.write("patches/.base", `repo: ${w.upstream.path}\ncommit: ${pin}\n`);
    for (const [name, patch] of [
      ["one", "one"],
      ["two", second],
    ])
      w.write(
        `manifests/${name}.yaml`,
        `upstream:\n  repo: ${w.upstream.path}\n  commit: ${pin}\nfolder: patches\npatches: [${patch}.patch]\n`,
      );
    return w;
  }

  test.each(["one", "two"])("each keep their own base when %s is bumped", async (name) => {
    const w = shared("two");
    await w.ok("rebase", name, "--to", w.upstream.commit(text({ 20: "new" })));
    await w.ok("check");
    await w.ok("apply");
    const other = name === "one" ? "two" : "one";
    expect([w.read(`vendor/${name}/f`), w.read(`vendor/${other}/f`)].map((data) => data.includes("new"))).toEqual([
      true,
      false,
    ]);
  });

  test("a patch that both list is neither rewritten nor deleted for one of them", async () => {
    const w = shared("one");
    const patch = w.read("patches/one.patch");
    expect((await w.json(2, "rebase", "one", "--to", w.upstream.commit(text({ 7: "near" })))).error.code).toBe(
      "exists",
    );
    await w.ok("drop", "one", "one.patch");
    expect(w.read("patches/one.patch")).toBe(patch);
  });
});

describe("apply --into", () => {
  test("writes what changes, deletes what it wrote before, and leaves the build's files and the project alone", async () => {
    const w = new World();
    w.queue([
      { ...text(), old: "old\n", same: "same\n" },
      { ...text(ONE), old: "old\n", same: "same\n" },
    ]);
    const out = join(scratch(), "out");
    const files = () => ({ ...w.files(out), ".patchq-files": undefined });
    await w.ok("apply", "--into", out);
    expect([w.exists("vendor"), w.exists(".patchq")]).toEqual([false, false]);
    fs.writeFileSync(join(out, "f.o"), "built");
    const { ino } = fs.statSync(join(out, "same"));
    expect((await w.report(0, "apply", "--into", out)).outcome).toBe("unchanged");
    await w.ok("rebase", "--to", w.upstream.commit({ ...text({ 20: "new" }), "old/now": "folder\n", same: "same\n" }));
    await w.ok("apply", "--into", out);
    expect(files()).toEqual({ ...text({ ...ONE, 20: "new" }), "old/now": "folder\n", same: "same\n", "f.o": "built" });
    expect(fs.statSync(join(out, "same")).ino).toBe(ino);
  });

  test("refuses to overwrite an edit, and saves it when forced", async () => {
    const w = await applied();
    await w.ok("apply", "--into", "build/lib");
    w.write("build/lib/f", "mine\n");
    expect((await w.json(2, "apply", "--into", "build/lib")).error.code).toBe("tree-edited");
    await w.ok("apply", "--into", "build/lib", "--force");
    expect([w.read("build/lib/f"), Object.values(w.files(join(w.root, ".patchq/saved")))]).toEqual([
      text(TWO).f,
      ["mine\n"],
    ]);
  });

  test("refuses a folder that holds another tree", async () => {
    const w = new World();
    w.queue([text(), text(ONE)]);
    w.write("manifests/other.yaml", w.read("manifests/lib.yaml").replace(/^patches:.*/ms, ""));
    await w.ok("apply", "lib", "--into", "out");
    expect((await w.json(2, "apply", "other", "--into", "out")).error.code).toBe("exists");
    expect(w.read("out/f")).toBe(text(ONE).f);
    await w.ok("apply", "other", "--into", "out", "--force");
    expect(w.read("out/f")).toBe(text().f);
  });

  test("leaves no generated file of an archive older than its source", async () => {
    const w = new World();
    for (const version of ["1.0", "1.1"]) {
      w.upstream.commit({ "configure.ac": `${version}\n`, "config.h.in": "same\n" });
      git(w.upstream.path, ["archive", "-o", join(w.root, `lib-${version}.tar`), "HEAD"]);
    }
    await w.ok("init", "lib", "lib-{version}.tar", "--ref", "1.0");
    await w.ok("apply", "--into", "out");
    await w.ok("rebase", "--to", "1.1");
    await w.ok("apply", "--into", "out");
    const timeOf = (file: string) => fs.statSync(join(w.root, "out", file)).mtimeMs;
    expect(timeOf("config.h.in")).toBe(timeOf("configure.ac"));
  });

  test.each([".", "..", "vendor", "patches/lib/x", ".git/x"])("refuses the folder %s", async (folder) => {
    const w = new World();
    w.queue([text()]);
    expect((await w.json(2, "apply", "--into", folder)).error.code).toBe("usage");
  });
});

describe("init", () => {
  const start = (w: World, ...args: string[]) => w.report(0, "init", "lib", w.upstream.path, "--ref", "main", ...args);

  test.each([
    ["debian/patches", ["--patches", "debian/patches"]],
    ["patches/lib", []],
    ["pkg/debian/patches", ["--patches", "pkg/debian/patches", "--tree", "pkg"]],
  ])("keeps the series in %s as the list", async (folder, args) => {
    const w = withSeries("one.patch\n#off.patch\ntwo.patch\n", "", folder);
    w.remove("manifests");
    expect((await start(w, ...args)).warnings).toEqual([]);
    expect(w.read("manifests/lib.yaml")).toContain(`series: ${folder}/series`);
    await w.ok("apply");
    await w.ok("check");
  });

  test("leaves chosen files in a folder that another tree uses", async () => {
    const w = withSeries("", "", "patches");
    w.remove("manifests");
    w.remove("patches/series");
    await w.ok("init", "one", w.upstream.path, "--patches", "patches/one.patch", "--patches", "patches/two.patch");
    await w.ok("init", "other", w.upstream.path, "--patches", "patches/off.patch");
    await w.ok("check");
    expect(fs.readdirSync(join(w.root, "patches"))).toEqual([
      ".base",
      ".other.base",
      "off.patch",
      "one.patch",
      "two.patch",
    ]);
  });
});

test("other tools' YAML in manifests/ is no tree, and a manifest with a misspelt key still is", async () => {
  const w = await applied();
  w.write("manifests/kustomization.yaml", "apiVersion: v1\nkind: Kustomization\npatches:\n  - path: x.yaml\n");
  w.write("manifests/values.yml", "replicas: 2\n");
  w.write("deploy/manifests/app.yaml", "apiVersion: v1\nkind: Pod\n");
  w.cwd = join(w.root, "deploy");
  expect((await w.json(0, "check")).trees.map(({ name }) => name)).toEqual(["lib"]);
  w.write("manifests/typo.yaml", "upstraem:\n  repo: x\npatches: []\n");
  await w.exits(2, "check");
});

test("a compressed patch can be given another compressed name", async () => {
  const w = new World();
  const packed = gzipSync(w.upstream.diff(text(), text(ONE))).toString("latin1");
  w.declare(w.upstream.commit(text()), { "a.patch.gz": packed });
  await w.ok("rename", "a.patch.gz", "b.patch.gz");
  expect(w.read("patches/lib/b.patch.gz")).toBe(packed);
});
