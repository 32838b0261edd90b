import fs from "node:fs";
import { resolve } from "node:path";
import { closest } from "fastest-levenshtein";
import pLimit from "p-limit";
import { PatchqError, toPatchqError } from "../base/error.js";
import { LIMITS } from "../base/limits.js";
import { isWithin } from "../base/paths.js";
import { redact, shellWord } from "../base/text.js";
import { deleteCache } from "../git/cache-folder.js";
import type { Network } from "../git/remote.js";
import { isRepository, setAsideBrokenPacks } from "../git/repository.js";
import { type Manifest, parseManifest } from "../project/manifest.js";
import { type Pin, parseBase, pinName } from "../project/pin.js";
import { Project, STATE } from "../project/project.js";
import { patchLocation, type QueueFile, readQueue } from "../project/queue.js";
import { withProjectLock } from "../project/transaction.js";
import { type Revision, Upstream } from "../project/upstream.js";
import { Vendored } from "../project/vendored.js";
import type { Problem, TreeReport } from "../report/schema.js";
import { errnoOf, readLimited, remove } from "../system/files.js";

/** What every operation takes. */
export interface Options extends Network {
  /** A folder in the project; the current one by default. */
  cwd?: string;
}

/** Git's words for a repository that has lost or garbled something. */
const DAMAGE =
  /corrupt|bad (object|tree|config|file|revision)|is missing from|not a (git repo|valid)|unable to (read|parse)|could not (read|parse)|can't load|packfile|packed object|inflate|invalid (object|shallow)|failed to (read|traverse)|bad shallow|did not send all|unresolved delta/i;

/** One operation's view of one tree: its manifest, upstream and files, and the warnings gathered on the way. */
export class Session {
  readonly vendored: Vendored;
  /** The name as one word of a hinted command. */
  readonly word: string;
  readonly baseFile: string;
  readonly baseSource: string | undefined;
  /** What `.base` says that the patches were written on. */
  readonly recordedBase: Pin | undefined;
  private loaded?: Promise<QueueFile[]>;

  private constructor(
    readonly project: Project,
    readonly manifest: Manifest,
    readonly upstream: Upstream,
    readonly options: Options,
    readonly warnings: Problem[],
  ) {
    this.vendored = new Vendored(project, manifest);
    this.word = shellWord(manifest.name);
    this.baseFile = patchLocation(manifest, ".base");
    this.baseSource = readLimited(project.path(this.baseFile), LIMITS.manifestBytes, this.baseFile);
    this.recordedBase = this.baseSource === undefined ? undefined : parseBase(this.baseSource, this.baseFile);
    upstream.fallback = async (commit) => {
      if (this.vendored.hasRevision(commit)) await upstream.cache.seed(this.vendored.worktree.gitDir, commit);
      return this.vendored.hasRevision(commit);
    };
  }

  static async open(project: Project, name: string, options: Options, warnings: Problem[] = []): Promise<Session> {
    const manifest = loadManifest(project, name);
    return new Session(project, manifest, await Upstream.open(project, manifest, options), options, warnings);
  }

  get name(): string {
    return this.manifest.name;
  }

  get base(): Pin {
    return this.recordedBase ?? this.manifest.pin;
  }

  queue(): Promise<QueueFile[]> {
    this.loaded ??= readQueue(this.project, this.manifest, this.options);
    return this.loaded;
  }

  stateFile(file: string): string {
    return this.project.stateFile(this.name, file);
  }

  isPaused(): boolean {
    return fs.existsSync(this.project.path(this.stateFile("pause")));
  }

  assertNotPaused(): void {
    if (!this.isPaused()) return;
    const hint = `go on with: patchq resolve ${this.word}, or give up with: patchq resolve ${this.word} --abort`;
    throw new PatchqError("paused", `an operation on ${this.name} is paused`, { hint });
  }

  warn(code: string, message: string, more: Partial<Problem> = {}): void {
    this.warnings.push({ code, message, ...more });
  }

  report(outcome: TreeReport["outcome"], fields: Partial<TreeReport> = {}): TreeReport {
    const { name, file, pin } = this.manifest;
    return {
      name,
      manifest: file,
      repo: redact(pin.source),
      outcome,
      patches: [],
      problems: [],
      warnings: this.warnings,
      ...fields,
    };
  }
}

/** Runs `work` on a tree as the project's only writer. */
export function writing<T>(
  project: Project,
  name: string,
  options: Options,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const open = (notes: Problem[]): Promise<Session> => Session.open(project, name, options, notes);
  return withProjectLock(project, (notes) => mending(() => open(notes), work), waitNotice(options));
}

/** Runs `work` on a tree's manifest and patches as they are between writers. Makes nothing in the project. */
export async function reading<T>(
  project: Project,
  name: string,
  options: Options,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const open = async (notes: Problem[] = []): Promise<Session> => {
    const session = await Session.open(project, name, options, notes);
    // A fault in the queue is reported by whoever asks for it.
    session.queue().catch(() => undefined);
    return session;
  };
  return mending(() => settled(project, options, open), work);
}

