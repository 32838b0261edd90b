import { homedir } from "node:os";
import { dirname, isAbsolute, resolve } from "node:path";
import { type Bytes, fromText, toText } from "../base/bytes.js";
import { remembered, sure } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { hashOf } from "../base/hash.js";
import { isWithin } from "../base/paths.js";
import { redact, shortId } from "../base/text.js";
import { Cache } from "../git/cache.js";
import { type NewCommit, writeCommits } from "../git/commits.js";
import { between, commitsTouching, FIRST_DEPTH, type Link } from "../git/history.js";
import { partsMark } from "../git/link.js";
import { missingObjects, readCommits } from "../git/reader.js";
import type { FetchOptions, Network } from "../git/remote.js";
import type { Patch } from "../patch/model.js";
import type { Commit, History } from "../replay/source.js";
import { Tree } from "../replay/tree.js";
import { pathMatcher } from "./globs.js";
import type { Manifest } from "./manifest.js";
import { type Pin, pinName } from "./pin.js";
import type { Project } from "./project.js";
import { submoduleGrafts } from "./submodules.js";

/** A pin, fetched. */
export interface Revision {
  pin: Pin;
  /** Upstream's own commit. */
  commit: Commit;
  /** The commit that patches go on: upstream's, or one made of the vendored part of it. */
  root: string;
  tree: Tree;
}

type View = Pick<Manifest, "name" | "pin" | "include" | "exclude" | "keep" | "submodules">;

/** Upstream as one manifest sees it. */
export class Upstream {
  readonly isVendored: (path: Bytes) => boolean;
  /** A checkout that may stand in for upstream when the cache is gone and upstream cannot be reached. */
  fallback?: (commit: string) => Promise<boolean>;
  /** The commit that such a checkout has for an archive. */
  unpacked?: (sha256: string) => Promise<string | undefined>;
  private readonly revisions = new Map<string, Promise<Omit<Revision, "pin">>>();
  /** Commits whose history and files upstream cannot be asked for. */
  private readonly foreign = new Set<string>();
  private readonly ranges = new Map<string, Promise<Link[]>>();

  private constructor(
    private readonly project: Project,
    private readonly view: View,
    readonly cache: Cache,
  ) {
    const [included, excluded] = [pathMatcher(view.include), pathMatcher([...view.exclude, ...view.keep])];
    this.isVendored = (path) => (view.include.length === 0 || included(path)) && !excluded(path);
  }

  static async open(project: Project, view: View, network: Network): Promise<Upstream> {
    const source = locate(project, view.pin.source);
    // A tree's archives from one place share a repository, as a repository's commits do.
    const key = view.pin.kind === "git" ? source : `archives of ${view.name} from ${placeOf(source)}`;
    return new Upstream(project, view, await Cache.open(key, network));
  }

  get url(): string {
    return locate(this.project, this.view.pin.source);
  }

