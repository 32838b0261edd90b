import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { type Bytes, fromText, toText } from "../base/bytes.js";
import { getOrCreate } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { hashOf } from "../base/hash.js";
import { diffTrees } from "../git/changes.js";
import { missingObjects, objectReader } from "../git/reader.js";
import { git } from "../git/run.js";
import { withEmptyRepository } from "../git/scratch.js";
import { copyObjects } from "../git/transfer.js";
import type { ObjectReader } from "../objects/model.js";
import { blobIds, EMPTY_TREE } from "../objects/tree.js";
import { listFolder, move, readBytes, remove, writeAtomic } from "../system/files.js";
import { Access } from "./access.js";
import { storedAncestors } from "./ancestors.js";
import {
  cacheFolder,
  generationOf,
  isReadOnly,
  prepareCache,
  readOnlyError,
  tidyCache,
  withCacheLock,
} from "./cache-folder.js";
import { isRefusal } from "./fetch-failure.js";
import { cutHistoryAt, listPacks } from "./link.js";
import { Provenance } from "./provenance.js";
import { type FetchOptions, isUnreachable, type Network, Remote } from "./remote.js";

/** Git's own stand-in for "no limit". */
export const ALL_HISTORY = 0x7fffffff;
/** Past this many missing files, asking for the whole commit again is cheaper for the server than a list. */
const MOST_BLOBS_BY_ID = 20_000;

/** A server was reached, and does not have a commit. */
export class MissingCommit extends PatchqError {
  constructor(
    shown: string,
    readonly commit: string,
  ) {
    super("unknown-ref", `${shown} has no commit ${commit}`);
  }
}

/** One upstream's objects on this machine: shallow, and without file contents until someone reads them. */
export class Cache {
  readonly reader: ObjectReader;
  readonly provenance: Provenance;
  /** The commits that this run copied from the project's own checkout. */
  private readonly seeded = new Set<string>();
  /** Where each commit that this run asked for comes from. */
  private readonly origins = new Map<string, Remote>();
  private readonly fetchedWhole = new Set<string>();
  private readonly remotes = new Map<string, Remote>();
  private readonly advertised = new Map<string, Promise<Map<string, string>>>();
  private readonly tips = new Map<string, Promise<string | undefined>>();
  private readonly isReadOnly: boolean;
  /** The marks that a read-only cache could not take. */
  private readonly unsaved = new Map<string, string>();

  private constructor(
    readonly gitDir: string,
    readonly network: Network,
    private readonly access: Access,
    /** Differs once the cache has been deleted and made anew. */
    readonly generation: string | undefined,
  ) {
    this.isReadOnly = isReadOnly(gitDir);
    this.provenance = new Provenance(gitDir);
    this.reader = objectReader(gitDir, (ids) => this.fetchBlobs(ids));
  }

  static async open(upstream: string, network: Network, project: { readonly root: string }): Promise<Cache> {
    const gitDir = cacheFolder(upstream);
    await prepareCache(gitDir, upstream);
    return new Cache(gitDir, network, Access.of(project), generationOf(gitDir));
  }

  /** Nobody on this side can change a read-only cache, so it needs no lock. */
  locked<T>(work: () => Promise<T>): Promise<T> {
    if (this.isReadOnly) return work();
    return withCacheLock(this.gitDir, work, {
      waiting: (holder) =>
        this.network.progress?.(`Waiting for ${holder}, which is using the cache`, undefined, "waiting"),
      waited: () => this.network.progress?.(),
    });
  }

  /** Runs work that adds objects. */
  async writing<T>(work: () => Promise<T>): Promise<T> {
    if (this.isReadOnly) throw readOnlyError(this.gitDir);
    return this.locked(work);
  }

