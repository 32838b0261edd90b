import fs from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { listFiles } from "../../src/system/files.js";
import { type Files, git, Repo, scratch } from "../support/git.js";
import { World } from "../support/world.js";

export type Mode = "checkout" | "files" | "submodule";

const LINES = 14;
const tokensIn = (text: string) => new Set(text.match(/\b(user|up)-\d+\b/g));
const plain = (name: string) => Array.from({ length: LINES }, (_, n) => `${name} line ${n}\n`).join("");

/** Git's answer, or nothing if it refuses: the steps come in any order, so many cannot be done. */
export function tryGit(cwd: string, ...args: string[]) {
  try {
    return git(cwd, args);
  } catch {
    return undefined;
  }
}

/**
 * An upstream, a shared remote and two clones of the host. Every line that upstream or a user writes holds a token of
 * its own, so the oracle can follow it anywhere.
 */
export class Model {
  readonly upstream = new Repo();
  remote = new Repo();
  readonly clones: World[] = [];
  readonly history: string[] = [];
  /** Tokens that a person took out by hand or by an answer, and that may therefore be missing anywhere. */
  readonly discarded = new Set<string>();
  /** By clone: tokens deleted from the tree since anything else wrote there. */
  private readonly deleted = [new Set<string>(), new Set<string>()];
  private upstreamFiles: Record<string, string> = { a: plain("a"), b: plain("b"), c: plain("c") };
  private counter = 0;
  private turn = 0;

  constructor(readonly mode: Mode) {}

  get w() {
    return this.clones[this.turn];
  }

  async start() {
    const first = new World();
    this.clones.push(first);
    const pin = this.upstream.commit(this.upstreamFiles);
    const one = { ...this.upstreamFiles, a: plain("a").replace("a line 3\n", `${this.token("user")}\n`) };
    const two = {
      ...one,
      b: plain("b").replace("b line 9\n", `${this.token("user")}\n`),
      d: `${this.token("user")}\n`,
    };
    const patches = { "1.patch": this.upstream.diff(this.upstreamFiles, one), "2.patch": this.upstream.diff(one, two) };
    first.declare(pin, patches, `mode: ${this.mode}\n`);
    first.replace("manifests/lib.yaml", first.upstream.path, this.upstream.path);
    first.write("patches/lib/.base", `repo: file://${this.upstream.path}\ncommit: ${pin}\n`);
    if (this.mode === "submodule") first.addSubmodule(`file://${this.upstream.path}`, "vendor/lib");
    await first.ok("apply");
    first.commitHost();
    this.remote = new Repo(undefined, first.hash);
    first.host("push", "-q", this.remote.path, "main");
    const second = new World().useHash(first.hash);
    second.host("pull", "-q", this.remote.path, "main");
    this.clones.push(second);
  }

  switchClone() {
    this.turn = 1 - this.turn;
    this.history.push(`# in clone ${this.turn}`);
  }

  token(kind: string) {
    return `${kind}-${++this.counter}`;
  }

  release(file: number, line: number) {
    const name = "abce"[file % 4];
    const rows = (this.upstreamFiles[name] ?? plain(name)).split(/(?<=\n)/);
    rows[line % rows.length] = `${this.token("up")}\n`;
    this.upstreamFiles = { ...this.upstreamFiles, [name]: rows.join("") };
    this.upstream.commit(this.upstreamFiles, `release ${this.counter}`);
    this.history.push(`# upstream: ${name}:${line % rows.length} is up-${this.counter}`);
  }

  /** Replaces, inserts or deletes a line, as an editor would. */
  edit(kind: "replace" | "insert" | "delete", file: number, line: number) {
    const files = Object.entries(this.w.files()).filter(([, data]) => !String(data).includes("<<<<<<<"));
    if (files.length === 0) return;
    const [name, data] = files[file % files.length];
    const rows = String(data).split(/(?<=\n)/);
    const own = rows.flatMap((row, index) => (row.startsWith("user-") ? [index] : []));
    const at = kind === "delete" && own.length > 0 ? own[line % own.length] : line % rows.length;
    const gone = rows.splice(at, kind === "insert" ? 0 : 1, ...(kind === "delete" ? [] : [`${this.token("user")}\n`]));
    for (const token of tokensIn(gone.join(""))) {
      this.discarded.add(token);
      this.deleted[this.turn].add(token);
    }
    this.w.edit({ [name]: rows.join("") });
    this.history.push(`# ${kind} ${name}:${at} ${gone.join("").trim()} ${kind === "delete" ? "" : rows[at].trim()}`);
  }

