import fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { SimpleGit } from "simple-git";
import { PatchqError } from "../base/error.js";
import { shellWord } from "../base/text.js";
import { joinAddress, type SubmoduleSettings, submodulesIn } from "../git/gitmodules.js";
import { git, userEnvironment } from "../git/run.js";
import { ifExists } from "../system/files.js";
import { gitProgram } from "../system/programs.js";
import { translateIds } from "./host-ids.js";

/** Git failed in the host repository, so patchq's own repositories are not at fault. */
export class HostError extends PatchqError {}

/** The user's own repository around a project, driven with the user's own configuration. Paths are relative to the project. */
export class Host {
  private constructor(
    private readonly git: SimpleGit,
    readonly root: string,
    /** The project's root within the repository: "" or "some/folder/". */
    readonly prefix: string,
  ) {}

  /** Nothing, only if git says that there is no repository. One that git refuses to open is an error. */
  static async find(root: string): Promise<Host | undefined> {
    try {
      // Git has one exit code for both, so its message is read, and must not be translated.
      const untranslated = await userGit(root, { LC_ALL: "C" });
      const lines = await untranslated.revparse(["--show-toplevel", "--show-prefix", "--absolute-git-dir"]);
      const [top = "", prefix = "", gitDir = ""] = lines.split("\n");
      return new Host(await userGit(root, indexInUse(top, gitDir)), root, prefix);
    } catch (thrown) {
      const said = (thrown as Error).message.trim();
      if (/^fatal: not a git repository/m.test(said)) return undefined;
      // A git that is missing or too old has an error of its own.
      await git(["--version"]);
      const owned = /^fatal: detected dubious ownership in repository at '(.*)'$/m.exec(said)?.[1];
      const hint = owned
        ? `if you trust its owner: git config --global --add safe.directory ${shellWord(owned)}`
        : `see what is wrong with: git -C ${shellWord(root)} status`;
      const reason = owned ? `${owned} belongs to another user` : said;
      throw new HostError("git-failed", `git refuses to open the host repository: ${reason}`, { hint });
    }
  }

  /** Where git keeps one of its own files. */
  async gitPath(name: string): Promise<string> {
    return resolve(this.root, await named("rev-parse", this.git.revparse(["--git-path", name])));
  }

  /** Ignores a folder without changing any committed file. */
  async exclude(path: string): Promise<void> {
    const file = await this.gitPath("info/exclude");
    const pattern = `/${(this.prefix + path).replace(/[\\*?[ ]/g, "\\$&")}/`;
    const text = ifExists(() => fs.readFileSync(file, "utf8")) ?? "";
    if (text.split("\n").includes(pattern)) return;
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.appendFileSync(file, `${text === "" || text.endsWith("\n") ? "" : "\n"}${pattern}\n`);
  }

  /** The files below a folder that are committed or staged, relative to that folder. */
  async tracked(folder: string): Promise<string[]> {
    return (await this.listFiles([], folder)).map((path) => path.slice(folder.length + 1));
  }

  /** The SHA-1 id that the index has for each unchanged file below a folder ("" for all), by path from there. */
  async unchanged(folder: string): Promise<Map<string, string>> {
    const [rows, modified] = await Promise.all([
      this.listFiles(["--stage", "-v"], folder || "."),
      this.listFiles(["--modified"], folder || "."),
    ]);
    const changed = new Set(modified);
    const ids = new Map(
      rows.flatMap((row): [string, string][] => {
        // Any tag but H means that git was told not to look at the file.
        const [, id, path = ""] = /^H \d+ (\w+) 0\t(.*)$/s.exec(row) ?? [];
        return id && !changed.has(path) ? [[folder ? path.slice(folder.length + 1) : path, id]] : [];
      }),
    );
    await translateIds(this.root, ids);
    return ids;
  }

  /** The files below a folder that `git add` would ignore. */
  ignored(folder: string): Promise<string[]> {
    return this.listFiles(["--others", "--ignored", "--exclude-standard"], folder);
  }

  /** The files below a folder that the index has, or that `git add` would add. */
  seen(folder: string): Promise<string[]> {
    return this.listFiles(["--cached", "--others", "--exclude-standard"], folder);
  }

