import fs from "node:fs";
import { join } from "node:path";
import type { Bytes } from "../base/bytes.js";
import { fromBuffer, fromText, toText } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { allInOrder } from "../base/turn.js";
import type { KeptModes, Mode } from "../base/version.js";
import type { Write } from "../replay/model.js";
import { ifExists } from "../system/files.js";
import { Folder } from "../system/folder.js";
import type { Host } from "./host.js";
import { translateIds } from "./host-ids.js";

/** What the user's own git, the host's or a submodule's, has of the files below one folder. Paths start from there. */
export class UserFiles {
  private constructor(
    private readonly host: Host,
    /** "" or "some/folder/". */
    private readonly prefix: string,
    /** SHA-1 ids by path, whichever hash the repository uses. */
    readonly staged: ReadonlyMap<Bytes, string>,
    readonly committed: ReadonlyMap<Bytes, string>,
    readonly committedModes: ReadonlyMap<Bytes, string>,
    /** The files that git keeps off the disk, as a sparse checkout does. */
    readonly skipped: ReadonlySet<Bytes>,
  ) {}

  static async read(host: Host, folder: string): Promise<UserFiles> {
    const prefix = folder && `${folder}/`;
    const [index, head] = await allInOrder([
      host.run(["ls-files", "-z", "--stage", "-t", "--", `:(literal)${prefix || "."}`]),
      // It fails in a repository with no commit.
      host.run(["ls-tree", "-z", "-r", "HEAD", "--", prefix || "."]).catch(() => ""),
    ]);
    const rows = (output: string): { fields: string[]; path: Bytes }[] =>
      output
        .split("\0")
        .filter(Boolean)
        .map((row) => {
          const tab = row.indexOf("\t");
          return { fields: row.slice(0, tab).split(" "), path: fromText(row.slice(tab + 1 + prefix.length)) };
        });
    const ids = (output: string): Map<Bytes, string> =>
      new Map(rows(output).map(({ fields, path }) => [path, required(fields[2])]));
    const skipped = rows(index).flatMap(({ fields, path }) => (fields[0] === "S" ? [path] : []));
    const [staged, committed] = [ids(index), ids(head)];
    await translateIds(host.root, staged, committed);
    const modes = new Map(rows(head).map(({ fields, path }) => [path, required(fields[0])]));
    return new UserFiles(host, prefix, staged, committed, modes, new Set(skipped));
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
    const [changed, indexFile] = await allInOrder([
      this.listed("diff-files", "--name-only", "--relative", "--ignore-submodules=all"),
      this.host.gitPath("index"),
    ]);
    // Git compares whole seconds, and so misses a file that was written again in the same one.
    const indexTime = ifExists(() => fs.statSync(indexFile).mtimeMs) ?? Number.POSITIVE_INFINITY;
    const disk = new Folder(join(this.host.root, this.prefix));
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
    const output = await this.host.run([...command, "-z", "--", `:(literal)${this.prefix || "."}`]);
    const paths = output.split("\0").filter(Boolean);
    return new Set(paths.map((path) => fromText(path.slice(this.prefix.length))));
  }

  /** Whether an ignore rule matches a file, which need not exist. */
  async ignores(path: Bytes): Promise<boolean> {
    return (await this.host.run(["check-ignore", "--no-index", "--", `./${this.prefix}${toText(path)}`])) !== "";
  }
}

/** The versions of some paths that only the host's index has: they are neither committed nor on disk. */
export async function onlyInHostIndex(host: Host, paths: readonly string[]): Promise<Write[]> {
  const differing = async (...flags: string[]): Promise<string[]> => {
    const specs = paths.map((path) => `:(literal)${path}`);
    const args = [
      "diff",
      ...flags,
      "-z",
      "--name-only",
      "--relative",
      "--no-renames",
      "--ignore-submodules=all",
      "--",
      ...specs,
    ];
    return (await host.run(args)).split("\0").filter(Boolean);
  };
  const [staged, unstaged] = await allInOrder([differing("--cached", "--diff-filter=AMT"), differing()]);
  const isUnstaged = new Set(unstaged);
  const read = async (path: string): Promise<Write> => ({
    path: fromText(path),
    version: { mode: "100644", data: fromBuffer(await host.stagedFile(path)) },
  });
  return Promise.all(staged.filter((path) => isUnstaged.has(path)).map(read));
}

/** The mode of each file that the index has below a folder ("" for all), by path from there. */
export async function stagedModes(host: Host, folder: string): Promise<Map<Bytes, Mode>> {
  const rows = await host.run(["ls-files", "-z", "--stage", "--", `:(literal)${folder || "."}`]);
  const skipped = folder ? folder.length + 2 : 1;
  return new Map(
    rows
      .split("\0")
      .flatMap((row): [Bytes, Mode][] =>
        row ? [[fromText(row.slice(row.indexOf("\t") + skipped)), row.slice(0, 6) as Mode]] : [],
      ),
  );
}

/**
 * As `stagedModes`, for the files that are new or have another mode than in the last commit. A plain mode that git gave
 * a file for want of a better one is left out, since nobody chose it.
 */
export async function newlyStagedModes(host: Host, folder: string, kept: KeptModes): Promise<Map<Bytes, Mode>> {
  const flags = [
    "--cached",
    "-z",
    "--raw",
    "--relative",
    "--no-renames",
    "--diff-filter=AMT",
    "--ignore-submodules=all",
  ];
  const rows = await host.run(["diff", ...flags, "--", `:(literal)${folder || "."}`]);
  const isChosen = (before?: string, after?: string): boolean =>
    before !== after && (after !== "100644" || before === "100755" || (before === "120000" && !kept.symlinks));
  return new Map(
    [...rows.matchAll(/:(\d+) (\d+) [^\0]*\0([^\0]*)\0/g)].flatMap(([, before, after, path = ""]): [Bytes, Mode][] =>
      isChosen(before, after) ? [[fromText(path.slice(folder ? folder.length + 1 : 0)), after as Mode]] : [],
    ),
  );
}
