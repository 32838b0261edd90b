import { basename } from "node:path";
import { describe, expect, test } from "vitest";
import { type Files, numbered, Repo, scratch } from "../../support/git.js";
import { mail, text, World } from "../../support/world.js";
import { addingDiff, plainDiff, statusOf } from "./support.js";

const init = (w: World, code: number, ...flags: string[]) => w.report(code, "init", "lib", w.upstream.path, ...flags);
const codes = ({ warnings }: { warnings: { code: string }[] }) => warnings.map(({ code }) => code);

async function applied(w: World) {
  await w.ok("apply");
  await w.ok("check");
  return w.files();
}

describe("a folder of patches", () => {
  test("stays where it is, with its names and bytes, less the cover letter", async () => {
    const w = new World();
    w.upstream.commit(text());
    const second = mail("Second", "", w.upstream.diff(text({ 5: "one" }), text({ 5: "two" })));
    w.write("third party/0000-cover-letter.patch", mail("Two changes", " f | 2 +-\n", ""));
    w.write("third party/0001-a.patch", w.upstream.diff(text(), text({ 5: "one" })));
    w.write("third party/0002-b.patch", second);
    w.write("third party/README", `For example:\n${plainDiff("a/f", "b/f", 9, "x")}`);
    expect(codes(await init(w, 0, "--patches", "third party"))).toEqual([]);
    expect(await applied(w)).toEqual(text({ 5: "two" }));
    expect([w.read("third party/0002-b.patch"), w.exists("patches")]).toEqual([second, false]);
  });

  test.each(["series", ".patches"])(
    "follows %s, and takes a patch that it comments out as switched off",
    async (listing) => {
      const w = new World();
      w.upstream.commit(text());
      w.write("debian/z/first", plainDiff("f.orig", "f", 5, "one"));
      w.write("debian/a.diff", w.upstream.diff(text({ 5: "one" }), text({ 5: "two" })));
      w.write("debian/off.patch", plainDiff("a/f", "b/f", 20, "off"));
      w.write(`debian/${listing}`, "\xef\xbb\xbf# order\r\nz/first -p0\r\n#off.patch\r\na.diff # last");
      expect(codes(await init(w, 0, "--patches", `debian/${listing}`))).toEqual([]);
      expect(await applied(w)).toEqual(text({ 5: "two" }));
    },
  );

  test("at -p0, neither a namesake at the top nor a new file's folder is mistaken", async () => {
    const w = new World();
    w.upstream.commit({ ...text(), "src/f": numbered(40) });
    w.write("p/1.patch", addingDiff("port/new.c"));
    w.write("p/2.patch", plainDiff("src/f", "src/f", 5, "patch"));
    w.write("p/3.patch", addingDiff("b/git.c"));
    await init(w, 0, "--patches", "p");
    const added = { "port/new.c": "new\n", "git.c": "new\n" };
    expect(await applied(w)).toEqual({ ...text(), ...added, "src/f": numbered(40, { 5: "patch" }) });
  });

  test("made from upstream's top, it fits a subdir", async () => {
    const w = new World();
    w.upstream.commit({ "lib/f": numbered(40) });
    w.write("p/1.patch", plainDiff("a/lib/f", "b/lib/f", 5, "patch"));
    w.write("p/2.patch", addingDiff("b/lib/new.c"));
    await init(w, 0, "--patches", "p", "--subdir", "lib/");
    expect(await applied(w)).toEqual({ ...text({ 5: "patch" }), "new.c": "new\n" });
  });

  test("gets the fuzz that it needs, and is told how to do without", async () => {
    const w = new World();
    w.upstream.commit(text({ 2: "moved on" }));
    w.write("p/1.patch", w.upstream.diff(text(), text({ 5: "patch" })));
    expect((await init(w, 0, "--patches", "p")).warnings[0].message).toBe("`fuzz: 1` is set, for 1.patch");
    await w.ok("export", "--in-place");
    w.write("manifests/lib.yaml", w.read("manifests/lib.yaml").replace("fuzz: 1\n", ""));
    expect(await applied(w)).toEqual(text({ 2: "moved on", 5: "patch" }));
  });

  test("keeps the base that it records", async () => {
    const w = new World();
    const old = w.upstream.commit(text());
    w.upstream.commit(text({ 3: "upstream" }));
    w.write("p/1.patch", w.upstream.diff(text(), text({ 5: "patch" })));
    w.write("p/.base", `repo: ${w.upstream.path}\ncommit: ${old}\n`);
    expect(codes(await init(w, 0, "--patches", "p"))).toEqual(["stale"]);
    await w.ok("refresh");
    expect(await applied(w)).toEqual(text({ 3: "upstream", 5: "patch" }));
  });

  test("that fails is adopted all the same, and undo takes it back", async () => {
    const w = new World();
    w.upstream.commit(text({ 5: "upstream" }));
    w.write("p/1.patch", w.upstream.diff(text(), text({ 5: "patch" })));
    expect((await init(w, 1, "--patches", "p")).next).toMatch(/manifests\/lib.yaml is written.*patchq resolve lib/);
    await w.ok("undo");
    expect(["manifests/lib.yaml", "p/.base", "p/1.patch"].map((path) => w.exists(path))).toEqual([false, false, true]);
  });

  test("may hold another tree's folder, and is never shared", async () => {
    const w = new World();
    w.upstream.commit(text());
    w.write("patches/1.patch", plainDiff("a/f", "b/f", 5, "patch"));
    await init(w, 0, "--patches", "patches");
    await w.ok("init", "two", w.upstream.path, "--patches", "patches");
    expect(w.exists("patches/two/1.patch")).toBe(true);
    await w.ok("check");
    expect(await w.exits(2, "init", "three", w.upstream.path, "--tree", "vendor/two")).toContain("in use by two");
  });
});

