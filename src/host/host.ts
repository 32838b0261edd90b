import fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { SimpleGit } from "simple-git";
import { type Bytes, fromBuffer, fromText, type Text, toText } from "../base/bytes.js";
import { hasCode, PatchqError } from "../base/error.js";
import { LIMITS } from "../base/limits.js";
import { isWithin } from "../base/paths.js";
import { shellWord } from "../base/text.js";
import type { Mode } from "../base/version.js";
import { CatFile } from "../git/cat-file.js";
import { joinAddress, type SubmoduleSettings, submodulesIn } from "../git/gitmodules.js";
import { IndexAnswers } from "../git/index-answers.js";
import { pathsIn, type Row, rowsIn } from "../git/listing.js";
import { type GitOptions, git, userEnvironment } from "../git/run.js";
import { ifExists } from "../system/files.js";
import { gitProgram } from "../system/programs.js";
import { type DiskSettings, diskSettings } from "./disk-settings.js";

/** Git failed in the host repository, so patchq's own repositories are not at fault. */
export class HostError extends PatchqError {}

export interface IndexEntry {
  /** As `git ls-files -v` has it: H for a plain file, S if it is kept off the disk, and lower case if it is not watched. */
  tag: string;
  mode: Mode;
  /** In the repository's own hash. */
  id: string;
  path: Bytes;
}

const hosts = new WeakMap<object, Promise<Host | undefined>>();

/**
 * A repository of the user's: the one around a project, or a submodule's. Git runs there just as the user would run it.
 * Paths are relative to `root`. Those that a manifest names are text, and those that git lists are bytes.
 */
export class Host {
  private disk?: Promise<DiskSettings>;
  private readonly catFile = new CatFile((args, options) => this.git(args, options));
  private readonly ofIndex: IndexAnswers;

  private constructor(
    readonly root: string,
    /** `root` within the repository: "" or "some/folder/". */
    readonly prefix: Text,
    /** This worktree's own, which has its HEAD. */
    readonly gitDir: string,
    private readonly commonDir: string,
    readonly indexFile: string,
  ) {
    this.ofIndex = new IndexAnswers(indexFile);
  }

  /** The repository around a project. Each command has a project of its own, and so looks for it once. */
  static of(project: { readonly root: string }): Promise<Host | undefined> {
    const host = hosts.get(project) ?? Host.find(project.root);
    hosts.set(project, host);
    return host;
  }

  /** Nothing, only if git says that there is no repository. One that git refuses to open is an error. */
  static async find(root: string): Promise<Host | undefined> {
    const args = ["rev-parse", "--show-toplevel", "--show-prefix", "--absolute-git-dir", "--git-common-dir"];
    let said = "";
    const onStderr = (text: string): void => {
      said += text;
    };
    // Git has one exit code for both, so its message is read, and must not be translated.
    const output = await git(args, { cwd: root, inHost: true, env: { LC_ALL: "C" }, allow: [128], onStderr });
    const [top = "", prefix = "", gitDir = "", common] = toText(output).split("\n");
    if (common) return new Host(root, prefix, gitDir, resolve(fs.realpathSync(root), common), indexInUse(top, gitDir));
    if (/^fatal: not a git repository/m.test(said)) return undefined;
    const owned = /^fatal: detected dubious ownership in repository at '(.*)'$/m.exec(said)?.[1];
    const hint = owned
      ? `if you trust its owner: git config --global --add safe.directory ${shellWord(owned)}`
      : `see what is wrong with: git -C ${shellWord(root)} status`;
    const reason = owned ? `${owned} belongs to another user` : said.trim();
    throw new HostError("git-failed", `git refuses to open the host repository: ${reason}`, { hint });
  }

  /** The same repository with another index, in its git folder. */
  withIndex(name: string): Host {
    return new Host(this.root, this.prefix, this.gitDir, this.commonDir, join(this.gitDir, name));
  }

  /** Runs git here. Command lines for it are built only in this folder. */
  async git(args: string[], options: GitOptions = {}): Promise<Bytes> {
    const isUsual = this.indexFile === join(this.gitDir, "index");
    const env = { ...(isUsual ? {} : { GIT_INDEX_FILE: this.indexFile }), ...options.env };
    try {
      return await git(args, { ...options, cwd: this.root, inHost: true, env });
    } catch (thrown) {
      if (!hasCode(thrown, "git-failed")) throw thrown;
      throw new HostError("git-failed", thrown.message.replace(": ", " in the host repository: "));
    }
  }

  /** The paths that `git ls-files` lists at or below some places ("" for all). */
  async list(flags: string[], places: readonly Text[]): Promise<Bytes[]> {
    return pathsIn(await this.listFiles(flags, places));
  }

