import { closest } from "fastest-levenshtein";
import { algorithmOf } from "../base/checksum.js";
import { getOrCreate, required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { packageName } from "../manifest/package-url.js";
import type { Pin } from "../manifest/pin.js";
import { isGlob } from "../manifest/upstream-schema.js";
import { type Download, DownloadSource, type VersionList } from "./download-source.js";
import type { PackageIndex, PackageVersion } from "./registries/registry.js";
import { nameMatcher } from "./releases.js";
import type { PinRequest } from "./source.js";

/** Each is loaded only when a manifest names it. */
const REGISTRIES = {
  npm: async () => (await import("./registries/npm.js")).readNpmIndex,
  pypi: async () => (await import("./registries/pypi.js")).readPypiIndex,
};

/** A package of a registry, which lists its versions and their checksums. */
export class PackageSource extends DownloadSource {
  readonly versionWord = "VERSION";
  readonly needsTarget = false;
  private readonly indexes = new Map<string, Promise<PackageIndex>>();

  static cacheKey(url: string): string {
    return url;
  }

  async firstPin({ ref, track, sha256 }: PinRequest): Promise<{ pin: Pin; track?: string }> {
    const version = await this.versionNamed(ref ?? track);
    const blank = { ...this.context.manifest.pin, version };
    const followed = track ?? (ref && isGlob(ref) ? ref : undefined);
    if (sha256) return { pin: await this.withChecksum(blank, [blank.id]), track: followed };
    // The checksum is written as the ecosystem's lock files write it.
    const { checksum } = await this.downloadOf(blank);
    const form = checksum && algorithmOf(checksum) === "sha512" ? { id: checksum, isSri: true } : {};
    return { pin: await this.withChecksum({ ...blank, ...form }), track: followed };
  }

  async resolve(name: string): Promise<Pin> {
    return this.pinAt(await this.versionNamed(name));
  }

  protected async downloadOf({ source, version }: Pin): Promise<Download> {
    const { url, checksum } = await this.find(source, required(version));
    if (!url) {
      const hint = "pin one of its other files with `archive`";
      throw new PatchqError("unknown-ref", `${source} has no source archive for version ${version}`, { hint });
    }
    if (!/^https?:\/\//.test(url))
      throw new PatchqError("unsafe-path", `the registry names ${url} for ${source}, which is no network address`);
    return { url, checksum, authorization: (await this.index(source)).authorization(url) };
  }

  protected async publicAddress(pin: Pin): Promise<string> {
    return (await this.downloadOf(pin)).url;
  }

  /** `track` is a glob, or one of the registry's labels, such as npm's `next`. */
  protected async list(track: string | undefined): Promise<VersionList> {
    const { pin, skip } = this.context.manifest;
    const { versions, labels, compare, isRelease } = await this.index(pin.source);
    const matcher = (globs: string[]): ((version: string) => boolean) =>
      nameMatcher(globs.map((glob) => glob.replace(/^v/, "")));
    const isSkipped = matcher(skip);
    const label = new Map(Object.entries(labels)).get(track ?? "latest");
    const isTracked = label ? (version: string): boolean => compare(version, label) <= 0 : matcher([track ?? "*"]);
    const matching = versions.filter(
      ({ version }) =>
        (isRelease(version) || (track && version === label)) && isTracked(version) && !isSkipped(version),
    );
    const current = matching.filter(({ isWithdrawn }) => !isWithdrawn);
    const chosen = current.length > 0 ? current : matching;
    return { versions: chosen.map(({ version }) => version).sort(compare), compare };
  }

  private async versionNamed(name: string | undefined): Promise<string> {
    const { source } = this.context.manifest.pin;
    if (name === undefined || isGlob(name)) return this.lastOf(await this.list(name), name);
    const label = new Map(Object.entries((await this.index(source)).labels)).get(name);
    return (await this.find(source, label ?? name)).version;
  }

  private async find(source: string, version: string): Promise<PackageVersion> {
    const { versions, compare } = await this.index(source);
    const found =
      versions.find((each) => each.version === version) ??
      versions.find((each) => compare(each.version, version) === 0);
    if (found) return found;
    const names = versions.map((each) => each.version);
    const hint = names.length > 0 ? `did you mean ${closest(version, names)}?` : undefined;
    throw new PatchqError("unknown-ref", `${source} has no version ${version}`, { hint });
  }

  private index(source: string): Promise<PackageIndex> {
    const { type, name } = packageName(source);
    const { cache, project } = this.context;
    return getOrCreate(this.indexes, source, async () => (await REGISTRIES[type]())(name, cache, project.root));
  }
}
