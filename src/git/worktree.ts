import fs from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import type { Bytes } from "../base/bytes.js";
import { groupBy, required } from "../base/collections.js";
import { folded } from "../base/names.js";
import { foldersAbove } from "../base/paths.js";
import type { FileVersion } from "../base/version.js";
import type { EntryChange, ObjectReader, TreeEntry } from "../objects/model.js";
import { EMPTY_TREE } from "../objects/tree.js";
import { assertSafe } from "../patch/path.js";
import { Folder } from "../system/folder.js";
import { diffTrees, parseRawDiff } from "./changes.js";
import { IndexAnswers } from "./index-answers.js";
import { pathsIn } from "./listing.js";
import { objectReader } from "./reader.js";
import { revParse } from "./repository.js";
import { type GitOptions, git } from "./run.js";

/** In `git ls-files -v`, a tag in lower case is `--assume-unchanged`, and S is `--skip-worktree`. */
const UNWATCHED = /(?:^|\0)([a-zS]) ([^\0]+)/g;

/** A file on disk that is not what a commit says. */
export interface DiskChange {
  path: Bytes;
  before?: TreeEntry;
  after?: FileVersion;
}

/** What must change to bring a worktree to a commit. */
export interface TreeDiff {
  files: EntryChange[];
  /** As `indexAgainst` gives it. */
  index?: EntryChange[];
}

/** A folder of files, and the repository whose index describes it. */
export class Worktree {
  readonly reader: ObjectReader;
  private readonly ofIndex: IndexAnswers;

  constructor(
    readonly gitDir: string,
    readonly folder: string,
  ) {
    this.reader = objectReader(gitDir);
    this.ofIndex = new IndexAnswers(join(gitDir, "index"));
  }

  git(args: string[], options: GitOptions = {}): Promise<Bytes> {
    const config = [
      "core.sparseCheckout=false",
      "core.autocrlf=false",
      // A journal can write files again, but not with an index that a power cut left empty.
      "core.fsync=index",
      "checkout.workers=0",
      "checkout.thresholdForParallelism=2000",
      // Version 4 shortens paths, and so halves the time to read and write a large index.
      "index.version=4",
      // Git's twenty threads would crowd out the replay that runs beside them.
      `core.preloadIndex=${availableParallelism() > 2}`,
      ...(options.config ?? []),
    ];
    return git(args, { ...options, gitDir: this.gitDir, workTree: this.folder, config });
  }

  /** Whether the repository has the commit with this id. */
  async has(commit: string): Promise<boolean> {
    return (await revParse(this.gitDir, commit)) !== undefined;
  }

  /** The files that git was told not to look at. A sparse checkout keeps some off the disk, and those `mayBeAbsent`. */
  async unwatched(): Promise<{ path: Bytes; mayBeAbsent: boolean }[]> {
    const rows = [...(await this.taggedFiles()).matchAll(UNWATCHED)];
    const mayBeSparse = fs.existsSync(join(this.gitDir, "info", "sparse-checkout"));
    return rows.map(([, tag = "", path = ""]) => ({ path, mayBeAbsent: mayBeSparse && tag.toUpperCase() === "S" }));
  }

  async tracked(): Promise<Bytes[]> {
    return pathsIn(await this.taggedFiles()).map((row) => row.slice("H ".length));
  }

  private taggedFiles(): Promise<Bytes> {
    return this.ofIndex.ask(["ls-files", "-z", "-v"], (args) => this.git(args));
  }

  /** Sets the modes of files in the index, which is where they are kept if the disk cannot. */
  async stage(files: readonly { path: Bytes; version: FileVersion }[]): Promise<void> {
    const entries: string[] = [];
    for (const { path, version } of files) {
      const id = await this.git(["hash-object", "-w", "--stdin"], { input: version.data, writes: true });
      entries.push(`${version.mode} ${id.trim()}\t${path}\0`);
    }
    if (entries.length > 0)
      await this.git(["update-index", "--replace", "-z", "--index-info"], { input: entries.join(""), writes: true });
  }

  /** Makes git compare these files by their content. Otherwise another size alone would count as a change. */
  async forgetTimes(paths: readonly Bytes[]): Promise<void> {
    const wanted = new Set(paths);
    const rows = (await this.git(["ls-files", "-z", "--stage"])).split("\0");
    const input = rows.flatMap((row) => (wanted.has(row.slice(row.indexOf("\t") + 1)) ? [`${row}\0`] : [])).join("");
    if (input) await this.git(["update-index", "-z", "--index-info"], { input, writes: true });
  }

  /** Files that git does not track or ignore; a folder with nothing else in it is listed as one. */
  untracked(): Promise<Bytes[]> {
    return this.list(["--others", "--exclude-standard", "--directory", "--no-empty-directory"]);
  }

  async list(flags: string[]): Promise<Bytes[]> {
    return pathsIn(await this.git(["ls-files", "-z", ...flags]));
  }

