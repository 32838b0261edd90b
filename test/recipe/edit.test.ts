// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the builds' own variables
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { recipeAt } from "../../src/recipe/bump.js";
import { algorithmsOf, editRecipe } from "../../src/recipe/edit.js";
import { filesOf, hash, inMemory, recipeIn, SAMPLES, type State } from "./samples.js";

const FIRST: State = { url: "https://example.org/1.4.0.1", version: "1.4.0", archive: "old", patches: [], builds: 2 };
const NAMES = ["01-a.patch", "02-b.patch", "03-c.patch", "04-d.patch", "05-e.patch"];
const COMMIT = "c0ffee".padEnd(40, "1");

/** The files after an edit. `queue` has the patches' paths, each alone or after its old one. */
function edited(all, target?, queue?: (string | [string, string])[], data = (path: string) => all[path] ?? "new") {
  const [recipe, files] = [recipeIn(all), inMemory(all)];
  const asked = target ? recipeAt(recipe, files, target).patches : recipe.patches;
  const patches = (queue ?? recipe.patches.map(({ path }, n) => [path, asked[n].path])).map((one) => {
    const [was, path] = typeof one === "string" ? [one, one] : one;
    const old = recipe.patches.find((patch) => patch.path === was);
    return { path, was: old?.path, strip: (old ?? recipe.patches[0])?.strip, when: old?.when, data: data(was) };
  });
  const checksums = target && Object.fromEntries(algorithmsOf(recipe).map((name) => [name, hash(name, "new")]));
  const result = editRecipe(recipe, files, { target, checksums, patches });
  const after = { ...all, ...Object.fromEntries(result.files) };
  for (const { path } of recipe.patches) delete after[path];
  for (const { path, data } of patches) after[path] = data;
  return { after: JSON.parse(JSON.stringify(after)), outdated: result.outdated.map(({ command }) => command) };
}

describe.each(Object.keys(SAMPLES))("%s", (format) => {
  const [folder] = SAMPLES[format];
  const isByName = ["Buildroot", "OpenWrt"].includes(format);
  const names = (minLength: number) =>
    isByName ? fc.subarray(NAMES, { minLength }) : fc.shuffledSubarray(NAMES, { minLength });
  const saved = {
    "as it is": (text: string) => text,
    "with CRLF": (text: string) => text.replaceAll("\n", "\r\n"),
    "with a byte order mark": (text: string) => `\xEF\xBB\xBF${text}`,
  };

  test.each(Object.keys(saved))("any change gives the recipe that a maintainer would write, saved %s", (how) => {
    const write = (state: State) =>
      Object.fromEntries(
        Object.entries(filesOf(format, state)).map(([path, text]) => [
          path,
          path.endsWith(".patch") ? text : saved[how](text),
        ]),
      );
    fc.assert(
      fc.property(
        names(format === "RPM" ? 1 : 0),
        names(0),
        fc.constantFrom(undefined, "1.5.0", "2.0.11"),
        (before, after, version) => {
          const all = write({ ...FIRST, patches: before.map((name) => [name, name]) });
          const bumped = version ? { version, archive: "new", builds: 0 } : {};
          const patches = after.map((name): [string, string] => [name, `${folder}/${name} edited`]);
          const queue = after.map((name) => `${folder}/${name}`);
          expect(edited(all, version && { version }, queue, (path) => `${path} edited`).after).toEqual(
            write({ ...FIRST, ...bumped, patches }),
          );
        },
      ),
      { numRuns: 60 },
    );
  });

  test("a patch gets a new name in every list", () => {
    const all = filesOf(format, { ...FIRST, patches: [["01-a.patch", "x"]] });
    const { after } = edited(all, undefined, [[`${folder}/01-a.patch`, `${folder}/01-z.patch`]]);
    expect(after).toEqual(filesOf(format, { ...FIRST, patches: [["01-z.patch", "x"]] }));
  });

  test.each(["2$(id)", "2`id`", '2"', "2;x", "2%{x}", "2 3", "2\n"])("refuses the version %j", (version) => {
    expect(() => edited(filesOf(format, FIRST), { version })).toThrow("could take for code");
  });

  test("a damaged recipe is read or refused, and never crashes the reader", () => {
    const all = filesOf(format, { ...FIRST, patches: [["01-a.patch", "x"]] });
    const [path] = Object.keys(all).filter((one) => !/\.(patch|json|hash)$|CONTROL/.test(one));
    const noise = fc.constantFrom("", "$", "${", "$(", "%{", '"', "'", "(", ")", "\\", "\n", "#", "=", "}");
    fc.assert(
      fc.property(fc.nat(all[path].length), fc.nat(20), noise, (at, length, text) => {
        try {
          recipeIn({ ...all, [path]: all[path].slice(0, at) + text + all[path].slice(at + length) });
        } catch (thrown) {
          expect(thrown).toMatchObject({ code: "recipe-unread", details: { file: expect.any(String) } });
        }
      }),
      { numRuns: 200 },
    );
  });
});

