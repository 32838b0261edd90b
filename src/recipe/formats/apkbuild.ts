import { posix } from "node:path";
import { digestOf } from "../digest.js";
import type { Format, Item, Listing, Sum } from "../model.js";
import {
  ARCHIVE_NAME,
  archiveAt,
  itemOf,
  KEEPS_TOP_FOLDER,
  mustOpen,
  namedByFolder,
  nameFrom,
  startOf,
} from "../reading.js";
import { Script } from "../syntax/shell.js";
import { group, known, spanOf, textOf, unread, type Value, words, written } from "../value.js";

/** Alpine's `APKBUILD`. abuild applies each `*.patch` in `source`, and keeps a checksum for every file. */
export const apkbuild: Format = {
  name: "APKBUILD",
  namesIn: (path, files) =>
    namedByFolder(path, "APKBUILD", () => /^pkgname="?([\w.+-]+)/m.exec(files.read(path) ?? "")?.[1]),
  versions: /^\d[^-]*$/,
  read({ file }, files) {
    const folder = posix.dirname(file);
    const script = new Script(mustOpen(files, file), { srcdir: "/src" });
    const sources = words(script.get("source") ?? []);
    for (const word of sources) known(word);
    const [main, ...others] = sources.filter((word) => textOf(word).includes("://") && !isPatch(word));
    if (!main || !ARCHIVE_NAME.test(fileNameOf(main)))
      throw unread(main ?? startOf(script.source), "`source` names no archive that patchq reads");
    const items = sources.filter(isPatch).map((word) => itemOf(folder, addressOf(word), word));
    const prepare = script.functions.get("prepare");
    const steps = prepare ? textOf(written(prepare)) : "default_prepare";
    if (!/^\s*default_prepare\b/m.test(steps) || /^[^#\n]*\b(patch|git apply) /m.test(steps))
      throw unread(prepare, "prepare() applies patches in a way of its own");
    const options = known(script.get("patch_args") ?? []) || "-p1";
    const strip = Number(/^-p ?(\d+)$/.exec(options)?.[1] ?? Number.NaN);
    if (Number.isNaN(strip)) throw unread(script.get("patch_args"), "patch_args holds more than a strip level");
    const builddir = script.get("builddir");
    const [, top, ...below] = (builddir ? known(builddir) : "/src/top").split("/").filter(Boolean);
    if (!top) throw unread(builddir, KEEPS_TOP_FOLDER);

    const listings: Listing[] = [
      { items, separator: " ", spell: ({ path }) => nameFrom(folder, path), anchor: spanOf(sources.at(-1) ?? []) },
    ];
    const sums: Sum[] = [];
    for (const algorithm of ["md5", "sha256", "sha512"]) {
      const rows = words(script.get(`${algorithm}sums`) ?? [], /[^\r\n]+/g).filter((row) => textOf(row).trim() !== "");
      const lines: Item[] = [];
      for (const [index, row] of rows.entries()) {
        const [value = [], name = []] = words(row);
        const patch = items.find(({ path }) => posix.basename(path) === textOf(name))?.path;
        if (patch) lines.push({ ...itemOf(folder, name, row), path: patch });
        if (patch || index === sources.indexOf(main))
          sums.push({ algorithm, value, patch, fileName: patch ? undefined : name });
      }
      if (rows.length > 0)
        listings.push({
          items: lines,
          spell: ({ path, data }) => `${digestOf(algorithm, data)}  ${nameFrom(posix.dirname(path), path)}`,
          anchor: spanOf(rows.at(-1) ?? []),
        });
    }
    const release = group(script.get("pkgrel"), /^(\d+)$/d);
    return {
      origin: archiveAt(addressOf(main), fileNameOf(main)),
      version: script.get("pkgver"),
      counter: release && { value: release, reset: "0" },
      mentions: [main, builddir],
      ...{ others, folder, listings, sums },
      patches: items.map((item) => ({ ...item, strip })),
      fuzz: 2,
      subdir: below.join("/") || undefined,
    };
  },
};

/** A source may be written `NAME::ADDRESS`. */
export function addressOf(word: Value): Value {
  return group(word, /::(.*)/d) ?? word;
}

export function fileNameOf(word: Value): string {
  return posix.basename(textOf(word).split("::")[0] ?? "");
}

function isPatch(word: Value): boolean {
  return /\.patch(\.gz|\.xz)?$/.test(fileNameOf(word));
}