  /** As `list`, with flags that make git say something of each path. */
  async rows(flags: string[], places: readonly Text[]): Promise<Row[]> {
    return rowsIn(await this.listFiles(flags, places));
  }

  /** What the index has below a folder ("" for all), by path from there. With `--modified`, a changed file comes again, as C. */
  async index(folder: Text, ...flags: string[]): Promise<IndexEntry[]> {
    const start = startBelow(folder);
    return (await this.rows(["--stage", "-v", ...flags], [folder && `${folder}/`])).map(
      ({ fields: [tag = "", mode, id = ""], path }) => ({ tag, mode: mode as Mode, id, path: path.slice(start) }),
    );
  }

  /** The files below a folder that are committed or staged, by path from there. */
  async tracked(folder: Text): Promise<Bytes[]> {
    return below(folder, await this.list(["--deduplicate"], [folder]));
  }

  /** The files below a folder that `git add` would ignore, by path from there. */
  async ignored(folder: Text): Promise<Bytes[]> {
    return below(folder, await this.list(IGNORED, [folder]));
  }

  /** Those of these files that `git add` would ignore. They are at or below `places`. */
  ignoredAmong(paths: readonly Text[], places: readonly Text[]): Promise<Text[]> {
    return this.among(paths, IGNORED, places);
  }

  /** Those of these files that are in the index. */
  indexed(paths: readonly Text[]): Promise<Text[]> {
    return this.among(paths, [], foldersOf(paths));
  }

  /** Those of these files and folders in which git has a conflict open. */
  async unmerged(paths: readonly Text[]): Promise<Text[]> {
    const rows = paths.length > 0 ? await this.rows(["--unmerged"], paths) : [];
    return paths.filter((place) => rows.some(({ path }) => isWithin(path, fromText(place))));
  }

  async hasChanges(paths: readonly Text[]): Promise<boolean> {
    return (await this.git(["status", "--porcelain", "--untracked-files=all", "--", ...paths.map(literal)])) !== "";
  }

  /** The files that are not, in the index or on disk, as the last commit has them. Untracked ones are left out. */
  async changed(): Promise<Text[]> {
    const flags = ["--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all"];
    const rows = pathsIn(await this.git(["status", ...flags, "--", "."]));
    return rows.map((row) => toText(row).slice("XY ".length + this.prefix.length));
  }

  /** The tracked text files that hold one of these strings. `names` are globs for a file's name, in any folder. */
  async filesWith(strings: readonly Text[], names: readonly Text[]): Promise<Text[]> {
    const plain = ["--no-color", "--no-full-name", "--no-recurse-submodules"];
    const specs = names.map((name) => `:(glob)**/${name}`);
    const args = ["grep", "-zlIF", ...plain, ...strings.flatMap((text) => ["-e", text]), "--", ...specs];
    return [...new Set(pathsIn(await this.git(args, { allow: [1] })))].map(toText);
  }

  /** Files by id, or by a name such as `HEAD:path`, through symlinks. Nothing for any that is missing or no file. */
  blobs(names: readonly Bytes[]): Promise<(Bytes | undefined)[]> {
    let total = 0;
    return this.catFile.contents(names, {
      admit({ size }) {
        total += size;
        if (total > LIMITS.patchBytes)
          throw new PatchqError("too-large", "the files to read from the host are too large");
      },
      take: ({ type }, data) => (type === "blob" ? fromBuffer(data) : undefined),
    });
  }

  /** The id of what a name of gitrevisions(7) stands for, if it exists. */
  async idOf(name: Text): Promise<string | undefined> {
    return name.includes("\n") ? undefined : (await this.catFile.headers([fromText(name)]))[0]?.id;
  }

  /** How git treats the files on disk here. */
  settings(): Promise<DiskSettings> {
    this.disk ??= diskSettings(this);
    return this.disk;
  }

  /** Ignores a folder without changing any committed file. */
  exclude(path: Text): void {
    const file = join(this.commonDir, "info", "exclude");
    const pattern = `/${(this.prefix + path).replace(/[\\*?[ ]/g, "\\$&")}/`;
    const text = ifExists(() => fs.readFileSync(file, "utf8")) ?? "";
    if (text.split("\n").includes(pattern)) return;
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.appendFileSync(file, `${text === "" || text.endsWith("\n") ? "" : "\n"}${pattern}\n`);
  }

  /** The commit that the index records for a submodule. */
  async gitlink(path: Text): Promise<string | undefined> {
    const [row] = await this.rows(["--stage"], [path]);
    return row?.path === fromText(path) && row.fields[0] === "160000" ? row.fields[1] : undefined;
  }

  async setGitlink(path: Text, commit: string): Promise<void> {
    await this.git(["update-index", "--add", "--cacheinfo", `160000,${commit},${this.prefix}${path}`]);
  }

