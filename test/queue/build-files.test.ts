import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { plainDiff } from "../commands/init/support.js";
import { numbered, scratch } from "../support/git.js";
import { lacks } from "../support/programs.js";
import { BIN, text, World } from "../support/world.js";

// The set-ups of docs/reference/adopting.md and build.md: a bump, an edit and a new patch, and then the build's own tool.

const RECIPE = join(import.meta.dirname, "../../docs/recipes/patchq.cmake");
const NEXT = `a new first line\n${numbered(40)}`;
const FINAL = `a new first line\n${numbered(40, { 5: "edited", 30: "added" })}`;

function shell(w: World, script: string, ...args: string[]) {
  const env = { ...process.env, PATCHQ_CACHE: w.cache };
  const { status, stdout, stderr } = spawnSync("sh", ["-ec", script, "sh", ...args], {
    cwd: w.root,
    env,
    encoding: "utf8",
  });
  expect(status, stdout + stderr).toBe(0);
}

async function bumpEditAndAdd(w: World, to: string, tree = "vendor/lib") {
  await w.ok("apply");
  await w.ok("rebase", "--to", to);
  w.replace(`${tree}/f`, "five", "edited");
  await w.ok("refresh");
  w.replace(`${tree}/f`, "line 30", "added");
  w.write(`${tree}/g`, "new\n");
  await w.ok("new", "more", "--add", join(w.root, tree, "g"));
  await w.ok("check");
}

test.skipIf(lacks("dpkg-source"))("dpkg-source builds and unpacks a Debian source package", async () => {
  const w = new World();
  for (const [version, content] of Object.entries({ "1.0": numbered(40), "1.1": NEXT })) {
    w.write(`lib-${version}/f`, content);
    shell(w, `tar czf lib_${version}.orig.tar.gz lib-${version}; rm -r lib-${version}`);
  }
  w.write("lib/f", numbered(40, { 5: "five" }));
  w.write("lib/debian/source/format", "3.0 (quilt)\n");
  w.write("lib/debian/control", "Source: lib\nMaintainer: T <t@example.com>\n\nPackage: lib\nArchitecture: all\n");
  w.write(
    "lib/debian/changelog",
    "lib (1.1-1) unstable; urgency=low\n\n  * New.\n\n -- T <t@example.com>  Tue, 14 Nov 2023 22:13:20 +0000\n",
  );
  w.write("lib/debian/patches/series", "# Ours\nfive.patch\n");
  w.write("lib/debian/patches/five.patch", `Description: Five\n---\n${plainDiff("lib.orig/f", "lib/f", 5, "five")}`);
  w.commitHost();
  const layout = ["--tree", "lib", "--patches", "lib/debian/patches", "--keep", "debian", "--keep", ".pc"];
  await w.ok("init", "lib", "lib_{version}.orig.tar.gz", "--ref", "1.0", ...layout);
  await bumpEditAndAdd(w, "1.1", "lib");
  shell(w, "dpkg-source -b lib; dpkg-source -x lib_1.1-1.dsc out");
  expect([w.read("out/f"), w.read("out/g")]).toEqual([FINAL, "new\n"]);
  expect(w.read("out/debian/patches/series")).toBe("# Ours\nfive.patch\nmore.patch\n");
});

test.skipIf(lacks("cmake") || lacks("patch"))("a `patch -p0` loop in CMake follows the pin and the list", async () => {
  const w = new World();
  const pin = w.upstream.commit(text());
  w.write("fixes/five.patch", plainDiff("f", "f", 5, "five"));
  w.write(
    "deps.cmake",
    `set(TAG ${pin})
set(PATCHES fixes/five.patch)
execute_process(COMMAND git clone -q "${w.upstream.path}" out COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND git -C out checkout -q \${TAG} COMMAND_ERROR_IS_FATAL ANY)
foreach(patch \${PATCHES})
  execute_process(COMMAND patch -d out -p0 -F0 INPUT_FILE \${patch} COMMAND_ERROR_IS_FATAL ANY)
endforeach()
`,
  );
  await w.ok("init", "lib", w.upstream.path, "--ref", pin, "--patches", "fixes");
  const references = ["set(TAG {commit})", "  fixes/{patch}"].map((one) => ({ file: "deps.cmake", text: one }));
  w.write("manifests/lib.yaml", `${w.read("manifests/lib.yaml")}references: ${JSON.stringify(references)}\n`);
  await bumpEditAndAdd(w, w.upstream.commit({ f: NEXT }));
  shell(w, "cmake -P deps.cmake");
  expect([w.read("out/f"), w.read("out/g")]).toEqual([FINAL, "new\n"]);
});

