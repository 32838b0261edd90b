import { dirname } from "node:path";
import { addressOf, LOGIN } from "../base/address.js";
import { PatchqError } from "../base/error.js";
import { isUrl, locate, looksLikeArchive, sourceAsWritten } from "../manifest/location.js";
import { filledSource, type Pin, revealed, sourceOf } from "../manifest/pin.js";
import { isGlob } from "../manifest/upstream-schema.js";
import { type Download, DownloadSource } from "./download-source.js";
import { versionsInFolder } from "./folder-listing.js";
import { releasesAmong } from "./releases.js";
import type { PinRequest, VersionList } from "./source.js";
import { compareVersions, isCommitId, versionPrefix } from "./versions.js";

/** A tar or zip file at an address. With `{version}` in the address, it has releases. */
export class ArchiveSource extends DownloadSource {
  readonly versionWord = this.context.manifest.pin.version ? "VERSION" : "ARCHIVE";
  readonly needsTarget =
    (!this.tags && !this.context.manifest.track) || isCommitId(this.context.manifest.pin.version ?? "");
  private listed?: Promise<string[]>;

  /** A tree's archives from one server or folder share a cache. The rest of a URL often changes with the version. */
  static cacheKey(url: string, tree: string): string {
    // A cache that release 0.1.0 filled may hold wrong bytes for zstd, which an address with no usual ending may be too.
    const kind = /\.(zip|tar|t?(gz|xz|bz2))($|[?#/&;])/i.test(url) ? "archives" : "other archives";
    return `${kind} of ${tree} from ${(isUrl(url) && URL.canParse(url) && new URL(url).host) || dirname(addressOf(url))}`;
  }

  async firstPin({ ref, track, sha256 }: PinRequest): Promise<{ pin: Pin; track?: string }> {
    const { pin } = this.context.manifest;
    const name = ref ?? track;
    const version = name && isGlob(name) ? await this.newestMatching(name) : name;
    const followed = track ?? (name && isGlob(name) ? name : undefined);
    return { pin: await this.withChecksum({ ...pin, version }, sha256 ? [pin.id] : []), track: followed };
  }

  async resolve(name: string, cwd?: string): Promise<Pin> {
    const { project, manifest } = this.context;
    const { pin, file, lineOf } = manifest;
    if (pin.version && !isUrl(name) && !looksLikeArchive(name))
      return this.pinAt(await this.versionNamed(name, pin.version));
    if (pin.version) {
      const hint = "name a version; to use another address, edit `archive`";
      const message = `${addressOf(name)} is an archive, and the manifest's \`archive\` holds {version}`;
      throw new PatchqError("usage", message, { file, line: lineOf("upstream", "archive"), hint });
    }
    return this.withChecksum({ ...pin, ...sourceOf(sourceAsWritten(project, name, cwd)) });
  }

  protected async downloadOf(pin: Pin): Promise<Download> {
    const { project, manifest } = this.context;
    return { url: locate(project, filledSource({ ...pin, source: revealed(pin, manifest.pin) })) };
  }

  protected override async checkTrack(pinned: string): Promise<void> {
    await this.tags?.checkTrack(pinned);
  }

  protected async publicAddress(pin: Pin): Promise<string> {
    // The build needs the query, and has a login of its own.
    const source = revealed(pin, this.context.manifest.pin).replace(/(?<=^https?:\/\/).*/s, (rest) =>
      rest.replace(LOGIN, ""),
    );
    return filledSource({ ...pin, source });
  }

  protected async list(track: string | undefined): Promise<VersionList | undefined> {
    const { cache, url, manifest } = this.context;
    const { pin, skip } = manifest;
    // Commit ids have no order.
    if (!pin.version || isCommitId(pin.version)) return undefined;
    if (this.tags) return this.tags.versions(pin.version, track);
    if (!track) return undefined;
    this.listed ??= versionsInFolder(cache, url);
    const listed = await this.listed;
    const glob = listed.some((version) => version.startsWith("v")) ? track : track.replace(/^v/, "");
    return { versions: releasesAmong(listed, glob, skip), compare: compareVersions };
  }

  /** A person may name a glob or a tag, and write a "v" that the address does not have. */
  private async versionNamed(name: string, pinned: string): Promise<string> {
    if (isGlob(name)) return this.newestMatching(name);
    if (isCommitId(name) || isCommitId(pinned) || versionPrefix(name) === versionPrefix(pinned)) return name;
    return (await this.tags?.versionOf(name, pinned)) ?? name.replace(/^v?(?=\d)/, versionPrefix(pinned));
  }

  private async newestMatching(glob: string): Promise<string> {
    return this.lastOf((await this.list(glob)) ?? { versions: [], compare: compareVersions }, glob);
  }
}
