import { archiveCommit, cachedArchive, type UnpackedArchive } from "../archive/commit.js";
import type { Address } from "../archive/download.js";
import { type Algorithm, algorithmOf, toSri } from "../base/checksum.js";
import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { shellWord } from "../base/text.js";
import type { CommitNode } from "../cache/history.js";
import { isUnreachable } from "../cache/remote.js";
import { locate } from "../manifest/location.js";
import { type Pin, sameName } from "../manifest/pin.js";
import { versionFault } from "../manifest/upstream-schema.js";
import { RepoTags } from "./repo-tags.js";
import type { PinValues, Release, Revision, SourceContext, TreeChange, UpstreamSource } from "./source.js";
import { checkOutUnpacked, filesToTouch } from "./unpacked-tree.js";
import { versionKey } from "./versions.js";

export interface Download extends Address {
  /** What the registry says that the file's checksum is, in hex. */
  checksum?: string;
}

export interface VersionList {
  /** The releases that are tracked, oldest first. */
  versions: string[];
  compare(a: string, b: string): number;
}

/** What archives and packages share: a file that is pinned by its checksum, and is one commit in the cache. */
export abstract class DownloadSource implements UpstreamSource {
  abstract readonly versionWord: string;
  abstract readonly needsTarget: boolean;
  readonly filesToTouch = filesToTouch;
  protected readonly tags?: RepoTags;

  constructor(protected readonly context: SourceContext) {
    const { project, manifest } = context;
    if (manifest.repo) this.tags = new RepoTags(context, locate(project, manifest.repo));
  }

  abstract firstPin(given: { ref?: string; track?: string; sha256?: string }): Promise<{ pin: Pin; track?: string }>;
  abstract resolve(name: string, cwd?: string): Promise<Pin>;
  /** Where a pin's file is. */
  protected abstract downloadOf(pin: Pin): Promise<Download>;
  /** The address of a pin's file as a build would write it. */
  protected abstract publicAddress(pin: Pin): Promise<string>;
  /** Missing where nothing lists the releases. */
  protected abstract list(track: string | undefined): Promise<VersionList | undefined>;

  get hasCommits(): boolean {
    return this.tags !== undefined;
  }

  async fetch(pin: Pin): Promise<string> {
    const { cache, manifest, listeners } = this.context;
    // The address in .base may have moved, so the manifest's is used for the same file.
    const current = pin.id === manifest.pin.id && pin.version === manifest.pin.version ? manifest.pin : pin;
    this.warnIfOtherVersion(pin);
    try {
      return (cachedArchive(cache, pin.id) ?? (await this.unpack(current, [pin.id]))).commit;
    } catch (thrown) {
      const commit = isUnreachable(thrown) ? await listeners.unpacked?.(pin.id) : undefined;
      if (commit && (await listeners.refill?.(commit))) return commit;
      throw thrown;
    }
  }

  async between(base: Revision, target: Revision): Promise<CommitNode[]> {
    return base.commit.id === target.commit.id ? [] : (this.tags?.between(base.pin, target.pin) ?? []);
  }

  checkOut(change: TreeChange, write: () => Promise<void>): Promise<void> {
    return checkOutUnpacked(this.context.cache, change, write);
  }

  lastingName({ source, version }: Pin, typed: string | undefined): string {
    return version ?? typed ?? source;
  }

  async newest(): Promise<Pin | undefined> {
    const { manifest, listeners } = this.context;
    const { pin, track } = manifest;
    const list = await this.list(track);
    if (!list) return undefined;
    const version = this.lastOf(list, track);
    const order = list.compare(version, required(pin.version));
    if (order < 0) listeners.warn?.("ahead-of-track", `the pin is already past ${version}, so it stays`);
    return order > 0 ? this.pinAt(version) : pin;
  }

