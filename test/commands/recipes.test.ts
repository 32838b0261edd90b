// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the builds' own variables
import { type AddressInfo, createServer } from "node:net";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { digest, serve, sri, tarball } from "../archive/support.js";
import { filesOf, type State } from "../recipe/samples.js";
import { scratch } from "../support/git.js";
import { text, World } from "../support/world.js";

const RELEASES = {
  "1.4.0": text(),
  "1.5.0": text({ 5: "five", 20: "new" }),
  "1.6.0": text({ 5: "five", 9: "nine", 20: "new" }),
};

/** A repository with one package at 1.4.0. Upstream took its first patch in 1.5.0, and touches the second's context in 1.6.0. */
async function packaging(format: string) {
  const [w, server] = [new World(), await serve()];
  const archives = Object.fromEntries(
    Object.entries(RELEASES).map(([version, files]) => [version, tarball(files, `lib-${version}`)]),
  );
  for (const [version, data] of Object.entries(archives)) server.pages[`/lib-${version}.tar.gz`] = data;
  server.pages["/"] = '<a href="lib-1.4.0.tar.gz"></a><a href="lib-1.5.0.tar.gz"></a>';
  const patches: State["patches"] = [
    ["01-five.patch", w.upstream.diff(text(), text({ 5: "five" }))],
    ["02-twelve.patch", w.upstream.diff(text(), text({ 12: "twelve" }))],
  ];
  const at = (version: string, state: Partial<State> = {}) =>
    filesOf(format, {
      url: server.url,
      version,
      archive: archives[version].toString("latin1"),
      patches,
      builds: 0,
      ...state,
    });
  const write = (files: Record<string, string>) => {
    for (const [path, content] of Object.entries(files)) w.write(path, content);
  };
  const tracked = () => {
    w.host("add", "-A");
    return Object.fromEntries(
      w
        .host("ls-files")
        .trim()
        .split("\n")
        .map((path) => [path, w.read(path)]),
    );
  };
  write(at("1.4.0", { builds: 2 }));
  w.commitHost();
  return { w, server, patches, at, write, tracked };
}

test.each(["Buildroot", "BitBake", "PKGBUILD"])(
  "a bump in %s commits the maintainer's diff, and is reviewed and undone",
  async (format) => {
    const { w, patches, at, tracked } = await packaging(format);
    const before = tracked();
    await w.ok("rebase", "--commit");
    expect(w.host("status", "--porcelain")).toBe("");
    expect(tracked()).toEqual(at("1.5.0", { patches: patches.slice(1) }));
    expect(await w.ok("review", "--since", "HEAD~")).toContain("01-five.patch");
    await w.ok("undo");
    expect(tracked()).toEqual(before);
  },
);

test("--commit takes along a patch that an earlier command dropped, which a build by names would still apply", async () => {
  const { w } = await packaging("Buildroot");
  await w.ok("drop", "twelve");
  await w.ok("rebase", "--commit");
  expect(w.host("status", "--porcelain") + w.host("ls-files")).toBe("package/lib/lib.hash\npackage/lib/lib.mk\n");
});

test("--commit leaves out other edits of a file that refers to a recipe's version", async () => {
  const { w } = await packaging("Buildroot");
  w.write("manifests/lib.yaml", 'recipe: package/lib/lib.mk\nreferences: [{file: deps, text: "lib {version}"}]\n');
  w.write("deps", "lib 1.4.0\n");
  w.commitHost();
  w.write("deps", "lib 1.4.0\nunfinished\n");
  await w.ok("rebase", "--commit", "--dry-run");
  await w.ok("rebase", "--commit");
  expect(w.host("show", "HEAD:deps")).toBe("lib 1.5.0\n");
});

test("a bump that pauses goes on from inside the tree, and then names the new version", async () => {
  const { w, server, tracked } = await packaging("APKBUILD");
  server.pages["/lib-2.0.tar.gz"] = tarball(text({ 12: "theirs" }), "lib-2.0");
  await w.exits(3, "rebase", "lib", "--to", "2.0");
  w.edit(text({ 5: "five", 12: "both" }));
  w.cwd = w.vendor;
  await w.ok("rebase", "--continue");
  await w.ok("check");
  expect(tracked()["main/lib/APKBUILD"]).toContain("pkgver=2.0\npkgrel=0");
});

