import { posix } from "node:path";
import type { Bytes } from "../../base/bytes.js";
import type { Format, Origin, Sum } from "../model.js";
import {
  archiveAt,
  folderQueue,
  gitAt,
  KEEPS_TOP_FOLDER,
  mustOpen,
  namedByFolder,
  refuse,
  startOf,
} from "../reading.js";
import { Makefile } from "../syntax/make.js";
import { fixed, group, join, known, slice, textOf, unread, type Value, words } from "../value.js";

/** A package: a `Makefile` that includes OpenWrt's rules. Every file in `patches/` is applied, by name. */
export const openwrt: Format = {
  name: "OpenWrt",
  namesIn: (path, files) =>
    namedByFolder(path, "Makefile", () => /^PKG_NAME *:?= *([\w.+-]+)/m.exec(files.read(path) ?? "")?.[1]),
  isOwn: (path, files) => /^include[ \t]+\$\(TOPDIR\)\/rules\.mk/m.test(files.read(path) ?? ""),
  read({ file, package: name }, files) {
    const source = mustOpen(files, file);
    const make = new Makefile(source);
    if (make.placeOf("PATCH_DIR")) throw unread(make.placeOf("PATCH_DIR"), "the package chooses its own patch folder");
    for (const key of ["PKG_UNPACK", "TAR_CMD", "TAR_OPTIONS"]) {
      const isUsual = /--strip-components[= ]1\b/.test(textOf(make.get(key) ?? []));
      if (make.placeOf(key) && !isUsual) throw unread(make.placeOf(key), KEEPS_TOP_FOLDER);
    }
    refuse(
      source,
      /^define Build\/Patch\b|^[^#\n]*\$\(call PatchDir\b/m,
      "the package applies patches in a way of its own",
    );

    const origin = originOf(make);
    const sumOf = (key: string, madeBy?: string): Sum[] => {
      const value = group(make.get(key), /^([0-9a-fA-F]{64}|[0-9a-fA-F]{32})$/d);
      if (!value) known(make.get(key) ?? []);
      return value ? [{ algorithm: textOf(value).length === 32 ? "md5" : "sha256", value, madeBy }] : [];
    };
    const command = `make package/${name}/download PKG_MIRROR_HASH=skip && make package/${name}/check FIXUP=1`;
    const release = group(make.get("PKG_RELEASE"), /^(\d+)$/d);
    const folder = posix.join(posix.dirname(file), "patches");
    const [version, date] = [make.get("PKG_VERSION"), make.get("PKG_SOURCE_DATE")];
    const isDay = (value: Value | undefined): boolean => /^\d{4}-\d\d-\d\d$/.test(textOf(value ?? []));
    return {
      origin,
      ...(origin.commit && !date && isDay(version)
        ? { date: version }
        : { version: ownVersion(version, make), date: isDay(date) ? date : undefined }),
      counter: release && { value: release, reset: "1" },
      mentions: ["PKG_SOURCE", "PKG_SOURCE_URL", "PKG_SOURCE_SUBDIR", "PKG_BUILD_DIR"].map((key) => make.get(key)),
      others: make.downloads(),
      folder,
      ...folderQueue(files, folder, () => true),
      sums: origin.address ? [...sumOf("PKG_HASH"), ...sumOf("PKG_MD5SUM")] : sumOf("PKG_MIRROR_HASH", command),
      fuzz: 2,
    };
  },
};

/** Where the package's version is computed from upstream's, the one that is written down. */
function ownVersion(version: Value | undefined, make: Makefile): Value | undefined {
  if (!version || version.some(({ place }) => place)) return version;
  const line = make.placeOf("PKG_VERSION");
  const [first, ...more] = line ? [...line.source.text.slice(line.start, line.end).matchAll(/\$\((\w+)\)/g)] : [];
  return (first && more.length === 0 && make.get(first[1] ?? "")) || version;
}

/** The first server of each group that `scripts/projectsmirrors.json` names. */
const MIRRORS = new Map<Bytes, Bytes>([
  ["@SF", "https://downloads.sourceforge.net"],
  ["@GNU", "https://ftpmirror.gnu.org"],
  ["@KERNEL", "https://cdn.kernel.org/pub"],
  ["@GNOME", "https://download.gnome.org/sources"],
  ["@APACHE", "https://archive.apache.org/dist"],
  ["@DEBIAN", "https://ftp.debian.org/debian"],
  ["@SAVANNAH", "https://download.savannah.nongnu.org/releases"],
]);

function originOf(make: Makefile): Origin {
  const version = make.get("PKG_VERSION") ?? [];
  const [url] = words(make.get("PKG_SOURCE_URL") ?? []);
  const pypi = make.get("PYPI_NAME");
  if (pypi && !url) {
    const name =
      make.get("PKG_SOURCE") ??
      join(make.get("PYPI_SOURCE_NAME") ?? pypi, "-", version, ".", make.get("PYPI_SOURCE_EXT") ?? "tar.gz");
    return archiveAt(join(`https://files.pythonhosted.org/packages/source/${known(pypi).charAt(0)}/`, pypi, "/", name));
  }
  const [cpan, author] = [make.get("METACPAN_NAME"), known(make.get("METACPAN_AUTHOR") ?? [])];
  if (cpan && author) {
    const name = join(
      make.get("METACPAN_SOURCE_NAME") ?? cpan,
      "-",
      version,
      ".",
      make.get("METACPAN_SOURCE_EXT") ?? "tar.gz",
    );
    return archiveAt(
      join(`https://cpan.metacpan.org/authors/id/${author.slice(0, 1)}/${author.slice(0, 2)}/${author}/`, name),
    );
  }
  if (!url) throw unread(startOf(make.source), "the file does not set PKG_SOURCE_URL");
  const method = known(make.get("PKG_SOURCE_PROTO") ?? fixed(textOf(url).startsWith("git://") ? "git" : "default"));
  const revision = make.get("PKG_SOURCE_VERSION");
  if (method === "git" && revision)
    return { ...gitAt(known(url), revision), submodules: textOf(make.get("PKG_SOURCE_SUBMODULES") ?? []) !== "skip" };
  if (method !== "default") throw unread(make.placeOf("PKG_SOURCE_PROTO"), `the source is fetched by ${method}`);
  const name = make.get("PKG_SOURCE_URL_FILE") ?? make.get("PKG_SOURCE");
  if (!name) throw unread(url, "the file does not set PKG_SOURCE");
  const alias = /^@\w+/.exec(known(url))?.[0];
  if (alias && !MIRRORS.has(alias)) throw unread(url, `patchq does not know the servers of ${alias}`);
  const site = alias ? join(MIRRORS.get(alias) ?? "", slice(url, alias.length)) : url;
  return archiveAt(join(group(site, /^(.*[^/])/d) ?? site, "/", name));
}
