import fs from "node:fs";
import * as z from "zod/mini";
import { type Bytes, fromText, toBuffer } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { writeCommits } from "../git/commits.js";
import { Host } from "../git/host.js";
import { linkObjects } from "../git/link.js";
import { readCommits } from "../git/reader.js";
import { createRepository, gitDirOf, isRepository, revParse } from "../git/repository.js";
import { UserFiles } from "../git/user-files.js";
import { type DiskChange, Worktree } from "../git/worktree.js";
import { ifExists, listFolder, writeAtomic } from "../system/files.js";
import { Folder } from "../system/folder.js";
import { pathMatcher } from "./globs.js";
import type { Manifest } from "./manifest.js";
import { type Move, type Position, worktreeOf } from "./move.js";
import { pinSchema } from "./pin.js";
import type { Project } from "./project.js";
import { decodeRecord, readRecord } from "./record.js";
import type { Revision, Upstream } from "./upstream.js";

/** The snapshot that patchq last wrote to a tree. It is kept in the tree's repository, so the two come and go together. */
const appliedSchema = z.object({
  name: z.string(),
  folder: z.string(),
  pin: pinSchema,
  root: z.string(),
  head: z.string(),
  treeId: z.string(),
  patches: z.array(z.object({ file: z.string(), hash: z.string(), commit: z.string() })),
  /** The patch at which `edit` stopped. */
  editing: z.optional(z.string()),
});

export type Applied = z.infer<typeof appliedSchema>;

export function decodeApplied(record: Bytes): Applied {
  return decodeRecord(toBuffer(record), appliedSchema, "patchq-applied");
}

export interface TreeState {
  /** Missing when the tree is not patched: new, reset to upstream, or not yet recognised. */
  applied?: Applied;
  /** The commit that `edits` are measured from. Missing when there are no files to speak of. */
  head?: string;
  root?: string;
  /** Whether `head` is not what patchq left. */
  hasCommits: boolean;
  edits: DiskChange[];
  /** There are files, but no record of what they were made from. */
  isStranger?: boolean;
  /** A submodule's commits are more than a straight line of the user's own on the pin, so `edits` may be upstream's. */
  isOffPin?: boolean;
  /** Some differences may be git's doing and no edits. */
  doubt?: Doubt;
}

/** Files that can be read in two ways, and why. */
export interface Doubt {
  paths: Bytes[];
  /** Completes "these files ...". */
  cause: string;
  /** Whether patchq can tell git's doing from the edits made since. */
  isSeparable: boolean;
}

/** A person's answer to a `Doubt`. */
export type ChangedBy = "me" | "git";

/**
 * A manifest's tree on disk. Every mode has a repository that describes it: a checkout's own, or
 * for plain files and submodules a private one under .patchq/. So all modes share one way to see and move.
 */
export class Vendored {
  readonly place: Pick<Move, "mode" | "folder" | "gitDir" | "spared">;
  readonly worktree: Worktree;
  readonly appliedFile: string;
  readonly isKept: (path: Bytes) => boolean;

  constructor(
    private readonly project: Project,
    private readonly manifest: Manifest,
  ) {
    const { mode, tree: folder, name } = manifest;
    const gitDir = mode === "checkout" ? `${folder}/.git` : project.stateFile(name, "git");
    this.place = { mode, folder, gitDir, spared: manifest.keep };
    this.isKept = pathMatcher(manifest.keep);
    this.worktree = worktreeOf(project, this.place);
    this.appliedFile = `${this.place.gitDir}/patchq-applied`;
  }

  applied(): Applied | undefined {
    const applied = readRecord(this.project.path(this.appliedFile), appliedSchema);
    const { name, mode, tree } = this.manifest;
    if (applied && applied.name !== name && this.project.names().includes(applied.name)) {
      const message = `${tree} is the tree of ${applied.name}, and cannot also be that of ${name}`;
      throw new PatchqError("manifest-invalid", message, {
        file: this.manifest.file,
        line: this.manifest.lineOf("tree"),
      });
    }
    return mode === "checkout" || applied?.folder === tree ? applied : undefined;
  }