  /**
   * Runs work that only reads, but needs the packs and the shallow boundary to stay as they are. It does not wait for
   * another project's fetch, which may be slow: only if it fails or they did change is it done again, under the lock.
   */
  async reading<T>(work: () => Promise<T>): Promise<T> {
    const { gitDir } = this;
    const state = (): string => [generationOf(gitDir), readBytes(join(gitDir, "shallow")), ...listPacks(gitDir)].join();
    const before = state();
    const [result] = await Promise.allSettled([work()]);
    return result.status === "fulfilled" && state() === before ? result.value : this.locked(work);
  }

  /** A stored fact about the cached objects, which would be slow to compute again. */
  mark(name: string): string | undefined {
    return this.unsaved.get(name) ?? readBytes(join(this.gitDir, "marks", name));
  }

  /** Takes no lock, so each writer has a temporary file of its own. */
  async setMark(name: string, value = ""): Promise<void> {
    if (this.isReadOnly) return void this.unsaved.set(name, value);
    const path = join(this.gitDir, "marks", name);
    const own = join(this.gitDir, "marks", `new.${randomUUID()}`);
    writeAtomic(own, value);
    try {
      fs.mkdirSync(dirname(path), { recursive: true });
      move(own, path);
    } finally {
      remove(own);
    }
  }

  /** Upstream's branches and tags: as they are now or, offline, as last seen. */
  refs(url: string): Promise<Map<string, string>> {
    return getOrCreate(this.advertised, url, async () => {
      const saved = this.network.offline ? this.lastRefs(url) : undefined;
      if (saved) return saved;
      const refs = await this.remote(url).refs();
      const text = fromText([...refs].map(([ref, id]) => `${id} ${ref}`).join("\n"));
      if (text !== this.mark(this.refsMark(url))) await this.setMark(this.refsMark(url), text);
      return refs;
    });
  }

  /** Upstream's branches and tags as last seen, without asking. */
  lastRefs(url: string): Map<string, string> | undefined {
    const saved = this.mark(this.refsMark(url));
    const lines = saved === undefined ? undefined : toText(saved).split("\n");
    return lines && new Map(lines.map((line) => [line.slice(41), line.slice(0, 40)]));
  }

  private refsMark(url: string): string {
    return `refs-${hashOf(this.remote(url).shown)}`;
  }

  /** Where `HEAD`, or another ref outside the branches and tags, points: now or, offline, when last seen. */
  tip(url: string, name: string): Promise<string | undefined> {
    const mark = `tip-${hashOf(`${this.remote(url).shown} ${name}`)}`;
    return getOrCreate(this.tips, mark, async () => {
      const saved = this.mark(mark);
      if (this.network.offline && saved) return saved;
      const id = await this.remote(url).ref(name);
      if (id && id !== saved) await this.setMark(mark, id);
      return id;
    });
  }

  /**
   * The bytes of an annotated tag of `commit`. Nothing for a plain tag. Upstream is asked only if this run has reached it
   * anyway, since a cached pin must build without it.
   */
  async tagObject(url: string, name: string, commit: string): Promise<Bytes | undefined> {
    const [remote, mark] = [this.remote(url), `tag-${hashOf(fromText(name), commit)}`];
    const known = this.mark(mark);
    if (known !== undefined || !remote.hasAnswered) return known || undefined;
    const read = (gitDir: string): Promise<Bytes> => git(["cat-file", "tag", "refs/tips/0"], { gitDir, allow: [128] });
    const found = await remote
      .withCommits([`refs/tags/${name}`], "--depth=1", read)
      .catch((thrown) => (isUnreachable(thrown) ? undefined : Promise.reject(thrown)));
    if (found === undefined) return undefined;
    const object = found.startsWith(`object ${commit}\n`) ? found : "";
    await this.setMark(mark, object);
    return object || undefined;
  }

  remote(url: string): Remote {
    return getOrCreate(
      this.remotes,
      url,
      () => new Remote(this.gitDir, url, this.network, this.access, cacheFolder(url) === this.gitDir),
    );
  }

