import fs from "node:fs";
import { join } from "node:path";
import { type Bytes, fromText, type Text, toText } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { allInOrder } from "../base/turn.js";
import type { FileVersion, KeptModes, Mode } from "../base/version.js";
import { parseRawDiff } from "../git/changes.js";
import { pathsIn } from "../git/listing.js";
import type { EntryChange, TreeEntry } from "../objects/model.js";
import type { Write } from "../replay/model.js";
import { ifExists } from "../system/files.js";
import { Folder } from "../system/folder.js";
import { below, type Host, literal, startBelow } from "./host.js";
import { HostHistory } from "./host-history.js";
import { translateIds } from "./host-ids.js";

/** What the user's own git, the host's or a submodule's, has of the files below one folder. Paths start from there. */
export class UserFiles {
  private constructor(
    private readonly host: Host,
    /** "" for all that the repository has. */
    private readonly folder: Text,
    /** SHA-1 ids by path, whichever hash the repository uses. */
    readonly staged: ReadonlyMap<Bytes, string>,
    readonly committed: ReadonlyMap<Bytes, string>,
    readonly committedModes: ReadonlyMap<Bytes, string>,
    /** The files that git keeps off the disk, as a sparse checkout does. */
    readonly skipped: ReadonlySet<Bytes>,
  ) {}

  static async read(host: Host, folder: Text): Promise<UserFiles> {
    const [index, head] = await allInOrder([host.index(folder), committedFiles(host, folder)]);
    const staged = new Map(index.map(({ path, id }) => [path, id]));
    const committed = new Map([...head].map(([path, { id }]) => [path, id]));
    await translateIds(host, staged, committed);
    const modes = new Map([...head].map(([path, { mode }]) => [path, mode]));
    const skipped = index.flatMap(({ tag, path }) => (tag.toUpperCase() === "S" ? [path] : []));
    return new UserFiles(host, folder, staged, committed, modes, new Set(skipped));
  }

  tracks(path: Bytes): boolean {
    return this.staged.has(path) || this.committed.has(path);
  }

  /** Whether the index or the last commit has this version of a file. With no id: whether one of them lacks the file. */
  has(path: Bytes, id: string | undefined): boolean {
    return this.staged.get(path) === id || this.committed.get(path) === id;
  }

  /**
   * Which of some tracked files something other than git has written since git last wrote or read them. Any other may
   * have been put there by `git checkout`, `git reset` or `git stash`.
   */
  async touched(paths: readonly Bytes[]): Promise<Set<Bytes>> {
    const changed = await this.listed("diff-files", "--name-only", "--relative", "--ignore-submodules=all");
    // Git compares whole seconds, and so misses a file that was written again in the same one.
    const indexTime = ifExists(() => fs.statSync(this.host.indexFile).mtimeMs) ?? Number.POSITIVE_INFINITY;
    const disk = new Folder(join(this.host.root, this.folder));
    const isNewer = (path: Bytes): boolean => this.staged.has(path) && (disk.stat(path)?.mtimeMs ?? 0) > indexTime;
    return new Set(paths.filter((path) => changed.has(path) || isNewer(path)));
  }

  /** The files on disk that git does not track: those that `git clean` would delete, and those that it ignores. */
  async untracked(): Promise<{ plain: Set<Bytes>; ignored: Set<Bytes> }> {
    const list = (...flags: string[]): Promise<Set<Bytes>> =>
      this.listed("ls-files", "--others", "--exclude-standard", ...flags);
    const [plain, ignored] = await allInOrder([list(), list("--ignored")]);
    return { plain, ignored };
  }

  /** The tree's paths that a git command lists. */
  private async listed(...command: string[]): Promise<Set<Bytes>> {
    const output = await this.host.git([...command, "-z", "--", literal(this.folder && `${this.folder}/`)]);
    return new Set(below(this.folder, pathsIn(output)));
  }

