import { closest } from "fastest-levenshtein";
import { algorithmOf } from "../base/checksum.js";
import { getOrCreate, required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { redact } from "../base/text.js";
import { packageName } from "../manifest/package-url.js";
import type { Pin } from "../manifest/pin.js";
import { isGlob } from "../manifest/upstream-schema.js";
import { type Download, DownloadSource } from "./download-source.js";
import type { PackageIndex, PackageVersion } from "./registries/registry.js";
import { nameMatcher } from "./releases.js";
import type { PinRequest, VersionList } from "./source.js";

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

  async firstPin({ ref, track, sha256 }: PinRequest): Promise<{ pin: Pin; track?: string; registry: string }> {
    const version = await this.versionNamed(ref ?? track);
    const blank = { ...this.context.manifest.pin, version };
    const followed = track ?? (ref && isGlob(ref) ? ref : undefined);
    const registry = redact((await this.index(blank.source)).registry);
    if (sha256) return { pin: await this.withChecksum(blank, [blank.id]), track: followed, registry };
    // The checksum is written as the ecosystem's lock files write it.
    const { checksum } = await this.downloadOf(blank);
    const form = checksum && algorithmOf(checksum) === "sha512" ? { id: checksum, isSri: true } : {};
    return { pin: await this.withChecksum({ ...blank, ...form }), track: followed, registry };
  }

  async resolve(name: string): Promise<Pin> {
    return this.pinAt(await this.versionNamed(name));
  }

  protected async downloadOf({ source, version }: Pin, isPinned = false): Promise<Download> {
    const index = await this.index(source, isPinned);
    const { url, checksum } = find(index, source, required(version));
    if (!url) {
      const hint = "pin one of its other files with `archive`";
      throw new PatchqError("unknown-ref", `${source} has no source archive for version ${version}`, { hint });
    }
    if (!/^https?:\/\//.test(url)) {
      const message = `the registry names ${url} for ${source}, which is no network address`;
      throw new PatchqError("unsafe-path", message, { hint: "if you trust that file, pin it with `archive`" });
    }
    return { ...index.addressOf(url), checksum };
  }

  protected async publicAddress(pin: Pin): Promise<string> {
    const { url } = await this.downloadOf(pin, true);
    return redact((await this.index(pin.source, true)).publicUrl(required(pin.version), url));
  }

  /** `track` is a glob, or one of the registry's labels, such as npm's `next`. */
  protected async list(track: string | undefined): Promise<VersionList> {
    const { pin, skip } = this.context.manifest;
    const index = await this.index(pin.source);
    const { labels, compare, isRelease } = index;
    const matcher = (globs: string[]): ((version: string) => boolean) =>
      nameMatcher(globs.map((glob) => glob.replace(/^v/, "")));
    const isSkipped = matcher(skip);
    const label = new Map(Object.entries(labels)).get(track ?? "latest");
    const isTracked = label ? (version: string): boolean => compare(version, label) <= 0 : matcher([track ?? "*"]);
    const tracked = index.versions.filter(
      ({ version }) => (isRelease(version) || version === label) && isTracked(version) && !isSkipped(version),
    );
    const matching = tracked.filter((each) => each.version === pin.version || !isTooNew(index, each));
    if (tracked[0] && matching.length === 0) throw tooNew(index, `every release of ${pin.source}`);
    const current = matching.filter(({ isWithdrawn }) => !isWithdrawn);
    const chosen = current.length > 0 ? current : matching;
    return { versions: chosen.map(({ version }) => version).sort(compare), compare };
  }

  private async versionNamed(name: string | undefined): Promise<string> {
    const { source, version } = this.context.manifest.pin;
    if (name === undefined || isGlob(name)) return this.newestWithSource(name);
    const index = await this.index(source);
    const label = new Map(Object.entries(index.labels)).get(name);
    const found = find(index, source, label ?? name);
    if (!isTooNew(index, found) || found.version === version) return found.version;
    if (label) return this.lastOf(await this.list(name), name);
    throw tooNew(index, `${source} ${found.version}`);
  }

  private async newestWithSource(track: string | undefined): Promise<string> {
    const [list, index] = [await this.list(track), await this.index(this.context.manifest.pin.source)];
    const sourced = new Set(index.versions.flatMap(({ version, url }) => (url ? [version] : [])));
    return list.versions.findLast((version) => sourced.has(version)) ?? this.lastOf(list, track);
  }

  /** An index that was read to choose a version also serves to fetch a pinned one, but not the other way round. */
  private index(source: string, isPinned = false): Promise<PackageIndex> {
    const { type, name } = packageName(source);
    const request = { name, isPinned, cache: this.context.cache, folder: this.context.project.root };
    const key = isPinned && !this.indexes.has(source) ? `pinned ${source}` : source;
    return getOrCreate(this.indexes, key, async () => (await REGISTRIES[type]())(request));
  }
}

function find({ versions, compare }: PackageIndex, source: string, version: string): PackageVersion {
  const found =
    versions.find((each) => each.version === version) ?? versions.find((each) => compare(each.version, version) === 0);
  if (found) return found;
  const names = versions.map((each) => each.version);
  const hint = names.length > 0 ? `did you mean ${closest(version, names)}?` : undefined;
  throw new PatchqError("unknown-ref", `${source} has no version ${version}`, { hint });
}

/** As for npm, a version with no date is old enough. */
function isTooNew({ cutoff }: PackageIndex, { published }: PackageVersion): boolean {
  return cutoff !== undefined && published !== undefined && new Date(published) > cutoff.date;
}

function tooNew({ cutoff }: PackageIndex, what: string): PatchqError {
  const { date, setting } = required(cutoff);
  const message = `${what} was published after ${date.toISOString()}, which ${setting} does not allow`;
  return new PatchqError("unknown-ref", message, { hint: "wait, name an older version, or change that setting" });
}
