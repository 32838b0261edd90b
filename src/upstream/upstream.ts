import { type Bytes, fromText, toText } from "../base/bytes.js";
import { getOrCreate, required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { hashOf } from "../base/hash.js";
import { isWithin } from "../base/paths.js";
import { redact, shortId } from "../base/text.js";
import { Cache } from "../git/cache.js";
import { type NewCommit, writeCommits } from "../git/commits.js";
import { type CommitNode, commitsTouching, FIRST_DEPTH } from "../git/history.js";
import { partsMark } from "../git/link.js";
import { readCommits } from "../git/reader.js";
import type { FetchOptions, Network } from "../git/remote.js";
import { pathMatcher } from "../manifest/globs.js";
import { locate } from "../manifest/location.js";
import type { Manifest } from "../manifest/manifest.js";
import { type Pin, pinName } from "../manifest/pin.js";
import type { Project } from "../manifest/project.js";
import type { Commit, History } from "../objects/model.js";
import { Tree } from "../objects/tree.js";
import type { Patch } from "../patch/model.js";
import { ArchiveSource } from "./archive-source.js";
import { fetchCommit, GitSource } from "./git-source.js";
import type { Revision, SourceContext, UpstreamListeners, UpstreamSource } from "./source.js";
import { submoduleGrafts } from "./submodules.js";

interface SourceClass {
  new (context: SourceContext): UpstreamSource;
  /** What names the cache of an upstream at `url`. */
  cacheKey(url: string, tree: string): string;
}

const SOURCES: Record<Pin["kind"], SourceClass> = { git: GitSource, archive: ArchiveSource };

/** Upstream as one manifest sees it: through its subdir and filters. */
export class Upstream implements SourceContext {
  readonly source: UpstreamSource;
  readonly isVendored: (path: Bytes) => boolean;
  readonly listeners: UpstreamListeners = {};
  private readonly revisions = new Map<string, Promise<Omit<Revision, "pin">>>();

  private constructor(
    readonly project: Project,
    readonly manifest: Manifest,
    readonly cache: Cache,
  ) {
    const [included, excluded] = [pathMatcher(manifest.include), pathMatcher([...manifest.exclude, ...manifest.keep])];
    this.isVendored = (path) => (manifest.include.length === 0 || included(path)) && !excluded(path);
    this.source = new SOURCES[manifest.pin.kind](this);
  }

  static async open(project: Project, manifest: Manifest, network: Network): Promise<Upstream> {
    const key = SOURCES[manifest.pin.kind].cacheKey(locate(project, manifest.pin.source), manifest.name);
    return new Upstream(project, manifest, await Cache.open(key, network));
  }

  get url(): string {
    return locate(this.project, this.manifest.pin.source);
  }

  revision(pin: Pin, options: FetchOptions = {}): Promise<Revision> {
    return this.load(pin, () => this.sourceOf(pin).fetch(pin, options));
  }

  private async load(pin: Pin, fetch: () => Promise<string>): Promise<Revision> {
    const found = await getOrCreate(this.revisions, `${pin.id}\0${pin.subdir}`, async () => {
      const id = await fetch();
      const commit = required((await readCommits(this.cache.reader, [id]))[0]);
      const [root = id, tree = commit.tree] = await this.vendoredPart(pin, commit);
      return { commit, root, tree: new Tree(this.cache.reader, tree) };
    });
    return { ...found, pin };
  }

  /** Refuses a patch that writes a file which the manifest leaves out. */
  assertVendors({ sections }: Patch, file: string): void {
    const section = sections.find(({ newPath }) => newPath !== undefined && !this.isVendored(newPath));
    if (!section) return;
    const message = `${toText(section.newPath ?? "")} is left out of the tree by the manifest's include, exclude or keep`;
    throw new PatchqError("manifest-invalid", message, { file, line: section.line });
  }

  /** A commit of another repository, such as a fork, through the same subdir and filters. */
  async elsewhere(url: string, id: string): Promise<Revision> {
    await this.cache.fetchCommits(url, [id]);
    return this.load({ ...this.manifest.pin, source: url, id, ref: undefined }, async () => id);
  }

  /** A revision whose history is about to be read. */
  target(pin: Pin): Promise<Revision> {
    return this.revision(pin, { depth: FIRST_DEPTH });
  }

  /** A revision whose every file is about to be written. */
  whole(pin: Pin): Promise<Revision> {
    return this.revision(pin, { blobs: !pin.subdir && this.manifest.include.length === 0 });
  }

  /** Whether a commit is upstream's own, as far as upstream can be asked. */
  async has(id: string): Promise<boolean> {
    return (await this.source.history?.has(id)) ?? false;
  }

  /** Whether upstream's commits lead from one revision to the other. */
  hasHistory(base: Revision, target: Revision): boolean {
    return base.pin.kind === target.pin.kind && this.sourceOf(target.pin).history !== undefined;
  }

  async between(base: Revision, target: Revision): Promise<CommitNode[]> {
    const history = this.hasHistory(base, target) ? this.sourceOf(target.pin).history : undefined;
    return history?.between(base.commit.id, target.commit.id) ?? [];
  }

  history(base: Revision, target: Revision): History {
    const prefixes = [target, base].map(({ pin }) => (pin.subdir ? fromText(`${pin.subdir}/`) : ""));
    return async (paths) =>
      commitsTouching(this.cache, await this.between(base, target), (path) =>
        prefixes
          .map((prefix) => (path.startsWith(prefix) ? path.slice(prefix.length) : ""))
          .find((name) => paths.has(name)),
      );
  }

  /** The patches may have been written on another kind of upstream than the manifest now names. */
  sourceOf({ kind }: Pin): UpstreamSource {
    return kind === this.manifest.pin.kind ? this.source : new SOURCES[kind](this);
  }

  /** With a subdir, filters or submodules: the ids of a commit that holds just what is vendored, and of its tree. */
  private async vendoredPart(pin: Pin, commit: Commit & { tree: string }): Promise<string[]> {
    const { include, exclude, keep, submodules } = this.manifest;
    const isFiltered = include.length + exclude.length + keep.length > 0;
    if (!pin.subdir && !isFiltered && !submodules) return [];
    const mark = `view-${hashOf(commit.id, JSON.stringify([pin.subdir, include, exclude, keep, submodules]))}`;
    const known = this.cache.mark(mark);
    if (known) return known.split(" ");

    const write = (content: Omit<NewCommit, "description">): Promise<{ commit: string; tree: string }> =>
      this.cache.locked(async () => {
        const description = { subject: `Upstream at ${commit.id}`, body: "", date: commit.date };
        return required((await writeCommits(this.cache.gitDir, undefined, [{ description, ...content }]))[0]);
      });
    const subdir = fromText(pin.subdir ?? "");
    let whole = new Tree(this.cache.reader, commit.tree);
    const parts = this.sourceOf(pin).history ? [commit.id] : [];
    if (submodules) {
      const isLeftOut = pathMatcher([...exclude, ...keep]);
      const isWanted = (path: Bytes): boolean =>
        isWithin(subdir, path) || (isWithin(path, subdir) && !isLeftOut(path.slice(subdir ? subdir.length + 1 : 0)));
      const fetch = (url: string, id: string): Promise<void> => {
        parts.push(id);
        return fetchCommit(this, [url], id, { blobs: true });
      };
      const grafts = await submoduleGrafts(this.cache, fetch, whole, locate(this.project, pin.source), isWanted);
      whole = new Tree(this.cache.reader, (await write({ grafts: [{ path: "", tree: whole.id }, ...grafts] })).tree);
    }
    const part = await whole.folder(subdir);
    if (!part)
      throw new PatchqError("unknown-ref", `${redact(pin.source)} has no folder ${toText(subdir)} at ${commit.id}`);
    const paths = isFiltered ? [...(await part.files()).keys()] : [];
    const unwanted = paths.filter((path) => !this.isVendored(path));
    if (unwanted.length > 0 && unwanted.length === paths.length) {
      const hint = "globs start at the top of the tree, below any subdir; **/*.c matches at any depth";
      throw new PatchqError("manifest-invalid", `include and exclude leave no file of ${this.manifest.name}`, { hint });
    }
    const written = await write({ grafts: [{ path: "", tree: part.id }], changes: unwanted.map((path) => ({ path })) });
    if (parts.length > 0) await this.cache.setMark(partsMark(written.commit), parts.join(" "));
    await this.cache.setMark(mark, `${written.commit} ${written.tree}`);
    return [written.commit, written.tree];
  }
}

export function revisionName({ pin, commit }: Revision): string {
  return pinName(pin) ?? shortId(commit.id);
}