  /** Fetches commits and their folders, unless they are cached. Fails if `url` does not have them, even if they are. */
  async fetchCommits(url: string, commits: readonly string[], options: FetchOptions = {}): Promise<void> {
    const remote = this.remote(url);
    const unknown = (): string[] =>
      commits.filter(
        (id) => !this.seeded.has(id) && !(this.provenance.has(url, id) && fs.existsSync(this.refFile(id))),
      );
    if (unknown().length > 0) {
      await this.locked(async () => {
        // A commit that came as another's ancestor is whole already; fetching it again would cut that history.
        const wanted = unknown();
        const absent = await missingObjects(this.gitDir, wanted);
        if (absent.length > 0) await this.fetchById(remote, absent, { depth: 1, ...options });
        if (options.blobs) for (const id of absent) this.fetchedWhole.add(id);
        for (const id of wanted) {
          if (!absent.includes(id) && !(await this.confirm(url, id))) continue;
          if (this.isReadOnly) continue;
          writeAtomic(this.refFile(id), `${id}\n`);
          this.provenance.record(url, id);
        }
      });
    }
    for (const id of commits) this.origins.set(id, remote);
  }

  /**
   * Proves that `url` has a cached commit, and throws if it does not. Gives false if `url` cannot be reached and the
   * commit is not known to be another repository's: it may then be used, but not recorded.
   */
  private async confirm(url: string, id: string): Promise<boolean> {
    const { provenance } = this;
    if (await provenance.isReachable(id, provenance.commitsOf(url))) return true;
    try {
      if (await provenance.isReachable(id, [...(await this.refs(url)).values()])) return true;
      // Git does not ask a server for a commit that it has, so the question comes from an empty repository.
      await withEmptyRepository((gitDir) => {
        const probe = new Cache(gitDir, this.network, this.access, undefined);
        return probe.fetchById(probe.remote(url), [id], { depth: 1 });
      });
      return true;
    } catch (thrown) {
      if (isUnreachable(thrown) && (await provenance.isReachable(id, provenance.unrecorded()))) return false;
      throw thrown;
    }
  }

  /** Copies a commit, its ancestors and their files from a checkout, and no other object. */
  seed(gitDir: string, commit: string): Promise<void> {
    return this.writing(async () => {
      const history = await storedAncestors(gitDir, commit);
      // The shallow boundary is written first, so that a killed run leaves no commit with a missing parent.
      for (const [id, parents] of history) {
        if (parents.some((parent) => !history.has(parent))) cutHistoryAt(this.gitDir, id);
      }
      await copyObjects(gitDir, this.gitDir, [...history.keys()]);
      writeAtomic(this.refFile(commit), `${commit}\n`);
      this.seeded.add(commit);
    });
  }

  async deepen(commits: readonly string[], depth: number): Promise<void> {
    for (const remote of new Set(commits.flatMap((id) => this.origins.get(id) ?? []))) {
      const own = commits.filter((id) => this.origins.get(id) === remote);
      await this.locked(() => this.fetchById(remote, own, { depth }));
    }
  }

  /** The commit that an abbreviated id stands for. Servers cannot be asked that, so it may cost all of history. */
  async expand(url: string, prefix: string): Promise<string | undefined> {
    const find = async (): Promise<string | undefined> => {
      const args = ["rev-parse", "--quiet", "--verify", `${prefix}^{commit}`];
      return (await git(args, { gitDir: this.gitDir, allow: [1] })).trim() || undefined;
    };
    const known = await find();
    if (known) return known;
    await this.writing(() => this.fetchAll(this.remote(url), {}));
    return find();
  }

