import fs from "node:fs";
import type { Bytes } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { folded, isAscii, twinsAmong } from "../base/names.js";
import { shellWord } from "../base/text.js";
import { allInOrder } from "../base/turn.js";
import type { KeptModes, Mode } from "../base/version.js";
import { cutHistoryAt, linkObjects } from "../cache/link.js";
import { writeCommits } from "../git/commits.js";
import { readCommits } from "../git/reader.js";
import { createRepository, isRepository, setRefs } from "../git/repository.js";
import type { DiskChange, TreeDiff } from "../git/worktree.js";
import { Worktree } from "../git/worktree.js";
import type { HostPaths } from "../host/commit.js";
import { diskSettings, keptByBoth } from "../host/disk-settings.js";
import { Host } from "../host/host.js";
import { newlyStagedModes, type UserFiles } from "../host/user-files.js";
import { pathMatcher } from "../manifest/globs.js";
import type { Project } from "../manifest/project.js";
import type { EntryChange, TreeEntry } from "../objects/model.js";
import { EMPTY_TREE } from "../objects/tree.js";
import type { Problem } from "../report/schema.js";
import { SNAPSHOT_FORMAT } from "../state/formats.js";
import { readRecord } from "../state/record.js";
import type { Position, Snapshot } from "../state/snapshot.js";
import { type Destination, foldsCase, requireDistinct } from "../system/file-system.js";
import { ifExists, listFolder, writeAtomic } from "../system/files.js";
import { Folder } from "../system/folder.js";
import type { Revision } from "../upstream/source.js";
import type { Upstream } from "../upstream/upstream.js";
import type { Checkout, InspectOptions, QueueSnapshots, TreeContext, TreeSettings, TreeState } from "./model.js";
import { withStagedModes } from "./staged-modes.js";

const BRANCH = "refs/heads/patchq";

/**
 * A manifest's tree on disk. Every mode has a repository that describes it: a checkout's own, or a private one under
 * .patchq/. To add a mode, extend this and list it in modes.ts. The defaults here are for a mode with nothing special.
 */
export abstract class WorkingCopy {
  /** Whether the user commits in the tree's repository, with one commit for each patch. Otherwise it is private. */
  abstract readonly isQueueOfCommits: boolean;
  /** Whether the manifest may leave out some of upstream's files. */
  protected readonly takesFilters: boolean = true;
  readonly place: Pick<Checkout, "mode" | "folder" | "gitDir" | "spared">;
  readonly worktree: Worktree;
  readonly snapshotFile: string;
  /** Whether a path is one of the host's own, which patchq never writes. */
  readonly isKept: (path: Bytes) => boolean;

