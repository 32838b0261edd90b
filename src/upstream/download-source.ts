import { archiveCommit, cachedArchive, type UnpackedArchive } from "../archive/commit.js";
import { type Address, isNotFound } from "../archive/download.js";
import { emptyFoldersOf } from "../archive/empty-folders.js";
import { addressOf } from "../base/address.js";
import { fromText, toText } from "../base/bytes.js";
import { type Algorithm, algorithmOf, toSri } from "../base/checksum.js";
import { getOrCreate, required } from "../base/collections.js";
import { hasCode, PatchqError } from "../base/error.js";
import { redact, shellWord } from "../base/text.js";
import type { CommitNode } from "../cache/history.js";
import { isUnreachable } from "../cache/remote.js";
import { locate } from "../manifest/location.js";
import { type Pin, pinKeys, pinName, sameName } from "../manifest/pin.js";
import { versionFault } from "../manifest/upstream-schema.js";
import { explainLostArchive } from "./lost-pin.js";
import { RepoTags } from "./repo-tags.js";
import type {
  PinValues,
  Release,
  Revision,
  SourceContext,
  TreeChange,
  Unpacked,
  UpstreamSource,
  VersionList,
} from "./source.js";
import { withTop } from "./top-folder.js";
import { filesToTouch } from "./unpacked-tree.js";
import { isCommitId } from "./versions.js";

export interface Download extends Address {
  /** What the registry says that the file's checksum is, in hex. */
  checksum?: string;
}

/** What archives and packages share: a file that is pinned by its checksum, and is one commit in the cache. */
export abstract class DownloadSource implements UpstreamSource {
  abstract readonly versionWord: string;
  abstract readonly needsTarget: boolean;
  readonly filesToTouch = filesToTouch;
  protected readonly tags?: RepoTags;
  private readonly releasePins = new Map<string, Promise<Pin | undefined>>();
  private readonly withoutArchive = new Map<string, PatchqError>();

  constructor(protected readonly context: SourceContext) {
    const { project, manifest } = context;
    if (manifest.repo) this.tags = new RepoTags(context, locate(project, manifest.repo));
  }

