import fs from "node:fs";
import type { Bytes } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { foldersAbove } from "../base/paths.js";
import type { FileChange, FileVersion } from "../base/version.js";
import { isText, sameVersion } from "../base/version.js";
import { writeCommits } from "../git/commits.js";
import { readCommits } from "../git/reader.js";
import type { DiskChange } from "../git/worktree.js";
import type { UserFiles } from "../host/user-files.js";
import { mergeText } from "../merge/three-way.js";
import { readChanges, Tree } from "../objects/tree.js";
import { lineEdits } from "../replay/changes.js";
import type { Write } from "../replay/model.js";
import type { Snapshot } from "../state/snapshot.js";
import { ifExists } from "../system/files.js";
import { Folder } from "../system/folder.js";
import type { ChangedBy, InspectOptions, QueueSnapshots, TreeContext, TreeState } from "./model.js";
import { hasRevision, provideRevision } from "./supply.js";
import { userFilesOf } from "./user-git.js";
import type { WorkingCopy } from "./working-copy.js";

export interface PatchChanges {
  file: string;
  changes: FileChange[];
}

/** A file that two snapshots have differently, and what is on disk. */
export interface Contested {
  path: Bytes;
  a?: FileVersion;
  b?: FileVersion;
  disk?: FileVersion;
}

/**
 * Plain files and submodules have two writers, patchq and the user's git. An edit is only seen truly when it is measured
 * from the version that the person started from, which may be another for each file. This compares the candidates.
 */
export class TreeReader {
  readonly changedBy: ChangedBy | undefined;
  readonly committedSnapshots: QueueSnapshots;
  private readonly named: readonly Bytes[];
  private user?: Promise<UserFiles | undefined>;

  constructor(
    readonly workingCopy: WorkingCopy,
    readonly context: TreeContext,
    readonly snapshots: QueueSnapshots,
    options: InspectOptions,
  ) {
    this.changedBy = options.changedBy;
    this.committedSnapshots = options.committed ?? (async () => []);
    this.named = options.named ?? [];
  }

  userFiles(): Promise<UserFiles | undefined> {
    this.user ??= userFilesOf(this.workingCopy);
    return this.user;
  }

  /** The tree as a snapshot plus edits. */
  async at(snapshot: Snapshot): Promise<TreeState> {
    const { head, root } = snapshot;
    return { snapshot, head, root, hasCommits: false, edits: await this.editsFrom(head) };
  }

  /** The tree as one of upstream's commits plus edits. */
  async unpatchedAt(root: string): Promise<TreeState> {
    const {
      workingCopy,
      context: { upstream, manifest },
    } = this;
    if (!hasRevision(workingCopy, root))
      await provideRevision(workingCopy, upstream, await upstream.whole({ ...manifest.pin, id: root }));
    return { head: root, root, hasCommits: false, edits: await this.editsFrom(root) };
  }

  /** The same tree, with the edits of some files measured from other versions. */
  async from(state: TreeState, versions: readonly Write[]): Promise<TreeState> {
    if (versions.length === 0) return state;
    const description = { subject: "What the files were last written as", body: "" };
    const changes = versions.map(({ path, version }) => ({ path, after: version }));
    const [written] = await writeCommits(this.workingCopy.worktree.gitDir, state.head, [{ description, changes }]);
    const { commit: head, tree: treeId } = required(written);
    return {
      ...state,
      head,
      snapshot: state.snapshot && { ...state.snapshot, head, treeId },
      edits: await this.editsFrom(head),
    };
  }

  /** The files that differ between a state's `head` (`b`) and another commit (`a`). */
  async contested(other: string, state: TreeState): Promise<Contested[]> {
    const { worktree, isKept } = this.workingCopy;
    const diff = (await worktree.diff(other, required(state.head))).filter(
      ({ path, before, after }) => (after ?? before)?.mode !== "160000" && !isKept(path),
    );
    const changes = await readChanges(worktree.reader, diff);
    const edits = new Map(state.edits.map(({ path, after }) => [path, after]));
    const disk = new Folder(worktree.folder);
    return changes.map(({ path, before: a, after: b }) => {
      return { path, a, b, disk: edits.has(path) ? edits.get(path) : (b ?? disk.read(path)) };
    });
  }

  /** What each patch of a snapshot changes. */
  async patchesOf({ root, patches }: Snapshot): Promise<PatchChanges[]> {
    const { reader } = this.workingCopy.worktree;
    const commits = await readCommits(reader, [root, ...patches.map(({ commit }) => commit)]);
    const trees = commits.map(({ tree }) => new Tree(reader, tree));
    const read = async ({ file }: { file: string }, index: number): Promise<PatchChanges> => {
      const entries = await required(trees[index]).changesTo(required(trees[index + 1]));
      return { file, changes: await readChanges(reader, entries) };
    };
    return Promise.all(patches.map(read));
  }

  /** Whether nothing has written or deleted a file since patchq last wrote the tree. */
  isUntouched(path: Bytes): boolean {
    const { project, snapshotFile, worktree } = this.workingCopy;
    const record = ifExists(() => fs.statSync(project.path(snapshotFile)));
    const disk = new Folder(worktree.folder);
    // Deleting a file changes its folder.
    const file = [path, ...foldersAbove(path).reverse(), ""].map((name) => disk.stat(name)).find(Boolean);
    return record !== undefined && file !== undefined && file.ctimeMs <= record.ctimeMs;
  }

  private editsFrom(commit: string): Promise<DiskChange[]> {
    return this.workingCopy.editsFrom(commit, this.named);
  }
}

/** Whether a file has all of the change from one version to another. */
export function containsChange(found?: FileVersion, before?: FileVersion, after?: FileVersion): boolean {
  if (sameVersion(found, after)) return true;
  // Any text would merge with a change that has no lines.
  if (before?.data === after?.data && before?.mode !== after?.mode && found?.mode !== after?.mode) return false;
  return (
    isText(found) && isText(before) && isText(after) && mergeText(before.data, found.data, after.data) === found.data
  );
}

/** Whether a file has fewer lines to change to become `a` than to become `b`. */
export function isNearer(found?: FileVersion, a?: FileVersion, b?: FileVersion): boolean {
  const distance = (other?: FileVersion): number => {
    if (sameVersion(found, other)) return 0;
    const edits = lineEdits({ before: other, after: found })?.edits;
    return (
      edits?.reduce((sum, edit) => sum + edit.a.end - edit.a.start + edit.b.end - edit.b.start, 1) ??
      Number.POSITIVE_INFINITY
    );
  };
  return distance(a) < distance(b);
}