  git(where: "host" | "tree", ...args: string[]) {
    const inTree = where === "tree" && this.mode !== "files";
    if (inTree && !this.w.exists("vendor/lib/.git")) return false;
    const before = this.w.files();
    const done = tryGit(inTree ? this.w.vendor : this.w.root, ...args) !== undefined;
    if (JSON.stringify(before) !== JSON.stringify(this.w.files())) this.deleted[this.turn].clear();
    this.history.push(`git${inTree ? " -C vendor/lib" : ""} ${args.join(" ")}${done ? "" : " # refused"}`);
    return done;
  }

  /** Runs patchq and holds it to its promises. `discards`: the command is a person's decision to let lines go. */
  async patchq(args: string[], discards = false) {
    const { w } = this;
    const before = { tree: this.treeTokens(), queue: this.queueTokens(), isPaused: this.isPaused() };
    const { code, said } = await w.run(...args);
    this.history.push(`patchq ${args.join(" ")} # ${code}${code === 2 ? ` ${said.split("\n")[0]}` : ""}`);
    const story = `${this.history.join("\n")}\n${said}`;
    expect(code, story).toBeLessThanOrEqual(3);
    expect(said, story).not.toMatch(/\[(audit-failed|git-failed|io|state-invalid)\]/);
    if (code === 1 || code === 2 || (code === 3 && !this.isPaused())) return code;
    if (discards) for (const token of [...before.tree, ...before.queue]) this.discarded.add(token);

    const kept = this.keptTokens();
    const lost = [...before.tree].filter(
      (token) => token.startsWith("user") && !kept.has(token) && !this.discarded.has(token),
    );
    expect(lost, `lines that are nowhere\n${story}`).toEqual([]);
    const [verb] = args;
    if (verb === "status" || verb === "check") return code;
    const deleted = [...this.deleted[this.turn]];
    this.deleted[this.turn].clear();
    if (this.isPaused() || verb === "undo" || verb === "edit" || args.includes("--abort")) return code;

    const result = this.appliedByGit();
    const isStale = !w.read("patches/lib/.base").includes(this.pin());
    if (isStale) return code;
    if (!result) return expect.fail(`git cannot apply the queue\n${story}`);
    const tokens = tokensIn(Object.values(result.files).join(""));
    const isNeeded = (token: string) => !tokens.has(token) && !this.discarded.has(token);
    expect([...result.upstream].filter(isNeeded), `upstream's lines that are undone\n${story}`).toEqual([]);
    expect([...before.queue].filter(isNeeded), `lines that left the queue\n${story}`).toEqual([]);
    const tree = w.files();
    if (Object.keys(tree).length > 0) expect(tree, `the tree is not the queue's\n${story}`).toMatchObject(result.files);
    const takesEdits = (verb === "refresh" || verb === "new") && !args.includes("git") && !before.isPaused;
    if (takesEdits)
      expect(
        deleted.filter((token) => tokens.has(token)),
        `lines that came back\n${story}`,
      ).toEqual([]);
    return code;
  }

