import fs from "node:fs";
import { PatchqError } from "../base/error.js";
import { LIMITS } from "../base/limits.js";
import { redact, shellWord } from "../base/text.js";
import type { WarningCode } from "../base/warnings.js";
import { missingObjects } from "../git/reader.js";
import { isRepository } from "../git/repository.js";
import { assertNoGitMarkers } from "../manifest/git-markers.js";
import type { Manifest } from "../manifest/manifest.js";
import { isActive, variantsOf } from "../manifest/manifest.js";
import { type Pin, parseBase, pinName } from "../manifest/pin.js";
import { Project } from "../manifest/project.js";
import { type QueueFile, readQueue } from "../manifest/queue.js";
import type { Problem, TreeReport } from "../report/schema.js";
import { duringMerge } from "../state/merging.js";
import { ResolutionStore } from "../state/resolutions.js";
import { readLimited } from "../system/files.js";
import type { Revision } from "../upstream/source.js";
import { Upstream } from "../upstream/upstream.js";
import { workingCopyOf } from "../working-copy/modes.js";
import type { WorkingCopy } from "../working-copy/working-copy.js";
import type { Options } from "./options.js";
import { baseFileOf } from "./shared-folder.js";
import { loadManifest, soundManifests } from "./trees.js";

interface Shared {
  said: Set<string>;
  loaded?: Promise<QueueFile[]>;
  resolutions?: ResolutionStore;
}

/** One operation's view of one tree: its manifest, upstream and files, and the warnings gathered on the way. */
export class Session {
  readonly workingCopy: WorkingCopy;
  /** The name as one word of a hinted command. */
  readonly word: string;
  readonly baseFile: string;
  readonly baseSource: string | undefined;
  /** What `.base` says that the patches were written on. */
  readonly recordedBase: Pin | undefined;
  /** The patches are known to have been written on `base`. */
  hasBase: boolean;
  /** The variants whose patches `queue` includes. */
  readonly variants: readonly string[];

  private constructor(
    readonly project: Project,
    readonly manifest: Manifest,
    readonly upstream: Upstream,
    readonly options: Options,
    readonly warnings: Problem[],
    /** What the sessions of one operation's variants have in common. */
    private readonly shared: Shared = { said: new Set() },
  ) {
    this.workingCopy = workingCopyOf(project, manifest);
    this.word = shellWord(manifest.name);
    this.variants = chosenVariants(manifest, options.variant, this.workingCopy);
    this.baseFile = baseFileOf(project, manifest);
    this.baseSource = readLimited(project.path(this.baseFile), LIMITS.manifestBytes, this.baseFile);
    assertNoGitMarkers(this.baseSource, this.baseFile, manifest.name);
    this.recordedBase = this.baseSource === undefined ? undefined : parseBase(this.baseSource, this.baseFile);
    this.hasBase = this.recordedBase !== undefined;
    upstream.listeners.warn = (code, message, more) => this.warn(code, message, more);
    upstream.listeners.base = () => this.base;
    upstream.listeners.unpacked = (sha256) => this.workingCopy.unpacked(sha256);
    upstream.listeners.refill = async (commit) => {
      const { gitDir } = this.workingCopy.worktree;
      const isThere = isRepository(gitDir) && (await missingObjects(gitDir, [commit])).length === 0;
      if (isThere) await upstream.cache.seed(gitDir, commit);
      return isThere;
    };
  }

  static async open(given: Project, name: string, options: Options, warnings: Problem[] = []): Promise<Session> {
    const project = duringMerge(given, name);
    const manifest = loadManifest(project, name);
    return new Session(project, manifest, await Upstream.open(project, manifest, options), options, warnings);
  }

  get name(): string {
    return this.manifest.name;
  }

  get base(): Pin {
    return this.recordedBase ?? this.manifest.pin;
  }

  /** The patches that apply with this session's variants. */
  async queue(): Promise<QueueFile[]> {
    return (await this.wholeQueue()).filter(({ entry }) => isActive(entry, this.variants));
  }

  /** Every listed patch, of any variant. */
  wholeQueue(): Promise<QueueFile[]> {
    this.shared.loaded ??= readQueue(this.project, this.manifest, this.options);
    return this.shared.loaded;
  }

  /** The same operation, with other variants. */
  withVariants(variant: readonly string[]): Session {
    if (variant.join() === this.variants.join()) return this;
    const { project, manifest, upstream, options, warnings, shared, hasBase } = this;
    return Object.assign(new Session(project, manifest, upstream, { ...options, variant }, warnings, shared), {
      hasBase,
    });
  }

  /** The same tree, with the project's files read from elsewhere. Its warnings are its own. */
  over(project: Project, manifest = this.manifest): Session {
    return new Session(project, manifest, this.upstream, this.options, []);
  }

  /** For writing: this session over the files on disk, also during a merge. */
  onDisk(): Session {
    return this.with({ project: new Project(this.project.root) });
  }

  /** For work that is done again later, and warns then. */
  quiet(): Session {
    return this.with({ warnings: [] });
  }

  /** The recorded resolutions that a replay may use. */
  get resolutions(): ResolutionStore {
    return this.shared.resolutions ?? new ResolutionStore(this.project, this.name);
  }

  withResolutions(resolutions: ResolutionStore): Session {
    return this.with({ shared: { ...this.shared, resolutions } });
  }

  private with(fields: { project?: Project; warnings?: Problem[]; shared?: Shared }): Session {
    return Object.assign(Object.create(Session.prototype), this, fields);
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

  warn(code: WarningCode, message: string, more: Partial<Problem> = {}): void {
    this.warnings.push({ code, message, ...more });
  }

  /** For what may be found each time that the queue is applied. */
  warnOnce(problem: Problem): void {
    const key = JSON.stringify([problem.code, problem.file, problem.line]);
    if (!this.shared.said.has(key)) this.warnings.push(problem);
    this.shared.said.add(key);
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

export function pinReport({ commit, pin }: Revision): NonNullable<TreeReport["from"]> {
  return { commit: commit.id, ref: pinName(pin) };
}

/** Those that were asked for or, by default, those that the tree was last written with. */
function chosenVariants(manifest: Manifest, asked: readonly string[] | undefined, workingCopy: WorkingCopy): string[] {
  const known = variantsOf(manifest);
  const unknown = asked?.find((name) => !known.includes(name));
  // A build may pass one variant to all its trees, so only a name that no tree has is a mistake.
  if (unknown !== undefined && !soundManifests(workingCopy.project).flatMap(variantsOf).includes(unknown)) {
    const hint =
      known.length > 0
        ? `the variants of ${manifest.name} are: ${known.join(", ")}`
        : "give a patch `when` in the manifest to start one";
    throw new PatchqError("usage", `no patch has \`when: ${unknown}\``, { file: manifest.file, hint });
  }
  const wanted = asked ?? (known.length > 0 ? workingCopy.snapshot()?.variants : undefined);
  return known.filter((name) => wanted?.includes(name));
}