/** Takes the lock if anyone has ever written here and this user may. */
export async function settled<T>(
  project: Project,
  options: Options,
  work: (notes: Problem[]) => Promise<T>,
): Promise<T> {
  try {
    fs.accessSync(project.path(STATE), fs.constants.W_OK);
  } catch (thrown) {
    if (errnoOf(thrown)) return work([]);
  }
  return withProjectLock(project, work, waitNotice(options));
}

/** Damage shows before anything is written, so the work can simply be done again on a fresh cache. */
async function mending<T>(open: () => Promise<Session>, work: (session: Session) => Promise<T>): Promise<T> {
  const session = await open();
  try {
    return await work(session);
  } catch (thrown) {
    const isGit = thrown instanceof PatchqError && (thrown.code === "git-failed" || thrown.code === "fetch-failed");
    const isRemote =
      isGit && /does not appear to be a git|could not read from remote|host repository/i.test(thrown.message);
    if (!isGit || isRemote || !DAMAGE.test(thrown.message) || session.options.offline) throw thrown;
    await deleteCache(session.upstream.cache.gitDir);
    const again = await open();
    again.warn("cache-damaged", "the cache was damaged, and was fetched afresh");
    const { gitDir } = again.vendored.worktree;
    if (isRepository(gitDir) && (await setAsideBrokenPacks(gitDir))) {
      remove(`${gitDir}/patchq-supplied`);
      await again.vendored.supply(
        again.upstream,
        await again.upstream.whole(again.vendored.applied()?.pin ?? again.manifest.pin),
      );
    }
    return work(again);
  }
}

function waitNotice({ progress }: Options): () => void {
  return () => progress?.("Waiting for another patchq in this project");
}

export function loadManifest(project: Project, name: string): Manifest {
  const file = project.manifestFile(name);
  const names = project.names();
  const source = names.includes(name) ? readLimited(project.path(file), LIMITS.manifestBytes, file) : undefined;
  if (source !== undefined) return parseManifest(name, file, source);
  const hint =
    names.length > 0
      ? `did you mean ${closest(name, names)}? The trees are: ${names.join(", ")}`
      : "add one with: patchq init NAME SOURCE";
  throw new PatchqError("unknown-tree", `there is no manifest ${file}`, { hint });
}

export function projectOf(options: Options): Project {
  return Project.at(options.cwd ?? process.cwd());
}

/** The named trees; with no names, the tree that the current folder is in, or else all. */
export function chooseTrees(project: Project, names: readonly string[] | undefined, options: Options): string[] {
  if (names && names.length > 0) return [...new Set(names)];
  const all = project.names();
  if (all.length === 0)
    throw new PatchqError("unknown-tree", "manifests/ is empty", { hint: "add a tree with: patchq init NAME SOURCE" });
  const here = project.relative(resolve(options.cwd ?? "."));
  const around = here && all.length > 1 ? treeHolding(project, here) : undefined;
  return around ? [around.name] : all;
}

/** The manifest whose tree or patch folder holds a path of the project. */
export function treeHolding(project: Project, path: string): Manifest | undefined {
  for (const name of project.names()) {
    try {
      const manifest = loadManifest(project, name);
      if (isWithin(path, manifest.tree) || isWithin(path, manifest.folder)) return manifest;
    } catch {
      // A broken manifest is reported when its own tree is asked for.
    }
  }
  return undefined;
}

export function chooseTree(project: Project, name: string | undefined, options: Options): string {
  const [first = "", ...more] = chooseTrees(project, name === undefined ? [] : [name], options);
  if (more.length === 0) return first;
  throw new PatchqError("unknown-tree", "this command works on one tree at a time", {
    hint: `name one of: ${[first, ...more].join(", ")}`,
  });
}

/** Runs `work` on the one tree that is meant, as the project's only writer. */
export function writingOne<T>(
  name: string | undefined,
  options: Options,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const project = projectOf(options);
  return writing(project, chooseTree(project, name, options), options, work);
}

export interface ManyOptions extends Options {
  names?: string[];
  /** How many trees are worked on at once. */
  jobs?: number;
}

/** Judges the trees that are meant, several at once. */
export function readingEach(
  options: ManyOptions,
  work: (session: Session) => Promise<TreeReport>,
): Promise<TreeReport[]> {
  const project = projectOf(options);
  const names = chooseTrees(project, options.names, options);
  const limit = pLimit(options.jobs ?? 4);
  return Promise.all(names.map((name) => limit(() => orError(project, name, reading(project, name, options, work)))));
}

/** One tree's error does not keep the others from being judged. */
export async function orError(project: Project, name: string, work: Promise<TreeReport>): Promise<TreeReport> {
  try {
    return await work;
  } catch (thrown) {
    const { code, message, details } = toPatchqError(thrown);
    if (code === "interrupted") throw thrown;
    const error = { code, message, ...details };
    return {
      name,
      manifest: project.manifestFile(name),
      outcome: "error",
      patches: [],
      problems: [],
      warnings: [],
      error,
    };
  }
}

export function pinReport({ commit, pin }: Revision): NonNullable<TreeReport["from"]> {
  return { commit: commit.id, ref: pinName(pin) };
}
