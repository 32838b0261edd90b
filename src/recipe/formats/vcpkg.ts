import { posix } from "node:path";
import { type Bytes, toText } from "../../base/bytes.js";
import { getOrCreate } from "../../base/collections.js";
import type { Format, HashRecord, Origin, Reading, RecipeFiles } from "../model.js";
import {
  archiveAt,
  commonFolder,
  gitAt,
  itemOf,
  KEEPS_TOP_FOLDER,
  mustOpen,
  namedByFolder,
  nameFrom,
  open,
  quotedLike,
  startOf,
} from "../reading.js";
import { type Argument, type Call, callsIn, downloadMark } from "../syntax/cmake.js";
import {
  fixed,
  group,
  join,
  known,
  matchesIn,
  type Place,
  placeIn,
  type Source,
  textOf,
  unread,
  type Value,
  written,
} from "../value.js";

/** A port: `portfile.cmake`, beside `vcpkg.json` or the older `CONTROL`. vcpkg runs `git apply --ignore-whitespace`. */
export const vcpkg: Format = {
  name: "vcpkg",
  namesIn: (path, files) =>
    namedByFolder(path, "portfile.cmake", () => /"name"\s*:\s*"([\w-]+)"/.exec(files.read("vcpkg.json") ?? "")?.[1]),
  isOwn: (path, files) =>
    ["vcpkg.json", "CONTROL"].some((name) => files.read(posix.join(path, "..", name)) !== undefined),
  read({ file, package: name }, files) {
    const port = posix.dirname(file);
    const source = mustOpen(files, file);
    const { version, isDate, counter, scheme } = describePort(files, port);
    const given = {
      VERSION: version,
      PORT: fixed(name),
      CMAKE_CURRENT_LIST_DIR: fixed("."),
      CURRENT_PORT_DIR: fixed("."),
    };
    const calls = callsIn(source, given, variantOf);
    const { fetch, patching, isOnlySource } = sourceCalls(source, calls);
    const [fetched, patched] = [keywordsOf(fetch), keywordsOf(patching)];
    if (patched.has("NO_REMOVE_ONE_LEVEL")) throw unread(patching.place, KEEPS_TOP_FOLDER);

    const listed = patched.get("PATCHES") ?? [];
    const keyword = patching.places.find((place) => textOf(written(place)) === "PATCHES");
    const heading =
      listed.every(({ place }) => patching.places.includes(place)) &&
      listed.length > 0 &&
      !hasVariable(patching, keyword) &&
      isOnlySource
        ? keyword
        : undefined;
    const items = listed.map(({ value, place }) => ({
      ...itemOf(port, group(value, /^\.\/(.*)/d) ?? value, place),
      heading,
    }));
    const sha512 = fetched.get("SHA512")?.[0]?.value;
    const revision = fetched.get("REF")?.[0];
    const release = { version: textOf(version), counter: textOf(counter?.value ?? fixed("0")) };
    return {
      origin: originOf(fetch),
      ...(isDate && !textOf(join(...addressesOf(fetch))).includes(textOf(version)) ? { date: version } : { version }),
      counter,
      scheme,
      mentions: [
        ...addressesOf(fetch),
        fetched.get("FETCH_REF")?.[0]?.value,
        patched.get("SOURCE_BASE")?.[0]?.value,
        patched.get("REF")?.[0]?.value,
        revision && commentAfter(revision.place),
      ],
      others: calls
        .filter((call) => call !== fetch && FETCHES.test(call.name))
        .map((call) => join(...addressesOf(call))),
      folder: commonFolder([file, ...items.map(({ path }) => path)], port),
      home: port,
      patches: items,
      listings: [
        {
          items,
          separator: " ",
          spell: ({ path }) => quotedLike(items.at(-1)?.place, nameFrom(port, path)),
          anchor: keyword ?? lastLineOf(patching),
          opening: keyword ? undefined : "PATCHES\n",
        },
      ],
      sums: sha512 ? [{ algorithm: "sha512", value: sha512 }] : [],
      outdated: (now) => {
        const record = recordOf(now, port, name, release);
        return record && !record.isListed ? [record] : [];
      },
      hashedIn: (now) => recordOf(now, port, name, release),
      fuzz: 0,
      whitespace: "ignore",
    };
  },
};

const FETCHES = /^vcpkg_(from_(github|gitlab|bitbucket|sourceforge|git)|download_(distfile|sourceforge))$/;
const UNPACKS = /^vcpkg_extract_source_archive(_ex)?$/;
const KEYWORDS = new Set(
  `OUT_SOURCE_PATH REPO REF SHA512 HEAD_REF FETCH_REF PATCHES GITHUB_HOST GITLAB_URL AUTHORIZATION_TOKEN FILE_DISAMBIGUATOR
  USE_TARBALL_API URL URLS LFS FILENAME HEADERS SKIP_SHA512 SILENT_EXIT QUIET ALWAYS_REDOWNLOAD DISABLE_SSL ARCHIVE SOURCE_BASE
  BASE_DIRECTORY WORKING_DIRECTORY NO_REMOVE_ONE_LEVEL SKIP_PATCH_CHECK SOURCE_PATH`.split(/\s+/),
);

