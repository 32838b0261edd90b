import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { fromText } from "../../src/base/bytes.js";
import { twinsAmong, windowsRefusal } from "../../src/base/names.js";
import { type Files, git, numbered, scratch } from "../support/git.js";
import { follow } from "../support/hints.js";
import { text, World } from "../support/world.js";
import { foldingFolder } from "./folding.js";

const folder = foldingFolder();
const world = () => new World(fs.mkdtempSync(join(folder ?? "", "w-")));
const names = (w: World, below = "vendor/lib") => Object.keys(w.files(join(w.root, below)));
const TWINS = { "xt_MARK.h": "target\n", "xt_mark.h": "match\n" };
const FIVE = text({ 5: "five" });

test("names that fold to one are paired; two folders are not", () => {
  const pairs = (...paths: string[]) => twinsAmong(paths.map(fromText)).length;
  expect([pairs("a/B", "A/b"), pairs("\u00e9", "e\u0301"), pairs("\u00c9", "\u00e9"), pairs("doc", "Doc/x")]).toEqual([
    1, 1, 1, 1,
  ]);
  expect([pairs("a/x", "A/y"), pairs("a", "a"), pairs("e", "\u00e9")]).toEqual([0, 0, 0]);
});

test("the names that Windows forbids are known", () => {
  expect(["a:b", "src/aux.c", "NUL", "dir./x", "x ", "\xff"].filter((path) => !windowsRefusal(path))).toEqual([]);
  expect(["auxiliary.c", "com10", ".hidden", "a b/c.d"].filter(windowsRefusal)).toEqual([]);
});

test("on any system, a new patch does not take another's name in another case", async () => {
  const w = new World();
  w.declare(w.upstream.commit(text()), { "fix.patch": w.upstream.diff(text(), FIVE) });
  await w.ok("apply");
  w.edit(text({ 5: "five", 30: "thirty" }));
  expect(await w.exits(2, "new", "FIX.patch")).toContain("[exists]");
});