test.each(["vcpkg", "OpenWrt"])("a bump in %s is committed after its conflict, and is undone whole", async (format) => {
  const { w, server, tracked } = await packaging(format);
  const before = tracked();
  server.pages["/lib-2.0.tar.gz"] = tarball(text({ 5: "five", 12: "theirs" }), "lib-2.0");
  await w.exits(3, "rebase", "lib", "--to", "2.0", "--commit");
  await w.ok("resolve", "--take", "patch", "--continue");
  expect(w.host("status", "--porcelain") + w.host("log", "-1", "--format=%s")).toBe("Update lib from 1.4.0 to 2.0\n");
  expect(w.files()).toEqual(text({ 5: "five", 12: "twelve" }));
  await w.ok("undo");
  expect(tracked()).toEqual(before);
});

test("a build that goes by names gets new numbers for a new order", async () => {
  const { w, tracked } = await packaging("OpenWrt");
  await w.ok("move", "lib", "twelve", "--first");
  expect(Object.keys(tracked())).toEqual([
    "libs/lib/Makefile",
    "libs/lib/patches/01-twelve.patch",
    "libs/lib/patches/02-five.patch",
  ]);
});

describe("a pin that was edited", () => {
  test.each([
    ["with its checksum", "1.6.0"],
    ["without its checksum", "1.4.0"],
  ])("%s is stale until refresh follows it from the host's history", async (_, summed) => {
    const { w, server, at, write, tracked } = await packaging("OpenWrt");
    write(at("1.6.0", { archive: server.pages[`/lib-${summed}.tar.gz`].toString("latin1") }));
    w.commitHost();
    expect((await w.run("check")).said).toContain("patchq refresh lib");
    const folder = scratch();
    const isNamed = summed === "1.6.0";
    expect(await w.exits(isNamed ? 0 : 2, "apply", "--into", folder)).toContain("stale");
    expect(w.files(folder).f).toBe(isNamed ? text({ 5: "five", 9: "nine", 12: "twelve", 20: "new" }).f : undefined);
    await w.ok("refresh");
    await w.ok("check");
    await w.ok("apply");
    expect(w.files()).toEqual(text({ 5: "five", 9: "nine", 12: "twelve", 20: "new" }));
    expect(tracked()["libs/lib/Makefile"]).toBe(at("1.6.0")["libs/lib/Makefile"]);
  });

  test("keeps a checksum that is not left over from an earlier version", async () => {
    const { w, at, write, tracked } = await packaging("Buildroot");
    write({ "package/lib/lib.hash": at("1.4.0")["package/lib/lib.hash"].replace(/md5 +\w/, "md5  X") });
    const before = tracked();
    expect((await w.report(1, "check")).problems).toMatchObject([{ code: "checksum-mismatch", line: 2 }]);
    expect((await w.json(2, "drop", "1")).error.code).toBe("checksum-mismatch");
    expect(tracked()).toEqual(before);
  });
});

test("check fails for a patch's old checksum, a stray patch, a record that has not followed and a new licence", async () => {
  const { w, patches, write } = await packaging("PKGBUILD");
  write({
    "lib/01-five.patch": `Why\n${patches[0][1]}`,
    "lib/stray.patch": patches[0][1],
    "lib/.SRCINFO": "pkgver = 1.3",
  });
  const codes = async (...argv: string[]) =>
    (await w.report(1, "check", ...argv)).problems.map(({ code }) => code).sort();
  expect(await codes()).toEqual(["checksum-mismatch", "record-outdated", "unlisted-patch"]);

  const layer = await packaging("BitBake");
  const first = digest(Buffer.from("line 20\n"), "md5");
  layer.w.replace(
    "recipes-support/lib/lib_1.4.0.bb",
    "SRC_URI = ",
    `LIC_FILES_CHKSUM = "file://f;beginline=20;endline=20;md5=${first}"\nSRC_URI = `,
  );
  await layer.w.ok("check");
  layer.w.commitHost();
  expect(await layer.w.exits(1, "rebase", "--all")).toContain("the licence in f");
  expect(layer.w.host("status", "--porcelain")).toBe("");
  expect(await layer.w.ok("rebase")).toContain("licence");
  expect((await layer.w.report(1, "check")).problems).toMatchObject([{ code: "licence-changed", line: 1 }]);
});

