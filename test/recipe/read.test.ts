// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the builds' own variables
import { expect, test } from "vitest";
import { archiveAt } from "../../src/recipe/reading.js";
import { fixed, textOf } from "../../src/recipe/value.js";
import { recipeIn } from "./samples.js";

const port = (text: string) => ({ "p/lib/portfile.cmake": text, "p/lib/vcpkg.json": '{ "version": "1.4.0" }' });
const github = (rest: string) => `vcpkg_from_github(REPO o/lib REF v1 SHA512 0 ${rest})\n`;
const mk = (text: string) => ({ "package/lib/lib.mk": `LIB_VERSION = 1.4.0\n${text}` });
const bb = (text: string, more = {}) => ({ "r/lib_1.4.0.bb": text, ...more });
const spec = (tags: string, prep = "%autosetup -p1") => ({
  "lib.spec": `Name: lib\nVersion: 1.4.0\n${tags}\n%prep\n${prep}\n`,
});
const apk = (text: string) => ({ "lib/APKBUILD": `pkgver=1.4.0\n${text}` });
const pkg = (prepare: string) => ({
  "lib/PKGBUILD": `pkgver=1\nsource=(https://x/l.zip a.patch b.diff)\nprepare() {\n${prepare}\n}\n`,
});
const SOURCE = "Source0: https://x/l.zip";

test.each([
  [
    port('string(REPLACE "." "_" V "${VERSION}")\nvcpkg_from_github(REPO o/lib REF "R_${V}")'),
    "https://github.com/o/lib/archive/R_1_4_0.tar.gz",
  ],
  [
    port(
      'string(REGEX MATCH [[^[0-9]+\\.[0-9]+]] V ${VERSION})\nvcpkg_from_sourceforge(REPO l/l REF ${V} FILENAME "${PORT}.zip")',
    ),
    "https://downloads.sourceforge.net/project/l/l/1.4/lib.zip",
  ],
  [
    mk("LIB_SITE = $(BR2_GNU_MIRROR)/$(basename $(LIB_VERSION))\nLIB_SOURCE = l$(subst .,,$(LIB_VERSION)).zip # why\n"),
    "https://ftpmirror.gnu.org/1.4/l140.zip",
  ],
  [
    bb("require lib.inc\n", {
      "r/lib.inc": `SRC_URI = "\${GNU_MIRROR}/\${BPN}-\${@d.getVar('PV').replace('.', '_')}.zip"\n`,
    }),
    "https://ftp.gnu.org/gnu/lib-1_4_0.zip",
  ],
  [bb('PYPI_PACKAGE = "Lib"\ninherit pypi\n'), "https://files.pythonhosted.org/packages/source/L/Lib/Lib-1.4.0.tar.gz"],
  [spec("%global base https://x/%name\nSource: %{base}/v%{version}.zip#/l.zip"), "https://x/lib/v1.4.0.zip"],
  [apk('_v=${pkgver//./_}\nsource="l.zip::https://x/${pkgver%.*}/$_v.zip"'), "https://x/1.4/1_4_0.zip"],
])("works out an address from the version: %#", (files, address) => {
  expect(textOf(recipeIn(files).origin.address)).toBe(address);
});

test.each([
  ["https://github.com/o/l/archive/refs/tags/v1.tar.gz", "https://github.com/o/l", "v1"],
  ["https://github.com/o/l/archive/v1.2/l-1.2.tar.gz", "https://github.com/o/l", "v1.2"],
  ["https://github.com/o/l/archive/release/1.2.zip", "https://github.com/o/l", "release/1.2"],
  ["https://codeload.github.com/o/l/tar.gz/v1?/l-1.tar.gz", "https://github.com/o/l", "v1"],
  ["https://git.example.org/g/s/l/-/archive/v1/l-v1.tar.bz2", "https://git.example.org/g/s/l", "v1"],
  ["https://github.com/o/l/releases/download/v1/l-1.tar.gz", "https://github.com/o/l", ""],
  ["https://example.org/archive/l-1.tar.gz", undefined, ""],
])("%s is made from its repository's tag, if from any", (address, repo, tag) => {
  const origin = archiveAt(fixed(address));
  expect([origin.repo, textOf(origin.tag ?? [])]).toEqual([repo, tag]);
});