  constructor(
    readonly project: Project,
    protected readonly settings: TreeSettings,
    gitDir: string,
  ) {
    this.place = { mode: settings.mode, folder: settings.tree, gitDir, spared: settings.keep };
    this.isKept = pathMatcher(settings.keep);
    this.worktree = new Worktree(project.path(gitDir), project.path(settings.tree));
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
  async editsFrom(commit: string, named: readonly Bytes[] = []): Promise<DiskChange[]> {
    const [edits, staged] = await allInOrder([this.worktree.changesFrom(commit, named), this.stagedByUser()]);
    const hasNewMode = edits.some(({ before, after }) => after && after.mode !== before?.mode);
    if (!hasNewMode && !staged) return edits;
    const kept = await this.keptModes();
    if (kept.executable && kept.symlinks) return edits;
    const snapshot = this.snapshot();
    const isPartial = snapshot !== undefined && (snapshot.editing !== undefined || snapshot.head !== commit);
    return withStagedModes(this.worktree, commit, edits, kept, staged ?? new Map(), isPartial);
  }

  /** Where the user's git cannot read modes from the disk, those that are staged there and not yet committed. */
  protected async stagedByUser(): Promise<Map<Bytes, Mode> | undefined> {
    const user = await this.userGit();
    const kept = await user?.settings();
    return user && kept && !(kept.executable && kept.symlinks)
      ? newlyStagedModes(user, this.usersFolder, kept)
      : undefined;
  }

  /** What the tree's files can tell of their modes, by the settings of its repository and of the user's. */
  async keptModes(): Promise<KeptModes> {
    return keptByBoth(await diskSettings(this.worktree), await (await this.userGit())?.settings());
  }

  /** The tree as a place for files, whose file system may not hold them all. */
  get destination(): Destination {
    const { tree } = this.settings;
    const hint = [
      `put ${tree} on a file system that has these names, such as a case-sensitive volume`,
      ...(this.takesFilters
        ? [
            `or leave files out with \`exclude\` in ${this.manifestFile}, and run: patchq apply ${shellWord(this.settings.name)} --force`,
          ]
        : []),
    ].join("\n");
    return { folder: this.worktree.folder, shown: tree, hint };
  }

  /** Refuses edits to a file that has two names, since its bytes may be those of the other. */
  async requireOwnBytes(edits: readonly DiskChange[]): Promise<void> {
    if (edits.length === 0) return;
    const names = new Set(edits.map(({ path }) => folded(path)));
    if (!foldsCase(this.worktree.folder) && edits.every(({ path }) => isAscii(path))) return;
    for (const paths of [await this.worktree.list(["--cached"]), await this.tracked()])
      requireDistinct(this.destination, twinsAmong(paths.filter((path) => names.has(folded(path)))));
  }

  /** What the host's git would not record of a checkout, though told to add all. */
  async hiddenFromHost(_changes: readonly EntryChange[]): Promise<Problem[]> {
    return [];
  }

  /** Files that no snapshot, index or ignore rule knows; a folder with nothing else in it is listed as one. */
  untracked(): Promise<Bytes[]> {
    return this.worktree.untracked();
  }

  /** What the user's git has of the tree, where that is not the tree's repository. */
  async userFiles(): Promise<UserFiles | undefined> {
    return undefined;
  }

  /**
   * The id in the user's git for each file that it takes for unchanged, and for the `unstaged` ones whose line ends it
   * would convert. With converted line ends, that is not the id of the bytes on disk.
   */
  async storedByHost(_unstaged?: readonly Bytes[]): Promise<Map<Bytes, string>> {
    return new Map();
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

  /** Does what a checkout needs from the network, before the transaction starts. */
  async prepareCheckout(_move: Checkout, _upstream: Upstream): Promise<void> {}

  /** Gives a branch of its own to each commit that a checkout would leave unreachable. `known` commits hold no work. */
  async saveCommits(_move: Checkout, _known: readonly (string | undefined)[]): Promise<Problem[]> {
    return [];
  }

  async diffOf({ from, to }: Pick<Checkout, "from" | "to">): Promise<TreeDiff> {
    const end = to?.content ?? EMPTY_TREE;
    const [files, index] = await allInOrder([this.worktree.diff(from?.content, end), this.worktree.indexAgainst(end)]);
    const own = files.filter(({ path }) => !this.isKept(path));
    return { files: [...own, ...(await this.twinsLeftBy(own, end))], index };
  }

  /** Deleting one of two names that are one file deletes the other, which must then be written again. */
  private async twinsLeftBy(changes: readonly EntryChange[], end: string): Promise<EntryChange[]> {
    const gone = new Set(changes.flatMap(({ path, after }) => (after ? [] : [folded(path)])));
    if (gone.size === 0 || !foldsCase(this.worktree.folder)) return [];
    const changed = new Set(changes.map(({ path }) => path));
    const left = (await this.worktree.diff(undefined, end)).filter(({ path }) => gone.has(folded(path)));
    return left.flatMap(({ path, after }) =>
      changed.has(path) || this.isKept(path) ? [] : [{ path, before: after, after }],
    );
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

  /** Where a tree stands. Its edits become a commit, so that they can be moved from and brought back. */
  async position({ head, root, edits }: TreeState): Promise<Position | undefined> {
    if (!head) return undefined;
    const changes = edits.map(({ path, after }) => ({ path, after }));
    const commits = edits.length > 0 ? [{ description: { subject: "Edits in the tree", body: "" }, changes }] : [];
    const [written] = await writeCommits(this.worktree.gitDir, head, commits);
    return { root: root ?? head, head, content: written?.commit ?? head, gitlink: await this.gitlink() };
  }

  /** Gives the tree's repository every file of a revision, making the repository if need be. The tree's files are not touched. */
  async provideRevision(upstream: Upstream, { root, tree, commit }: Revision): Promise<void> {
    const { gitDir } = this.worktree;
    if (this.hasRevision(root) && isRepository(gitDir) && (await this.worktree.has(root))) return;
    await upstream.cache.complete(tree.id, commit.id);
    this.assertUsable();
    if (!fs.existsSync(`${gitDir}/patchq-supplied`)) await this.beforeFirstUse();
    fs.mkdirSync(this.worktree.folder, { recursive: true });
    const isNew = !fs.existsSync(`${gitDir}/objects`);
    await createRepository(gitDir);
    // Git then need not be asked whether this is a full clone.
    if (isNew) cutHistoryAt(gitDir, root);
    await this.link(upstream, root);
    writeAtomic(`${gitDir}/patchq-supplied/${root}`, "");
  }

  /** Gives the tree's repository all that the cache has by now, from which the cache can be refilled. */
  link({ cache }: Upstream, root: string): Promise<void> {
    return cache.reading(() => linkObjects(cache.gitDir, this.worktree.gitDir, root));
  }

  /** The commit that holds all of an archive, if the tree was last written from that. */
  async unpacked(checksum: string): Promise<string | undefined> {
    const snapshot = this.snapshot();
    const [root] = snapshot?.pin.id === checksum ? await readCommits(this.worktree.reader, [snapshot.root]) : [];
    // A commit made of only the vendored part names no checksum.
    return root?.body.startsWith("sha256 ") ? root.id : undefined;
  }

  /** A checkout that patchq has written. Adding objects to its repository disturbs no inspection, so the two may overlap. */
  isCheckedOut(): boolean {
    return this.isQueueOfCommits && isRepository(this.worktree.gitDir) && this.snapshot() !== undefined;
  }

  hasRevision(commit: string): boolean {
    return fs.existsSync(`${this.worktree.gitDir}/patchq-supplied/${commit}`);
  }

  isEmpty(): boolean {
    const { folder } = this.worktree;
    if (this.settings.keep.length === 0) return listFolder(folder).every((name) => name === ".git");
    return new Folder(folder).list().every(this.isKept);
  }

  protected get manifestFile(): string {
    return this.project.manifestFile(this.settings.name);
  }

  protected host(): Promise<Host | undefined> {
    return Host.of(this.project);
  }

  /** The user's git for the tree's files, where that is not the tree's repository. */
  protected async userGit(): Promise<Host | undefined> {
    return undefined;
  }

  /** The files that the user's git tracks. Staging a new file there is how it gets into a patch. */
  protected async tracked(): Promise<Bytes[]> {
    return [];
  }

  /** The tree's folder as that git names it. */
  protected get usersFolder(): string {
    return "";
  }

  protected async beforeFirstUse(): Promise<void> {}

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
