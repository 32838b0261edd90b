import fs from "node:fs";
import type { Bytes } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { LIMITS } from "../base/limits.js";
import { redact, shellWord } from "../base/text.js";
import type { WarningCode } from "../base/warnings.js";
import { missingObjects } from "../git/reader.js";
import { isRepository } from "../git/repository.js";
import { assertNoGitMarkers } from "../manifest/git-markers.js";
import { isActive, type Manifest, variantsOf } from "../manifest/manifest.js";
import { type Pin, parseBase, pinName, withTrueName } from "../manifest/pin.js";
import type { Project } from "../manifest/project.js";
import { type Queue, type QueueFile, type QueueHead, readQueue } from "../manifest/queue.js";
import { type ProjectFiles, type QueueSource, readFrom } from "../manifest/queue-source.js";
import type { Write } from "../replay/model.js";
import type { Problem, TreeReport } from "../report/schema.js";
import { sourceOf } from "../state/merging.js";
import { ResolutionStore } from "../state/resolutions.js";
import { saveCopies, saveFromDisk } from "../state/saved.js";
import type { Folder } from "../system/folder.js";
import { settlePin } from "../upstream/recipe-pin.js";
import type { Revision } from "../upstream/source.js";
import { Upstream } from "../upstream/upstream.js";
import { workingCopyOf } from "../working-copy/modes.js";
import { unpackedCommit } from "../working-copy/supply.js";
import type { WorkingCopy } from "../working-copy/working-copy.js";
import type { Options } from "./options.js";
import { baseFileOf } from "./shared-folder.js";
import { readManifest, soundManifests } from "./trees.js";

/** One operation's view of one tree: its manifest, upstream and files, and the warnings gathered on the way. */
export class Session implements QueueHead {
  readonly project: Project;
  readonly workingCopy: WorkingCopy;
  /** The name as one word of a hinted command. */
  readonly word: string;
  readonly baseFile: string | undefined;
  readonly baseSource: string | undefined;
  /** For a recipe, the pin that the host's history shows the patches to be written on, once that was needed. */
  recordedBase: Pin | undefined;
  /** The patches are known to have been written on `base`. */
  hasBase: boolean;
  /** The recorded resolutions that a replay may use. */
  readonly resolutions: ResolutionStore;
  private readonly shared: { said: Set<string>; queue?: Promise<Queue> } = { said: new Set() };

  private constructor(
    readonly source: QueueSource,
    readonly manifest: Manifest,
    readonly upstream: Upstream,
    readonly options: Options,
    readonly warnings: Problem[],
  ) {
    this.project = source.project;
    this.workingCopy = workingCopyOf(this.project, manifest);
    this.word = shellWord(manifest.name);
    requireVariants(this);
    this.resolutions = new ResolutionStore(this.project, manifest.name);
    const file = manifest.recipe ? undefined : baseFileOf(source, manifest);
    this.baseFile = file;
    this.baseSource = file && readFrom(source, file, LIMITS.manifestBytes);
    if (file) assertNoGitMarkers(this.baseSource, file, manifest.name);
    this.recordedBase = file && this.baseSource !== undefined ? parseBase(this.baseSource, file) : undefined;
    // A recipe's build applies its patches to its pin, whatever they were written on.
    this.hasBase = this.recordedBase !== undefined || manifest.recipe !== undefined;
  }

  /** With `files`, the queue is read from those, and not from the disk. */
  static async open(
    project: Project,
    name: string,
    options: Options,
    warnings: Problem[] = [],
    files?: ProjectFiles,
  ): Promise<Session> {
    const source = files ? { project, files } : sourceOf(project, name);
    const manifest = await settlePin(project, readManifest(source, name), options);
    const upstream = await Upstream.open(project, manifest, options, {
      warn: (code, message, more) => session.warn(code, message, more),
      base: () => session.base,
      unpacked: (sha256) => unpackedCommit(session.workingCopy, sha256),
      async refill(commit) {
        const { gitDir } = session.workingCopy.worktree;
        const isThere = isRepository(gitDir) && (await missingObjects(gitDir, [commit])).length === 0;
        if (isThere) await upstream.cache.seed(gitDir, commit);
        return isThere;
      },
    });
    const session: Session = new Session(source, manifest, upstream, options, warnings);
    return session;
  }

  get name(): string {
    return this.manifest.name;
  }

  /** The manifest's pin, without a name that is another version's. */
  get pin(): Pin {
    return withTrueName(this.manifest.pin, this.recordedBase);
  }

  get base(): Pin {
    return this.recordedBase ?? this.manifest.pin;
  }

  /** Those that were asked for or, by default, those that the tree was last written with. */
  get variants(): string[] {
    const { manifest, options, workingCopy } = this;
    return variantsOf(manifest).filter((name) => (options.variant ?? workingCopy.snapshot()?.variants)?.includes(name));
  }

  /** It is read once, and only if it is asked for: a tree whose patches are damaged can still be opened. */
  readQueue(): Promise<Queue> {
    this.shared.queue ??= readQueue(this.source, this, this.options);
    return this.shared.queue;
  }

  /** Every listed patch, of any variant. */
  async wholeQueue(): Promise<QueueFile[]> {
    return (await this.readQueue()).patches;
  }

  /** The same by name. */
  async listed(): Promise<Map<string, QueueFile>> {
    return new Map((await this.wholeQueue()).map((queued) => [queued.file, queued]));
  }

  /** The patches that apply with these variants. */
  async queue(variants: readonly string[] = this.variants): Promise<QueueFile[]> {
    return (await this.wholeQueue()).filter(({ entry }) => isActive(entry, variants));
  }

  /** The same session with other resolutions, other files around its queue or, for work that is done again later and warns then, other warnings. */
  with(fields: Partial<Pick<Session, "warnings" | "resolutions" | "source">>): Session {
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

  /** Keeps copies of what is about to be discarded, and says where. */
  save(what: string, files: readonly Write[]): void {
    this.warnings.push(...saveCopies(this.project, this.name, what, files));
  }

  /** The same for files on disk that must make room. */
  saveInTheWay(disk: Folder, paths: readonly Bytes[]): void {
    this.warnings.push(...saveFromDisk(this.project, this.name, "the files that were in the way are", disk, paths));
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

/** A build may pass one variant to all its trees, so only a name that no tree has is a mistake. */
function requireVariants({ project, manifest, options }: Session): void {
  const known = variantsOf(manifest);
  const unknown = options.variant?.find((name) => !known.includes(name));
  if (unknown === undefined || soundManifests(project).flatMap(variantsOf).includes(unknown)) return;
  const hint =
    known.length > 0
      ? `the variants of ${manifest.name} are: ${known.join(", ")}`
      : "give a patch `when` in the manifest to start one";
  throw new PatchqError("usage", `no patch has \`when: ${unknown}\``, { file: manifest.file, hint });
}