test("a name that is code is not listed, and a build that goes by names refuses another order", () => {
  expect(() => edited(filesOf("APKBUILD", FIRST), undefined, ["main/lib/$(id).patch"])).toThrow("cannot safely list");
  const all = filesOf("Buildroot", {
    ...FIRST,
    patches: [
      ["1.patch", ""],
      ["2.patch", ""],
    ],
  });
  expect(() => edited(all, undefined, ["package/lib/2.patch", "package/lib/1.patch"])).toThrow(
    "goes by the files' names",
  );
});

const port = (body: string, version = "1.4.0") => ({
  "p/lib/portfile.cmake": `vcpkg_from_github(\n  REPO o/lib\n  SHA512 ${hash("sha512", "new")}\n${body})\n`,
  "p/lib/vcpkg.json": `{ "version": "${version}" }`,
});

test("a comment moves with its patch, and goes with it unless it heads others", () => {
  const list = (text: string) => port(`  REF v1\n  PATCHES\n${text}`);
  const all = list(
    "    # about a and b\n    a.patch # first\n    b.patch\n    #off.patch\n    # about c\n    c.patch\n",
  );
  const after = (...names: string[]) =>
    edited(
      all,
      undefined,
      names.map((name) => `p/lib/${name}.patch`),
    ).after;
  expect(after("b")).toMatchObject(list("    # about a and b\n    b.patch\n    #off.patch\n"));
  expect(after("b", "c", "a")).toMatchObject(
    list("    # about a and b\n    b.patch\n    #off.patch\n    # about c\n    c.patch\n    a.patch # first\n"),
  );
});

test.each([
  ["a tag made from the version", '  REF "v${VERSION}"\n', '  REF "v${VERSION}"\n'],
  ["a tag that is spelled out", "  REF lib-1_4_0\n", "  REF lib-1_5_0\n", "lib-1_5_0"],
  ["a commit, with its version beside it", `  REF ${"2".repeat(40)} # v1.4.0\n`, `  REF ${COMMIT} # v1.5.0\n`],
])("a port names its new release by %s", (_, before, after, tag = "v1.5.0") => {
  expect(edited(port(before), { version: "1.5.0", tag, commit: COMMIT }).after).toEqual(port(after, "1.5.0"));
});

test("a port that goes by dates gets the commit's, and one that makes its tag cannot name a commit", () => {
  const target = { commit: COMMIT, date: "2026-02-03" };
  expect(edited(port(`  REF ${"2".repeat(40)}\n`, "2020-01-01"), target).after).toEqual(
    port(`  REF ${COMMIT}\n`, "2026-02-03"),
  );
  expect(() => edited(port('  REF "v${VERSION}"\n'), target)).toThrow("makes its tag from its version");
});

test("a patch or a folder whose name holds the version follows it", () => {
  const spec = (version: string) => ({
    "lib.spec": `Name: lib\nVersion: ${version}\nSource0: https://x/lib-%{version}.zip\nPatch1: lib-%{version}-a.patch\nPatch2: lib-1.4-b.patch\n%prep\n%autosetup -p1\n`,
    [`lib-${version}-a.patch`]: "a",
    "lib-1.4-b.patch": "b",
  });
  const layer = (version: string) => ({
    [`r/lib_${version}.bb`]: 'SRC_URI = "https://x/${BP}.zip file://a.patch file://init"\n',
    [`r/lib-${version}/a.patch`]: "a",
    [`r/lib-${version}/init`]: "i",
  });
  for (const write of [spec, layer]) expect(edited(write("1.4"), { version: "1.5" }).after).toEqual(write("1.5"));
});

test("a spec's %patch lines follow its tags, in their own spelling", () => {
  const spec = (tags: string, calls: string) =>
    `Name: lib\nVersion: 1\nSource0: https://x/lib.zip\n${tags}%prep\n%setup -q\n${calls}`;
  const all = {
    "lib.spec": spec("Patch9:   a.patch\nPatch3:   b.patch\n", "%patch -P 9 -p1 -b .a\n%patch -P 3 -p1\n"),
  };
  expect(edited(all, undefined, ["a.patch", "c.patch"]).after["lib.spec"]).toBe(
    spec("Patch9:   a.patch\nPatch10:  c.patch\n", "%patch -P 9 -p1 -b .a\n%patch -P 10 -p1\n"),
  );
});