test("a conditional patch is a variant, and a new patch goes into the plain list", async () => {
  const { w, write } = await packaging("BitBake");
  const recipe = "recipes-support/lib/lib_1.4.0.bb";
  write({
    [recipe]: `${w.read(recipe)}SRC_URI:append:libc-musl = " file://musl.patch"\n`,
    "recipes-support/lib/lib/musl.patch": w.upstream.diff(text(), text({ 38: "musl" })),
  });
  await w.ok("apply");
  w.edit(text({ 5: "five", 12: "twelve", 30: "thirty" }));
  await w.ok("new", "lib", "thirty.patch");
  expect((await w.report(0, "list")).patches.slice(2)).toMatchObject([
    { file: "thirty.patch" },
    { file: "musl.patch", when: ["libc-musl"] },
  ]);
});

test("a patch that another recipe uses too is never rewritten or deleted", async () => {
  const { w, write } = await packaging("BitBake");
  write({ "recipes-support/lib/other_1.bb": 'SRC_URI = "${ELSEWHERE} file://01-five.patch file://02-twelve.patch"\n' });
  await w.ok("drop", "lib", "five");
  expect(w.exists("recipes-support/lib/lib/01-five.patch")).toBe(true);
  expect(await w.exits(2, "rebase", "lib", "--to", "1.6.0")).toContain("other_1.bb uses it too");
});

test("a bump minds the files in other layers that depend on a recipe's name", async () => {
  const { w, write, tracked } = await packaging("BitBake");
  write({ "mine/lib_1.4.0.bbappend": 'A = "1"\n', "mine/lib_1.4.%.bbappend": 'B = "1"\n' });
  write({ "recipes-support/lib/tool_1.bb": "require lib_1.4.0.bb\n" });
  expect(await w.exits(2, "rebase", "lib")).toContain("tool_1.bb uses it too");
  write({ "recipes-support/lib/tool_1.bb": "" });
  await w.ok("rebase", "lib");
  expect(tracked()["mine/lib_1.5.0.bbappend"]).toBe('A = "1"\n');
  expect((await w.report(1, "check", "lib")).problems).toMatchObject([{ file: "mine/lib_1.4.%.bbappend" }]);
  write({ "mine/lib_%.bbappend": 'SRC_URI += "file://mine.patch"\n' });
  expect(await w.exits(2, "check", "lib")).toContain("mine/lib_%.bbappend:1");
});

test("BitBake's branch follows a bump that leaves it", async () => {
  const w = new World();
  const first = w.upstream.commit(text(), "first");
  const stable = w.upstream.commit(text({ 1: "stable" }), "stable", "1.5.x", first);
  w.upstream.commit(text({ 1: "later" }), "later", "1.5.x");
  const loose = w.upstream.commit(text({ 1: "loose" }), "loose", "gone", stable);
  for (const [tag, id] of Object.entries({ "v1.4": first, "v1.5": stable, "v1.6": loose }))
    w.upstream.git("tag", tag, id);
  w.upstream.git("branch", "-D", "gone");
  const recipe = (option: string, id: string) =>
    `SRC_URI = "git://${w.upstream.path};protocol=file;${option} file://a.patch"\nSRCREV = "${id}"\n`;
  w.write("r/lib_1.4.bb", recipe("branch=main", first));
  w.write("r/files/a.patch", w.upstream.diff(text(), text({ 30: "thirty" })));
  await w.ok("rebase", "--to", "1.5");
  expect(w.read("r/lib_1.5.bb")).toBe(recipe("branch=1.5.x", stable));
  await w.ok("check");
  w.write("r/lib_1.5.bb", recipe("branch=main", stable));
  expect((await w.report(1, "check")).problems).toMatchObject([{ code: "pin-mismatch", hint: "write: branch=1.5.x" }]);
  await w.ok("rebase", "--to", "1.6");
  expect(w.read("r/lib_1.6.bb")).toBe(recipe("nobranch=1", loose));
});