test("a name that would break the build file is refused, and a second list needs a count", async () => {
  const w = new World();
  w.queue([text(), text({ 5: "five" })], "references:\n  - { file: build, text: '  \"{patch}\",' }\n");
  const lists = 'a = [\n  "1.patch",\n]\nb = [\n  "1.patch",\n]\n';
  w.write("build", lists);
  await w.ok("apply");
  expect((await w.json(2, "rename", "1.patch", "a")).error.hint).toContain("count: 2");
  w.replace("manifests/lib.yaml", "file: build,", "file: build, count: 2,");
  for (const name of ['a"b', "a b", "a#b", "a$b"])
    expect((await w.json(2, "rename", "1.patch", name)).error).toMatchObject({ code: "usage", file: "build" });
  expect([w.read("build"), await w.patchNames()]).toEqual([lists, ["1.patch"]]);
  await w.ok("rename", "1.patch", "a+b.patch");
  expect(w.read("build")).toBe(lists.replaceAll("1.patch", "a+b.patch"));
});

test.each(["lib+1.0.0.patch", "@scope+lib+1.0.0-rc.1+001+first.patch"])(
  "a new patch after %s gets a name that patch-package reads",
  async (first) => {
    const w = new World();
    w.declare(w.upstream.commit(text()), { [first]: plainDiff("a/f", "b/f", 5, "five") });
    w.replace("manifests/lib.yaml", first, `"${first}"`);
    await w.ok("apply");
    w.replace("vendor/lib/f", "line 30", "added");
    expect((await w.report(0, "new", "more")).warnings).toEqual([]);
    const second = first.replace(/(\+001.*)?\.patch$/, "+002+more.patch");
    expect(await w.patchNames()).toEqual([first, second]);
    const codes = async (...argv: string[]) => (await w.report(0, ...argv)).warnings.map(({ code }) => code);
    expect(await codes("move", second, "--first")).toEqual(["name-order"]);
    await w.ok("undo");
    expect(await codes("rename", second, "more.patch")).toEqual(["name-order"]);
    await w.ok("move", "more.patch", "--first");
    expect(await codes("rename", "--renumber")).toEqual([]);
    expect(await w.patchNames()).toEqual([
      second.replace("+002", "+001"),
      first.replace(/(\+001)?(?=(\+first)?\.patch)/, "+002"),
    ]);
  },
);

test("apply --into does not reach the patch folder through a symlink", async () => {
  const w = new World();
  w.queue([text(), text({ 5: "five" })]);
  shell(w, "ln -s patches link");
  await w.exits(2, "apply", "--into", "link/lib/new");
  expect(w.exists("patches/lib/new")).toBe(false);
});

test.skipIf(lacks("cmake") || lacks("make"))("patchq.cmake writes a variant into the build folder", () => {
  const w = new World();
  w.queue([text(), text({ 5: "five" }), text({ 5: "five", 30: "windows" })]);
  w.replace("manifests/lib.yaml", "- 2.patch", "- { file: 2.patch, when: windows }");
  w.write(
    "CMakeLists.txt",
    `cmake_minimum_required(VERSION 3.19)
project(host NONE)
include("${RECIPE}")
patchq_vendor(lib INTO src VARIANTS \${WANTED})
file(WRITE "\${CMAKE_BINARY_DIR}/seen" "\${lib_SOURCE_DIR} \${lib_CACHE_KEY}")
`,
  );
  const build = scratch();
  const built = () => [w.files(join(build, "src")).f, String(w.files(build).seen).split(" ")];
  const configure = (variant: string) =>
    shell(
      w,
      'cmake -S . -B "$1" "$2" "$3"',
      build,
      `-DPATCHQ_COMMAND=${process.execPath};${BIN}`,
      `-DWANTED=${variant}`,
    );
  const expected = (changes: Record<number, string>) => [
    numbered(40, changes),
    [join(build, "src"), w.upstream.git("rev-parse", `${w.upstream.commit(text(changes))}^{tree}`).trim()],
  ];
  configure("");
  expect(built()).toEqual(expected({ 5: "five" }));
  configure("windows");
  expect(built()).toEqual(expected({ 5: "five", 30: "windows" }));
  w.replace("patches/lib/2.patch", "+windows", "+better");
  shell(w, 'cmake --build "$1"', build);
  expect(built()).toEqual(expected({ 5: "five", 30: "better" }));
  expect(w.exists("vendor")).toBe(false);
});