test.each([
  [
    port(
      `if("tools" IN_LIST FEATURES OR VCPKG_TARGET_IS_UWP)\n  list(APPEND MORE b.patch)\nendif()\n${github('PATCHES "${CMAKE_CURRENT_LIST_DIR}/a.patch" ${MORE}')}`,
    ),
    ["p/lib/a.patch", "p/lib/b.patch tools,uwp"],
  ],
  [
    bb(
      'SRC_URI:append:libc-musl = " file://b.patch"\nSRC_URI = "https://x/l.zip file://a.diff;striplevel=2 file://c.patch;apply=no"\n',
      { "r/files/a.diff": "", "r/lib/b.patch": "" },
    ),
    ["r/files/a.diff -p2", "r/lib/b.patch libc-musl"],
  ],
  [
    bb(`SRC_URI = "https://x/l.zip \${@bb.utils.contains('PACKAGECONFIG', 'x', 'file://a.patch', '', d)}"\n`),
    ["r/files/a.patch x"],
  ],
  [spec(`${SOURCE}\nPatch2: a.patch\n%if %{with x}\nPatch1: https://x/b.patch\n%endif`), ["a.patch", "b.patch x"]],
  [
    spec(`${SOURCE}\nPatch1: a.patch\nPatch2: b.patch`, "%setup\n%patch2\n%ifarch s390\n%patch -P1 -p1\n%endif"),
    ["b.patch -p0", "a.patch s390"],
  ],
  [pkg('  cd l\n  patch -p0 < "$srcdir/b.diff"\n  git apply ../a.patch'), ["lib/b.diff -p0", "lib/a.patch"]],
  [
    pkg(
      '  cd l\n  for f in "${source[@]}"; do\n    [[ $f = *.patch || $f = *.diff ]] || continue\n    patch -Np1 < "../$f"\n  done',
    ),
    ["lib/a.patch", "lib/b.diff"],
  ],
  [
    {
      ...mk("LIB_SITE = https://x\n"),
      "package/lib/1.patch": "",
      "package/lib/1.4.0/b.patch": "",
      "package/lib/1.4.0/B.patch": "",
    },
    ["package/lib/1.4.0/B.patch", "package/lib/1.4.0/b.patch"],
  ],
  [
    { ...mk("LIB_SITE = https://x\n"), "package/lib/series": "# why\nb.patch\na.patch -p1\n" },
    ["package/lib/b.patch", "package/lib/a.patch"],
  ],
  [
    {
      "lib/PKGBUILD":
        'pkgver=1\n_p=(b.patch a.patch)\nsource=(https://x/l.zip "${_p[@]}")\nprepare() {\n  cd l\n  for p in "${_p[@]}"; do\n    patch -p2 -i ../$p\n  done\n}\n',
    },
    ["lib/b.patch -p2", "lib/a.patch -p2"],
  ],
  [bb('PV = "1+git${SRCPV}"\nSRC_URI_append = " file://a.patch"\nSRC_URI = "https://x/l.zip"\n'), ["r/files/a.patch"]],
])("lists the patches as the build applies them: %#", (files, wanted) => {
  const shown = ({ path, strip = 1, when }) => [path, strip === 1 ? "" : `-p${strip}`, when].filter(Boolean).join(" ");
  expect(recipeIn(files).patches.map(shown)).toEqual(wanted);
});