function describePort(
  files: RecipeFiles,
  port: string,
): { version: Value; isDate: boolean } & Pick<Reading, "counter" | "scheme"> {
  const json = open(files, posix.join(port, "vcpkg.json"));
  const source = json ?? mustOpen(files, posix.join(port, "CONTROL"));
  // A dependency has versions too. The port's own keys are the least deep.
  const own = (pattern: RegExp): Place[] | undefined =>
    matchesIn(source, pattern)
      .slice(0, 50)
      .find(([whole]) => !json || depthAt(source.text, whole?.end ?? 0) === 1);
  const [, key, version] =
    own(json ? /"(version(?:-string|-semver|-date)?)"\s*:\s*"([^"]*)"/dg : /^(Version):[ \t]*(\S+)/dgm) ?? [];
  const [line, number] = own(json ? /,\s*"port-version"\s*:\s*(\d+)/dg : /\r?\nPort-Version:[ \t]*(\d+)/dg) ?? [];
  if (!version) throw unread(startOf(source), "the port has no version");
  return {
    version: written(version),
    isDate: /^\d{4}-\d\d-\d\d$/.test(textOf(written(version))),
    counter: line && number && { value: written(number), reset: line },
    scheme: json && key && { place: key, of: (next) => keyFor(next, textOf(written(key))) },
  };
}

/** vcpkg refuses a version that does not have the form of its key. Any text is a `version-string`. */
const SCHEMES = new Map([
  ["version-date", /^\d{4}-\d\d-\d\d(\.(0|[1-9]\d*))*$/],
  ["version", /^(0|[1-9]\d*)(\.(0|[1-9]\d*))*(-[\da-z.-]+)?(\+[\da-z.-]+)?$/i],
  ["version-semver", /^(0|[1-9]\d*)(\.(0|[1-9]\d*)){2}(-[\da-z.-]+)?(\+[\da-z.-]+)?$/i],
]);

function keyFor(version: string, key: Bytes): Bytes {
  return [key, ...SCHEMES.keys()].find((one) => SCHEMES.get(one)?.test(version) ?? true) ?? "version-string";
}

