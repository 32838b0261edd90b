import { getOrCreate, required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { shellWord, shortId } from "../base/text.js";
import { MissingCommit } from "../cache/cache.js";
import type { CommitNode } from "../cache/history.js";
import { between } from "../cache/history.js";
import type { FetchOptions } from "../cache/remote.js";
import { missingObjects } from "../git/reader.js";
import { locate } from "../manifest/location.js";
import { type Pin, revealed } from "../manifest/pin.js";
import { isGlob } from "../manifest/upstream-schema.js";
import { rangeUpTo } from "../objects/range.js";
import { explainLostPin } from "./lost-pin.js";
import { type Resolved, resolveRef, tagAt } from "./refs.js";
import { ANY_VERSION, releasesMatching, type Tag, tagsOf, trackFor } from "./releases.js";
import type {
  PinValues,
  Release,
  Revision,
  SourceContext,
  TreeChange,
  UpstreamHistory,
  UpstreamSource,
} from "./source.js";
import { TagHistory } from "./tag-history.js";
import { compareVersions, versionKey, versionPrefix } from "./versions.js";

/** A git repository: pinned by commit, with tags for releases. */
export class GitSource implements UpstreamSource {
  readonly versionWord = "REF";
  readonly hasCommits = true;
  private readonly ranges = new Map<string, Promise<CommitNode[]>>();
  /** For each base, the commits of all its `ranges`. */
  private readonly commitsAfter = new Map<string, Map<string, CommitNode>>();

  private readonly tags: TagHistory;

  constructor(private readonly context: SourceContext) {
    this.tags = new TagHistory(context, context.url);
  }

  static cacheKey(url: string): string {
    return url;
  }

  readonly history: UpstreamHistory = {
    has: async (id) => {
      const { cache, url } = this.context;
      // Most commits asked about are the user's own, so one request must do: `fetchCommits` would try all of history.
      const fetching =
        (await missingObjects(cache.gitDir, [id])).length === 0
          ? cache.fetchCommits(url, [id])
          : cache.writing(async () => {
              await cache.remote(url).fetch([`+${id}:refs/commits/${id}`], { depth: 1 });
              cache.provenance.record(url, id);
            });
      return fetching.then(
        () => true,
        () => false,
      );
    },
  };

  get needsTarget(): boolean {
    const { pin, track } = this.context.manifest;
    return !track && pin.ref !== undefined;
  }

  async between({ commit: base }: Revision, { commit: target }: Revision): Promise<CommitNode[]> {
    if (base.id === target.id) return [];
    const key = `${base.id}..${target.id}`;
    // The releases on the way to a target need no git process each.
    const part = !this.ranges.has(key) && rangeUpTo(this.commitsAfter.get(base.id) ?? new Map(), target.id);
    if (part) return part;
    return getOrCreate(this.ranges, key, async () => {
      const nodes = await between(this.context.cache, base.id, target.id);
      const known = getOrCreate(this.commitsAfter, base.id, () => new Map());
      for (const node of nodes) known.set(node.id, node);
      return nodes;
    });
  }

  unpacked(): undefined {
    return undefined;
  }

  filesToTouch({ written }: TreeChange): TreeChange["written"] {
    return written;
  }

  async fetch(pin: Pin, options: FetchOptions): Promise<string> {
    const { project, manifest, url } = this.context;
    // The manifest's URL goes first: the one in .base may have moved, or need credentials that it does not record.
    const urls = new Set([
      ...(manifest.pin.kind === pin.kind ? [url] : []),
      locate(project, revealed(pin, manifest.pin)),
    ]);
    await fetchCommit(this.context, [...urls], pin.id, options).catch(async (thrown) => {
      throw thrown instanceof MissingCommit ? await explainLostPin(this.context, thrown) : thrown;
    });
    return pin.id;
  }

  async firstPin({ ref, track }: { ref?: string; track?: string }): Promise<{ pin: Pin; track?: string }> {
    const { id, tag, branch } = await this.find(ref ?? track ?? "HEAD");
    const { cache, url } = this.context;
    const family = tag && trackFor(tag);
    // A project that has only pre-releases has nothing for a glob to follow.
    const hasReleases = family && releasesMatching(await cache.refs(url), family).length > 0;
    const implied = ref && isGlob(ref) ? ref : hasReleases ? family : branch;
    return { pin: { ...this.context.manifest.pin, id, ref: tag }, track: track ?? implied };
  }

  async resolve(name: string): Promise<Pin> {
    const { pin } = this.context.manifest;
    const { id, tag } = await this.find(name);
    return { ...pin, id, ref: tag ?? (id === pin.id ? pin.ref : undefined) };
  }

  lastingName({ ref, id }: Pin): string {
    return ref ?? id;
  }

  async newest(): Promise<Pin> {
    const { pin, track = "HEAD" } = this.context.manifest;
    if (isGlob(track)) return this.newestRelease(track);
    const target = await this.resolve(track);
    if (target.id === pin.id) return pin.ref ? pin : target;
    return (await this.isPast(target.id)) ? this.stay(track === "HEAD" ? "upstream's HEAD" : track) : target;
  }

  async releases(target: Revision, between: ReadonlySet<string>): Promise<Release[]> {
    const { cache, url, manifest } = this.context;
    const { pin, track, skip } = manifest;
    if (target.commit.id === pin.id) return [];
    const refs = await cache.refs(url).catch(() => new Map<string, string>());
    const [floor, ceiling] = [await this.versionOfPin().catch(() => undefined), target.pin.ref];
    const glob = track && isGlob(track) ? track : undefined;
    const prefixes = [floor, ceiling].flatMap((ref) => (ref ? [versionPrefix(ref)] : []));
    const tags = releasesMatching(refs, glob ?? ANY_VERSION, skip).filter(
      ({ ref }) => glob || prefixes.length === 0 || prefixes.includes(versionPrefix(ref)),
    );
    // Releases often lie on branches of their own, so where the pin has a version, the target need not have them.
    const later = floor
      ? await this.tags.after({ commit: pin.id, ref: floor }, tags)
      : tags.filter(({ commit }) => between.has(commit));
    const end = later.findIndex(({ ref }) => ref === ceiling);
    const isOnTheWay = ({ ref, commit }: Tag, index: number): boolean =>
      end >= 0 ? index <= end : !ceiling || between.has(commit) || compareVersions(ref, ceiling) <= 0;
    return later
      .filter((tag, index) => isOnTheWay(tag, index) && tag.commit !== pin.id)
      .map(({ ref, commit }) => ({
        name: ref,
        pin: async () =>
          between.has(commit) || !(await this.isPast(commit)) ? { ...pin, id: commit, ref } : undefined,
      }));
  }

  async followEdit(base: Pin): Promise<Pin> {
    const { manifest } = this.context;
    const { pin } = manifest;
    if (!pin.ref) return pin;
    if (pin.ref === base.ref) {
      if (pin.id !== base.id) return { ...pin, ref: await tagAt(this.context, pin.id) };
      await this.checkName(pin);
      return pin;
    }
    const { id } = await resolveRef(this.context, pin.ref);
    if (pin.id === base.id || pin.id === id) return { ...pin, id };
    const message = `both \`commit\` and \`ref\` were changed, and they disagree: ${pin.ref} is ${shortId(id)}, not ${shortId(pin.id)}`;
    const hint = "correct one of them, or remove `ref`";
    throw new PatchqError("pin-mismatch", message, {
      file: manifest.file,
      line: manifest.lineOf("upstream", "ref"),
      hint,
    });
  }

  /** A tag that has moved is reported and never followed. An unreachable upstream is not an error here. */
  async checkName({ ref, id }: Pin): Promise<void> {
    const { cache, url, manifest, listeners } = this.context;
    const now = ref && (await cache.refs(url).catch(() => undefined))?.get(`refs/tags/${ref}`);
    if (!now || now === id) return;
    const hint = `find out why; to follow it: patchq rebase ${shellWord(manifest.name)} --to ${ref}`;
    const message = `the tag ${ref} has moved: upstream has it at ${shortId(now)}, and the pin is ${shortId(id)}`;
    listeners.warn?.("tag-moved", message, { file: manifest.file, line: manifest.lineOf("upstream", "ref"), hint });
  }

  async requireName(pin: Pin): Promise<void> {
    const { cache, url, manifest } = this.context;
    const { ref, id } = pin;
    if (!ref || cache.lastRefs(url)?.get(`refs/tags/${ref}`) === id) return;
    const refs = await cache.refs(url).catch(() => undefined);
    if (!refs || refs.has(`refs/heads/${ref}`)) return;
    const [named, own] = [refs.get(`refs/tags/${ref}`), await tagAt(this.context, id)];
    // A tag that is gone may have been right, unless the commit has another.
    if (named ? named === id : !own) return;
    const actual = `\`commit\` is ${own ?? shortId(id)}`;
    const message = named ? `\`ref\` is ${ref}, but ${actual}` : `upstream has no tag ${ref}, and ${actual}`;
    const keep = `to keep the commit, ${own ? `write ${own} here` : "remove `ref`"}`;
    const move = `to move to ${ref}, run: patchq rebase ${shellWord(manifest.name)} --to ${shellWord(ref)}`;
    const place = { file: manifest.file, line: manifest.lineOf("upstream", "ref") };
    throw new PatchqError("pin-mismatch", message, { ...place, hint: named ? `${keep}; ${move}` : keep });
  }

  async values(pin: Pin, wanted: ReadonlySet<string>): Promise<PinValues> {
    const ref = pin.ref ?? (wanted.has("ref") || wanted.has("version") ? await tagAt(this.context, pin.id) : undefined);
    return { commit: pin.id, ref, version: ref?.slice(versionPrefix(ref).length) || undefined };
  }

  private async newestRelease(glob: string): Promise<Pin> {
    const { cache, url, manifest } = this.context;
    const { pin, skip } = manifest;
    const tags = releasesMatching(await cache.refs(url), glob, skip);
    const ref = await this.versionOfPin();
    for (const tag of (await this.tags.after({ commit: pin.id, ref }, tags)).toReversed())
      if (tag.commit !== pin.id && !(await this.isPast(tag.commit))) return { ...pin, id: tag.commit, ref: tag.ref };
    const highest = await resolveRef(this.context, glob, skip);
    if (ref) await this.tags.checkTrack({ commit: pin.id, ref }, tags);
    return tags.some((tag) => tag.ref === ref || tag.commit === pin.id)
      ? { ...pin, ref }
      : this.stay(highest.tag ?? glob);
  }

  /** The pin may be gone from upstream, and then comes from the tree. */
  private async isPast(commit: string): Promise<boolean> {
    const { context } = this;
    const { pin } = context.manifest;
    const [from, to] = [await context.revision(pin), await context.target({ ...pin, id: commit })];
    return (await this.between(from, to)).length === 0;
  }

  private stay(behind: string): Pin {
    this.context.listeners.warn?.("ahead-of-track", `the pin is already past ${behind}, so it stays`);
    return this.context.manifest.pin;
  }

  /** As `resolveRef`, but a glob is its newest release, which need not have the highest number. */
  private async find(name: string): Promise<Resolved> {
    const { cache, url, manifest } = this.context;
    const found = await resolveRef(this.context, await this.tagOfVersion(name), manifest.skip);
    if (!isGlob(name)) return found;
    const tags = releasesMatching(await cache.refs(url), name, manifest.skip);
    const newest = (await this.tags.after({ commit: found.id, ref: found.tag }, tags)).at(-1);
    return newest ? { id: newest.commit, tag: newest.ref } : found;
  }

  /** A recipe speaks of versions, so 1.5.0 may mean the tag that is spelled like the pin's, such as v1.5.0 or curl-1_5_0. */
  private async tagOfVersion(name: string): Promise<string> {
    const { cache, url, manifest } = this.context;
    if (!manifest.recipe || !/^\d+[.-]/.test(name) || isGlob(name)) return name;
    const refs = await cache.refs(url);
    if (refs.has(`refs/tags/${name}`) || refs.has(`refs/heads/${name}`)) return name;
    const prefixes = manifest.pin.ref ? [versionPrefix(manifest.pin.ref)] : ["", "v"];
    const [only, other] = tagsOf(refs).filter(
      ({ ref }) => versionKey(ref) === versionKey(name) && prefixes.includes(versionPrefix(ref)),
    );
    return only && !other ? only.ref : name;
  }

  /** The tag that the pin stands for, whether or not the manifest says so. */
  private async versionOfPin(): Promise<string | undefined> {
    const {
      cache,
      url,
      manifest: { pin, track, skip },
    } = this.context;
    if (pin.ref) return pin.ref;
    const releases = releasesMatching(await cache.refs(url), track && isGlob(track) ? track : ANY_VERSION, skip);
    return releases.findLast(({ commit }) => commit === pin.id)?.ref;
  }
}

/** Tries each URL, and then the tree's own repository. */
export async function fetchCommit(
  { cache, listeners }: SourceContext,
  urls: readonly string[],
  id: string,
  options: FetchOptions,
): Promise<void> {
  let failure: unknown;
  const known = urls.filter((url) => cache.provenance.has(url, id));
  for (const url of new Set([...known, ...urls])) {
    try {
      return await cache.fetchCommits(url, [id], options);
    } catch (thrown) {
      failure ??= thrown;
    }
  }
  if (!(await listeners.refill?.(id))) throw failure;
  await cache.fetchCommits(required(urls[0]), [id]);
}