test.each([
  [port(`\nmy_source(PATCHES a.patch)`), 2, "helper my_source"],
  [port(`vcpkg_download_distfile(FIX URLS https://x/a.patch)\n${github("PATCHES ${FIX}")}`), 1, "is downloaded"],
  [port(github("PATCHES a.patch") + github("PATCHES b.patch")), 2, "second source"],
  [
    port(`${github("PATCHES a.patch")}vcpkg_download_distfile(DOC URLS "https://x/doc-\${VERSION}.zip")`),
    2,
    "changes with the version",
  ],
  [port(`if(NOT VCPKG_TARGET_IS_UWP)\nset(P a.patch)\nendif()\n${github("PATCHES ${P}")}`), 2, "no plain variant"],
  [
    port(`set(R v1)\nif(VCPKG_TARGET_IS_UWP)\nset(R v2)\nendif()\nvcpkg_from_github(REPO o/l REF \${R})`),
    3,
    "depends on a condition",
  ],
  [mk("LIB_SITE = $(shell id)\n"), 2, "only the build"],
  [mk("LIB_SITE = $(LIB_SITE)$(LIB_SITE)\n"), 2, "without end"],
  [mk("LIB_SITE = https://x\nifeq ($(A),y)\nLIB_VERSION = 2\nendif\n"), 4, "depends on a condition"],
  [mk("LIB_SITE = https://x\nLIB_PATCH = https://x/a.patch\n"), 3, "downloads patches"],
  [bb("\nrequire other.inc\n"), 2, "another layer"],
  [bb('SRC_URI = "https://x/l.zip file://a.patch"\nSRC_URI:remove:arm = "file://a.patch"\n'), 2, "shortened"],
  [bb('SRC_URI = "https://x/l.zip ${MORE}"\n'), 1, "not set"],
  [bb('SRC_URI = "https://x/l.zip file://../../../a.patch"\n'), 1, "not one file"],
  [spec(`${SOURCE}\nPatch0: a.patch`, "%setup\npatch -p1 < %{PATCH0}"), 7, "way of its own"],
  [spec(`${SOURCE}\nPatch0: a.patch`, "%setup\n%patch0 -p1 -R"), 7, "plainly"],
  [
    apk('source="https://x/l.zip"\ncase $CARCH in\nx86) source="$source a.patch";;\nesac\n'),
    4,
    "depends on a condition",
  ],
  [apk('source="https://x/$(id).zip"'), 2, "only the build"],
  [apk('source="https://x/l.zip"\n[ "$A" ] && {\n\tsource="$source a.patch"\n}\n'), 4, "depends on a condition"],
  [apk('source="https://x/l.zip"\n[ "$A" ] &&\n\tsource="$source a.patch"\n'), 4, "depends on a condition"],
  [spec(`${SOURCE}\nPatch0: a.patch`, "%setup\n%{?with_x:%patch0 -p1}"), 7, "way of its own"],
  [spec(`${SOURCE}\nSource1: a.patch`, "%autosetup -p1\npatch -p1 < %{SOURCE1}"), 7, "way of its own"],
  [{ PKGBUILD: "pkgver=1.4\nsource=(https://x/l.zip)\nsource_x86_64=(https://x/b-$pkgver.zip)\n" }, 3, "second source"],
  [{ PKGBUILD: "pkgver=1.4\nsource=(https://x/l-$pkgver.zip{,.sig})\nb2sums=(aa bb)\n" }, 2, "second source"],
  [bb('SRC_URI = "https://x/l.zip"\n', { "r/lib_%.bbappend": '\nSRC_URI += "file://a.patch"\n' }), 2, "its layer"],
  [pkg("  cd l\n  patch -Np1 -i ../a.patch"), 2, "no line of prepare"],
  [
    pkg('  cd l\n  for f in "${source[@]}"; do\n    [[ $f = *.patch ]] || continue\n    patch -Np1 < "../$f"\n  done'),
    2,
    "no line of prepare",
  ],
])("says what it cannot know, and on which line: %#", (files, line, reason) => {
  expect(() => recipeIn(files)).toThrow(
    expect.objectContaining({ message: expect.stringContaining(reason), details: expect.objectContaining({ line }) }),
  );
});

test.each([
  [pkg("  cd l\n  patch -p1 -i ../a.patch\n  patch -p1 -i ../b.diff"), { fuzz: 2 }],
  [pkg("  cd l\n  patch -p1 -i ../a.patch\n  git apply ../b.diff"), { fuzz: 0 }],
  [pkg("  cd l\n  pushd c\n  patch -p1 -F1 -i a.patch\n  patch -p1 -i b.diff\n  popd"), { fuzz: 1, subdir: "c" }],
  [spec(`%global _default_patch_fuzz 2\n${SOURCE}`, "%autosetup -S git"), { fuzz: 0 }],
  [
    bb('require s/s.inc\nSRC_URI = "https://x/l.zip file://a.patch"\n', {
      "s/s.inc": 'FILESEXTRAPATHS:prepend := "${THISDIR}/files:"\n',
      "s/files/a.patch": "",
      "r/files/a.patch": "",
    }),
    { patches: [{ path: "s/files/a.patch" }] },
  ],
])("takes the fuzz and the folders that the build takes: %#", (files, wanted) => {
  expect(recipeIn(files)).toMatchObject(wanted);
});

test("variables that double at each step are refused", () => {
  const doubling = (write: (n: number) => string) => Array.from({ length: 40 }, (_, n) => write(n)).join("\n");
  expect(() => recipeIn(apk(doubling(() => "pkgver=$pkgver$pkgver")))).toThrow("past the limit");
  expect(() => recipeIn(port(`set(L a)\n${doubling(() => "set(L ${L} ${L})")}`))).toThrow("past the limit");
});