function depthAt(json: Bytes, end: number): number {
  const bare = json.slice(0, end).replace(/"[^"\\]*(?:\\.[^"\\]*)*"/g, "");
  return bare.split("{").length - bare.split("}").length;
}

function variantOf(test: Bytes): string | undefined {
  const [, ...names] =
    /^(?:([\w-]+) IN_LIST FEATURES|VCPKG_TARGET_IS_(\w+)|VCPKG_(?:LIBRARY_LINKAGE|TARGET_ARCHITECTURE) STREQUAL (\w+))$/.exec(
      test,
    ) ?? [];
  return names.find(Boolean)?.toLowerCase();
}

/** The call that fetches the patched source, and the one that takes its patches. */
function sourceCalls(source: Source, calls: Call[]): { fetch: Call; patching: Call; isOnlySource: boolean } {
  const patchers = calls.filter(
    (call) =>
      call.args.some(({ value }) => textOf(value) === "PATCHES") && !/^(set|list|vcpkg_list|if|unset)$/.test(call.name),
  );
  const unpackers = calls.filter(({ name }) => UNPACKS.test(name) || (FETCHES.test(name) && name.includes("_from_")));
  const [patching, second] = patchers.length > 0 ? patchers : unpackers;
  if (!patching) throw unread(startOf(source), "the port calls none of vcpkg's own functions for a source");
  if (second) throw unread(second.place, `the port ${patchers.length > 0 ? "patches" : "has"} a second source`);
  // Before PATCHES was an argument of these functions, ports called vcpkg_apply_patches on their one source.
  const isSeparate =
    patching.name === "vcpkg_apply_patches" && unpackers.length === 1 && !keywordsOf(patching).has("QUIET");
  const unpack = isSeparate ? unpackers[0] : patching;
  if (!unpack || !unpackers.includes(unpack))
    throw unread(patching.place, `the patches go through the helper ${patching.name}()`);
  const archive = (keywordsOf(unpack).get("ARCHIVE") ?? unpack.args)[0]?.value ?? [];
  const fetch = UNPACKS.test(unpack.name) ? calls.find(({ place }) => downloadMark(place) === textOf(archive)) : unpack;
  if (!fetch) throw unread(unpack.place, "patchq cannot tell which download is unpacked here");
  const twin = calls.find(
    (call) =>
      call !== fetch &&
      call.name === fetch.name &&
      UNPACKS.test(unpack.name) &&
      textOf(call.args[0]?.value ?? []) === textOf(fetch.args[0]?.value ?? []) &&
      call.place.start < unpack.place.start,
  );
  if (twin) throw unread(twin.place, "the port chooses between two sources");
  return { fetch, patching, isOnlySource: unpackers.length === 1 };
}

function keywordsOf({ args }: Call): Map<string, Argument[]> {
  const found = new Map<string, Argument[]>();
  let list: Argument[] = [];
  for (const argument of args) {
    const text = textOf(argument.value);
    if (KEYWORDS.has(text)) list = getOrCreate(found, text, () => []);
    else if (text !== "") list.push(argument);
  }
  return found;
}

function addressesOf(call: Call): Value[] {
  const keywords = keywordsOf(call);
  return ["URLS", "URL", "REF", "FILENAME"].flatMap((key) => keywords.get(key) ?? []).map(({ value }) => value);
}

function originOf(call: Call): Origin {
  const keywords = keywordsOf(call);
  const get = (key: string, otherwise?: Bytes): Value => {
    const value = keywords.get(key)?.[0]?.value ?? (otherwise === undefined ? undefined : fixed(otherwise));
    if (!value) throw unread(call.place, `${call.name}() has no ${key}`);
    return value;
  };
  const onForge = (host: Value, ...path: (Value | Bytes)[]): Origin => {
    const repo = `${known(host).replace(/\/$/, "")}/${known(get("REPO"))}`;
    return {
      ...archiveAt(join(repo, ...path)),
      commit: undefined,
      tag: undefined,
      ...gitAt(repo, group(get("REF"), /^(?:refs\/tags\/)?(.*)/d)),
    };
  };
  if (keywords.has("USE_TARBALL_API")) throw unread(call.place, "the archive comes through GitHub's API");
  switch (call.name) {
    case "vcpkg_from_github":
      return onForge(get("GITHUB_HOST", "https://github.com"), "/archive/", get("REF"), ".tar.gz");
    case "vcpkg_from_gitlab":
      return onForge(
        get("GITLAB_URL"),
        "/-/archive/",
        get("REF"),
        `/${posix.basename(known(get("REPO")))}-`,
        get("REF"),
        ".tar.gz",
      );
    case "vcpkg_from_bitbucket":
      return onForge(fixed("https://bitbucket.com"), "/get/", get("REF"), ".tar.gz");
    case "vcpkg_from_git":
      return gitAt(known(get("URL")), get("REF"));
    case "vcpkg_download_distfile":
      return archiveAt(get("URLS"));
    default: {
      const folder = keywords.has("REF") ? join(get("REPO"), "/", get("REF")) : get("REPO");
      return archiveAt(join("https://downloads.sourceforge.net/project/", folder, "/", get("FILENAME")));
    }
  }
}

function hasVariable({ places }: Call, keyword: Place | undefined): boolean {
  return places.slice(places.indexOf(keyword as Place)).some((place) => /^"?\$\{\w+\}"?$/.test(textOf(written(place))));
}

/** A call's last keyword with its arguments. */
function lastLineOf({ places, place }: Call): Place {
  const keyword = places.findLast((one) => KEYWORDS.has(textOf(written(one)))) ?? place;
  return { ...keyword, end: (places.at(-1) ?? place).end };
}

/** Ports that pin a commit often say its version beside it. */
function commentAfter({ source, end }: Place): Value | undefined {
  const length = /^[ \t]*#[^\r\n]*/.exec(source.text.slice(end, end + 200))?.[0].length;
  return length ? written(placeIn(source, end, end + length)) : undefined;
}

/** A registry lists each version of a port in versions/, and builds it from the git tree that is named there. An overlay has no such folder. */
function recordOf(
  files: RecipeFiles,
  port: string,
  name: string,
  { version, counter }: { version: Bytes; counter: Bytes },
): (HashRecord & { isListed: boolean }) | undefined {
  const file = posix.join(port, "../../versions", `${name.charAt(0)}-`, `${name}.json`);
  const entries = file.startsWith("../") ? undefined : files.read(file)?.split("}");
  const entry = entries?.find(
    (one) => one.includes(`"${version}"`) && (/"port-version"\s*:\s*(\d+)/.exec(one)?.[1] ?? "0") === counter,
  );
  const id = /"git-tree"\s*:\s*"(\w+)"/.exec(entry ?? "")?.[1];
  const command = `vcpkg x-add-version ${toText(name)}`;
  const first = entry && "raise `port-version`, commit the port";
  return (
    entries && { file, command, first, isListed: entry !== undefined, tree: id ? { folder: port, id } : undefined }
  );
}
