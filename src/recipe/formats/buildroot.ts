import { posix } from "node:path";
import type { Bytes } from "../../base/bytes.js";
import type { Format, Origin, Sum } from "../model.js";
import {
  ARCHIVE_NAME,
  archiveAt,
  folderQueue,
  gitAt,
  KEEPS_TOP_FOLDER,
  mustOpen,
  open,
  refuse,
  startOf,
} from "../reading.js";
import { Makefile } from "../syntax/make.js";
import {
  group,
  join,
  known,
  matchesIn,
  type Place,
  type Source,
  textOf,
  unread,
  type Value,
  words,
  written,
} from "../value.js";

/** A package: `NAME/NAME.mk`, with its checksums in `NAME.hash`. Buildroot applies `*.patch` by name. */
export const buildroot: Format = {
  name: "Buildroot",
  namesIn(path) {
    const name = path.endsWith(".mk") ? posix.basename(path, ".mk") : undefined;
    return name !== undefined && name === path.split("/").at(-2) ? [name] : [];
  },
  isOwn: (path, files) => /\$\(eval \$\([\w-]*(package|module)\)/.test(files.read(path) ?? ""),
  // Older releases of Buildroot allow fuzz.
  fuzzIn: (files) => (files.read("support/scripts/apply-patches.sh")?.includes("-F0") === false ? 2 : 0),
  read({ file, package: name }, files) {
    const folder = posix.dirname(file);
    const source = mustOpen(files, file);
    const make = new Makefile(source, MIRRORS, MACROS);
    const prefix = name.toUpperCase().replace(/[-.]/g, "_");
    const variable = (key: string): string =>
      make.placeOf(`${prefix}_${key}`) ? `${prefix}_${key}` : `HOST_${prefix}_${key}`;
    const get = (key: string): Value | undefined => make.get(variable(key));
    const [version, site] = [get("VERSION"), get("SITE")];
    if (!version || !site)
      throw unread(startOf(source), `the file does not set ${prefix}_${version ? "SITE" : "VERSION"}`);
    if (get("PATCH")?.length) throw unread(make.placeOf(variable("PATCH")), "the package downloads patches");
    for (const key of ["EXTRACT_CMDS", "STRIP_COMPONENTS"])
      if (get(key)) throw unread(make.placeOf(variable(key)), KEEPS_TOP_FOLDER);
    refuse(source, /^[^#\n]*\$\(APPLY_PATCHES\)/m, "a hook applies more patches");

    const method = get("SITE_METHOD") ? known(get("SITE_METHOD") ?? []) : /^(\w+):/.exec(known(site))?.[1];
    if (!method) throw unread(site, "the site is no URL");
    if (!/^(git|https?|ftp|wget)$/.test(method)) throw unread(site, `the source is fetched by ${method}`);
    // Buildroot packs these archives itself, and ends their names with the version of its own method.
    const isPacked = method === "git" || /\$\((host-)?(cargo|golang)-package\)/.test(source.text);
    const stem = join(`${name}-`, version);
    const fileName = get("SOURCE") ?? join(stem, ".tar.gz");
    const origin: Origin =
      method === "git"
        ? { ...gitAt(known(site), version), submodules: textOf(get("GIT_SUBMODULES") ?? []) === "YES" }
        : archiveAt(join(group(site, /^(.*[^/])/d) ?? site, "/", fileName));

    const own = `${folder}/${known(version).replaceAll("/", "_")}`;
    const versionedFiles = files.list(own).map((one) => `${own}/${one}`);
    const home = versionedFiles.length > 0 ? own : folder;
    const hashes = open(files, `${home}/${name}.hash`) ?? open(files, `${folder}/${name}.hash`);
    const extras = words(get("EXTRA_DOWNLOADS") ?? []);
    const lines = archiveLines(hashes, known(fileName), extras);
    if (isPacked && !get("SOURCE"))
      origin.fileName =
        known(stem).replaceAll("/", "_") +
        (/(-(git|cargo|go|br)\d+)*\.tar\.gz$/.exec(textOf(lines[0]?.fileName ?? []))?.[0] ?? ".tar.gz");
    else origin.fileName = known(fileName);

    return {
      ...{ origin, version, versionedFiles, others: extras, folder, home },
      versionedFolders: [own],
      mentions: lines.map(({ comment }) => comment),
      ...folderQueue(files, home, (one) => one.endsWith(".patch")),
      sums: lines.map((line) => ({ ...line, madeBy: isPacked ? `make ${name}-source` : undefined })),
      licences: () => {
        const names = words(get("LICENSE_FILES") ?? []).map(textOf);
        return hashLines(hashes).flatMap(({ algorithm, value, fileName }) =>
          names.includes(textOf(fileName)) ? { path: textOf(fileName), algorithm, value } : [],
        );
      },
      fuzz: 0,
    };
  },
};

/** The defaults of Buildroot's configuration. */
const MIRRORS = {
  BR2_GNU_MIRROR: "https://ftpmirror.gnu.org",
  BR2_KERNEL_MIRROR: "https://cdn.kernel.org/pub",
  BR2_CPAN_MIRROR: "https://cpan.metacpan.org",
};

const MACROS = {
  github: (user: Value = [], repo: Value = [], revision: Value = []): Value =>
    join("https://github.com/", user, "/", repo, "/archive/", revision),
  gitlab: (user: Value = [], repo: Value = [], revision: Value = []): Value =>
    join("https://gitlab.com/", user, "/", repo, "/-/archive/", revision),
};

type HashLine = Sum & { fileName: Value; comment: Value };

function hashLines(hashes: Source | undefined): HashLine[] {
  const pattern = /^(?:(#.*)\r?\n)?(md5|sha1|sha224|sha256|sha384|sha512)[ \t]+(\w+)[ \t]+(\S+)/dgm;
  return (hashes ? (matchesIn(hashes, pattern) as [Place, Place, Place, Place, Place][]) : []).map(
    ([, comment, algorithm, hex, name]) => ({
      ...{ algorithm: textOf(written(algorithm)), value: written(hex) },
      ...{ fileName: written(name), comment: written(comment) },
    }),
  );
}

/** The lines for the archive. If its name has changed without them, they are those of the only archive that is listed. */
function archiveLines(hashes: Source | undefined, fileName: Bytes, extras: Value[]): HashLine[] {
  const lines = hashLines(hashes);
  const named = lines.filter((line) => textOf(line.fileName) === fileName);
  const archives = lines.filter(
    (line) =>
      ARCHIVE_NAME.test(textOf(line.fileName)) &&
      !extras.some((extra) => textOf(extra).endsWith(textOf(line.fileName))),
  );
  return named.length > 0 || new Set(archives.map((line) => textOf(line.fileName))).size > 1 ? named : archives;
}
