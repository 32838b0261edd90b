import { posix } from "node:path";
import { type Bytes, fromText, toText } from "../../base/bytes.js";
import type { Format, Item, Licence, Origin, RecipeFiles, Sum } from "../model.js";
import {
  ARCHIVE_NAME,
  archiveAt,
  commonFolder,
  exists,
  gitAt,
  itemOf,
  KEEPS_TOP_FOLDER,
  mustOpen,
  nameFrom,
  PATCH_NAME,
  startOf,
} from "../reading.js";
import { Datastore, gnomeSeries } from "../syntax/bitbake.js";
import {
  fixed,
  group,
  join,
  known,
  occurrences,
  type Place,
  spanOf,
  textOf,
  trim,
  unread,
  type Value,
  words,
  written,
} from "../value.js";
import { appendsOf } from "./bitbake-appends.js";

/** A recipe: `NAME_VERSION.bb`, with the files that it includes. BitBake applies the patches in `SRC_URI` with quilt. */
export const bitbake: Format = {
  name: "BitBake",
  namesIn: (path) => /([^/_]+)(?:_[^/]*)?\.bb(?:append)?$/.exec(path)?.slice(1) ?? [],
  versions: /^[^_]+$/,
  read(at, files) {
    const { file, package: name } = at;
    const source = mustOpen(files, file);
    if (file.endsWith("append")) throw unread(startOf(source), "this file adds to a recipe that is elsewhere");
    const folder = posix.dirname(file);
    const named = /_([^/_]*)[^/]*\.bb$/.exec(posix.basename(file))?.[1];
    const data = new Datastore(source, files, defaultsFor(name, named ?? "1.0", folder, startOf(source)));
    const changer = data.functions.find((place) =>
      /(set|append|prepend)Var\(['"]SRC_URI|^(python )?do_(patch|unpack) *\(/.test(textOf(written(place))),
    );
    if (changer) throw unread(changer, "a function changes how the source is fetched or patched");

    const uris = urisOf(data).map(parseUri);
    const remote = uris.filter(
      (uri) => !uri.isPatch && !/^(file|crate|npm|npmsw|gomod|gomodgit):/.test(textOf(uri.url)),
    );
    const [main, ...others] = remote;
    if (!main) throw unread(startOf(source), "SRC_URI names no source to download");
    const vague = others.find(({ url }) => url.some(({ doubt }) => doubt) && !/^\w+:\/\//.test(textOf(url)));
    if (vague) known(vague.url);
    const origin = originOf(main, data);
    const whole = data.get("PV") ?? [];
    const version = group(whole, /^(\d.*?)(?:\+git.*)?$/d);

    const search = searchPath(data, folder);
    const listed = uris.filter(({ isPatch }) => isPatch);
    const items = listed.map((uri) => patchItem(uri, search, files, data));
    const home = items.at(-1)?.base ?? search.find((one) => files.list(one).length > 0) ?? posix.join(folder, name);
    const paths = items.map(({ path }) => path);
    const { appends, outdated } = appendsOf(at, files, paths);
    const spelled = textOf(version ?? []);
    const versionedFolders = search.filter((one) => occurrences(posix.basename(one), spelled).length > 0);
    const local = uris.flatMap(({ url }) => /^file:\/\/(\w.*)/.exec(toText(textOf(url)))?.[1] ?? []);
    const inFolders = versionedFolders.flatMap((one) =>
      [...files.list(one), ...local].map((below) => posix.join(one, below)).filter((path) => exists(files, path)),
    );
    const stem = `${name}_${named}`;
    const inName = [file, `${folder}/${stem}.inc`, ...appends].filter(
      (path) => named === spelled && posix.parse(path).name === stem && exists(files, path),
    );
    const release = data.assignments.get("PR")?.find(({ statement }) => statement.source === source);
    const patchdirs = new Set(listed.map(({ options }) => known(options.get("patchdir") ?? fixed("."))));
    if (patchdirs.size > 1)
      throw unread(
        listed.find(({ options }) => options.has("patchdir"))?.word,
        "the patches are applied in different folders",
      );
    const [patchdir = "."] = patchdirs;
    // The queue's folder must stay the same when the version changes.
    const steady = versionedFolders.includes(home) ? home : `${home}/.`;
    return {
      ...{ origin, version, home, versionedFolders, outdated },
      versionedFiles: [...new Set([...inName.map((path) => posix.normalize(path)), ...inFolders])],
      mentions: [data.get("S"), data.get("FILESEXTRAPATHS"), main.options.get("downloadfilename")],
      others: others.map(({ word }) => word),
      counter: release && {
        value: written(release.place),
        reset: {
          ...release.statement,
          end: source.text.indexOf("\n", release.statement.end) + 1 || release.statement.end,
        },
      },
      folder: commonFolder([...paths, steady], home),
      patches: items,
      listings: [
        {
          ...{ items, separator: " ", continuation: " \\" },
          spell: ({ path, strip = 1 }) =>
            `file://${nameFrom(home, path)}${strip === 1 ? "" : `;striplevel=${strip}`}${patchdir === "." ? "" : `;patchdir=${patchdir}`}`,
          anchor: uris
            .map(({ word }) => (word.some(({ when }) => when) ? undefined : spanOf(word)))
            .findLast((place) => place?.end),
        },
      ],
      sums: sumsOf(main, data),
      licences: () => (patchdir === "." ? licencesOf(data) : []),
      fuzz: 2,
      subdir: subdirOf(data, main, patchdir),
    };
  },
};

interface Uri {
  word: Value;
  url: Value;
  options: Map<Bytes, Value>;
  isPatch: boolean;
}

/** From bitbake.conf of OpenEmbedded-Core. */
const CONFIGURATION = new Map<string, Bytes>([
  ["APACHE_MIRROR", "https://archive.apache.org/dist"],
  ["CPAN_MIRROR", "https://search.cpan.org/CPAN"],
  ["DEBIAN_MIRROR", "http://ftp.debian.org/debian/pool"],
  ["GNOME_MIRROR", "https://download.gnome.org/sources"],
  ["GNU_MIRROR", "https://ftp.gnu.org/gnu"],
  ["GNUPG_MIRROR", "https://www.gnupg.org/ftp/gcrypt"],
  ["KERNELORG_MIRROR", "https://cdn.kernel.org/pub"],
  ["SAVANNAH_GNU_MIRROR", "https://download.savannah.gnu.org/releases"],
  ["SAVANNAH_NONGNU_MIRROR", "https://download.savannah.nongnu.org/releases"],
  ["SOURCEFORGE_MIRROR", "https://downloads.sourceforge.net"],
  ["XORG_MIRROR", "https://www.x.org/releases"],
  ["SRCPV", "AUTOINC"],
  ["WORKDIR", "/work"],
  ["UNPACKDIR", "/work"],
  ["BB_GIT_DEFAULT_DESTSUFFIX", "git"],
  ["PYPI_PACKAGE_EXT", "tar.gz"],
]);

function defaultsFor(
  name: string,
  version: string,
  folder: string,
  site: Place,
): (key: string, data: Datastore) => Value | undefined {
  return (key, data) => {
    const get = (other: string): Value => data.get(other) ?? [];
    const has = (one: string): boolean => data.classes.has(one);
    const isGnome = has("gnomebase") || has("gnome");
    switch (key) {
      case "PN":
        return fixed(fromText(name));
      case "PV":
        return fixed(fromText(version));
      case "BPN":
        return fixed(textOf(get("PN")).replace(/^nativesdk-|-(native|cross)$/, ""));
      case "BP":
      case "P":
        return join(get(`${key}N`), "-", get("PV"));
      case "THISDIR":
      case "FILE_DIRNAME":
        return fixed(fromText(folder));
      case "PYPI_PACKAGE":
        return fixed(textOf(get("BPN")).replace(/^python3?-/, ""));
      case "GNOMEBN":
        return get("BPN");
      case "GITHUB_BASE_URI":
        return has("github-releases")
          ? join("https://github.com/", get("BPN"), "/", get("BPN"), "/releases/")
          : undefined;
      case "SRC_URI": {
        if (!isGnome) return undefined;
        const series = gnomeSeries(site, get("PV"));
        const archive = join(get("GNOMEBN"), "-", get("PV"), ".tar.", data.get("GNOME_COMPRESS_TYPE") ?? "xz");
        return join(get("GNOME_MIRROR"), "/", get("GNOMEBN"), "/", series, "/", archive, ";name=archive");
      }
      default:
        return CONFIGURATION.has(key) ? fixed(CONFIGURATION.get(key) ?? "") : undefined;
    }
  };
}

function urisOf(data: Datastore): Value[] {
  const get = (name: string): Value => data.get(name) ?? [];
  if (!data.classes.has("pypi")) return words(get("SRC_URI"));
  const name = get("PYPI_PACKAGE");
  const usual = join(
    `https://files.pythonhosted.org/packages/source/${known(name).charAt(0)}/`,
    name,
    "/",
    name,
    "-",
    get("PV"),
    ".",
    get("PYPI_PACKAGE_EXT"),
  );
  return words(join(data.get("PYPI_SRC_URI") ?? usual, " ", get("SRC_URI")));
}

function parseUri(word: Value): Uri {
  const [url = [], ...rest] = words(word, /[^;]+/g);
  const options = new Map(rest.map((option) => [textOf(option).split("=")[0] ?? "", group(option, /=(.*)/d) ?? []]));
  const apply = options.get("apply");
  return {
    word,
    url,
    options,
    isPatch: apply ? /^(y|yes|1|true)$/i.test(textOf(apply)) : PATCH_NAME.test(textOf(url)),
  };
}

function originOf({ url, options, word }: Uri, data: Datastore): Origin {
  const [, scheme, rest] = /^(\w+):\/\/(.*)/.exec(known(url)) ?? [];
  if (scheme === "git" || scheme === "gitsm") {
    const name = options.get("name");
    const revision = options.get("rev") ?? (name && data.get(`SRCREV_${known(name)}`)) ?? data.get("SRCREV");
    const repo = `${known(options.get("protocol") ?? fixed("git"))}://${rest}`;
    const commit = revision && gitAt(repo, revision).commit;
    if (!commit && (revision || !options.has("tag"))) throw unread(revision ?? word, "SRCREV names no commit");
    const branch = options.get("branch");
    const isBound = textOf(options.get("nobranch") ?? []) !== "1";
    return {
      ...{ repo, commit, tag: options.get("tag"), submodules: scheme === "gitsm" },
      branch: branch && known(branch),
      branchOption: isBound ? words(word, /[^;]+/g).find((one) => textOf(one).startsWith("branch=")) : undefined,
    };
  }
  if (!/^(https?|ftp)$/.test(scheme ?? "")) throw unread(word, `the source is fetched by ${scheme}`);
  if (options.has("unpack") || !ARCHIVE_NAME.test(textOf(options.get("downloadfilename") ?? url)))
    throw unread(word, "the source is no archive that patchq reads");
  return archiveAt(url);
}

function sumsOf({ options }: Uri, data: Datastore): Sum[] {
  const name = options.get("name");
  return ["md5", "sha1", "sha256", "sha384", "sha512"].flatMap((algorithm) => {
    const value =
      options.get(`${algorithm}sum`) ?? data.get(`SRC_URI[${name ? `${known(name)}.` : ""}${algorithm}sum]`);
    return value ? [{ algorithm, value }] : [];
  });
}

/** Those inside the source. A common licence has a path outside it. */
function licencesOf(data: Datastore): Licence[] {
  return words(data.get("LIC_FILES_CHKSUM") ?? [])
    .map(parseUri)
    .flatMap(({ word, url, options }) => {
      const [path, value] = [/^file:\/\/(\w.*)/.exec(textOf(url))?.[1], options.get("md5")];
      const [first, last] = ["beginline", "endline"].map((key) => Number(textOf(options.get(key) ?? [])) || undefined);
      const isKnown = word.every(({ doubt, when }) => !doubt && !when);
      return path && value && isKnown ? { path, algorithm: "md5", value, lines: [first ?? 1, last] } : [];
    });
}

function searchPath(data: Datastore, folder: string): string[] {
  const extra = toText(known(data.get("FILESEXTRAPATHS") ?? []))
    .split(":")
    .filter(Boolean);
  const usual = [known(data.get("BP") ?? []), known(data.get("BPN") ?? []), "files"].map(
    (name) => `${folder}/${toText(name)}`,
  );
  return [...extra, ...usual].map((path) => posix.join(path, "."));
}

function patchItem(
  { url, word, options }: Uri,
  search: string[],
  files: RecipeFiles,
  data: Datastore,
): Item & { base: string; strip?: number } {
  const odd = [...options.keys()].find((key) => !/^(apply|striplevel|pnum|patchdir|name|patch)$/.test(key));
  if (odd) throw unread(word, `this patch is applied with the option ${odd}`);
  const name = group(url, /^file:\/\/(.*)/d) ?? url;
  const base =
    search.find((one) => exists(files, posix.join(one, toText(textOf(name))))) ??
    search.findLast((one) => files.list(one).length > 0) ??
    search.at(-1) ??
    ".";
  const item = itemOf(base, name, word);
  const level = options.get("striplevel") ?? options.get("pnum");
  // An assignment that adds nothing but patches goes with the last of them.
  const own = data.assignments
    .get("SRC_URI")
    ?.find(
      ({ place }) =>
        place.source === item.place.source && place.start <= item.place.start && item.place.end <= place.end,
    );
  const isAllPatches = own && words(trim(written(own.place)), /[^\s\\]+/g).every((one) => parseUri(one).isPatch);
  return { ...item, base, strip: level && Number(known(level)), heading: isAllPatches ? own.statement : undefined };
}

/** `S` starts with the folder that the source is unpacked to. What follows is a folder of upstream. */
function subdirOf(data: Datastore, { options, word }: Uri, patchdir: Bytes): string | undefined {
  const value = data.get("S");
  const folder = posix.join(value ? known(value) : "/work/source", patchdir);
  const target = options.get("destsuffix") ?? options.get("subdir");
  const depth = target ? known(target).split("/").filter(Boolean).length : 1;
  const isArchiveInSubdir = options.has("subdir") && !/^git/.test(textOf(word));
  const parts = folder.split("/").filter(Boolean).slice(1);
  if (options.has("subpath") || isArchiveInSubdir || patchdir.includes("/work") || parts.length < depth)
    throw unread(value ?? word, KEEPS_TOP_FOLDER);
  return toText(parts.slice(depth).join("/")) || undefined;
}
