import { posix } from "node:path";
import { type Bytes, fromText, toText } from "../base/bytes.js";
import { getOrCreate } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { pathMatcher } from "../base/globs.js";
import { hashOf } from "../base/hash.js";
import { isWithin } from "../base/paths.js";
import { shortId } from "../base/text.js";
import { Cache } from "../cache/cache.js";
import { type CommitNode, commitsTouching, FIRST_DEPTH } from "../cache/history.js";
import type { FetchOptions, Network } from "../cache/remote.js";
import { savedTouches, saveTouches, type Touches } from "../cache/touches.js";
import { readCommit } from "../git/reader.js";
import { locate } from "../manifest/location.js";
import type { Manifest } from "../manifest/manifest.js";
import { type Pin, pinName, revealed, sourceOf } from "../manifest/pin.js";
import type { Project } from "../manifest/project.js";
import { yamlScalar } from "../manifest/yaml-scalar.js";
import type { History } from "../objects/model.js";
import { Tree } from "../objects/tree.js";
import type { Patch } from "../patch/model.js";
import { ArchiveSource } from "./archive-source.js";
import { GitSource } from "./git-source.js";
import { PackageSource } from "./package-source.js";
import type { Revision, SourceContext, UpstreamListeners, UpstreamSource } from "./source.js";
import { checkTop } from "./top-folder.js";
import { linksThatLeave, mountsOf, pathsInTree, vendoredPart } from "./vendored-part.js";

interface SourceClass {
  new (context: SourceContext): UpstreamSource;
  /** What names the cache of an upstream at `url`. */
  cacheKey(url: string, tree: string): string;
}

const SOURCES: Record<Pin["kind"], SourceClass> = { git: GitSource, archive: ArchiveSource, package: PackageSource };

/** Upstream as one manifest sees it: through its subdir and filters. */
export class Upstream implements SourceContext {
  readonly source: UpstreamSource;
  readonly isVendored: (path: Bytes) => boolean;

  private readonly revisions = new Map<string, Promise<Omit<Revision, "pin">>>();
  private readonly byRoot = new Map<string, Revision>();
  private readonly touches = new Map<string, Touches>();
  private readonly reportedLinks = new Set<string>();

  private constructor(
    readonly project: Project,
    readonly manifest: Manifest,
    readonly cache: Cache,
    readonly listeners: UpstreamListeners,
  ) {
    const [included, excluded] = [pathMatcher(manifest.include), pathMatcher([...manifest.exclude, ...manifest.keep])];
    const isAdded = (path: Bytes): boolean => manifest.also.some(({ to }) => isWithin(path, fromText(to)));
    this.isVendored = (path) => (manifest.include.length === 0 || included(path) || isAdded(path)) && !excluded(path);
    this.source = new SOURCES[manifest.pin.kind](this);
  }

  static async open(
    project: Project,
    manifest: Manifest,
    network: Network,
    listeners: UpstreamListeners = {},
  ): Promise<Upstream> {
    const key = SOURCES[manifest.pin.kind].cacheKey(locate(project, manifest.pin.source), manifest.name);
    return new Upstream(project, manifest, await Cache.open(key, network, project), listeners);
  }

  get url(): string {
    return locate(this.project, revealed(this.manifest.pin));
  }

  revision(pin: Pin, options: FetchOptions = {}): Promise<Revision> {
    return this.load(pin, () => this.sourceOf(pin).fetch(pin, options));
  }

  private async load(pin: Pin, fetch: () => Promise<string>): Promise<Revision> {
    const found = await getOrCreate(this.revisions, [pin.id, pin.top, pin.subdir].join("\0"), async () => {
      const id = await fetch();
      const commit = await readCommit(this.cache.reader, id);
      if (pin.kind !== "git") await checkTop(this, pin, id);
      const [root = id, tree = commit.tree] = await vendoredPart(
        this,
        pin,
        commit,
        this.sourceOf(pin).history !== undefined,
      );
      const vendored = new Tree(this.cache.reader, tree);
      if (pin.subdir) await this.warnOfLinks(pin.subdir, vendored);
      return { commit, root, tree: vendored };
    });
    const revision = { ...found, pin };
    this.byRoot.set(found.root, revision);
    return revision;
  }

  /** The revision with this root, if the command has read it. */
  loaded(root: string): Revision | undefined {
    return this.byRoot.get(root);
  }

  private async warnOfLinks(subdir: string, tree: Tree): Promise<void> {
    const { file, lineOf } = this.manifest;
    for (const link of await linksThatLeave(this.cache, tree)) {
      const [path, target] = [toText(link.path), toText(link.target)];
      if (this.reportedLinks.has(path)) continue;
      this.reportedLinks.add(path);
      const from = posix.join(subdir, posix.dirname(path), target);
      const entry = `{ from: ${yamlScalar(from)}, to: ${yamlScalar(path)} }`;
      const hint = from.startsWith("../")
        ? "leave it out with `exclude`"
        : `put the file in its place with: also: [${entry}]`;
      const message = `${path} is a link to ${target}, which is outside \`subdir\`, so the link is broken in the tree`;
      this.listeners.warn?.("link-leaves-subdir", message, { file, line: lineOf("upstream", "subdir"), hint });
    }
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
    return this.load({ ...this.manifest.pin, ...sourceOf(url), id, ref: undefined }, async () => id);
  }

  /** A revision whose history is about to be read. */
  target(pin: Pin): Promise<Revision> {
    return this.revision(pin, { depth: FIRST_DEPTH });
  }

  /** A revision that came with a target's history, and so needs no fetch. */
  ancestor(pin: Pin): Promise<Revision> {
    return this.load(pin, async () => pin.id);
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
    return base.pin.kind === target.pin.kind && this.sourceOf(target.pin).hasCommits;
  }

  async between(base: Revision, target: Revision): Promise<CommitNode[]> {
    return this.hasHistory(base, target) ? this.sourceOf(target.pin).between(base, target) : [];
  }

  history(base: Revision, target: Revision): History {
    const mounts = [target, base].flatMap(({ pin }) => mountsOf(pin, this.manifest));
    const reversed = mounts.map(({ from, to }) => ({ from: to, to: from }));
    return async (paths) => {
      const nodes = await this.between(base, target);
      if (nodes.length === 0) return [];
      const key = hashOf(JSON.stringify([mounts, [...paths].sort()]));
      const known = getOrCreate(this.touches, key, () => savedTouches(this.cache, base.commit.id, key));
      const before = known.size;
      const commits = await commitsTouching(
        this.cache,
        nodes,
        (path) => pathsInTree(mounts, path).find((name) => paths.has(name)),
        [...new Set([...paths].flatMap((path) => pathsInTree(reversed, path)))],
        known,
      );
      // A commit with no parent may be the edge of a shallow history, and then seems to add every file.
      const isCertain = nodes.every(({ parents }) => parents.length > 0);
      if (isCertain && known.size > before) await saveTouches(this.cache, base.commit.id, key, known);
      return commits;
    };
  }

  /** The patches may have been written on another kind of upstream than the manifest now names. */
  sourceOf({ kind }: Pin): UpstreamSource {
    return kind === this.manifest.pin.kind ? this.source : new SOURCES[kind](this);
  }
}

export function revisionName({ pin, commit }: Revision): string {
  return pinName(pin) ?? shortId(commit.id);
}