describe("a fork", () => {
  function forked() {
    const w = new World();
    const start = w.upstream.commit(text());
    w.upstream.git("tag", "v1", start);
    const fork = new Repo();
    fork.git("fetch", "-q", w.upstream.path, "main:main");
    return { w, fork, start };
  }

  test("gives a patch for each commit, from where it left upstream", async () => {
    const { w, fork, start } = forked();
    fork.commit(text({ 5: "one" }), "First change\n\nWhy.", "work", start);
    const last = { moved: numbered(40, { 5: "one" }), blob: "\0\xff" };
    fork.commit(last, "Second change", "work");
    w.upstream.commit(text({ 30: "upstream" }));
    const report = await init(w, 0, "--fork", fork.path, "--branch", "work");
    expect(report.to).toEqual({ commit: start, ref: "v1" });
    expect(await w.patchNames()).toEqual(["0001-First-change.patch", "0002-Second-change.patch"]);
    expect(await applied(w)).toEqual(last);
    await w.ok("rebase", "--to", "main");
    expect(w.read("vendor/lib/moved")).toBe(numbered(40, { 5: "one", 30: "upstream" }));
  });

  test("that merged upstream, and then an old side branch, is one patch on the newest commit that it has", async () => {
    const { w, fork, start } = forked();
    const merged = w.upstream.commit(text({ 30: "upstream" }));
    w.upstream.commit(text({ 30: "later" }));
    fork.git("fetch", "-q", w.upstream.path, "main:fetched");
    const merge = (files: Files, a: string, b: string) =>
      fork.git("commit-tree", "-m", "Merge", "-p", a, "-p", b, `${fork.commit(files, "", "scratch")}^{tree}`).trim();
    const result = text({ 5: "one", 15: "side", 30: "upstream" });
    const pulled = merge(
      text({ 5: "one", 30: "upstream" }),
      fork.commit(text({ 5: "one" }), "Own", "work", start),
      merged,
    );
    fork.git(
      "update-ref",
      "refs/heads/main",
      merge(result, pulled, fork.commit(text({ 15: "side" }), "Side", "side", start)),
    );
    const report = await init(w, 0, "--fork", fork.path);
    expect([report.to?.commit, codes(report)]).toEqual([merged, ["fork-point", "fork-merges"]]);
    expect(await applied(w)).toEqual(result);
  });

  test("that the host has as a submodule is adopted, and the submodule pointed back", async () => {
    const { w, fork, start } = forked();
    fork.commit(text({ 5: "one" }), "Own", "main", start);
    w.addSubmodule(fork.path, "vendor/lib");
    expect(codes(await init(w, 0, "--fork", fork.path, "--mode", "submodule"))).toEqual(["gitlink-mismatch"]);
    w.host("submodule", "set-url", "vendor/lib", w.upstream.path);
    w.inTree("checkout", "-q", start);
    w.host("add", "vendor/lib");
    expect(await applied(w)).toEqual(text({ 5: "one" }));
  });

  test("with nothing of its own, or nothing in common, says so", async () => {
    const { w, fork } = forked();
    const stranger = new Repo();
    stranger.commit({ g: "g\n" });
    expect(await w.exits(2, "init", "lib", w.upstream.path, "--fork", stranger.path)).toContain("shares no history");
    expect(codes(await init(w, 0, "--fork", fork.path))).toEqual(["no-patches"]);
  });
});