  /** What must change on disk to get from one commit's files to another's. */
  async diff(from: string | undefined, to: string): Promise<EntryChange[]> {
    const changes = from === to ? [] : await diffTrees(this.gitDir, from ?? EMPTY_TREE, to);
    for (const { path, after } of changes) if (after) assertSafe(path);
    return changes;
  }

  /** The files that a checkout would destroy: they have neither the old content nor the new. */
  inTheWay(diff: readonly EntryChange[]): Bytes[] {
    const disk = new Folder(this.folder);
    const onRoute = new Set(diff.map((change) => change.path));
    // In a rename by case, the old name and the new one find the same file.
    let twins: Map<string, EntryChange[]> | undefined;
    const isTwins = (path: Bytes, id: string | undefined): boolean => {
      twins ??= groupBy(diff, (change) => folded(change.path));
      return required(twins.get(folded(path))).some(
        (twin) =>
          id && [twin.before?.id, twin.after?.id].includes(id) && disk.spelling(twin.path) === disk.spelling(path),
      );
    };
    const isOnRoute = (path: Bytes): boolean => onRoute.has(path) || onRoute.has(disk.spelling(path));
    const found = new Set<Bytes>();
    for (const { path, before, after } of diff) {
      const blocker = disk.blocker(path);
      if (after && blocker !== undefined && !isOnRoute(blocker)) found.add(blocker);
      const stat = disk.stat(path);
      if (!stat) continue;
      if (!stat.isDirectory()) {
        const id = disk.identify(path, before?.id, after?.id)?.id;
        const isKnown = id !== undefined && (id === before?.id || id === after?.id);
        if (!isKnown && !isTwins(path, id)) found.add(path);
      } else if (after && after.mode !== "160000") {
        for (const inside of disk.list(path, { withGit: true })) if (!isOnRoute(inside)) found.add(inside);
      }
    }
    return [...found];
  }

  /** Rewrites the files of a diff and no others, and makes the index match `to`. Safe to repeat. */
  async take({ files, index }: TreeDiff, to: string): Promise<void> {
    fs.mkdirSync(this.folder, { recursive: true });
    const gone = files.flatMap((change) => (change.after ? [] : [change.path]));
    new Folder(this.folder).delete([...respelledIn(files, gone), ...gone]);
    await this.setIndex(to, index);
    const input = files.flatMap((change) => (change.after ? [`${change.path}\0`] : [])).join("");
    const args = ["checkout-index", "--force", "--index", "--ignore-skip-worktree-bits", "-z", "--stdin"];
    if (input) await this.git(args, { input, writes: true });
  }

  /** How the index differs from the commit with an id: `after` is the index's side. Nothing, while the index or the folder is missing. */
  async indexAgainst(commit: string): Promise<EntryChange[] | undefined> {
    if (!fs.existsSync(join(this.gitDir, "index")) || !fs.existsSync(this.folder)) return undefined;
    const args = ["diff-index", "--cached", "-z", "--raw", "--no-renames", "--ignore-submodules=none", commit, "--"];
    return [...parseRawDiff(await this.ofIndex.ask(args, () => this.git(args)))];
  }

  /** How the index differs from `HEAD`. In a private repository, these are the edits that a pause or `undo` wrote. */
  async staged(): Promise<EntryChange[]> {
    const head = await revParse(this.gitDir, "HEAD");
    return (head && (await this.indexAgainst(head))) || [];
  }

  /** Touches no file. Entries that stay keep their timestamps, so git need not read those files again. */
  async setIndex(commit: string, known?: readonly EntryChange[]): Promise<void> {
    const stale = known ?? (await this.indexAgainst(commit));
    if (!stale) {
      await this.git(["read-tree", commit], { writes: true });
      return;
    }
    // Removing an entry first also clears the stages of an unmerged one.
    const removals = stale.flatMap(({ path, before, after }) =>
      before && after ? [] : [`0 ${"0".repeat(40)}\t${path}\0`],
    );
    const entries = stale.flatMap(({ path, before }) => (before ? [`${before.mode} ${before.id}\t${path}\0`] : []));
    const input = [...removals, ...entries].join("");
    if (input) await this.git(["update-index", "--replace", "-z", "--index-info"], { input, writes: true });
  }
}

/**
 * The other spellings of names that are `gone`. A file is deleted by that name, because Linux remembers each spelling of a
 * file on a FUSE or network mount by itself, and git would go on finding the deleted file there.
 */
function respelledIn(files: readonly EntryChange[], gone: readonly Bytes[]): Bytes[] {
  const old = new Set(gone.flatMap((path) => [...foldersAbove(path), path]));
  const folds = new Set([...old].map(folded));
  if (folds.size === 0) return [];
  const written = files.flatMap(({ path, after }) => (after ? [...foldersAbove(path), path] : []));
  return [...new Set(written)].filter((path) => !old.has(path) && folds.has(folded(path)));
}