  /** `upstreams` are the commits that count as an unpatched upstream; `named` are untracked files to take as edits. */
  async inspect(upstreams: readonly string[], named: readonly Bytes[] = []): Promise<TreeState> {
    this.assertUsable();
    const { worktree } = this;
    const applied = this.applied();
    if (this.manifest.mode !== "checkout") {
      if (this.isEmpty()) return { hasCommits: false, edits: [] };
      if (!applied) return { hasCommits: false, edits: [], isStranger: true };
      return {
        applied,
        head: applied.head,
        root: applied.root,
        hasCommits: false,
        edits: await this.editsFrom(applied.head, named),
      };
    }
    const head = isRepository(worktree.gitDir) ? await revParse(worktree.gitDir, "HEAD") : undefined;
    if (!head) return { hasCommits: false, edits: [] };
    const edits = await this.editsFrom(head, named);
    const isUnapplied = head !== applied?.head && (head === applied?.root || upstreams.includes(head));
    if (isUnapplied) return { head, root: head, hasCommits: false, edits };
    return { applied, head, root: applied?.root, hasCommits: head !== applied?.head, edits };
  }

  async editsFrom(commit: string, named: readonly Bytes[] = []): Promise<DiskChange[]> {
    const found = await this.worktree.changesFrom(commit, [...named, ...(await this.stagedElsewhere())]);
    const skipped = found.some(({ after }) => !after) ? (await this.userFiles())?.skipped : undefined;
    const changes = found.filter(({ path, after }) => after || !skipped?.has(path));
    if (this.manifest.mode !== "files") return changes;
    const edits = changes.filter(({ path, before }) => !(before && this.isKept(path)));
    const isRewritten = ({ before, after }: DiskChange): boolean => before !== undefined && before.mode === after?.mode;
    const stored = edits.some(isRewritten) ? await this.storedByHost() : undefined;
    return edits.filter((edit) => !isRewritten(edit) || stored?.get(edit.path) !== edit.before?.id);
  }

  /**
   * In files mode, the id that the host has for each file that it takes for unchanged. That is not the id of the bytes
   * on disk where its git converts line ends, as upstream's own .gitattributes may ask it to.
   */
  async storedByHost(): Promise<Map<Bytes, string>> {
    const host = this.manifest.mode === "files" ? await Host.find(this.project.root) : undefined;
    return new Map([...((await host?.unchanged(this.manifest.tree)) ?? [])].map(([path, id]) => [fromText(path), id]));
  }

  /** Files that no snapshot, index or ignore rule knows; a folder with nothing else in it is listed as one. */
  async untracked(): Promise<Bytes[]> {
    const paths = await this.worktree.untracked();
    if (this.manifest.mode !== "files" || paths.length === 0) return paths;
    const { tree } = this.manifest;
    const ignored = new Set((await (await Host.find(this.project.root))?.ignored(tree))?.map(fromText));
    const isOwn = (path: Bytes): boolean => this.isKept(path) || ignored.has(`${fromText(tree)}/${path}`);
    const disk = new Folder(this.worktree.folder);
    return paths.filter((path) => !disk.list(path.replace(/\/$/, "")).every(isOwn));
  }

  /** What the user's git has of the tree. A checkout has no git but its own. */
  async userFiles(): Promise<UserFiles | undefined> {
    const { mode, tree } = this.manifest;
    if (mode !== "files" && !this.submodule()) return undefined;
    const host = await Host.find(mode === "files" ? this.project.root : this.worktree.folder);
    return host && UserFiles.read(host, mode === "files" ? tree : "");
  }

  /** The repository of the host's submodule, if it has been checked out. */
  submodule(): Worktree | undefined {
    const gitDir = gitDirOf(this.worktree.folder);
    return this.manifest.mode === "submodule" && isRepository(gitDir)
      ? new Worktree(gitDir, this.worktree.folder)
      : undefined;
  }

