import { dirname } from "node:path";
import { PatchqError } from "../base/error.js";
import { isUrl, locate, sourceAsWritten } from "../manifest/location.js";
import type { Pin } from "../manifest/pin.js";
import { pinName } from "../manifest/pin.js";
import type { PinValues, SourceContext, UpstreamSource } from "./source.js";

/** A tar or zip file, pinned by its checksum. In the cache it is one commit with no history. */
export class ArchiveSource implements UpstreamSource {
  readonly versionWord = "ARCHIVE";

  constructor(private readonly context: SourceContext) {}

  /** A tree's archives from one server or folder share a cache. The rest of a URL often changes with the version. */
  static cacheKey(url: string, tree: string): string {
    return `archives of ${tree} from ${(isUrl(url) && URL.canParse(url) && new URL(url).host) || dirname(url)}`;
  }

  async fetch({ id, source }: Pin): Promise<string> {
    const { project, manifest, url, listeners } = this.context;
    try {
      return (await this.unpack(id === manifest.pin.id ? url : locate(project, source), id)).commit;
    } catch (thrown) {
      const isUnreachable =
        thrown instanceof PatchqError && (thrown.code === "fetch-failed" || thrown.code === "offline");
      const commit = isUnreachable ? await listeners.unpacked?.(id) : undefined;
      if (commit && (await listeners.refill?.(commit))) return commit;
      throw thrown;
    }
  }

  async firstPin({ sha256 }: { sha256?: string }): Promise<{ pin: Pin }> {
    const {
      manifest: { pin },
      url,
    } = this.context;
    return { pin: { ...pin, id: (await this.unpack(url, sha256 && pin.id)).sha256 } };
  }

  async resolve(name: string, cwd?: string): Promise<Pin> {
    const { project, manifest } = this.context;
    const source = sourceAsWritten(project, name, cwd);
    return { ...manifest.pin, source, id: (await this.unpack(locate(project, source))).sha256 };
  }

  lastingName({ source }: Pin, typed: string | undefined): string {
    return typed ?? source;
  }

  async newest(): Promise<undefined> {
    return undefined;
  }

  async releases(): Promise<Pin[]> {
    return [];
  }

  async followEdit(base: Pin): Promise<Pin> {
    const {
      manifest: { pin },
      url,
    } = this.context;
    if (pin.id !== base.id || pin.source === base.source || pinName(pin) === pinName(base)) return pin;
    return { ...pin, id: (await this.unpack(url)).sha256 };
  }

  /** The checksum is checked on every download. */
  async checkName(): Promise<void> {}

  async values({ source, id }: Pin): Promise<PinValues> {
    return { archive: source, sha256: id, integrity: `sha256-${Buffer.from(id, "hex").toString("base64")}` };
  }

  private async unpack(url: string, sha256?: string): Promise<{ commit: string; sha256: string }> {
    const { archiveCommit } = await import("../archive/commit.js");
    return archiveCommit(this.context.cache, url, sha256);
  }
}
