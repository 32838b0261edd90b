import fs from "node:fs";
import type { Bytes } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { pathMatcher } from "../base/globs.js";
import { setRefs } from "../git/repository.js";
import type { DiskChange, TreeDiff } from "../git/worktree.js";
import { Worktree } from "../git/worktree.js";
import type { HostPaths } from "../host/commit.js";
import type { Host } from "../host/host.js";
import type { Project } from "../manifest/project.js";
import type { TreeEntry } from "../objects/model.js";
import { EMPTY_TREE } from "../objects/tree.js";
import type { Problem } from "../report/schema.js";
import { SNAPSHOT_FORMAT } from "../state/formats.js";
import { readRecord } from "../state/record.js";
import type { Position, Snapshot } from "../state/snapshot.js";
import { ifExists } from "../system/files.js";
import type { Revision } from "../upstream/source.js";
import type { Upstream } from "../upstream/upstream.js";
import type { Checkout, InspectOptions, QueueSnapshots, TreeContext, TreeSettings, TreeState } from "./model.js";

const BRANCH = "refs/heads/patchq";

/**
 * A manifest's tree on disk. Every mode has a repository that describes it: a checkout's own, or a private one under
 * .patchq/. To add a mode, extend this and list it in modes.ts. Each method is something that a mode may do in its own
 * way; what all do alike is in supply.ts, moves.ts, on-disk.ts and user-git.ts.
 */
export abstract class WorkingCopy {
  /** Whether the user commits in the tree's repository, with one commit for each patch. Otherwise it is private. */
  abstract readonly isQueueOfCommits: boolean;
  /** Whether the manifest may leave out some of upstream's files. */
  readonly takesFilters: boolean = true;
  readonly place: Pick<Checkout, "mode" | "folder" | "gitDir" | "spared">;
  readonly worktree: Worktree;
  readonly snapshotFile: string;
  readonly manifestFile: string;
  /** Whether a path is one of the host's own, which patchq never writes. */
  readonly isKept: (path: Bytes) => boolean;

  constructor(
    readonly project: Project,
    readonly settings: TreeSettings,
    gitDir: string,
  ) {
    this.place = { mode: settings.mode, folder: settings.tree, gitDir, spared: settings.keep };
    this.isKept = pathMatcher(settings.keep);
    this.worktree = new Worktree(project.path(gitDir), project.path(settings.tree));
    this.manifestFile = project.manifestFile(settings.name);
    this.snapshotFile = `${gitDir}/patchq-applied`;
  }

  /** How the tree differs from what patchq, or the user's git, last wrote there. */
  abstract inspect(context: TreeContext, snapshots: QueueSnapshots, options: InspectOptions): Promise<TreeState>;

  /** The repository in which the user stages and commits the tree's files, unless that is the host. */
  abstract ownRepository(): Worktree | undefined;

  /** The snapshot that patchq last wrote. */
  snapshot(): Snapshot | undefined {
    const applied = readRecord(SNAPSHOT_FORMAT, this.project.path(this.snapshotFile));
    const { name, tree, lineOf } = this.settings;
    if (!applied || applied.name === name || !this.project.names().includes(applied.name)) return applied;
    const message = `${tree} is the tree of ${applied.name}, and cannot also be that of ${name}`;
    throw new PatchqError("manifest-invalid", message, { file: this.manifestFile, line: lineOf?.("tree") });
  }

  /** How the files on disk differ from a commit. `named` are untracked files to include. */
  abstract editsFrom(commit: string, named?: readonly Bytes[]): Promise<DiskChange[]>;

  /** Files that no snapshot, index or ignore rule knows; a folder with nothing else in it is listed as one. */
  untracked(): Promise<Bytes[]> {
    return this.worktree.untracked();
  }

  /** The user's git for the tree's files, where that is not the tree's repository, and the tree's folder there. */
  async userGit(): Promise<{ host: Host; folder: string } | undefined> {
    return undefined;
  }

  /** The commit at which the host's index has the tree, if it has it that way. */
  async gitlink(): Promise<string | undefined> {
    return undefined;
  }

  /** Where the tree stands when it is the commits from `root` to `head` and nothing else, after a change of the queue. */
  positionAt({ root }: Revision, head: string): Position {
    return { root, head, content: head };
  }

  /** What is wrong with the host's record of the pin. */
  async checkPin(_context: TreeContext): Promise<Problem[]> {
    return [];
  }

  /** What is wrong with the files that the host commits. `expected` lists those of the pin and the queue. */
  async checkFiles(_context: TreeContext, _expected: () => Promise<Map<Bytes, TreeEntry>>): Promise<Problem[]> {
    return [];
  }

  async hostPaths(): Promise<HostPaths> {
    return { paths: [], forced: [], strays: [] };
  }

  /** Whether the tree needs a checkout even though its files are right. */
  isIncomplete(): boolean {
    return false;
  }

  /** Notes whether the tree stands part of the way up the queue, where its record could get lost without its files. */
  async notePartial(_isPartial: boolean): Promise<void> {}

  /** Brings the index in line with a state, so that `untracked` is true of it. */
  async syncIndex(_state: TreeState): Promise<void> {}

  /** Runs before the tree's repository is made or filled. */
  async prepareRepository(_isFirstUse: boolean): Promise<void> {
    this.assertUsable();
  }

  /** Does what a checkout needs from the network, before the transaction starts, and returns warnings about it. */
  async prepareCheckout(_move: Checkout, _diff: TreeDiff, _upstream: Upstream): Promise<Problem[]> {
    return [];
  }

  /** Gives a branch of its own to each commit that a checkout would leave unreachable. `known` commits hold no work. */
  async saveCommits(_move: Checkout, _known: readonly (string | undefined)[]): Promise<Problem[]> {
    return [];
  }

  /** Brings the files, the index and the refs to a position. Safe to repeat after being cut short. */
  async checkOut({ to, keep }: Checkout, diff: TreeDiff): Promise<void> {
    await this.worktree.take(diff, to?.content ?? EMPTY_TREE);
    await setRefs(this.worktree.gitDir, {
      ...keep,
      [BRANCH]: to?.head ?? null,
      "refs/heads/upstream": to?.root ?? null,
      HEAD: BRANCH,
    });
  }

  protected assertUsable(): void {
    const { tree } = this.settings;
    this.project.assertWritable(`${tree}/.git`);
    if (ifExists(() => fs.statSync(this.worktree.folder).isDirectory()) === false)
      throw new PatchqError("tree-unusable", `${tree} is a file, and the tree needs a folder there`);
  }

  protected dotGit(): fs.Stats | undefined {
    return ifExists(() => fs.lstatSync(this.project.path(`${this.settings.tree}/.git`)));
  }
}