test("a tag that %prep does not apply stays, and so does the tags' own order", () => {
  const spec = (version: string) => ({
    "lib.spec": `Name: lib\nVersion: ${version}\nSource0: https://x/lib-%{version}.zip\nPatch1: a.patch\n# off for now\nPatch2: b.patch\nPatch3: c.patch\n%prep\n%setup -q\n%patch -P3 -p1\n#patch -P2 -p1\n%patch -P1 -p1\n`,
  });
  expect(edited(spec("1.4"), { version: "1.5" }).after).toMatchObject(spec("1.5"));
});

test("Fedora's command names every upload, since it replaces the list", () => {
  const all = {
    "lib.spec":
      "Name: lib\nVersion: 1.4\nSource0: https://x/l-%{version}.zip\nSource1: https://x/data.zip\nSource2: l.conf\n%prep\n%autosetup\n",
    "l.conf": "",
    sources: "SHA512 (l-1.4.zip) = aa\nSHA512 (data.zip) = bb\n",
  };
  expect(edited(all).outdated).toEqual([]);
  expect(edited(all, { version: "1.5" }).outdated).toEqual(["fedpkg new-sources l-1.5.zip data.zip"]);
});

test.each([
  ["lib-", ""],
  ["", 'FILESEXTRAPATHS:prepend := "${THISDIR}/${PV}:"\n'],
])("a folder named %sVERSION moves whole, and its files keep their names", (prefix, head) => {
  const layer = (version: string) => ({
    [`r/lib_${version}.bb`]: `${head}SRC_URI = "https://x/\${BP}.zip file://0002-since-2.patch file://etc/2.conf"\n`,
    [`r/${prefix}${version}/0002-since-2.patch`]: "a",
    [`r/${prefix}${version}/etc/2.conf`]: "c",
  });
  expect(edited(layer("2"), { version: "3" }).after).toEqual(layer("3"));
});

test.each([
  ["version-semver", "1.5.0", "version-semver"],
  ["version-semver", "1.5", "version"],
  ["version", "1.5a", "version-string"],
  ["version-string", "1.5", "version-string"],
])("a port's %s becomes, for %s, %s", (key, version, wanted) => {
  const all = { ...port('  REF "v${VERSION}"\n'), "p/lib/vcpkg.json": `{ "${key}": "1.4.0" }` };
  const { after } = edited(all, { version, tag: `v${version}`, commit: COMMIT });
  expect(after["p/lib/vcpkg.json"]).toBe(`{ "${wanted}": "${version}" }`);
});

test("a prepare() that only patches goes with its last patch", () => {
  const pkg = (source: string, prepare: string) => ({
    PKGBUILD: `pkgver=1\nsource=(https://x/l.zip${source})\n${prepare}\nbuild() {\n  make\n}\n`,
  });
  const all = pkg(" a.patch", "\nprepare() {\n  # why\n  patch -d l -p1 < a.patch\n}\n");
  expect(edited(all, undefined, []).after).toEqual(pkg("", ""));
  expect(edited(all, undefined, ["b.patch"]).after.PKGBUILD).toContain("  patch -d l -p1 < b.patch\n}");
});

test("an assignment goes with its last patch", () => {
  const head = 'SRC_URI = "https://x/lib.zip"\n';
  const all = { "lib_1.bb": `${head}SRC_URI:append:libc-musl = " file://a.patch"\n`, "files/a.patch": "" };
  expect(edited(all, undefined, []).after).toEqual({ "lib_1.bb": head });
});

test("a checksum that only the build can make is left as zeros, with the command", () => {
  const makefile = (commit: string, date: string, sum: string) => ({
    "lib/Makefile": `PKG_SOURCE_PROTO:=git\nPKG_SOURCE_URL:=https://x/lib.git\nPKG_SOURCE_DATE:=${date}\nPKG_SOURCE_VERSION:=${commit}\nPKG_MIRROR_HASH:=${sum.repeat(64)}\n`,
  });
  const { after, outdated } = edited(makefile("2".repeat(40), "2020-01-01", "a"), {
    commit: COMMIT,
    date: "2026-02-03",
  });
  expect(after).toEqual(makefile(COMMIT, "2026-02-03", "0"));
  expect(outdated).toEqual([expect.stringContaining("FIXUP=1")]);
});