test("vcpkg's record must name the port's files as they are", async () => {
  const { w } = await packaging("vcpkg");
  const id = w.host("rev-parse", "HEAD:ports/lib").trim();
  w.write("versions/l-/lib.json", `{ "versions": [{ "git-tree": "${id}", "version": "1.4.0", "port-version": 2 }] }`);
  w.commitHost();
  await w.ok("check");
  expect(await w.ok("drop", "twelve")).toContain("raise `port-version`");
  await w.exits(1, "check");
  w.commitHost();
  expect((await w.report(1, "check")).problems).toMatchObject([{ code: "record-outdated" }]);
});

test("a manifest may name a recipe, and follows its file's new name", async () => {
  const { w, server, write } = await packaging("BitBake");
  write(filesOf("OpenWrt", { url: server.url, version: "1", archive: "", patches: [], builds: 0 }));
  await w.ok("init", "mine", "recipes-support/lib/lib_1.4.0.bb", "--track", "1.*");
  await w.ok("rebase");
  expect(w.read("manifests/mine.yaml")).toMatch(/^recipe: recipes-support\/lib\/lib_1.5.0.bb\nupstream:\n {2}track: /);
  write({ "libs/lib/patches/1.patch": w.upstream.diff(text(), text({ 1: "one" })) });
  const names = async (...argv: string[]) => (await w.json(0, "list", ...argv)).trees.map(({ name }) => name);
  expect([await names(), await names("--recipes")]).toEqual([["mine"], ["mine", "lib@1"]]);
  expect(await w.exits(2, "list", "lib")).toContain("lib@2 (recipes-support/lib/lib_1.5.0.bb)");
});

test("a package of npm whose only patch upstream took is bumped without it, and that is undone", async () => {
  const [w, server] = [new World(), await serve()];
  const versions = {};
  for (const [version, files] of Object.entries(RELEASES)) {
    const data = tarball(files, "package");
    server.pages[`/lib-${version}.tgz`] = data;
    versions[version] = { dist: { tarball: `${server.url}/lib-${version}.tgz`, integrity: sri(data) } };
  }
  server.pages["/lib"] = { "dist-tags": { latest: "1.5.0" }, versions };
  vi.stubEnv("npm_config_registry", `${server.url}/`);
  onTestFinished(() => void vi.unstubAllEnvs());
  w.write("package.json", '{ "dependencies": { "lib": "patch:lib@npm%3A1.4.0#~/lib.patch" } }');
  w.write("lib.patch", w.upstream.diff(text(), text({ 5: "five" })));
  w.commitHost();
  await w.ok("rebase", "--to", "1.5.0", "--commit");
  expect([w.read("package.json"), w.host("ls-files")]).toEqual([
    '{ "dependencies": { "lib": "1.5.0" } }',
    "package.json\n",
  ]);
  await w.ok("undo");
  expect(await w.patchNames()).toEqual(["lib.patch"]);
  expect(await w.exits(2, "check", "--output", "json=package.json")).toContain("a recipe or a patch");
});

