// Reads the Simple Repository API, in its JSON and HTML forms.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { unescape as decode } from "node:querystring";
import { fileURLToPath, pathToFileURL } from "node:url";
import { clean, compare, explain, valid } from "@renovatebot/pep440";
import * as z from "zod/mini";
import type { Page } from "../../archive/download.js";
import { toText } from "../../base/bytes.js";
import { isChecksum } from "../../base/checksum.js";
import { PatchqError } from "../../base/error.js";
import { redact } from "../../base/text.js";
import { allInOrder } from "../../base/turn.js";
import { looksLikeArchive } from "../../manifest/location.js";
import { ifPossible, listFolder, readBytes } from "../../system/files.js";
import { linksOf } from "../links.js";
import { fileNameOf, readListing } from "../listing.js";
import { pipSettings } from "./pip-settings.js";
import {
  basicAuthorization,
  isSameOrigin,
  type PackageIndex,
  type PackageVersion,
  type ReadIndex,
  totalOrder,
} from "./registry.js";

/** PyPI redirects from here to a file's real address, which a mirror does not tell. */
const PUBLIC_FILES = "https://files.pythonhosted.org/packages/source/";
const ACCEPT = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html; q=0.1, text/html; q=0.01";

const file = z.object({
  filename: z.string(),
  url: z.string(),
  hashes: z.record(z.string(), z.string()),
  yanked: z.optional(z.unknown()),
  "upload-time": z.nullish(z.string()),
});
const projectPage = z.object({ files: z.array(file) });

type IndexFile = z.infer<typeof file>;

interface Place {
  url: string;
  versions: PackageVersion[];
}

export const readPypiIndex: ReadIndex = async ({ name, cache, folder, isPinned }) => {
  const { indexes, findLinks, before, route } = await pipSettings(folder, isPinned);
  const given = [...new Set([...indexes, ...findLinks])];
  const addressOf: PackageIndex["addressOf"] = (url) => {
    const { username, password } = new URL(
      given.find((each) => isSameOrigin(each, url) && new URL(each).username) ?? url,
    );
    return { url, route, authorization: username ? basicAuthorization(decode(username), decode(password)) : undefined };
  };
  const read = async (place: string): Promise<Place> => {
    const url = indexes.includes(place) ? `${place.replace(/\/?$/, "/")}${normalize(name)}/` : place;
    if (!/^https?:/i.test(url)) return { url: place, versions: versionsOnDisk(name, url, folder) };
    const address = { url, route, accept: ACCEPT, mayBeMissing: given.length > 1 };
    return {
      url: place,
      versions: await readListing(cache, address, (page) => versionsOf(name, filesOf(page), page.url)),
    };
  };
  const places = (await allInOrder(given.map(read))).filter(({ versions }) => versions.length > 0);
  const [first] = places;
  if (!first) {
    const cause =
      indexes.length > 0 ? `none of pip's indexes has ${name}` : `pip's \`no-index\` forbids asking for ${name}`;
    throw new PatchqError("unknown-ref", cause, { hint: "see pip's settings with: pip config list" });
  }
  if (!isPinned) requireOnePackage(name, first, places);
  const versions = places.toReversed().flatMap((place) => place.versions);
  return {
    registry: first.url,
    versions: [...new Map(versions.map((each) => [each.version, each])).values()],
    labels: {},
    cutoff: before && { date: before, setting: "pip's `uploaded-prior-to`" },
    compare: totalOrder(valid, compare),
    isRelease: (version) => explain(version)?.is_prerelease === false,
    addressOf,
    publicUrl: (_, url) => `${PUBLIC_FILES}${normalize(name)[0]}/${normalize(name)}/${fileNameOf(new URL(url))}`,
  };
};

/** pip takes the highest version in any index, even a stranger's. A file in common shows that two list one package. */
function requireOnePackage(name: string, first: Place, places: readonly Place[]): void {
  const known = new Set(first.versions.flatMap(({ checksum }) => checksum ?? []));
  const other = places
    .slice(1)
    .find(({ versions }) => !versions.some(({ checksum }) => checksum && known.has(checksum)));
  if (!other) return;
  const message = `${redact(first.url)} and ${redact(other.url)} both have ${name}, and it may be two different packages`;
  const hint =
    "run the command with only one of them in pip's settings, as in: PIP_CONFIG_FILE=/dev/null PIP_INDEX_URL=URL";
  throw new PatchqError("fetch-failed", message, { hint });
}

/** These cannot be pinned as a package, but they show that the public one of that name may be another. */
function versionsOnDisk(name: string, place: string, cwd: string): PackageVersion[] {
  const path = place.startsWith("file:") ? fileURLToPath(place) : resolve(cwd, place.replace(/^~(?=\/)/, homedir()));
  for (const page of [join(path, "index.html"), ...(/\.html?$/.test(path) ? [path] : [])]) {
    const [text, url] = [ifPossible(() => readBytes(page)), pathToFileURL(page).href];
    if (text !== undefined) return versionsOf(name, filesOf({ text: toText(text), url }), url);
  }
  const files = (ifPossible(() => listFolder(path)) ?? []).map((filename) => ({
    filename,
    url: encodeURIComponent(filename),
    hashes: {},
  }));
  return versionsOf(name, files, pathToFileURL(`${path}/`).href);
}

function filesOf(page: Page): IndexFile[] {
  if (page.type?.includes("json")) return projectPage.parse(JSON.parse(page.text)).files;
  return linksOf(page).map(({ url, attributes }) => ({
    filename: fileNameOf(url),
    url: url.href,
    hashes: Object.fromEntries(new URLSearchParams(url.hash.slice(1))),
    yanked: "data-yanked" in attributes,
    "upload-time": attributes["data-upload-time"],
  }));
}

/** Each version with its source distribution. A version that has only wheels is listed too, since it is a release. */
function versionsOf(name: string, files: readonly IndexFile[], base: string): PackageVersion[] {
  const rank = ({ filename, yanked }: IndexFile): number =>
    (looksLikeArchive(filename) ? 4 : 0) + (yanked ? 0 : 2) + (filename.endsWith(".tar.gz") ? 1 : 0);
  const versions = new Map<string, PackageVersion>();
  for (const { filename, url, hashes, yanked, "upload-time": time } of files.toSorted((a, b) => rank(a) - rank(b))) {
    const version = versionIn(filename, name);
    if (!version) continue;
    const checksum = (["sha256", "sha512", "sha384", "sha1"] as const)
      .flatMap((algorithm) => (isChecksum(hashes[algorithm] ?? "", algorithm) ? hashes[algorithm] : []))
      .at(0);
    const source = looksLikeArchive(filename) ? { url: new URL(url, base).href.replace(/#.*/, ""), checksum } : {};
    versions.set(version, { version, published: time ?? undefined, isWithdrawn: Boolean(yanked), ...source });
  }
  return [...versions.values()];
}

/** Old source distributions have dashes in both the name and the version. */
function versionIn(filename: string, name: string): string | null {
  if (filename.endsWith(".whl")) {
    const [project = "", version = ""] = filename.split("-");
    return normalize(project) === normalize(name) ? clean(version) : null;
  }
  if (!looksLikeArchive(filename)) return null;
  const parts = filename.replace(/(\.tar)?\.\w+$/, "").split("-");
  const end = parts.findIndex((_, index) => normalize(parts.slice(0, index).join("-")) === normalize(name));
  return end > 0 ? clean(parts.slice(end).join("-")) : null;
}

function normalize(name: string): string {
  return name.replace(/[-_.]+/g, "-").toLowerCase();
}