  async releases(target: Revision): Promise<Release[] | undefined> {
    const { pin, track } = this.context.manifest;
    const [floor, ceiling] = [pin.version, target.pin.version];
    // `newest` has failed already if the target depends on the list.
    const list = await this.list(track).catch(() => undefined);
    if (!list || !floor || !ceiling) return undefined;
    return [...new Set([...list.versions.filter((version) => list.compare(version, ceiling) < 0), ceiling])]
      .filter((version) => list.compare(version, floor) > 0)
      .map((name) => ({ name, pin: async () => (name === ceiling ? target.pin : this.pinAt(name)) }));
  }

  async followEdit(base: Pin): Promise<Pin> {
    const { pin } = this.context.manifest;
    return pin.id !== base.id || sameName(pin, base) ? pin : this.withChecksum(pin);
  }

  /** The checksum is checked on every download. */
  async checkName(): Promise<void> {}

  async values(pin: Pin, wanted: ReadonlySet<string>): Promise<PinValues> {
    const { id, version } = pin;
    let checksums = { [algorithmOf(id)]: id, ...cachedArchive(this.context.cache, id)?.checksums };
    if (["sha256", "sha512"].some((name) => wanted.has(name) && !checksums[name as Algorithm]))
      checksums = (await this.unpack(pin, [id], ["sha256", "sha512"])).checksums;
    const tag = version && (wanted.has("commit") || wanted.has("ref")) ? await this.tags?.tagOf(version) : undefined;
    const archive = wanted.has("archive") ? await this.publicAddress(pin) : undefined;
    return { ...tag, version, archive, sha256: checksums.sha256, sha512: checksums.sha512, integrity: toSri(id) };
  }

  protected lastOf({ versions }: VersionList, track: string | undefined): string {
    const { file, lineOf } = this.context.manifest;
    const version = versions.at(-1);
    if (version) return version;
    const message = track ? `upstream has no release that matches ${track}` : "upstream lists no release";
    throw new PatchqError("unknown-ref", message, {
      file,
      line: lineOf("upstream", "track"),
      hint: "check `track` and `skip`",
    });
  }

  /** The pinned version keeps its checksum, so that an archive that was replaced is refused. */
  protected async pinAt(version: string): Promise<Pin> {
    const { pin } = this.context.manifest;
    return version === pin.version ? pin : this.withChecksum({ ...pin, version });
  }

  /** The pin with the checksum of its file, by the same algorithm as before. */
  protected async withChecksum(pin: Pin, expected: string[] = []): Promise<Pin> {
    const fault = pin.version === undefined ? undefined : versionFault(pin.version);
    if (fault) throw new PatchqError("unknown-ref", fault);
    const algorithm = algorithmOf(pin.id);
    return { ...pin, id: required((await this.unpack(pin, expected, [algorithm])).checksums[algorithm]) };
  }

  private async unpack(pin: Pin, expected: string[], wanted?: Algorithm[]): Promise<UnpackedArchive> {
    const { checksum, ...address } = await this.downloadOf(pin);
    const { cache } = this.context;
    const isKnown = expected.some((hex) => cachedArchive(cache, hex));
    const unpacked = await archiveCommit(cache, address, checksum ? [...expected, checksum] : expected, wanted);
    if (!isKnown && pin.version) await cache.setMark(`version-${unpacked.commit}`, pin.version);
    return unpacked;
  }

  /** With no `.base` to compare, only the cache knows that a version was edited and its checksum was not. */
  private warnIfOtherVersion({ id, version }: Pin): void {
    const { cache, manifest, listeners } = this.context;
    const commit = cachedArchive(cache, id)?.commit;
    const known = commit && cache.mark(`version-${commit}`);
    if (!known || !version || versionKey(known) === versionKey(version) || listeners.base?.().version !== version)
      return;
    listeners.warn?.(
      "checksum-outdated",
      `this checksum is that of ${known}, so the files are not those of ${version}`,
      {
        file: manifest.file,
        line: manifest.lineOf("upstream", "version"),
        hint: `write ${known} here again, then run: patchq rebase ${shellWord(manifest.name)} --to ${shellWord(version)}`,
      },
    );
  }
}