describe.skipIf(!folder)("in a folder that ignores case", () => {
  test.each(["checkout", "files"])(
    "two names for one file are refused in %s mode, until one is excluded",
    async (mode) => {
      const w = world();
      w.queue(
        [
          { ...text(), ...TWINS },
          { ...FIVE, ...TWINS },
        ],
        `mode: ${mode}\n`,
      );
      const said = await w.exits(2, "apply");
      for (const word of ["[name-unusable]", ...Object.keys(TWINS)]) expect(said).toContain(word);
      expect(names(w)).toEqual([]);
      w.replace("manifests/lib.yaml", "mode:", "  exclude: [xt_MARK.h]\nmode:");
      await w.ok("apply");
      expect(w.read("vendor/lib/xt_mark.h")).toBe("match\n");
      expect((await w.run("diff")).stdout).toBe("");
    },
  );

  test("commands that write no tree still work, and a build folder is refused", async () => {
    const w = world();
    w.queue([
      { ...text(), ...TWINS },
      { ...FIVE, ...TWINS },
    ]);
    await w.ok("check");
    await w.ok("rebase", "--to", w.upstream.commit({ ...text({ 30: "new" }), ...TWINS }));
    expect(await w.exits(2, "apply", "--into", "out")).toContain("[name-unusable]");
  });

  test("a bump that brings the second name changes nothing", async () => {
    const w = world();
    w.queue([
      { ...text(), "xt_mark.h": "match\n" },
      { ...FIVE, "xt_mark.h": "match\n" },
    ]);
    await w.ok("apply");
    const before = [w.sources(), w.files()];
    expect(await w.exits(2, "rebase", "--to", w.upstream.commit({ ...text(), ...TWINS }))).toContain("[name-unusable]");
    expect([w.sources(), w.files()]).toEqual(before);
  });

  test("in a clone of a host with both names, one is never taken for an edit of the other", async () => {
    const author = new World();
    const pin = author.queue(
      [
        { ...text(), ...TWINS },
        { ...FIVE, ...TWINS },
      ],
      "mode: files\n",
    );
    const sources = { ...author.sources() };
    const tree = Object.entries({ ...FIVE, ...TWINS }).map(([path, data]) => [`vendor/lib/${path}`, data]);
    author.upstream.commit({ ...sources, ...Object.fromEntries(tree) }, pin, "host");
    const w = world();
    w.remove(".git");
    w.host("clone", "-q", "--branch=host", author.upstream.path, ".");
    for (const command of [["check"], ["refresh"], ["refresh", "--changed-by", "me"], ["new", "2.patch"]])
      expect(await w.exits(2, ...command)).toContain("[name-unusable]");
    expect(w.sources()).toEqual(sources);
    w.replace("manifests/lib.yaml", "mode:", "  exclude: [xt_mark.h]\nmode:");
    await w.ok("apply", "--force");
    expect(w.read("vendor/lib/xt_MARK.h")).toBe("target\n");
    follow(w, (await w.report(1, "check"))?.problems, "host-misses");
    w.commitHost();
    await w.ok("check");
    expect(w.host("show", "HEAD:vendor/lib/xt_MARK.h")).toBe("target\n");
  });

  const RENAMES: [string, string, string][] = [
    ["checkout", "readme", "README"],
    ["checkout", "doc/f", "Doc/f"],
    ["files", "readme", "README"],
    ["submodule", "readme", "README"],
  ];
  test.each(RENAMES)(
    "in %s mode, a patch follows upstream's rename of %s to %s, and undo goes back",
    async (mode, from, to) => {
      const w = world();
      const patched = numbered(40, { 5: "five" });
      w.queue([{ [from]: numbered(40) }, { [from]: patched }], `mode: ${mode}\n`);
      if (mode === "submodule") w.addSubmodule(`file://${w.upstream.path}`, "vendor/lib");
      await w.ok("apply");
      w.commitHost();
      await w.ok("rebase", "--to", w.upstream.commit({ [to]: numbered(40, { 30: "new" }) }));
      expect(names(w)).toEqual([to]);
      expect(w.read(`vendor/lib/${to}`)).toBe(numbered(40, { 5: "five", 30: "new" }));
      expect((await w.run("diff")).stdout).toBe("");
      await w.ok("undo");
      expect(names(w)).toEqual([from]);
      expect(w.read(`vendor/lib/${from}`)).toBe(patched);
    },
  );

  test.each([[[]], [["--commit"]]])("the host's commit gets the new spelling (%j)", async (flags) => {
    const w = world();
    w.queue(
      [
        { ...text(), readme: "x\n" },
        { ...FIVE, readme: "x\n" },
      ],
      "mode: files\n",
    );
    await w.ok("apply");
    w.commitHost();
    const report = await w.report(0, "rebase", "--to", w.upstream.commit({ ...text(), README: "x\n" }), ...flags);
    if (flags.length === 0) {
      await w.exits(1, "check");
      follow(w, report?.warnings, "host-misses");
      w.commitHost();
    }
    expect(w.host("ls-tree", "--name-only", "HEAD:vendor/lib")).toBe("README\nf\n");
    await w.ok("check");
  });

  test("a paused patch's new file follows a folder that upstream renamed by case", async () => {
    const w = world();
    const state = (top: string, five: string): Files => ({ [`${top}/f`]: numbered(40, { 5: five }) });
    w.queue([state("Inc", "5"), { ...state("Inc", "five"), "Inc/new": "new\n" }], "mode: files\n");
    await w.ok("apply");
    w.commitHost();
    await w.exits(3, "rebase", "--to", w.upstream.commit(state("inc", "theirs")));
    w.edit(state("inc", "both"));
    await w.ok("rebase", "--continue", "--accept-proposals");
    expect(await w.rebuilt()).toEqual({ ...state("inc", "both"), "inc/new": "new\n" });
  });

  test("a rename by case in the tree becomes a patch", async () => {
    const w = world();
    w.queue([text()]);
    await w.ok("apply");
    w.inTree("mv", "f", "F");
    await w.ok("new", "1.patch");
    expect(await w.rebuilt()).toEqual({ F: numbered(40) });
    expect(names(w)).toEqual(["F"]);
  });

  test("a file that is named in another case is not added a second time", async () => {
    const w = world();
    w.queue([text()]);
    await w.ok("apply");
    w.edit(FIVE);
    await w.ok("new", "1.patch", "--add", "vendor/lib/F");
    expect(await w.rebuilt()).toEqual(FIVE);
  });

  test("a build folder follows a rename by case", async () => {
    const w = world();
    w.queue([text()]);
    await w.ok("apply", "--into", "out");
    await w.ok("rebase", "--to", w.upstream.commit({ F: numbered(40) }));
    await w.ok("apply", "--into", "out");
    expect(names(w, "out").filter((name) => !name.startsWith("."))).toEqual(["F"]);
  });

  test("a patch file is not lost in a rename by case", async () => {
    const w = world();
    w.declare(w.upstream.commit(text()), { "fix.patch": w.upstream.diff(text(), FIVE) });
    const before = w.sources();
    expect(await w.exits(2, "rename", "fix.patch", "Fix.patch")).toContain("[exists]");
    expect(w.sources()).toEqual(before);
  });

  const MODES: Files = { run: ["100755", numbered(9)], link: ["120000", "f"] };
  test.each(["checkout", "files"])("modes and symlinks survive an edit and a conflict in %s mode", async (mode) => {
    const w = world();
    w.queue(
      [
        { ...text(), ...MODES },
        { ...FIVE, ...MODES },
      ],
      `mode: ${mode}\n`,
    );
    const warnings = (await w.report(0, "apply"))?.warnings;
    follow(w, warnings, "host-misses");
    w.commitHost();
    await w.ok("check");
    w.edit({ run: numbered(9, { 2: "patch" }) });
    await w.ok("new", "2.patch");
    const upstream: Files = { ...text(), ...MODES, run: ["100755", numbered(9, { 2: "upstream" })] };
    await w.exits(3, "rebase", "--to", w.upstream.commit(upstream));
    w.edit({ run: numbered(9, { 2: "both" }) });
    await w.ok("rebase", "--continue");
    expect(Object.values(w.sources()).join("")).not.toMatch(/^(new|old|deleted) (file )?mode/m);
    w.commitHost();
    const clone = scratch();
    git(clone, ["clone", "-q", w.root, "."]);
    await w.ok("-C", clone, "check");
  });
});