  /** Makes sure that every file of a tree is here. `commit` is upstream's commit that holds them. */
  async complete(tree: string, commit: string): Promise<void> {
    if (this.mark(`complete/${tree}`) !== undefined) return;
    if (this.fetchedWhole.has(commit)) return this.setMark(`complete/${tree}`);
    await this.locked(async () => {
      const [known = EMPTY_TREE] = listFolder(join(this.gitDir, "marks", "complete"))
        .filter((name) => /^\w{40}$/.test(name))
        .map((name) => ({ name, time: fs.statSync(join(this.gitDir, "marks", "complete", name)).mtimeMs }))
        .sort((a, b) => b.time - a.time)
        .map(({ name }) => name);
      const changes = await diffTrees(this.gitDir, known, tree);
      let missing = await missingObjects(this.gitDir, blobIds(changes.map((change) => change.after)));
      const remote = this.origins.get(commit);
      if (remote && missing.length > MOST_BLOBS_BY_ID) {
        await this.fetchById(remote, [commit], { depth: 1, blobs: true });
        missing = await missingObjects(this.gitDir, missing);
      }
      if (missing.length > 0) await this.fetchBlobs(missing);
      await this.setMark(`complete/${tree}`);
    });
  }

  private async fetchById(remote: Remote, commits: readonly string[], options: FetchOptions): Promise<void> {
    if (this.isReadOnly) throw readOnlyError(this.gitDir);
    await tidyCache(this.gitDir);
    const byId = commits.map((id) => `+${id}:refs/commits/${id}`);
    const refusal = await refusalOf(remote.fetch(byId, options));
    if (!refusal) return;
    // Many servers serve only the commits that a branch or tag points at.
    const names = new Map([...(await this.refs(remote.url))].map(([name, id]) => [id, name]));
    const byName = commits.flatMap((id) => (names.has(id) ? [fromText(`+${names.get(id)}:refs/named/${id}`)] : []));
    if (byName.length < commits.length || (await refusalOf(remote.fetch(byName, options)))) {
      // This usually means a mistyped id, so file contents are left out.
      await this.fetchAll(remote, refusal.includes("not our ref") ? {} : options);
    }
    const [absent] = await missingObjects(this.gitDir, commits);
    if (absent) throw new MissingCommit(remote.shown, absent);
  }

  private async fetchAll(remote: Remote, options: FetchOptions): Promise<void> {
    const depth = fs.existsSync(join(this.gitDir, "shallow")) ? ALL_HISTORY : undefined;
    await remote.fetch(["+refs/heads/*:refs/all/heads/*", "+refs/tags/*:refs/all/tags/*"], { ...options, depth });
  }

  private fetchBlobs(ids: string[]): Promise<void> {
    return this.writing(async () => {
      await tidyCache(this.gitDir);
      let missing = await missingObjects(this.gitDir, ids);
      const lost = (id: string): PatchqError =>
        new PatchqError("git-failed", `object ${id} is missing from ${this.gitDir}`);
      // A fetched commit is missing: the cache is damaged.
      for (const id of missing) if (this.origins.has(id)) throw lost(id);
      const remotes = [...new Set(this.origins.values())];
      const commitsOf = (remote: Remote): string[] =>
        [...this.origins].flatMap(([id, r]) => (r === remote ? [id] : []));
      for (const remote of remotes) {
        if (missing.length === 0 || !(await refusalOf(remote.fetch(missing, { loose: true })))) return;
      }
      const attempts = [
        ...remotes.map((remote) => () => this.fetchById(remote, commitsOf(remote), { depth: 1, blobs: true })),
        ...remotes.map((remote) => () => this.fetchAll(remote, { blobs: true })),
      ];
      for (const attempt of attempts) {
        if (missing.length === 0) return;
        await attempt();
        missing = await missingObjects(this.gitDir, missing);
      }
      if (missing[0]) throw lost(missing[0]);
    });
  }

  private refFile(commit: string): string {
    return join(this.gitDir, "refs", "commits", commit);
  }
}

/** The server's message, if it refused a request. Any other failure throws, since a larger request would not help. */
async function refusalOf(fetch: Promise<void>): Promise<string | undefined> {
  try {
    await fetch;
    return undefined;
  } catch (thrown) {
    if (isRefusal(thrown)) return thrown.message;
    throw thrown;
  }
}