describe("an edited folder", () => {
  test("in the project becomes the tree, less its build output and kept files", async () => {
    const w = new World();
    w.upstream.commit({ ...text(), gone: "x\n", sub: ["160000", "1".repeat(40)] });
    w.write(".gitignore", "*.o\n");
    w.edit({ ...text({ 5: "edit" }), "new.c": "new\n", BUILD: "the host's\n" });
    w.commitHost();
    w.edit({ "f.o": "output", "sub/inner": "inner\n" });
    const before = w.files();
    const report = await init(w, 0, "--from-dir", "vendor/lib", "--keep", "BUILD");
    expect(codes(report)).toEqual(["deleted-files", "submodule-files"]);
    expect(await statusOf(w)).toMatchObject({ mode: "files", state: "applied" });
    expect(await applied(w)).toEqual(before);
    expect(await w.rebuilt()).toEqual({ ...text({ 5: "edit" }), "new.c": "new\n" });
  });

  test("that the host ignores altogether keeps its new files", async () => {
    const w = new World();
    w.upstream.commit(text());
    w.write(".gitignore", "vendor/\n");
    w.edit({ ...text(), "new.c": "new\n" });
    await init(w, 0, "--from-dir", "vendor/lib");
    expect(await w.rebuilt()).toEqual({ ...text(), "new.c": "new\n" });
  });
});

test("a submodule gives its URL, commit and branch, and is recognised with its patches on", async () => {
  const w = new World();
  const pin = w.upstream.commit(text());
  w.host("remote", "add", "origin", scratch());
  w.addSubmodule("-b", "main", `../${basename(w.upstream.path)}`, "vendor/lib");
  w.upstream.commit(text({ 30: "upstream" }));
  w.write("p/1.patch", w.upstream.diff(text(), { ...text({ 5: "patch" }), added: "new\n" }));
  w.inTree("apply", `${w.root}/p/1.patch`);
  w.cwd = `${w.root}/vendor`;
  w.write("manifests/.keep", "");
  await w.ok("init", "lib", "lib", "--patches", "../p");
  expect(await statusOf(w)).toMatchObject({ mode: "submodule", repo: w.upstream.path, pin, state: "applied" });
  expect(w.read("manifests/lib.yaml")).toContain("track: main");
  expect(await applied(w)).toEqual({ ...text({ 5: "patch" }), added: "new\n" });
});

test("a tag glob pins the newest release, and a name that YAML would misread is quoted", async () => {
  const w = new World();
  for (const tag of ["1.9", "1.10", "1.11-rc1"]) w.upstream.git("tag", tag, w.upstream.commit(text({ 1: tag })));
  await init(w, 0, "--ref", "1.*", "--subdir", ".");
  expect(w.read("manifests/lib.yaml")).toMatch(/ {2}ref: "1.10"\n {2}track: 1.\*\npatches: \[\]\n$/);
});

test.each([
  [["--ref", "mian"], "did you mean main?"],
  [["--ref", "1".repeat(40)], "has no commit"],
  [["--subdir", "nope"], "has no folder nope"],
  [["--include", "*.c"], "leave no file"],
  [["--exclude", "!f"], "cannot be negated"],
  [["--tree", "../out"], "can leave the tree"],
  [["--keep", "BUILD", "--mode", "checkout"], "needs `mode: files`"],
  [["--branch", "main"], "--ref"],
  [["--sha256", "0".repeat(64)], "is for an archive"],
  [["--patches", "nope"], "does not exist"],
  [["--patches", "p", "--exclude", "new.c"], "new.c is left out"],
  [["--from-dir", "nope"], "there is no folder"],
])("init %j writes nothing, and says %s", async (flags, cause) => {
  const w = new World();
  w.upstream.commit(text());
  w.write("p/1.patch", addingDiff("b/new.c"));
  expect(await w.exits(2, "init", "lib", w.upstream.path, ...flags)).toContain(cause);
  expect(w.host("status", "--porcelain", "-uall")).toBe("?? p/1.patch\n");
});
