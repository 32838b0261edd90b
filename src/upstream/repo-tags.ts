import { getOrCreate } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { redact } from "../base/text.js";
import { between, type CommitNode, FIRST_DEPTH } from "../cache/history.js";
import { isUnreachable } from "../cache/remote.js";
import type { Pin } from "../manifest/pin.js";
import { ANY_VERSION, nameMatcher, releasesMatching, type Tag, tagsOf } from "./releases.js";
import type { SourceContext } from "./source.js";
import { versionKey, versionOfTag, versionPrefix } from "./versions.js";

/** The git repository that archives or packages are made from. Its tags stand for their versions. */
export class RepoTags {
  private readonly ranges = new Map<string, Promise<CommitNode[]>>();
  private hasWarned = false;

  constructor(
    private readonly context: SourceContext,
    private readonly url: string,
  ) {}

  /** The versions of the releases that match a glob, oldest first, spelled like the pin's. */
  async versions(pinned: string, glob: string | undefined): Promise<string[]> {
    const { cache, manifest } = this.context;
    const own = (await this.tagOf(pinned))?.ref;
    const isSkipped = nameMatcher(manifest.skip);
    // With no glob, tags that are named unlike the pin's may be another product's.
    const versions = releasesMatching(await cache.refs(this.url), glob ?? ANY_VERSION, manifest.skip)
      .filter(({ ref }) => glob || (own ? versionPrefix(ref) === versionPrefix(own) : /^v?\d/.test(ref)))
      .map(({ ref }) => versionOfTag(ref, pinned, own));
    return [...new Set(versions)].filter((version) => !isSkipped(version));
  }

  /** The version that a tag stands for, if the repository has that tag. */
  async versionOf(tag: string, pinned: string): Promise<string | undefined> {
    const refs = await this.context.cache.refs(this.url);
    return refs.has(`refs/tags/${tag}`) ? versionOfTag(tag, pinned, (await this.tagOf(pinned))?.ref) : undefined;
  }

  /** Of several products' tags for one version: the tracked one, then the one named in the pin's source, then a plain one. */
  async tagOf(version: string): Promise<Tag | undefined> {
    const { cache, manifest } = this.context;
    const key = versionKey(version);
    const tags = tagsOf(await cache.refs(this.url)).filter(({ ref }) => versionKey(ref) === key);
    const isTracked = nameMatcher(manifest.track ? [manifest.track] : []);
    const product = (ref: string): string => versionPrefix(ref).replace(/[-_/@]?v?$/i, "");
    const fileName = manifest.pin.source.slice(manifest.pin.source.lastIndexOf("/") + 1);
    return (
      tags.find(({ ref }) => isTracked(ref)) ??
      tags.find(({ ref }) => product(ref) && fileName.includes(product(ref))) ??
      tags.find(({ ref }) => !product(ref)) ??
      (tags.length === 1 ? tags[0] : undefined)
    );
  }

  /** The commits between two pins' tags. The archives decide what is built, so a bump goes on without them. */
  between(base: Pin, target: Pin): Promise<CommitNode[]> {
    const { cache, manifest, listeners } = this.context;
    const commitOf = async ({ version }: Pin): Promise<string> => {
      const tag = version && (await this.tagOf(version));
      if (tag) return tag.commit;
      throw new PatchqError(
        "unknown-ref",
        `${redact(this.url)} has no tag for ${version ?? "an archive with no version"}`,
      );
    };
    return getOrCreate(this.ranges, `${base.version}..${target.version}`, async () => {
      try {
        const [from, to] = [await commitOf(base), await commitOf(target)];
        if (from === to) return [];
        await cache.fetchCommits(this.url, [from]);
        await cache.fetchCommits(this.url, [to], { depth: FIRST_DEPTH });
        return await between(cache, from, to);
      } catch (thrown) {
        const isMissing = thrown instanceof PatchqError && thrown.code === "unknown-ref";
        if (!isMissing && !isUnreachable(thrown)) throw thrown;
        const place = { file: manifest.file, line: manifest.lineOf("upstream", "repo") };
        if (!this.hasWarned)
          listeners.warn?.("no-history", `upstream's commits are not used: ${(thrown as Error).message}`, place);
        this.hasWarned = true;
        return [];
      }
    });
  }
}
