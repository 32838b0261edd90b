import { posix } from "node:path";
import type { Format } from "../model.js";
import { archiveAt, commonFolder, gitAt, itemOf, mustOpen, nameFrom, startOf } from "../reading.js";
import {
  group,
  join,
  known,
  matchesIn,
  type Place,
  textOf,
  trim,
  unread,
  type Value,
  words,
  written,
} from "../value.js";

/** A wrap file, with its `diff_files` in `packagefiles/`. Meson runs `patch -l -p1`. */
export const meson: Format = {
  name: "Meson",
  namesIn: (path) => (path.endsWith(".wrap") ? [posix.basename(path, ".wrap")] : []),
  isOwn: (path, files) => files.read(path)?.includes("[wrap-") === true,
  read({ file, package: name }, files) {
    const source = mustOpen(files, file);
    const base = posix.join(posix.dirname(file), "packagefiles");
    const [first, second] = matchesIn(source, /^\[(.*)\]/dgm);
    const kind = textOf(written(first?.[1] ?? startOf(source)));
    // A value goes on in lines that are indented.
    const entries = (
      matchesIn(source, /^([\w-]+)[ \t]*[=:][ \t]*(.*(?:\r?\n[ \t]+\S.*)*)/dgm) as [Place, Place, Place][]
    ).filter(([line]) => line.start < (second?.[0]?.start ?? source.text.length));
    const entry = (key: string): [Place, Place, Place] | undefined =>
      entries.find(([, one]) => textOf(written(one)) === key);
    const get = (key: string): Value | undefined => entry(key) && trim(written(entry(key)?.[2] as Place));
    const [url, fileName, repo, revision, hash] = [
      "source_url",
      "source_filename",
      "url",
      "revision",
      "source_hash",
    ].map(get);
    const address = url ?? (fileName && join(`${base}/`, fileName));
    const origin =
      kind === "wrap-file" && address
        ? archiveAt(address, textOf(fileName ?? address))
        : kind === "wrap-git" &&
          repo &&
          revision && { ...gitAt(known(repo), revision), submodules: textOf(get("clone-recursive") ?? []) === "true" };
    if (!origin) throw unread(first?.[0] ?? startOf(source), "this is no [wrap-file] or [wrap-git] with a source");

    const heading = entry("diff_files")?.[0];
    const items = words(get("diff_files") ?? [], /[^,\s]+/g).map((word) => ({ ...itemOf(base, word), heading }));
    const mentions = [get("directory"), fileName, url, get("source_fallback_url"), revision];
    const overlay = get("patch_url") ?? get("patch_filename");
    return {
      ...{ origin, mentions },
      version: origin.commit
        ? undefined
        : mentions
            .map((value) =>
              group(
                value,
                /(?:^|[-_v])(\d+(?:\.\d+)+(?:[a-z]\w*|-(?:rc|alpha|beta)\d*)?|\d{4,})(?:\.tar\.\w+|\.tgz|\.zip)?$/d,
              ),
            )
            .find(Boolean),
      others: overlay ? [overlay] : [],
      folder: commonFolder(
        items.map(({ path }) => path),
        `${base}/${name}`,
      ),
      patches: items,
      listings: [
        {
          items,
          separator: ", ",
          anchor: entries.at(-1)?.[0],
          opening: "diff_files = ",
          spell: ({ path }) => nameFrom(base, path),
        },
      ],
      sums: hash ? [{ algorithm: "sha256", value: hash }] : [],
      fuzz: 2,
      whitespace: "ignore",
    };
  },
};
