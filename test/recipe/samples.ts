// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the builds' own variables
import { createHash } from "node:crypto";
import { posix } from "node:path";
import { readRecipe, recipesIn } from "../../src/recipe/recipes.js";

export const hash = (algorithm: string, data: string) => createHash(algorithm).update(data, "latin1").digest("hex");

export interface State {
  url: string;
  version: string;
  archive: string;
  /** Names and contents, in order. */
  patches: [string, string][];
  /** Counts the builds of this version from 0. */
  builds: number;
}

const lines = (patches: State["patches"], write: (name: string, data: string) => string) =>
  patches.map(([name, data]) => write(name, data)).join("");

/** Each format's recipe as a maintainer would write it, and the folder of its patches. */
export const SAMPLES: Record<string, [string, (state: State) => Record<string, string>]> = {
  vcpkg: [
    "ports/lib",
    ({ url, version, archive, patches, builds }) => ({
      "ports/lib/vcpkg.json": `{\n  "name": "lib",\n  "version": "${version}",\n${builds ? `  "port-version": ${builds},\n` : ""}  "dependencies": [{ "name": "z", "version>=": "1.4.0" }]\n}\n`,
      "ports/lib/portfile.cmake": `vcpkg_download_distfile(ARCHIVE\n    URLS "${url}/lib-\${VERSION}.tar.gz"\n    FILENAME "lib-\${VERSION}.tar.gz"\n    SHA512 ${hash("sha512", archive)}\n)\nvcpkg_extract_source_archive(SOURCE_PATH\n    ARCHIVE "\${ARCHIVE}"\n${patches.length > 0 ? "    PATCHES\n" : ""}${lines(patches, (name) => `        ${name}\n`)})\n`,
    }),
  ],
  "vcpkg with CONTROL": [
    "ports/lib",
    ({ url, version, archive, patches, builds }) => ({
      "ports/lib/CONTROL": `Source: lib\nVersion: ${version}\n${builds ? `Port-Version: ${builds}\n` : ""}Description: since 1.4.0\n`,
      "ports/lib/portfile.cmake": `vcpkg_download_distfile(ARCHIVE URLS "${url}/lib-${version}.tar.gz" FILENAME "lib-${version}.tar.gz" SHA512 ${hash("sha512", archive)})\nvcpkg_extract_source_archive_ex(OUT_SOURCE_PATH SOURCE_PATH ARCHIVE \${ARCHIVE}${patches.length > 0 ? " PATCHES" : ""}${lines(patches, (name) => ` ${name}`)})\n`,
    }),
  ],
  Buildroot: [
    "package/lib",
    ({ url, version, archive }) => ({
      "package/lib/lib.mk": `LIB_VERSION_MAJOR = ${version.slice(0, 3)}\nLIB_VERSION = $(LIB_VERSION_MAJOR)${version.slice(3)}\nLIB_SITE = ${url}\n\n$(eval $(generic-package))\n`,
      "package/lib/lib.hash": `# Locally computed\n${["md5", "sha256"].map((name) => `${name}  ${hash(name, archive)}  lib-${version}.tar.gz\n`).join("")}sha256  ${"1".repeat(64)}  COPYING\n`,
    }),
  ],
  OpenWrt: [
    "libs/lib/patches",
    ({ url, version, archive, builds }) => ({
      "libs/lib/Makefile": `include $(TOPDIR)/rules.mk\n\nPKG_NAME:=lib\nPKG_VERSION:=${version}\nPKG_RELEASE:=${builds + 1}\nPKG_SOURCE:=$(PKG_NAME)-$(PKG_VERSION).tar.gz\nPKG_SOURCE_URL:=${url}/\nPKG_HASH:=${hash("sha256", archive)}\n`,
    }),
  ],
  BitBake: [
    "recipes-support/lib/lib",
    ({ url, version, archive, patches, builds }) => ({
      [`recipes-support/lib/lib_${version}.bb`]: `${builds ? `PR = "r${builds}"\n` : ""}SRC_URI = "${url}/\${BP}.tar.gz \\\n           file://run-ptest \\\n${lines(patches, (name) => `           file://${name} \\\n`)}           "\nSRC_URI[sha256sum] = "${hash("sha256", archive)}"\n`,
    }),
  ],
  RPM: [
    "lib",
    ({ url, version, patches, builds }) => ({
      "lib/lib.spec": `Name: lib\nVersion: ${version}\nRelease: ${builds + 1}%{?dist}\nURL: ${url}\nSource: %{url}/%{name}-%{version}.tar.gz\n${lines(patches, (name) => `Patch: ${name}\n`)}\n%prep\n%autosetup -p1\n\n%changelog\n- Update to 1.4.0\n`,
    }),
  ],
  APKBUILD: [
    "main/lib",
    ({ url, version, archive, patches, builds }) => ({
      "main/lib/APKBUILD": `pkgname=lib\npkgver=${version}\npkgrel=${builds}\nsource="${url}/lib-$pkgver.tar.gz\n\tlib.initd\n${lines(patches, (name) => `\t${name}\n`)}\t"\n\nbuild() {\n\tsource=1\n}\n\nsha512sums="\n${lines([[`lib-${version}.tar.gz`, archive], ["lib.initd", ""], ...patches], (name, data) => `${hash("sha512", data)}  ${name}\n`)}"\n`,
    }),
  ],
  PKGBUILD: [
    "lib",
    ({ url, version, archive, patches, builds }) => ({
      "lib/PKGBUILD": `pkgname=lib\npkgver=${version}\npkgrel=${builds + 1}\nsource=("${url}/$pkgname-$pkgver.tar.gz"{,.sig}\n        "lib.service"${lines(patches, (name) => `\n        "${name}"`)})\nb2sums=('${hash("blake2b512", archive)}'\n        'SKIP'\n        'SKIP'${lines(patches, (_, data) => `\n        '${hash("blake2b512", data)}'`)})\n\nprepare() {\n  cd "$pkgname-$pkgver"\n${lines(patches, (name) => `  patch -Np1 -i ../${name}\n`)}}\n`,
    }),
  ],
  Meson: [
    "subprojects/packagefiles/lib",
    ({ url, version, archive, patches }) => ({
      "subprojects/lib.wrap": `[wrap-file]\ndirectory = lib-${version}\nsource_url = ${url}/lib-${version}.tar.gz\nsource_filename = lib-${version}.tar.gz\nsource_hash = ${hash("sha256", archive)}\n${patches.length > 0 ? `diff_files = ${patches.map(([name]) => `lib/${name}`).join(", ")}\n` : ""}\n[provide]\nlib = lib_dep\n`,
    }),
  ],
};

export function filesOf(format: string, state: State): Record<string, string> {
  const [folder, write] = SAMPLES[format];
  return { ...write(state), ...Object.fromEntries(state.patches.map(([name, data]) => [`${folder}/${name}`, data])) };
}

export const inMemory = (all: Record<string, string>) => ({
  read: (path: string) => (Object.hasOwn(all, path) ? all[path] : undefined),
  list: (folder: string) =>
    Object.keys(all).flatMap((path) => (posix.dirname(path) === folder ? posix.basename(path) : [])),
});

/** The first recipe among some files. */
export function recipeIn(all: Record<string, string>) {
  const files = inMemory(all);
  return readRecipe(Object.keys(all).flatMap((path) => recipesIn(path, files))[0], files);
}