  /** The files below a folder whose bytes a commit and a checkout would not keep. */
  async converted(folder: string): Promise<string[]> {
    const autocrlf = (await this.git.getConfig("core.autocrlf")).value;
    const rows = await this.listFiles(["--cached", "--others", "--eol"], folder);
    const byEnding = rows.flatMap((row) => {
      const [, found, attribute = "", path = ""] = /^i\/\S* +w\/(\S*) +attr\/([^\t]*)\t(.*)$/s.exec(row) ?? [];
      const isText = attribute.startsWith("text") || (attribute.trim() === "" && /^(true|input)$/.test(autocrlf ?? ""));
      const wantsCrlf = attribute.includes("eol=crlf") || (autocrlf === "true" && !attribute.includes("eol=lf"));
      return isText && (found === "mixed" || found === (wantsCrlf ? "lf" : "crlf")) ? [path] : [];
    });
    const specs = ["ident", "filter=lfs"].map((attribute) => `:(literal,attr:${attribute})${folder}`);
    const byFilter = await this.run(["ls-files", "-z", "--cached", "--others", "--", ...specs]);
    return [...new Set([...byEnding, ...byFilter.split("\0").filter(Boolean)])];
  }

  /** The commit that the index records for a submodule. */
  async gitlink(path: string): Promise<string | undefined> {
    const [row = ""] = await this.listFiles(["--stage"], path);
    return row.endsWith(`\t${path}`) ? /^160000 (\w+)/.exec(row)?.[1] : undefined;
  }

  /** Git allows no submodule whose ids are of another kind than the host's. */
  async assertTakesSubmodules(): Promise<void> {
    const format = await named("rev-parse", this.git.revparse(["--show-object-format"]));
    if (format === "sha1") return;
    throw new PatchqError("tree-unusable", `the host uses ${format} object ids, so it cannot have a SHA-1 submodule`, {
      hint: "write `mode: checkout` or `mode: files` in the manifest",
    });
  }

  async setGitlink(path: string, commit: string): Promise<void> {
    await this.run(["update-index", "--verbose", "--add", "--cacheinfo", `160000,${commit},${this.prefix}${path}`]);
  }

