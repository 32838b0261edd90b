import { homedir } from "node:os";
import { dirname, join } from "node:path";
import compare from "semver/functions/compare.js";
import prerelease from "semver/functions/prerelease.js";
import valid from "semver/functions/valid.js";
import * as z from "zod/mini";
import { fromSri, isChecksum } from "../../base/checksum.js";
import { readListing } from "../listing.js";
import { basicAuthorization, type PackageIndex, type ReadIndex, readIni, totalOrder } from "./registry.js";

const PUBLIC_REGISTRY = "https://registry.npmjs.org/";
const ABBREVIATED = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*";

const dist = z.object({ tarball: z.string(), integrity: z.nullish(z.string()), shasum: z.nullish(z.string()) });
const packument = z.object({
  "dist-tags": z.optional(z.record(z.string(), z.string())),
  versions: z.record(z.string(), z.object({ dist: z.optional(dist), deprecated: z.optional(z.unknown()) })),
});

type Settings = Map<string, string>;

export const readNpmIndex: ReadIndex = async (name, cache, folder) => {
  const settings = npmSettings(folder);
  const scope = /^@[^/]+/.exec(name)?.[0];
  const configured = (scope && settings.get(`${scope}:registry`)) || settings.get("registry") || PUBLIC_REGISTRY;
  const registry = configured.replace(/\/?$/, "/");
  const url = registry + name.replace("/", "%2f");
  const authorization = (address: string): string | undefined =>
    authorizationFor(settings, address) ?? (isSameOrigin(address, url) ? authorizationFor(settings, url) : undefined);
  const address = { url, accept: ABBREVIATED, authorization: authorization(url) };
  const { versions, labels } = await readListing(cache, address, ({ text }) => parsePackument(text));
  return {
    // Mirrors often pass on the public registry's addresses, and npm then asks the mirror.
    versions: versions.map((each) => ({
      ...each,
      url: each.url?.replace(/^https?:\/\/registry\.npmjs\.org\//, () => registry),
    })),
    labels,
    compare: totalOrder(valid, compare),
    isRelease: (version) => valid(version) !== null && !prerelease(version),
    authorization,
  };
};

function parsePackument(text: string): Pick<PackageIndex, "versions" | "labels"> {
  const parsed = packument.parse(JSON.parse(text));
  const versions = Object.entries(parsed.versions).map(([version, { dist, deprecated }]) => {
    const listed = (dist?.integrity ?? "").split(/\s+/).flatMap((sri) => fromSri(sri) ?? []);
    const sha1 = dist?.shasum && isChecksum(dist.shasum, "sha1") ? dist.shasum : undefined;
    const checksum = listed.sort((a, b) => b.length - a.length)[0] ?? sha1;
    return { version, url: dist?.tarball, checksum, isWithdrawn: Boolean(deprecated) };
  });
  return { versions, labels: parsed["dist-tags"] ?? {} };
}

/** The environment overrides the project's .npmrc, that the user's, and that the global one. */
function npmSettings(folder: string): Settings {
  const environment: Settings = new Map(
    Object.entries(process.env).flatMap(([name, value]) => {
      const key = /^npm_config_(.+)/i.exec(name)?.[1];
      return key && value ? [[key.startsWith("//") ? key : key.toLowerCase(), value]] : [];
    }),
  );
  const nodeFolder = dirname(process.execPath);
  const prefix = environment.get("prefix") ?? (process.platform === "win32" ? nodeFolder : dirname(nodeFolder));
  const files = [
    environment.get("globalconfig") ?? join(prefix, "etc", "npmrc"),
    environment.get("userconfig") ?? join(homedir(), ".npmrc"),
    join(folder, ".npmrc"),
  ];
  const expand = (text: string): string => text.replace(/\$\{(\w+)\??\}/g, (_, name) => process.env[name] ?? "");
  const written = files.flatMap((file) => Object.entries(readIni(file)));
  return new Map([...written.map(([key, value]) => [expand(key), expand(String(value))] as const), ...environment]);
}

/** Credentials are set for a host and a path, as in `//host/path/:_authToken`. The longest path wins. */
function authorizationFor(settings: Settings, address: string): string | undefined {
  if (!URL.canParse(address)) return undefined;
  const { host, pathname } = new URL(address);
  for (let place = `//${host}${pathname}`; place.length > 2; place = place.replace(/([^/]+|\/)$/, "")) {
    const [token, pair, user, password] = ["_authToken", "_auth", "username", "_password"].map((key) =>
      settings.get(`${place}:${key}`),
    );
    if (token) return `Bearer ${token}`;
    if (pair) return `Basic ${pair}`;
    if (user && password) return basicAuthorization(user, Buffer.from(password, "base64").toString());
  }
  return undefined;
}

function isSameOrigin(a: string, b: string): boolean {
  return URL.canParse(a) && URL.canParse(b) && new URL(a).origin === new URL(b).origin;
}
