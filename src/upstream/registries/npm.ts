import compare from "semver/functions/compare.js";
import prerelease from "semver/functions/prerelease.js";
import valid from "semver/functions/valid.js";
import * as z from "zod/mini";
import { fromSri, isChecksum } from "../../base/checksum.js";
import { readListing } from "../listing.js";
import { npmSettings } from "./npm-settings.js";
import { isSameOrigin, type PackageIndex, type ReadIndex, totalOrder } from "./registry.js";

const PUBLIC_REGISTRY = "https://registry.npmjs.org/";
const ABBREVIATED = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*";

const dist = z.object({ tarball: z.string(), integrity: z.nullish(z.string()), shasum: z.nullish(z.string()) });
const packument = z.object({
  "dist-tags": z.optional(z.record(z.string(), z.string())),
  time: z.optional(z.record(z.string(), z.unknown())),
  versions: z.record(z.string(), z.object({ dist: z.optional(dist), deprecated: z.optional(z.unknown()) })),
});

export const readNpmIndex: ReadIndex = async ({ name, cache, folder }) => {
  const settings = await npmSettings(name, folder);
  const { registry, before, route } = settings;
  const page = registry + name.replace("/", "%2f");
  const addressOf: PackageIndex["addressOf"] = (url) => ({
    url,
    route,
    authorization: settings.authorization(url) ?? (isSameOrigin(url, page) ? settings.authorization(page) : undefined),
  });
  // Only the full page has the dates.
  const address = { ...addressOf(page), accept: before ? "application/json" : ABBREVIATED };
  const { versions, labels } = await readListing(cache, address, ({ text }) => parsePackument(text));
  return {
    registry,
    // Mirrors often pass on the public registry's addresses, and npm then asks the mirror.
    versions: versions.map((each) => ({
      ...each,
      url: each.url?.replace(/^https?:\/\/registry\.npmjs\.org\//, () => registry),
    })),
    labels,
    cutoff: before && { date: before, setting: "npm's `min-release-age` or `before`" },
    compare: totalOrder(valid, compare),
    isRelease: (version) => valid(version) !== null && !prerelease(version),
    addressOf,
    publicUrl: (version, url) =>
      settings.isOfScope ? url : `${PUBLIC_REGISTRY}${name}/-/${name.split("/").at(-1)}-${version}.tgz`,
  };
};

function parsePackument(text: string): Pick<PackageIndex, "versions" | "labels"> {
  const parsed = packument.parse(JSON.parse(text));
  const versions = Object.entries(parsed.versions).map(([version, { dist, deprecated }]) => {
    const listed = (dist?.integrity ?? "").split(/\s+/).flatMap((sri) => fromSri(sri) ?? []);
    const sha1 = dist?.shasum && isChecksum(dist.shasum, "sha1") ? dist.shasum : undefined;
    const checksum = listed.sort((a, b) => b.length - a.length)[0] ?? sha1;
    const time = parsed.time?.[version];
    const published = typeof time === "string" ? time : undefined;
    return { version, url: dist?.tarball, checksum, published, isWithdrawn: Boolean(deprecated) };
  });
  return { versions, labels: parsed["dist-tags"] ?? {} };
}