  /** Some files as a commit has them. Each has the mode of the last commit. */
  async versions(commit: string, paths: readonly Bytes[]): Promise<(FileVersion | undefined)[]> {
    const start = fromText(`${commit}:${this.host.prefix}${this.folder && `${this.folder}/`}`);
    const named = paths.filter((path) => !path.includes("\n"));
    const blobs = new Map(
      (await this.host.blobs(named.map((path) => start + path))).map((data, n) => [named[n], data]),
    );
    return paths.map((path) => {
      const [data, mode = "100644"] = [blobs.get(path), this.committedModes.get(path) as Mode | undefined];
      return data === undefined ? undefined : { mode, data };
    });
  }

  /** Whether git has staged another commit's changes, and has their message ready. */
  isMerging(): boolean {
    return ["MERGE_MSG", "SQUASH_MSG"].some((name) => fs.existsSync(join(this.host.gitDir, name)));
  }

  /** Whether an ignore rule matches a file, which need not exist. */
  async ignores(path: Bytes): Promise<boolean> {
    const input = `./${fromText(this.folder && `${this.folder}/`)}${path}\0`;
    return (await this.host.git(["check-ignore", "--no-index", "-z", "--stdin"], { input, allow: [1] })) !== "";
  }
}

async function committedFiles(host: Host, folder: Text): Promise<Map<Bytes, TreeEntry>> {
  const history = new HostHistory(host);
  try {
    return await history.entries("HEAD", folder);
  } catch (thrown) {
    // A repository may have no commit yet.
    if (await history.find("HEAD")) throw thrown;
    return new Map();
  }
}

/** The SHA-1 id that the index has for each unchanged file below a folder ("" for all), by path from there. */
export async function unchangedFiles(host: Host, folder: Text): Promise<Map<Bytes, string>> {
  const ids = new Map<Bytes, string>();
  for (const { tag, path, id } of await host.index(folder, "--modified")) {
    if (tag === "H") ids.set(path, id);
    else ids.delete(path);
  }
  await translateIds(host, ids);
  return ids;
}

/** The versions of some paths that only the host's index has: they are neither committed nor on disk. */
export async function onlyInHostIndex(host: Host, paths: readonly Bytes[]): Promise<Write[]> {
  const places = paths.map(toText);
  const staged = await differences(host, places, "--cached", "--diff-filter=AMT");
  const unstaged = new Set((staged.length > 0 ? await differences(host, places) : []).map(({ path }) => path));
  const lone = staged.filter(({ path }) => unstaged.has(path));
  const blobs = await host.blobs(lone.map(({ after }) => required(after).id));
  return lone.map(({ path }, n) => ({ path, version: { mode: "100644", data: required(blobs[n]) } }));
}

/** The mode of each file that the index has below a folder ("" for all), by path from there. */
export async function stagedModes(host: Host, folder: Text): Promise<Map<Bytes, Mode>> {
  return new Map((await host.index(folder)).map(({ path, mode }) => [path, mode]));
}

/**
 * As `stagedModes`, for the files that are new or have another mode than in the last commit. A plain mode that git gave
 * a file for want of a better one is left out, since nobody chose it.
 */
export async function newlyStagedModes(host: Host, folder: Text, kept: KeptModes): Promise<Map<Bytes, Mode>> {
  const isChosen = (before: Mode | undefined, after: Mode): boolean =>
    before !== after && (after !== "100644" || before === "100755" || (before === "120000" && !kept.symlinks));
  const changes = await differences(host, [folder], "--cached", "--diff-filter=AMT");
  const start = startBelow(folder);
  return new Map(
    changes.flatMap(({ path, before, after }): [Bytes, Mode][] =>
      after && isChosen(before?.mode, after.mode) ? [[path.slice(start), after.mode]] : [],
    ),
  );
}

async function differences(host: Host, places: readonly Text[], ...flags: string[]): Promise<EntryChange[]> {
  const raw = ["-z", "--raw", "--no-abbrev", "--relative", "--no-renames", "--ignore-submodules=all"];
  return [...parseRawDiff(await host.git(["diff", ...flags, ...raw, "--", ...places.map(literal)]))];
}