  /** Finishes git's merge, keeping both sides of each conflict, and says whether it could. */
  async merge() {
    const { w } = this;
    if (this.isPaused()) return false;
    const run = async (...args: string[]) => {
      const { code, said } = await w.run(...args);
      this.history.push(`patchq ${args.join(" ")} # ${code} ${said.split("\n")[0]}`);
      expect(said, this.history.join("\n")).not.toMatch(/\[(bug|audit-failed|git-failed|io|state-invalid)\]/);
      return code;
    };
    let code = await run("merge");
    const isAnswered = code === 3;
    while (code === 3) {
      const take = (await run("resolve", "--take", "both")) === 0;
      code = take ? await run("merge", "--continue") : 2;
    }
    if (this.isPaused()) await run("merge", "--abort");
    if (code !== 0) return false;
    this.deleted[this.turn].clear();
    const story = this.history.join("\n");
    expect(w.host("ls-files", "--unmerged"), story).toBe("");
    const ancestor = w.host("merge-base", "HEAD", "MERGE_HEAD").trim();
    const [old, a, b] = [ancestor, "HEAD", "MERGE_HEAD"].map((commit) => this.tokensAt(commit));
    const isStale = !w.read("patches/lib/.base").includes(this.pin());
    if (isStale || !old || !a || !b) return true;
    expect(this.appliedByGit(), `git cannot apply the merged queue\n${story}`).toBeDefined();
    const wanted = [...new Set([...a, ...b])].filter((token) => !old.has(token) || (a.has(token) && b.has(token)));
    const found = [...this.queueTokens()];
    if (isAnswered) expect(found, story).toEqual(expect.arrayContaining(wanted));
    else expect(found.sort(), story).toEqual(wanted.sort());
    return true;
  }

  /** The users' lines in the queue of one of the host's commits. */
  private tokensAt(commit: string) {
    const copy = new World();
    git(copy.useHash(this.w.hash).root, ["fetch", "-q", this.w.root, this.w.host("rev-parse", commit).trim()]);
    copy.host("checkout", "-q", "FETCH_HEAD", "--", "manifests", "patches");
    return this.appliedByGit(copy) && this.queueTokens(copy);
  }

  isPaused() {
    return this.w.exists(".patchq/trees/lib/pause");
  }

  pin(w = this.w) {
    return /commit: (\w+)/.exec(w.read("manifests/lib.yaml"))?.[1] ?? "";
  }

  patches(w = this.w) {
    return [...w.read("manifests/lib.yaml").matchAll(/^ {2}- (.*)$/gm)].map(([, file]) => file);
  }

  private treeTokens() {
    return tokensIn(Object.values(this.w.files()).join(""));
  }

  private queueTokens(w = this.w) {
    const files = Object.values(this.appliedByGit(w)?.files ?? {});
    return new Set([...tokensIn(files.join(""))].filter((token) => token.startsWith("user")));
  }

  /** In the tree, a patch, a saved copy or branch, a paused operation, or the history of the user's own git. */
  private keptTokens() {
    const { w } = this;
    const folders = ["patches", ".patchq/saved", ...(this.isPaused() ? [".patchq/trees/lib"] : [])];
    const texts = folders.flatMap((top) => listFiles(join(w.root, top)).map((file) => w.read(`${top}/${file}`)));
    const inTree = w.exists("vendor/lib/.git")
      ? tryGit(w.vendor, "log", "-p", "-m", "--branches", "--glob=stash*")
      : "";
    const logs = [tryGit(w.root, "log", "-p", "-m", "--all", "--reflog"), inTree];
    return new Set([...this.treeTokens(), ...this.written, ...tokensIn([...texts, ...logs].join("\n"))]);
  }

  /** Tokens that have been in a patch file. If git has since taken them out of it, the tree may follow. */
  private readonly written = new Set<string>();

  /** What `git apply` makes of the queue, unless the pin has left its base or git has left the files in pieces. */
  private appliedByGit(w = this.w): { files: Files; upstream: Set<string> } | undefined {
    const pin = this.pin(w);
    const paths = this.patches(w).map((file) => `patches/lib/${file}`);
    if (!w.read("patches/lib/.base").includes(pin) || !paths.every((path) => w.exists(path))) return undefined;
    const folder = scratch();
    git(folder, ["--git-dir", this.upstream.path, "--work-tree", folder, "checkout", "-qf", pin, "--", "."]);
    const upstream = tokensIn(Object.values(w.files(folder)).join(""));
    const filled = paths.filter((path) => w.read(path).includes("diff --git"));
    for (const path of filled) for (const token of tokensIn(w.read(path))) this.written.add(token);
    const applies = filled.every((path) => tryGit(folder, "apply", join(w.root, path)) !== undefined);
    const files = w.files(folder);
    fs.rmSync(folder, { recursive: true });
    return applies ? { files, upstream } : undefined;
  }
}
