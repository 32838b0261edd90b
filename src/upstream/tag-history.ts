import { posix } from "node:path";
import { fromText, toText } from "../base/bytes.js";
import { getOrCreate } from "../base/collections.js";
import { hashOf } from "../base/hash.js";
import { between, type CommitNode, FIRST_DEPTH, revList } from "../cache/history.js";
import { isUnreachable } from "../cache/remote.js";
import { type Anchor, contenders, isSameProduct, type Lineage, releasesAfter, renamedRelease } from "./lineage.js";
import { ANY_VERSION, releasesMatching, type Tag, trackFor } from "./releases.js";
import type { SourceContext } from "./source.js";
import { compareVersions, versionKey, versionPrefix } from "./versions.js";

/** Asks a repository how its tags are related. Only commits are fetched, without folders or files, and only answers are kept. */
export class TagHistory {
  private readonly answers = new Map<string, Promise<Tag[] | undefined>>();

  constructor(
    private readonly context: SourceContext,
    private readonly url: string,
  ) {}

  /**
   * Those of `tags` that come after a pin, oldest first. Offline, or from a server that cannot send commits alone, they
   * go by number; so ask `isPast` before a pin moves to one.
   */
  async after(pin: Anchor, tags: readonly Tag[]): Promise<Tag[]> {
    const byNumber = tags.filter(({ ref }) => !pin.ref || compareVersions(ref, pin.ref) > 0);
    if (tags.every(({ commit }) => commit === pin.commit)) return byNumber;
    const found = await this.remembered("after", pin, tags, async () =>
      releasesAfter(pin, tags, await this.lineage(pin, tags)),
    );
    return found ?? byNumber;
  }

  /** Whether a commit is an ancestor of the pin. This reads the history that a bump to it reads too. */
  async isPast(commit: string, pin: string): Promise<boolean> {
    const { cache } = this.context;
    if (commit === pin) return false;
    await cache.fetchCommits(this.url, [pin]);
    await cache.fetchCommits(this.url, [commit], { depth: FIRST_DEPTH });
    return (await between(cache, pin, commit)).length === 0;
  }

  /** Warns if releases go on under other names than `tracked`, of which none comes after the pin. */
  async checkTrack(pin: Tag, tracked: readonly Tag[]): Promise<void> {
    const { cache, manifest, listeners } = this.context;
    const { track, skip, file, lineOf } = manifest;
    // A glob such as v1.* leaves newer releases out on purpose.
    if (track && track !== trackFor(pin.ref)) return;
    const repository = posix.basename(cache.remote(this.url).shown, ".git");
    const known = new Set([pin, ...tracked].map(({ ref }) => versionKey(ref)));
    const all = releasesMatching(await cache.refs(this.url), ANY_VERSION, skip).filter(
      ({ ref }) => versionPrefix(ref) !== versionPrefix(pin.ref),
    );
    // A repository of many products has thousands of tags, and their numbers rule out most.
    const lower = new Set(all.flatMap(({ ref }) => (compareVersions(ref, pin.ref) < 0 ? [versionPrefix(ref)] : [])));
    const others = all.filter(({ ref }) =>
      isSameProduct(ref, pin.ref, repository) ? !known.has(versionKey(ref)) : !lower.has(versionPrefix(ref)),
    );
    if (others.length === 0) return;
    const ask = async (): Promise<Tag[]> => {
      const found = renamedRelease(pin, others, await this.lineage(pin, others, true), repository);
      return found ? [found] : [];
    };
    const [newest] = (await this.remembered("renamed", pin, others, ask)) ?? [];
    if (!newest) return;
    listeners.warn?.("track-outdated", `${newest.ref} is newer than ${pin.ref}, but its tag has another form`, {
      file,
      line: lineOf("upstream", "track"),
      hint: `to follow it, write \`track: "${trackFor(newest.ref) ?? "*"}"\`; if it is no release of ${manifest.name}, add it to \`skip\``,
    });
  }

  /** Where times and numbers give the same order, history cannot give another, so it is fetched only if `isNeeded`. */
  private async lineage(pin: Anchor, tags: readonly Tag[], isNeeded = false): Promise<Lineage> {
    const { cache } = this.context;
    const refs = await cache.refs(this.url);
    // Many servers serve a tag by its name only.
    const nameOf = ({ ref, commit }: Anchor): string =>
      refs.get(`refs/tags/${ref}`) === commit ? `refs/tags/${ref}` : commit;
    const fetch = (tips: readonly Anchor[], limit: string): Promise<CommitNode[]> =>
      cache
        .remote(this.url)
        .withCommits(tips.map(nameOf), limit, (gitDir) => revList(gitDir, ["--topo-order", "--reverse", "--all"]));
    const times = new Map((await fetch([pin, ...tags], "--depth=1")).map(({ id, committed }) => [id, committed]));
    const open = contenders(pin, tags, times).filter(({ commit }) => commit !== pin.commit);
    const line = [pin, ...open].map(({ commit }) => times.get(commit) ?? 0);
    const isInOrder =
      open.every(({ ref }) => pin.ref && compareVersions(ref, pin.ref) > 0) &&
      line.every((time, index) => index === 0 || time > (line[index - 1] ?? 0));
    if (open.length === 0 || (isInOrder && !isNeeded)) return { times, commits: [] };
    const since = line.reduce((a, b) => Math.min(a, b));
    return { times, commits: await fetch([pin, ...open], `--shallow-since=@${Math.max(since - 1, 1)} +0000`) };
  }

  /** An answer holds for as long as the tags stay as they are. Nothing if upstream cannot give one. */
  private remembered(
    question: string,
    pin: Anchor,
    tags: readonly Tag[],
    ask: () => Promise<Tag[]>,
  ): Promise<Tag[] | undefined> {
    const { cache } = this.context;
    const mark = `${question}-${hashOf(fromText(JSON.stringify([pin, tags])))}`;
    return getOrCreate(this.answers, mark, async () => {
      const saved = cache.mark(mark);
      if (saved) return JSON.parse(toText(saved)) as Tag[];
      const found = await ask().catch((thrown) => (isUnreachable(thrown) ? undefined : Promise.reject(thrown)));
      if (found) await cache.setMark(mark, fromText(JSON.stringify(found)));
      return found;
    });
  }
}