  /** What .gitmodules says of a submodule. A relative URL starts from the host's remote or, without one, its folder. */
  async submodule(path: string): Promise<SubmoduleSettings | undefined> {
    const top = resolve(this.root, "../".repeat(this.prefix.split("/").length - 1));
    const file = join(top, ".gitmodules");
    if (!fs.existsSync(file)) return undefined;
    const found = submodulesIn(await this.run(["config", "-z", "--list", "--file", file])).get(this.prefix + path);
    if (!found || !/^\.\.?\//.test(found.url)) return found;
    const origin = (await this.git.getConfig("remote.origin.url")).value;
    return { ...found, url: joinAddress(origin ?? top, found.url) };
  }

  async hasChanges(paths: string[]): Promise<boolean> {
    return !(await named("status", this.git.status(["--", ...paths.map(literal)]))).isClean();
  }

  /** A file's committed contents, newest first, as far as they are read. */
  async *pastVersions(path: string): AsyncGenerator<string> {
    const log = await this.git.raw(["log", "--format=%H", "-n", "200", "--", literal(path)]).catch(() => "");
    for (const commit of log.match(/^\w{40,}$/gm) ?? []) {
      yield await this.fileAt(commit, path);
    }
  }

  /** A file as it was in the newest commit that touched another path. */
  async whenLastTouched(path: string, file: string): Promise<string | undefined> {
    const log = await this.git.raw(["log", "--format=%H", "-n", "1", "--", literal(path)]).catch(() => "");
    return log ? this.fileAt(log.trim(), file) : undefined;
  }

  /**
   * Commits these paths and leaves whatever else is staged alone. `forced` files are added even if ignored, and
   * `strays`, which are untracked files and folders below the paths, are not added.
   */
  async commit(
    paths: string[],
    forced: string[],
    strays: string[],
    messageFile: string,
    listFile: string,
  ): Promise<void> {
    await this.stage(paths, forced, strays, listFile);
    await this.withList(["commit", "--cleanup=whitespace", `--file=${messageFile}`], listFile, paths);
  }

  /** The first half of `commit`. */
  async stage(paths: string[], forced: string[], strays: string[], listFile: string): Promise<void> {
    if (paths.length > 0) await this.withList(["add", "--all", "--verbose"], listFile, paths, strays);
    if (forced.length > 0) await this.withList(["add", "--force", "--verbose"], listFile, forced);
  }

  /** A file as the index has it. */
  stagedFile(path: string): Promise<Buffer> {
    return named("cat-file", this.git.binaryCatFile(["blob", `:0:./${path}`]));
  }

  /** The files at or below these paths that git has a conflict open in. */
  async unmerged(paths: string[]): Promise<string[]> {
    const rows = await this.run(["ls-files", "-z", "--unmerged", "--", ...paths.map(literal)]);
    return [...new Set(rows.split("\0").flatMap((row) => (row ? [row.slice(row.indexOf("\t") + 1)] : [])))];
  }

  /** Those of these files that are in the index. */
  async indexed(paths: string[]): Promise<string[]> {
    const wanted = new Set(paths);
    const folders = new Set(paths.map((path) => (path.includes("/") ? dirname(path) : path)));
    const rows = paths.length > 0 ? await this.run(["ls-files", "-z", "--", ...[...folders].map(literal)]) : "";
    return rows.split("\0").filter((path) => wanted.has(path));
  }

  private withList(args: string[], listFile: string, list: string[], less: string[] = []): Promise<string> {
    const specs = [...list.map(literal), ...less.map((path) => `:(literal,exclude)${path}`)];
    fs.writeFileSync(listFile, specs.map((spec) => `${spec}\0`).join(""));
    return this.run([...args, `--pathspec-from-file=${listFile}`, "--pathspec-file-nul"]);
  }

  private fileAt(commit: string, path: string): Promise<string> {
    return this.git.catFile(["blob", `${commit}:./${path}`]).catch(() => "");
  }

  private async listFiles(flags: string[], path: string): Promise<string[]> {
    return (await this.run(["ls-files", "-z", ...flags, "--", literal(path)])).split("\0").filter(Boolean);
  }

  /** Runs a git command that simple-git has no typed call for. The output is text. */
  run(args: string[]): Promise<string> {
    return named(args[0], this.git.raw(args));
  }
}

/**
 * `git commit -a` and `git commit PATH` commit an index of their own, and name it to their hooks. It counts only in
 * the repository that it belongs to, and not, for example, in a submodule.
 */
function indexInUse(top: string, gitDir: string): NodeJS.ProcessEnv {
  const named = process.env.GIT_INDEX_FILE;
  const file = named && ifExists(() => fs.realpathSync.native(resolve(top, named)));
  return file && dirname(file) === fs.realpathSync.native(gitDir) ? { GIT_INDEX_FILE: file } : {};
}

/** Gives a failure of simple-git a code, and says where it happened. */
function named<T>(command: string | undefined, call: Promise<T>): Promise<T> {
  return call.catch((thrown: Error) => {
    throw new HostError("git-failed", `git ${command} in the host repository: ${thrown.message.trim()}`);
  });
}

/** The user's name and address for a new patch, if git knows them. */
export async function userIdentity(root: string): Promise<{ name: string; email: string } | undefined> {
  const ident = await (await userGit(root)).raw(["var", "GIT_AUTHOR_IDENT"]).catch(() => "");
  const [, name, email] = /^(.*) <(.*)> /.exec(ident) ?? [];
  return name && email ? { name, email } : undefined;
}

/** Git as the user would run it in a folder. */
export async function userGit(root: string, variables: NodeJS.ProcessEnv = {}): Promise<SimpleGit> {
  const { simpleGit } = await import("simple-git");
  // simple-git drops git's variables unless told otherwise, and refuses to run with this one.
  const { GIT_CONFIG_PARAMETERS: _, ...env } = { ...userEnvironment(), ...variables };
  return simpleGit({
    baseDir: root,
    binary: gitProgram(),
    allowEnvironment: Object.keys(env),
    // CI often sets `insteadOf` or a credential helper in this way. These are the user's own settings.
    allowConfig: Object.entries(env).flatMap(([name, key]) => (/^GIT_CONFIG_KEY_\d+$/.test(name) && key ? [key] : [])),
    // It takes a space in the path of git for unsafe.
    unsafe: { allowUnsafeCustomBinary: true, allowUnsafeConfigEnvCount: true },
    // By default simple-git takes a failure that prints nothing to stderr for success.
    errors: (error, { exitCode, stdOut }) => error ?? (exitCode > 1 ? Buffer.concat(stdOut) : undefined),
  }).env(env);
}

function literal(path: string): string {
  return `:(literal)${path}`;
}
