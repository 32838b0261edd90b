import fs from "node:fs";
import { join } from "node:path";
import { type Bytes, fromText } from "../base/bytes.js";
import { hashOf } from "../base/hash.js";
import { setRefs } from "../git/repository.js";
import type { DiskChange, TreeDiff } from "../git/worktree.js";
import type { HostPaths } from "../host/commit.js";
import { Host } from "../host/host.js";
import { type Project, STATE } from "../manifest/project.js";
import type { EntryChange } from "../objects/model.js";
import type { Snapshot } from "../state/snapshot.js";
import { ifExists, remove, writeAtomic } from "../system/files.js";
import { withAbsentFiles } from "./absent-files.js";
import type { Checkout, InspectOptions, QueueSnapshots, TreeContext, TreeSettings, TreeState } from "./model.js";
import { hasNoFiles } from "./on-disk.js";
import { editsWithModes } from "./staged-modes.js";
import { TreeReader } from "./tree-reader.js";
import { convertedByUser, trackedByUser, userFilesOf } from "./user-git.js";
import { WorkingCopy } from "./working-copy.js";

/** A tree whose files the user's git also writes. patchq's own repository for it is private, under .patchq/. */
export abstract class SharedTree extends WorkingCopy {
  readonly isQueueOfCommits = false;

  constructor(project: Project, settings: TreeSettings) {
    super(project, settings, project.stateFile(settings.name, "git"));
  }

  /** Corrects `recorded`, the tree as measured from patchq's record, for what git has written since. */
  protected abstract recognise(reader: TreeReader, recorded: TreeState): Promise<TreeState>;

  async inspect(context: TreeContext, snapshots: QueueSnapshots, options: InspectOptions): Promise<TreeState> {
    this.assertUsable();
    const snapshot = this.snapshot();
    if (hasNoFiles(this)) return { hasCommits: false, edits: [] };
    const reader = new TreeReader(this, context, snapshots, options);
    const recorded = snapshot ? await reader.at(snapshot) : { hasCommits: false, edits: [], hasNoRecord: true };
    const found = await this.recognise(reader, recorded);
    const note =
      snapshot || found.edits.length === 0 || options.changedBy === "me" ? undefined : await this.partialNote();
    const cause = `\`edit\` or a pause had stopped part of the way, and its record in ${STATE} is gone`;
    const doubt =
      note && fs.existsSync(note)
        ? { paths: found.edits.map(({ path }) => path), cause, isSeparable: false }
        : found.doubt;
    return withAbsentFiles(reader, { ...found, doubt }, recorded);
  }

  /** A record of another folder says nothing about this one. */
  override snapshot(): Snapshot | undefined {
    const snapshot = super.snapshot();
    return snapshot?.folder === this.settings.tree ? snapshot : undefined;
  }

  /** A file that a sparse checkout keeps off the disk is not deleted, and one that git converted is not changed. */
  async editsFrom(commit: string, named: readonly Bytes[] = []): Promise<DiskChange[]> {
    const found = await editsWithModes(this, commit, [...named, ...(await trackedByUser(this))]);
    const skipped = found.some(({ after }) => !after) ? (await userFilesOf(this))?.skipped : undefined;
    const edits = found.filter(({ path, after }) => after || !skipped?.has(path));
    const converted = edits.some(({ after }) => after) ? await convertedByUser(this) : undefined;
    return converted ? converted.edits(edits) : edits;
  }

  /** The record's time tells which files have been written since, even when the record itself stays the same. */
  override async checkOut(checkout: Checkout, diff: TreeDiff): Promise<void> {
    await super.checkOut(checkout, diff);
    ifExists(() => fs.utimesSync(this.project.path(this.snapshotFile), new Date(), new Date()));
  }

  override async hostPaths(): Promise<HostPaths> {
    return { paths: [fromText(this.settings.tree)], forced: [], strays: [] };
  }

  /** The user's git writes files without telling the private index, which a fresh clone does not even have. */
  override async syncIndex({ head, edits }: TreeState): Promise<void> {
    const added = edits.filter(({ before }) => !before);
    const tracked = new Set(added.length > 0 ? await trackedByUser(this) : []);
    // A new file that `undo` or `--abort` brought back is staged in the private index alone, and must stay so.
    if (!head || !added.every(({ path }) => tracked.has(path))) return;
    const { worktree } = this;
    const stale = await worktree.indexAgainst(head);
    if (stale?.length === 0) return;
    const edited = new Set(edits.map(({ path }) => path));
    const written = new Map((await worktree.staged()).map((change) => [change.path, change]));
    // An edit that patchq wrote stays staged too: the disk may not tell its mode, or who added its CRs.
    const wanted = stale?.map((change): EntryChange => {
      const { before, after } = written.get(change.path) ?? {};
      if (!after || !edited.has(change.path)) return change;
      const mode = after.mode === before?.mode ? (change.before ?? after).mode : after.mode;
      return { ...change, before: { mode, id: after.id } };
    });
    await worktree.setIndex(head, wanted);
    // Otherwise what a pull brought would look staged, and outlast the next pull.
    await setRefs(worktree.gitDir, { HEAD: head });
  }

  override async notePartial(isPartial: boolean): Promise<void> {
    const note = await this.partialNote();
    if (note && isPartial) writeAtomic(note, "");
    else if (note) remove(note);
  }

  /** It is in the host's git folder, because `git clean -x` deletes all other state and leaves the files. */
  private async partialNote(): Promise<string | undefined> {
    const host = await Host.of(this.project);
    return host && join(host.gitDir, `patchq-partial-${hashOf(host.prefix, this.settings.tree)}`);
  }
}