  abstract firstPin(given: { ref?: string; track?: string; sha256?: string }): Promise<{ pin: Pin; track?: string }>;
  abstract resolve(name: string, cwd?: string): Promise<Pin>;
  /** Where a pin's file is. `isPinned`: its checksum is known. */
  protected abstract downloadOf(pin: Pin, isPinned: boolean): Promise<Download>;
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
    try {
      return (cachedArchive(cache, pin.id) ?? (await this.unpack(current, [pin.id]))).commit;
    } catch (thrown) {
      const isReplaced = isMismatch(thrown) && pin.id !== manifest.pin.id;
      // A tree that release 0.1.0 made from zstd may hold wrong bytes, so it stands in only for a file that is gone.
      const isOut = /\.t?zst/i.test(pin.source) ? isMissing(thrown) : isUnreachable(thrown);
      const commit = isOut || isReplaced ? await listeners.unpacked?.(pin.id) : undefined;
      if (commit && (await listeners.refill?.(commit))) return commit;
      throw isMismatch(thrown) || isMissing(thrown) ? explainLostArchive(this.context, pin, thrown) : thrown;
    }
  }

  async origin({ version }: Pin): Promise<string | undefined> {
    if (!this.tags || !version) return undefined;
    const { url } = this.tags;
    const commit = await this.tags.commitOf(version);
    if (!commit) throw new PatchqError("unknown-ref", `${redact(url)} has no tag for ${version}`);
    await this.context.cache.fetchCommits(url, [commit]);
    return commit;
  }

  async between(base: Revision, target: Revision): Promise<CommitNode[]> {
    return base.commit.id === target.commit.id ? [] : (this.tags?.between(base.pin, target.pin) ?? []);
  }

  unpacked({ from, to }: Omit<TreeChange, "written">): Unpacked {
    const { cache } = this.context;
    return { from: emptyFoldersOf(cache, from), to: emptyFoldersOf(cache, to) };
  }

  lastingName({ source, version }: Pin, typed: string | undefined): string {
    return version ?? (typed === undefined ? source : addressOf(typed));
  }

  async newest(): Promise<Pin | undefined> {
    const { manifest, listeners } = this.context;
    const { pin, track } = manifest;
    const list = await this.list(track);
    if (!list) return undefined;
    const [version, pinned] = [this.lastOf(list, track), required(pin.version)];
    const later = list.versions.filter((one) => list.compare(one, pinned) > 0);
    for (const one of later.toReversed()) {
      const found = await this.releasePin(one);
      if (found) return found;
    }
    // One release may still wait for its archive. If several have none, the address is out of date.
    const [missing, ...more] = this.withoutArchive.values();
    if (missing && more.length > 0) throw missing;
    if (list.compare(version, pinned) < 0)
      listeners.warn?.("ahead-of-track", `the pin is already past ${version}, so it stays`);
    await this.checkTrack(pinned);
    return pin;
  }

  async releases(target: Revision): Promise<Release[] | undefined> {
    const { pin, track } = this.context.manifest;
    const [floor, ceiling] = [pin.version, target.pin.version];
    // `newest` has failed already if the target depends on the list.
    const list = await this.list(track).catch(() => undefined);
    if (!list || !floor || !ceiling) return undefined;
    return [...new Set([...list.versions.filter((version) => list.compare(version, ceiling) < 0), ceiling])]
      .filter((version) => list.compare(version, floor) > 0)
      .map((name) => ({ name, pin: async () => (name === ceiling ? target.pin : this.releasePin(name)) }));
  }

  async followEdit(base: Pin): Promise<Pin> {
    const { pin } = this.context.manifest;
    if (pin.id === base.id) return sameName(pin, base) ? pin : this.withChecksum(pin);
    // `.base` is about to vouch for the name, and a checksum that the cache knows is not downloaded again.
    await this.requireName(pin);
    return pin;
  }

  /** The checksum is checked on every download. */
  async checkName(): Promise<void> {}

  async requireName(pin: Pin): Promise<void> {
    const { cache, manifest } = this.context;
    // A first download proves the name, or fails.
    if (!cachedArchive(cache, pin.id))
      await this.fetch(pin).catch((thrown) => (isUnreachable(thrown) ? undefined : Promise.reject(thrown)));
    const known = this.otherNameOf(pin);
    // Two versions may be the same file.
    if (!known || (await this.withChecksum(pin).catch(() => undefined))?.id === pin.id) return;
    const keys = pinKeys(pin);
    const to = shellWord(pin.version ?? pin.source);
    throw new PatchqError(
      "pin-mismatch",
      `\`${keys.name}\` is ${pinName(pin)}, but \`${keys.id}\` is that of ${known}`,
      {
        file: manifest.file,
        line: manifest.lineOf("upstream", keys.name),
        hint: `to keep the files, name ${known} here; to move on, run: patchq rebase ${shellWord(manifest.name)} --to ${to}`,
      },
    );
  }

  async values(pin: Pin, wanted: ReadonlySet<string>): Promise<PinValues> {
    const { id, version } = pin;
    let checksums = { [algorithmOf(id)]: id, ...cachedArchive(this.context.cache, id)?.checksums };
    if (["sha256", "sha512"].some((name) => wanted.has(name) && !checksums[name as Algorithm]))
      checksums = (await this.unpack(pin, [id], ["sha256", "sha512"])).checksums;
    const isTagWanted = version && (wanted.has("commit") || wanted.has("ref"));
    const tag = isTagWanted && !isCommitId(version) ? await this.tags?.tagOf(version) : undefined;
    const commit = isTagWanted ? await this.tags?.commitOf(version) : undefined;
    const archive = wanted.has("archive") ? await this.publicAddress(pin) : undefined;
    return {
      ref: tag?.ref,
      commit,
      version,
      archive,
      sha256: checksums.sha256,
      sha512: checksums.sha512,
      integrity: toSri(id),
    };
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
    const { pin, recipe } = this.context.manifest;
    if (version === pin.version && !this.otherNameOf(pin)) return pin;
    // A recipe may compute its address from the version, as in 1.2/foo-1_2_3.tar.gz.
    const { source, written } =
      recipe && pin.kind === "archive" && !versionFault(version) ? recipe.pinAt(version) : pin;
    return this.withChecksum({ ...pin, source, written, version });
  }

  /** Warns if there are releases that `list` leaves out. */
  protected async checkTrack(_pinned: string): Promise<void> {}

  /** Nothing for a release that has no archive, or that came before the pin after all. */
  private releasePin(version: string): Promise<Pin | undefined> {
    const { manifest, listeners } = this.context;
    return getOrCreate(this.releasePins, version, async () => {
      try {
        const pin = await this.pinAt(version);
        return (await this.tags?.isPast(version, required(manifest.pin.version))) ? undefined : pin;
      } catch (thrown) {
        if (!isMissing(thrown)) throw thrown;
        this.withoutArchive.set(version, thrown);
        listeners.warn?.("no-archive", `${version} is passed over: ${thrown.message}`);
        return undefined;
      }
    });
  }

  /** The pin with the checksum of its file, by the same algorithm as before. */
  protected async withChecksum(pin: Pin, expected: string[] = []): Promise<Pin> {
    const fault = pin.version === undefined ? undefined : versionFault(pin.version);
    if (fault) throw new PatchqError("unknown-ref", fault);
    const algorithm = algorithmOf(pin.id);
    const { commit, checksums } = await this.unpack(pin, expected, [algorithm]);
    return withTop(this.context, { ...pin, id: required(checksums[algorithm]) }, commit);
  }

  private async unpack(pin: Pin, expected: string[], wanted?: Algorithm[]): Promise<UnpackedArchive> {
    const { checksum, ...address } = await this.downloadOf(pin, expected.length > 0);
    const { cache } = this.context;
    const isKnown = expected.some((hex) => cachedArchive(cache, hex));
    const unpacked = await archiveCommit(cache, address, checksum ? [...expected, checksum] : expected, wanted);
    const names = new Set([...this.namesOf(unpacked.commit), nameOf(pin)]);
    if (!isKnown) await cache.setMark(`version-${unpacked.commit}`, fromText([...names].join("\n")));
    return unpacked;
  }

  /** The names under which the cache downloaded an archive. */
  private namesOf(commit: string | undefined): string[] {
    const saved = commit && this.context.cache.mark(`version-${commit}`);
    return saved ? toText(saved).split("\n") : [];
  }

  /** The name that the cache knows a pin's checksum by, if that is not the pin's. */
  private otherNameOf(pin: Pin): string | undefined {
    const names = this.namesOf(cachedArchive(this.context.cache, pin.id)?.commit);
    return names.includes(nameOf(pin)) ? undefined : names[0];
  }
}

function nameOf(pin: Pin): string {
  return required(pinName(pin));
}

function isMismatch(thrown: unknown): thrown is PatchqError {
  return hasCode(thrown, "checksum-mismatch");
}

/** The server or the registry was reached, and has no such file. */
function isMissing(thrown: unknown): thrown is PatchqError {
  return hasCode(thrown, "unknown-ref") || isNotFound(thrown);
}