  async revision(pin: Pin, options: FetchOptions = {}): Promise<Revision> {
    const found = await remembered(this.revisions, `${pin.id}\0${pin.subdir}`, async () => {
      const id = await this.fetch(pin, options);
      const commit = sure((await readCommits(this.cache.reader, [id]))[0]);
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
    this.foreign.add(id);
    return this.revision({ ...this.view.pin, source: url, id, ref: undefined });
  }

  /** A revision whose history is about to be read. */
  target(pin: Pin): Promise<Revision> {
    return this.revision(pin, { depth: FIRST_DEPTH });
  }

  /** A revision whose every file is about to be written. */
  whole(pin: Pin): Promise<Revision> {
    return this.revision(pin, { blobs: !pin.subdir && this.view.include.length === 0 });
  }

  /** Whether a commit is upstream's own, as far as upstream can be asked. */
  async has(pin: Pin, id: string): Promise<boolean> {
    if (pin.kind === "archive") return false;
    const refspec = `+${id}:refs/commits/${id}`;
    if ((await missingObjects(this.cache.gitDir, [id])).length === 0) return true;
    return this.cache
      .locked(() => this.cache.remote(this.url).fetch([refspec], { depth: 1 }))
      .then(
        () => true,
        () => false,
      );
  }

  between(base: Revision, target: Revision): Promise<Link[]> {
    const [from, to] = [base.commit.id, target.commit.id];
    if (from === to || base.pin.kind === "archive" || target.pin.kind === "archive") return Promise.resolve([]);
    return remembered(this.ranges, `${from}..${to}`, () => between(this.cache, from, to));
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

  private async fetch(pin: Pin, options: FetchOptions): Promise<string> {
    const own = locate(this.project, pin.source);
    if (pin.kind === "archive") return this.fetchArchive(pin.id === this.view.pin.id ? this.url : own, pin.id);
    // The manifest's URL goes first: the one in .base may have moved, or need credentials that it does not record.
    const urls = [...new Set(this.view.pin.kind === "git" && !this.foreign.has(pin.id) ? [this.url, own] : [own])];
    await this.fetchCommit(urls, pin.id, options);
    return pin.id;
  }

  /** Tries each URL, and then the checkout. */
  private async fetchCommit(urls: readonly string[], id: string, options: FetchOptions): Promise<void> {
    let failure: unknown;
    for (const url of urls) {
      try {
        return await this.cache.fetchCommits(url, [id], options);
      } catch (thrown) {
        failure ??= thrown;
      }
    }
    if (!(await this.fallback?.(id))) throw failure;
    await this.cache.fetchCommits(sure(urls[0]), [id]);
  }

  private async fetchArchive(source: string, sha256: string): Promise<string> {
    const { archiveCommit } = await import("../archive/commit.js");
    try {
      return (await archiveCommit(this.cache, source, sha256)).commit;
    } catch (thrown) {
      const isUnreachable =
        thrown instanceof PatchqError && (thrown.code === "fetch-failed" || thrown.code === "offline");
      const commit = isUnreachable ? await this.unpacked?.(sha256) : undefined;
      if (commit && (await this.fallback?.(commit))) return commit;
      throw thrown;
    }
  }

  /** With a subdir, filters or submodules: the ids of a commit that holds just what is vendored, and of its tree. */
  private async vendoredPart(pin: Pin, commit: Commit & { tree: string }): Promise<string[]> {
    const { include, exclude, keep, submodules } = this.view;
    const isFiltered = include.length + exclude.length + keep.length > 0;
    if (!pin.subdir && !isFiltered && !submodules) return [];
    const mark = `view-${hashOf(commit.id, JSON.stringify([pin.subdir, include, exclude, keep, submodules]))}`;
    const known = this.cache.mark(mark);
    if (known) return known.split(" ");

    const write = (draft: Omit<NewCommit, "description">): Promise<{ commit: string; tree: string }> =>
      this.cache.locked(async () => {
        const description = { subject: `Upstream at ${commit.id}`, body: "", date: commit.date };
        return sure((await writeCommits(this.cache.gitDir, undefined, [{ description, ...draft }]))[0]);
      });
    const subdir = fromText(pin.subdir ?? "");
    let whole = new Tree(this.cache.reader, commit.tree);
    const parts = pin.kind === "git" ? [commit.id] : [];
    if (submodules) {
      const isLeftOut = pathMatcher([...exclude, ...keep]);
      const isWanted = (path: Bytes): boolean =>
        isWithin(subdir, path) || (isWithin(path, subdir) && !isLeftOut(path.slice(subdir ? subdir.length + 1 : 0)));
      const fetch = (url: string, id: string): Promise<void> => {
        parts.push(id);
        return this.fetchCommit([url], id, { blobs: true });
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
      throw new PatchqError("manifest-invalid", `include and exclude leave no file of ${this.view.name}`, { hint });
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

export function isUrl(source: string): boolean {
  return !isAbsolute(source) && /^[^/]+:/.test(source);
}

/** A manifest's repository or archive as something to open: a URL as it is, and a path from the project's root. */
export function locate(project: Project, source: string): string {
  return isUrl(source) ? source : resolve(project.root, source.replace(/^~(?=\/)/, homedir()));
}

/** An archive's server, or its folder on this machine. The rest of a URL often changes with the version. */
function placeOf(source: string): string {
  return (isUrl(source) && URL.canParse(source) && new URL(source).host) || dirname(source);
}