describe("packages of npm", () => {
  const json = (value: unknown) => JSON.stringify(value, undefined, 2);
  const yarn = (version: string, ...more: string[]) => {
    const paths = [`.yarn/patches/ms-npm-${version}-abc.patch`, ...more];
    const range = `patch:ms@npm%3A${version}#${paths.map((path) => `~/${path}`).join("&")}`;
    return {
      "package.json": json({ dependencies: { ms: range }, resolutions: { "ms@npm:^2.0.0": range } }),
      ...Object.fromEntries(paths.map((path) => [path, "new"])),
    };
  };
  const pnpm = (version: string) => ({
    "package.json": json({
      dependencies: { "@s/ms": `^${version}`, z: "2.1.2" },
      pnpm: { patchedDependencies: { [`@s/ms@${version}`]: `patches/@s__ms@${version}.patch`, z: "z.patch" } },
    }),
    [`patches/@s__ms@${version}.patch`]: "a",
  });
  const workspace = (version: string) => ({
    "pnpm-workspace.yaml": `patchedDependencies:\n  ms@${version}: patches/ms@${version}.patch\n`,
    "package.json": json({ dependencies: { ms: version } }),
    [`patches/ms@${version}.patch`]: "a",
  });
  const patchPackage = (version: string) => ({
    "package.json": json({ dependencies: { "@s/ms": version } }),
    [`patches/@s+ms+${version}+001+a.patch`]: "a",
    [`patches/@s+ms+${version}+002+b.patch`]: "b",
  });

  test.each([
    ["yarn", yarn, "yarn.lock", "yarn install"],
    ["pnpm", pnpm, "pnpm-lock.yaml", "pnpm install"],
    ["a workspace of pnpm", workspace, "pnpm-lock.yaml", "pnpm install"],
    ["patch-package", patchPackage, "package-lock.json", "npm install"],
  ])("a bump in %s changes the names and the range, and says what updates the lock file", (_, write, lock, command) => {
    expect(edited({ ...write("2.1.2"), [lock]: "" }, { version: "2.1.3" })).toEqual({
      after: { ...write("2.1.3"), [lock]: "" },
      outdated: [command],
    });
  });

  test("the lock file must follow the last patch too", () => {
    const lock = '"ms@patch:ms@npm%3A2.1.2#~/.yarn/patches/ms-npm-2.1.2-abc.patch":\n  resolution: "ms@npm:2.1.2"\n';
    expect(edited({ ...yarn("2.1.2"), "yarn.lock": lock }).outdated).toEqual([]);
    expect(edited({ ...yarn("2.1.2"), "yarn.lock": lock }, undefined, []).outdated).toEqual(["yarn install"]);
    const all = { ...workspace("2.1.2"), "pnpm-lock.yaml": `ms@2.1.2: ${hash("sha256", "a")}` };
    expect([edited(all).outdated, edited(all, undefined, []).outdated]).toEqual([[], ["pnpm install"]]);
  });

  test("patch-package's patches follow a bot's version, and a nested copy does not vouch for the installed one", () => {
    const bumped = { ...patchPackage("2.1.2"), "package.json": patchPackage("2.1.3")["package.json"] };
    expect(edited(bumped).outdated).toEqual(["patchq rebase @s+ms --to 2.1.3"]);
    const packages = {
      "node_modules/@s/ms": { version: "2.1.3" },
      "node_modules/a/node_modules/@s/ms": { resolved: "x/ms-2.1.2.tgz" },
    };
    expect(edited({ ...patchPackage("2.1.2"), "package-lock.json": json({ packages }) }).outdated).toEqual([
      "npm install",
    ]);
  });

  test("yarn takes a second patch and pnpm does not; the last patch takes its entry with it", () => {
    const [first, second] = [".yarn/patches/ms-npm-2.1.2-abc.patch", ".yarn/patches/b.patch"];
    expect(edited(yarn("2.1.2"), undefined, [first, second]).after).toEqual(yarn("2.1.2", second));
    expect(edited(yarn("2.1.2"), undefined, []).after["package.json"]).toBe(
      json({ dependencies: { ms: "2.1.2" }, resolutions: { "ms@npm:^2.0.0": "2.1.2" } }),
    );
    expect(() => edited(pnpm("2.1.2"), undefined, ["patches/@s__ms@2.1.2.patch", "patches/b.patch"])).toThrow(
      "one patch",
    );
    expect(JSON.parse(edited(pnpm("2.1.2"), undefined, []).after["package.json"]).pnpm.patchedDependencies).toEqual({
      z: "z.patch",
    });
  });
});
