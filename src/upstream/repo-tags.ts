import { getOrCreate } from "../base/collections.js";
import { hasCode, PatchqError } from "../base/error.js";
import { redact } from "../base/text.js";
import { between, type CommitNode, FIRST_DEPTH } from "../cache/history.js";
import { isUnreachable } from "../cache/remote.js";
import type { Pin } from "../manifest/pin.js";
import { ANY_VERSION, nameMatcher, releasesMatching, type Tag, tagsOf } from "./releases.js";
import type { SourceContext, VersionList } from "./source.js";
import { TagHistory } from "./tag-history.js";
import { compareVersions, isCommitId, productOf, versionKey, versionOfTag, versionPrefix } from "./versions.js";

/** The git repository that archives or packages are made from. Its tags stand for their versions. */
export class RepoTags {
  private readonly ranges = new Map<string, Promise<CommitNode[]>>();
  private hasWarned = false;

  private readonly history: TagHistory;

  constructor(
    private readonly context: SourceContext,
    readonly url: string,
  ) {
    this.history = new TagHistory(context, url);
  }

  /** The versions of the releases that match a glob, spelled like the pin's, in the order of upstream's history. */
  async versions(pinned: string, glob: string | undefined): Promise<VersionList> {
    const own = await this.tagOf(pinned);
    const isSkipped = nameMatcher(this.context.manifest.skip);
    const spelled = (some: readonly Tag[]): string[] =>
      [...new Set(some.map(({ ref }) => versionOfTag(ref, pinned, own?.ref)))].filter((one) => !isSkipped(one));
    const tags = await this.tracked(own, glob);
    if (!own) return { versions: spelled(tags), compare: compareVersions };
    const later = spelled(await this.history.after(own, tags)).filter((version) => version !== pinned);
    const earlier = spelled(tags).filter((one) => !later.includes(one) && compareVersions(one, pinned) <= 0);
    const order = new Map([...new Set([...earlier, pinned, ...later])].map((version, index) => [version, index]));
    const compare = (a: string, b: string): number => {
      const [x, y] = [order.get(a), order.get(b)];
      return x === undefined || y === undefined ? compareVersions(a, b) : x - y;
    };
    return { versions: [...earlier, ...later], compare };
  }

  /** Warns if releases go on under tags that `versions` leaves out. */
  async checkTrack(pinned: string): Promise<void> {
    const own = await this.tagOf(pinned);
    if (own) await this.history.checkTrack(own, await this.tracked(own, this.context.manifest.track));
  }

  /** Whether history shows that one version came before another. */
  async isPast(version: string, pinned: string): Promise<boolean> {
    try {
      const [commit, pin] = [await this.commitOf(version), await this.commitOf(pinned)];
      return commit !== undefined && pin !== undefined && (await this.history.isPast(commit, pin));
    } catch (thrown) {
      if (isUnreachable(thrown)) return false;
      throw thrown;
    }
  }

  async commitOf(version: string): Promise<string | undefined> {
    if (!isCommitId(version)) return (await this.tagOf(version))?.commit;
    return version.length === 40 ? version.toLowerCase() : this.context.cache.expand(this.url, version);
  }

  /** With no glob, tags that are named unlike the pin's may be another product's. */
  private async tracked(own: Tag | undefined, glob: string | undefined): Promise<Tag[]> {
    const { cache, manifest } = this.context;
    return releasesMatching(await cache.refs(this.url), glob ?? ANY_VERSION, manifest.skip).filter(
      ({ ref }) => glob || (own ? versionPrefix(ref) === versionPrefix(own.ref) : /^v?\d/.test(ref)),
    );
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
    const fileName = manifest.pin.source.slice(manifest.pin.source.lastIndexOf("/") + 1);
    return (
      tags.find(({ ref }) => isTracked(ref)) ??
      tags.find(({ ref }) => productOf(ref) && fileName.includes(productOf(ref))) ??
      tags.find(({ ref }) => !productOf(ref)) ??
      (tags.length === 1 ? tags[0] : undefined)
    );
  }

  /** The commits between two pins' tags. The archives decide what is built, so a bump goes on without them. */
  between(base: Pin, target: Pin): Promise<CommitNode[]> {
    const { cache, manifest, listeners } = this.context;
    const commitOf = async ({ version }: Pin): Promise<string> => {
      const commit = version && (await this.commitOf(version));
      if (commit) return commit;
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
        if (!hasCode(thrown, "unknown-ref") && !isUnreachable(thrown)) throw thrown;
        const place = { file: manifest.file, line: manifest.lineOf("upstream", "repo") };
        if (!this.hasWarned)
          listeners.warn?.("no-history", `upstream's commits are not used: ${(thrown as Error).message}`, place);
        this.hasWarned = true;
        return [];
      }
    });
  }
}