  /** Gives the tree's repository every file of a revision, making the repository if need be. The tree's files are not touched. */
  async supply(upstream: Upstream, { root, tree, commit }: Revision): Promise<void> {
    const { gitDir } = this.worktree;
    const mark = `${gitDir}/patchq-supplied/${root}`;
    if (fs.existsSync(mark) && isRepository(gitDir) && (await revParse(gitDir, root))) return;
    await upstream.cache.complete(tree.id, commit.id);
    this.assertUsable();
    const isNew = !fs.existsSync(`${gitDir}/patchq-supplied`);
    if (isNew && this.manifest.mode === "checkout")
      await (await Host.find(this.project.root))?.exclude(this.manifest.tree);
    fs.mkdirSync(this.worktree.folder, { recursive: true });
    await createRepository(gitDir);
    await this.link(upstream, root);
    writeAtomic(mark, "");
  }

  /** Gives the tree's repository all that the cache has by now, from which the cache can be refilled. */
  link({ cache }: Upstream, root: string): Promise<void> {
    return cache.locked(async () => linkObjects(cache.gitDir, this.worktree.gitDir, root));
  }

  /** The commit that holds all of an archive, if the tree was last written from that. */
  async unpacked(sha256: string): Promise<string | undefined> {
    const applied = this.applied();
    const [root] = applied?.pin.id === sha256 ? await readCommits(this.worktree.reader, [applied.root]) : [];
    // A commit made of only the vendored part does not name the checksum.
    return root?.body.includes(sha256) ? root.id : undefined;
  }

  /** A checkout that patchq has written. Adding objects to its repository disturbs no inspection, so the two may overlap. */
  isCheckedOut(): boolean {
    return this.manifest.mode === "checkout" && isRepository(this.worktree.gitDir) && this.applied() !== undefined;
  }

  hasRevision(commit: string): boolean {
    return fs.existsSync(`${this.worktree.gitDir}/patchq-supplied/${commit}`);
  }

  /** Where a tree stands. Its edits become a commit, so that they can be moved from and brought back. */
  async position({ head, root, edits }: TreeState): Promise<Position | undefined> {
    if (!head) return undefined;
    const changes = edits.map(({ path, after }) => ({ path, after }));
    const drafts = edits.length > 0 ? [{ description: { subject: "Edits in the tree", body: "" }, changes }] : [];
    const [written] = await writeCommits(this.worktree.gitDir, head, drafts);
    const host = this.manifest.mode === "submodule" ? await Host.find(this.project.root) : undefined;
    return {
      root: root ?? head,
      head,
      content: written?.commit ?? head,
      gitlink: await host?.gitlink(this.manifest.tree),
    };
  }

  /** The files that the host or the submodule tracks, which is how a new file is staged in those modes. */
  async stagedElsewhere(): Promise<Bytes[]> {
    const { mode, tree } = this.manifest;
    if (mode !== "files") return (await this.submodule()?.list(["--cached"])) ?? [];
    return ((await (await Host.find(this.project.root))?.tracked(tree)) ?? [])
      .map(fromText)
      .filter((path) => !this.isKept(path));
  }

  isEmpty(): boolean {
    const { folder } = this.worktree;
    if (this.manifest.keep.length === 0) return listFolder(folder).every((name) => name === ".git");
    return new Folder(folder).list().every(this.isKept);
  }

  private assertUsable(): void {
    const { mode, tree, file } = this.manifest;
    this.project.assertWritable(`${tree}/.git`);
    const dotGit = ifExists(() => fs.lstatSync(this.project.path(`${tree}/.git`)));
    if (ifExists(() => fs.statSync(this.worktree.folder).isDirectory()) === false) {
      throw new PatchqError("tree-unusable", `${tree} is a file, and the tree needs a folder there`);
    }
    if (mode === "checkout" && dotGit && !dotGit.isDirectory()) {
      throw new PatchqError("tree-unusable", `${tree} is a submodule or a linked worktree`, {
        hint: `set \`mode: submodule\` in ${file}`,
      });
    }
    if (mode === "files" && dotGit) {
      const hint = `move ${tree}/.git away and take the tree out of .git/info/exclude, or take \`mode: files\` out of ${file}`;
      throw new PatchqError("tree-unusable", `${tree} is a git checkout, which would hide its files from the host`, {
        hint,
      });
    }
  }
}
