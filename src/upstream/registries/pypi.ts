// Reads the Simple Repository API, in its JSON and HTML forms.
import { homedir } from "node:os";
import { join } from "node:path";
import { unescape as decode } from "node:querystring";
import { clean, compare, explain, valid } from "@renovatebot/pep440";
import * as z from "zod/mini";
import type { Page } from "../../archive/download.js";
import { isChecksum } from "../../base/checksum.js";
import { looksLikeArchive } from "../../manifest/location.js";
import { fileNameOf, linksOf, readListing } from "../listing.js";
import { basicAuthorization, type PackageVersion, type ReadIndex, readIni, totalOrder } from "./registry.js";

const PUBLIC_INDEX = "https://pypi.org/simple/";
const ACCEPT = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html; q=0.1, text/html; q=0.01";

const file = z.object({
  filename: z.string(),
  url: z.string(),
  hashes: z.record(z.string(), z.string()),
  yanked: z.optional(z.unknown()),
});
const projectPage = z.object({ files: z.array(file) });

type IndexFile = z.infer<typeof file>;

export const readPypiIndex: ReadIndex = async (name, cache) => {
  const url = `${indexUrl().replace(/\/?$/, "/")}${normalize(name)}/`;
  return {
    versions: await readListing(cache, { url, accept: ACCEPT }, (page) => versionsOf(name, filesOf(page), page.url)),
    labels: {},
    compare: totalOrder(valid, compare),
    isRelease: (version) => explain(version)?.is_prerelease === false,
    authorization: (address) => {
      const { origin, username, password } = new URL(url);
      const isIndex = URL.canParse(address) && new URL(address).origin === origin;
      return username && isIndex ? basicAuthorization(decode(username), decode(password)) : undefined;
    },
  };
};

function filesOf(page: Page): IndexFile[] {
  if (page.type?.includes("json")) return projectPage.parse(JSON.parse(page.text)).files;
  return linksOf(page).map(({ url, tag }) => ({
    filename: fileNameOf(url),
    url: url.href,
    hashes: Object.fromEntries(new URLSearchParams(url.hash.slice(1))),
    yanked: /\sdata-yanked[\s=>]/i.test(tag),
  }));
}

/** Each version with its source distribution. A version that has only wheels is listed too, since it is a release. */
function versionsOf(name: string, files: readonly IndexFile[], base: string): PackageVersion[] {
  const rank = ({ filename, yanked }: IndexFile): number =>
    (looksLikeArchive(filename) ? 4 : 0) + (yanked ? 0 : 2) + (filename.endsWith(".tar.gz") ? 1 : 0);
  const versions = new Map<string, PackageVersion>();
  for (const { filename, url, hashes, yanked } of files.toSorted((a, b) => rank(a) - rank(b))) {
    const version = versionIn(filename, name);
    if (!version) continue;
    const checksum = (["sha256", "sha512", "sha384", "sha1"] as const)
      .flatMap((algorithm) => (isChecksum(hashes[algorithm] ?? "", algorithm) ? hashes[algorithm] : []))
      .at(0);
    const source = looksLikeArchive(filename) ? { url: new URL(url, base).href.replace(/#.*/, ""), checksum } : {};
    versions.set(version, { version, isWithdrawn: Boolean(yanked), ...source });
  }
  return [...versions.values()];
}

/** Old source distributions have dashes in both the name and the version. */
function versionIn(filename: string, name: string): string | null {
  if (filename.endsWith(".whl")) return clean(filename.split("-")[1] ?? "");
  if (!looksLikeArchive(filename)) return null;
  const parts = filename.replace(/(\.tar)?\.\w+$/, "").split("-");
  const end = parts.findIndex((_, index) => normalize(parts.slice(0, index).join("-")) === normalize(name));
  return end > 0 ? clean(parts.slice(end).join("-")) : null;
}

function normalize(name: string): string {
  return name.replace(/[-_.]+/g, "-").toLowerCase();
}

/** The environment overrides pip's files, and a later file an earlier one. */
function indexUrl(): string {
  const { PIP_INDEX_URL, PIP_CONFIG_FILE, VIRTUAL_ENV, XDG_CONFIG_HOME, APPDATA, ProgramData } = process.env;
  if (PIP_INDEX_URL) return PIP_INDEX_URL;
  const home = homedir();
  const isWindows = process.platform === "win32";
  const folders = isWindows
    ? [ProgramData && join(ProgramData, "pip"), join(home, "pip"), APPDATA && join(APPDATA, "pip")]
    : [
        ...["/etc/xdg/pip", "/etc", join(home, ".pip"), join(XDG_CONFIG_HOME || join(home, ".config"), "pip")],
        process.platform === "darwin" && join(home, "Library", "Application Support", "pip"),
      ];
  const files = [...folders, VIRTUAL_ENV].flatMap((folder) =>
    folder ? [join(folder, isWindows ? "pip.ini" : "pip.conf")] : [],
  );
  const settings = [...files, ...(PIP_CONFIG_FILE ? [PIP_CONFIG_FILE] : [])].map(readIni);
  const found = ["global", "install"].flatMap((section) =>
    settings.map((each) => {
      const keys = each[section] as Record<string, unknown> | undefined;
      return keys?.["index-url"] ?? keys?.index_url;
    }),
  );
  return found.findLast((value) => typeof value === "string") ?? PUBLIC_INDEX;
}