  /** Git allows no submodule whose ids are of another kind than the host's. */
  async assertTakesSubmodules(): Promise<void> {
    const format = await this.ask((typed) => typed.revparse(["--show-object-format"]));
    if (format === "sha1") return;
    throw new PatchqError("tree-unusable", `the host uses ${format} object ids, so it cannot have a SHA-1 submodule`, {
      hint: "write `mode: checkout` or `mode: files` in the manifest",
    });
  }

  /** What .gitmodules says of a submodule. A relative URL starts from the host's remote or, without one, its folder. */
  async submodule(path: Text): Promise<SubmoduleSettings | undefined> {
    const top = resolve(this.root, "../".repeat(this.prefix.split("/").length - 1));
    const file = join(top, ".gitmodules");
    if (!fs.existsSync(file)) return undefined;
    const settings = toText(await this.git(["config", "-z", "--list", "--file", file]));
    const found = submodulesIn(settings).get(this.prefix + path);
    if (!found || !/^\.\.?\//.test(found.url)) return found;
    const origin = await this.ask((typed) => typed.getConfig("remote.origin.url"));
    return { ...found, url: joinAddress(origin.value ?? top, found.url) };
  }

  private listFiles(flags: string[], places: readonly Text[]): Promise<Bytes> {
    const args = ["ls-files", "-z", ...flags, "--", ...places.map(literal)];
    return flags.every((flag) => OF_INDEX.has(flag)) ? this.ofIndex.ask(args, () => this.git(args)) : this.git(args);
  }

  private async among(paths: readonly Text[], flags: string[], places: readonly Text[]): Promise<Text[]> {
    const listed = new Set(paths.length > 0 ? await this.list(flags, places) : []);
    return paths.filter((path) => listed.has(fromText(path)));
  }

  /** A typed question about the repository itself. simple-git decodes paths, and refuses the settings of `git -c`. */
  private async ask<T>(question: (typed: SimpleGit) => Promise<T>): Promise<T> {
    const { simpleGit } = await import("simple-git");
    // Named in this way, the repository opens without the user's `safe.directory`, which `find` has passed.
    const own = Object.entries(userEnvironment()).filter(
      ([name]) => !/^GIT_CONFIG_(PARAMETERS|COUNT|KEY|VALUE)/.test(name),
    );
    const env = { ...Object.fromEntries(own), GIT_DIR: this.gitDir };
    // It takes a space in the path of git for unsafe.
    const unsafe = { allowUnsafeCustomBinary: true };
    const typed = simpleGit({ baseDir: this.root, binary: gitProgram(), allowEnvironment: Object.keys(env), unsafe });
    return question(typed.env(env)).catch((thrown: Error) => {
      throw new HostError("git-failed", `git in the host repository: ${thrown.message.trim()}`);
    });
  }
}

/** The flags with which `git ls-files` reads only the index. */
const OF_INDEX = new Set(["--cached", "--deduplicate", "--stage", "--unmerged"]);
const IGNORED = ["--others", "--ignored", "--exclude-standard"];

/** The user's name and address for a new patch, if git knows them. `root` need not be in a repository. */
export async function userIdentity(root: string): Promise<{ name: string; email: string } | undefined> {
  const ident = toText(await git(["var", "GIT_AUTHOR_IDENT"], { cwd: root, inHost: true, allow: [128] }));
  const [, name, email] = /^(.*) <(.*)> /.exec(ident) ?? [];
  return name && email ? { name, email } : undefined;
}

/** A pathspec for one file or folder ("" for all). */
export function literal(path: string): string {
  return `:(literal)${path || "."}`;
}

/** Paths below a folder ("" for all), from there. */
export function below(folder: Text, paths: readonly Bytes[]): Bytes[] {
  const start = startBelow(folder);
  return paths.map((path) => path.slice(start));
}

export function startBelow(folder: Text): number {
  return folder && folder !== "." ? fromText(folder).length + 1 : 0;
}

/** Few places that hold these files, because a command line has a limit. */
export function foldersOf(paths: readonly Text[]): Text[] {
  return [...new Set(paths.map((path) => (path.includes("/") ? dirname(path) : path)))];
}

/**
 * `git commit -a` and `git commit PATH` commit an index of their own, and name it to their hooks. It counts only in
 * the repository that it belongs to, and not, for example, in a submodule.
 */
function indexInUse(top: string, gitDir: string): string {
  const named = process.env.GIT_INDEX_FILE;
  const file = named && ifExists(() => fs.realpathSync.native(resolve(top, named)));
  return file && dirname(file) === fs.realpathSync.native(gitDir) ? file : join(gitDir, "index");
}