describe("an archive that a forge makes", () => {
  async function port(packed = RELEASES["1.5.0"]) {
    const [w, server] = [new World(), await serve()];
    for (const version of ["1.4.0", "1.5.0"])
      w.upstream.git("tag", `v${version}`, w.upstream.commit(RELEASES[version], version));
    const [old, next] = [tarball(text()), tarball(packed)];
    Object.assign(server.pages, { "/o/lib/archive/v1.4.0.tar.gz": old, "/o/lib/archive/v1.5.0.tar.gz": next });
    w.host("config", `url.file://${w.upstream.path}.insteadOf`, `${server.url}/o/lib`);
    w.write("ports/lib/vcpkg.json", '{ "version": "1.4.0" }');
    w.write(
      "ports/lib/portfile.cmake",
      `vcpkg_from_github(GITHUB_HOST ${server.url} REPO o/lib REF v\${VERSION} SHA512 ${digest(old, "sha512")} PATCHES a.patch)`,
    );
    w.write("ports/lib/a.patch", w.upstream.diff(text(), text({ 30: "thirty" })));
    return { w, server, next };
  }

  test("is read through its repository, and downloaded only for a bump", async () => {
    const { w, server, next } = await port();
    expect(await w.report(0, "drift")).toMatchObject({ from: { ref: "v1.4.0" }, to: { ref: "v1.5.0" } });
    expect(server.requests).toEqual([]);
    w.write("versions/l-/lib.json", '{ "versions": [{ "version": "1.4.0" }] }');
    expect(await w.ok("rebase", "lib", "--to", "1.5.0")).toContain("vcpkg x-add-version lib");
    expect(w.read("ports/lib/portfile.cmake")).toContain(digest(next, "sha512"));
    expect((await w.report(1, "check")).problems).toMatchObject([{ code: "record-outdated" }]);
    expect(server.requests).toHaveLength(1);
  });

  test("is committed before its record, which vcpkg writes from that commit, and with no download", async () => {
    const { w } = await port();
    w.write("versions/l-/lib.json", '{ "versions": [{ "version": "1.4.0" }] }');
    await w.ok("apply", "lib");
    w.commitHost();
    await w.ok("rename", "lib", "a.patch", "b.patch", "--commit", "--offline");
    expect(await w.ok("rebase", "lib", "--to", "1.5.0", "--commit")).toContain("vcpkg x-add-version lib");
    expect(w.host("rev-list", "--count", "HEAD") + w.host("status", "--porcelain")).toBe("3\n");
  });

  test("must take the queue too, and a tag that is code is refused", async () => {
    const { w } = await port({ other: "f is left out of archives" });
    expect(await w.exits(2, "rebase")).toContain("but not to those in");
    w.upstream.git("tag", "v2$(id)", w.upstream.commit(text({ 1: "one" }), "two"));
    expect(await w.exits(2, "rebase", "--to", "v2$(id)")).toContain("could take for code");
    expect((await w.report(1, "drift", "--to", "v2$(id)")).problems).toMatchObject([{ code: "recipe-unwritable" }]);
    expect(w.read("ports/lib/vcpkg.json")).toContain("1.4.0");
  });
});

test("in a distribution, an unread recipe and a dead server cost only their own trees, and shards merge", async () => {
  const { w, server, at, write } = await packaging("OpenWrt");
  const dead = Array.from({ length: 9 }, (_, n) => `dead${n}`);
  const copy = (name: string, change: (text: string) => string) =>
    write(
      Object.fromEntries(
        Object.entries(at("1.4.0")).map(([path, content]) => [path.replace("/lib/", `/${name}/`), change(content)]),
      ),
    );
  const stopped = createServer();
  await new Promise<void>((resolve) => stopped.listen(0, "127.0.0.1", resolve));
  const gone = `http://127.0.0.1:${(stopped.address() as AddressInfo).port}`;
  stopped.close();
  for (const name of dead) copy(name, (content) => content.replace(server.url, gone));
  copy("odd", (content) => content.replace(server.url, "$(shell id)"));
  expect(await w.ok("list", "--offline")).toContain("odd: not read: libs/odd/Makefile:7");

  expect([(await w.json(0, "status")).trees, server.requests]).toEqual([[], []]);
  expect(await w.ok("__complete", "check", "od")).toBe("odd\n");

  const { trees } = await w.json(2, "drift");
  expect(trees.map(({ error }) => error?.code)).toEqual([
    ...dead.map(() => "fetch-failed"),
    undefined,
    "recipe-unread",
  ]);
  expect(trees[8].error.message).toContain("was not asked");

  for (const index of [1, 2])
    w.write(`${index}.json`, (await w.run("check", "--offline", "--shard", `${index}/2`, "--json")).stdout);
  expect(await w.json(2, "check", "--merge", "1.json", "2.json")).toEqual(await w.json(2, "check", "--offline"));
  expect((await w.json(2, "check", "--merge", "1.json")).error.message).toContain("shard 2/2");
  w.cwd = `${w.root}/libs/lib/patches`;
  await w.ok("check");
});
