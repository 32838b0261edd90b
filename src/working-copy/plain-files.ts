import type { Bytes } from "../base/bytes.js";
import { fromText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import type { Mode } from "../base/version.js";
import type { DiskChange, TreeDiff } from "../git/worktree.js";
import { correctIndex, type HostPaths } from "../host/commit.js";
import { Host } from "../host/host.js";
import { stagedModes } from "../host/user-files.js";
import type { EntryChange, TreeEntry } from "../objects/model.js";
import type { Problem } from "../report/schema.js";
import { foldsCase } from "../system/file-system.js";
import { Folder } from "../system/folder.js";
import { checkCommittedFiles } from "./check-files.js";
import { hiddenFromHost, respellings } from "./host-index.js";
import { inspectFiles } from "./inspect-files.js";
import type { Checkout, TreeContext } from "./model.js";
import { SharedTree } from "./shared-tree.js";
import { keptModesOf, stagedByUser } from "./user-git.js";

/** Plain files that the host commits. */
export class PlainFiles extends SharedTree {
  ownRepository(): undefined {
    return undefined;
  }

  override async editsFrom(commit: string, named?: readonly Bytes[]): Promise<DiskChange[]> {
    return (await super.editsFrom(commit, named)).filter(({ path, before }) => !(before && this.isKept(path)));
  }

  override async untracked(): Promise<Bytes[]> {
    const paths = await super.untracked();
    if (paths.length === 0) return paths;
    const ignored = new Set(await (await Host.of(this.project))?.ignored(this.settings.tree));
    const isOwn = (path: Bytes): boolean => this.isKept(path) || ignored.has(path);
    const disk = new Folder(this.worktree.folder);
    return paths.filter((path) => !disk.list(path.replace(/\/$/, "")).every(isOwn));
  }

  override async userGit(): Promise<{ host: Host; folder: string } | undefined> {
    const host = await Host.of(this.project);
    return host && { host, folder: this.settings.tree };
  }

  override async checkFiles(context: TreeContext, expected: () => Promise<Map<Bytes, TreeEntry>>): Promise<Problem[]> {
    return checkCommittedFiles(this, context, await expected());
  }

  /** Warns of what the host's git would not record of a checkout, though told to add all. */
  override async prepareCheckout(_move: Checkout, { files: changes }: TreeDiff): Promise<Problem[]> {
    const written = new Map(changes.flatMap(({ path, after }) => (after ? [[path, after]] : [])));
    const gone = changes.flatMap(({ path, after }) => (after ? [] : [path]));
    const renames = [...respellings(gone, written)];
    const hasModes = changes.some(({ before, after }) => after && after.mode !== (before?.mode ?? "100644"));
    const host = hasModes || renames.length > 0 ? await Host.of(this.project) : undefined;
    const kept = await host?.settings();
    const respelled = renames.length > 0 && foldsCase(this.worktree.folder) ? renames : [];
    if (!host || !kept || (kept.executable && kept.symlinks && respelled.length === 0)) return [];
    const staged = new Map([...(await stagedModes(host, this.settings.tree)), ...(await this.restaged(changes))]);
    return hiddenFromHost(
      this.settings.tree,
      written,
      staged,
      kept,
      new Map(respelled.filter(([old]) => staged.has(old))),
    );
  }

  override async checkOut(checkout: Checkout, diff: TreeDiff): Promise<void> {
    await super.checkOut(checkout, diff);
    const modes = await this.restaged(diff.files);
    const host = modes.size > 0 ? await Host.of(this.project) : undefined;
    if (host) await correctIndex(host, { folder: this.settings.tree, modes, foldsCase: false });
  }

  /** A staged mode is an edit. So it must change when patchq writes another, as the mode on a disk would. */
  private async restaged(changes: readonly EntryChange[]): Promise<Map<Bytes, Mode>> {
    const flipped = changes.flatMap(({ path, before, after }) =>
      before && after && after.mode !== before.mode && after.mode !== "160000" ? [[path, after.mode] as const] : [],
    );
    const staged = flipped.length > 0 ? await stagedByUser(this) : undefined;
    return new Map(flipped.filter(([path, mode]) => (staged?.get(path) ?? mode) !== mode));
  }

  override async hostPaths(): Promise<HostPaths> {
    const { tree } = this.settings;
    const inHost = (path: Bytes): Bytes => `${fromText(tree)}/${path}`;
    const ignored = new Set(await (await Host.of(this.project))?.ignored(tree));
    const files = ignored.size > 0 ? await this.worktree.tracked() : [];
    const forced = files.filter((path) => ignored.has(path)).map(inHost);
    const paths = { paths: [fromText(tree)], forced, strays: (await this.untracked()).map(inHost) };
    const kept = await keptModesOf(this);
    const head = this.snapshot()?.head;
    const folds = foldsCase(this.worktree.folder);
    if (!head || (kept.executable && kept.symlinks && !folds)) return paths;
    const modes = (await this.worktree.diff(undefined, head)).flatMap(({ path, after }): [Bytes, Mode][] =>
      after && after.mode !== "160000" && !this.isKept(path) ? [[path, after.mode]] : [],
    );
    return { ...paths, exact: { folder: tree, modes: new Map(modes), foldsCase: folds } };
  }

  protected recognise = inspectFiles;

  protected override assertUsable(): void {
    super.assertUsable();
    if (!this.dotGit()) return;
    const { tree } = this.settings;
    const hint = `move ${tree}/.git away and take the tree out of .git/info/exclude, or take \`mode: files\` out of ${this.manifestFile}`;
    throw new PatchqError("tree-unusable", `${tree} is a git checkout, which would hide its files from the host`, {
      hint,
    });
  }
}
