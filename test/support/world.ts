import fs from "node:fs";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import { expect } from "vitest";
import { main } from "../../src/cli/main.js";
import type { Report } from "../../src/report/schema.js";
import { listFiles, readBytes } from "../../src/system/files.js";
import { type Files, git, newRepository, numbered, Repo, scratch } from "./git.js";

/** The built command line, for the few tests that need a process of its own. */
export const BIN = process.env.TEST_BIN ?? join(import.meta.dirname, "../../dist/bin/patchq.js");

/** One file, `f`, of forty lines, some of them replaced. */
export const text = (changes: Record<number, string> = {}): Files => ({ f: numbered(40, changes) });

export const mail = (subject: string, body: string, diff: string) =>
  `From ${"0".repeat(40)} Mon Sep 17 00:00:00 2001\nFrom: Test <test@example.com>\nDate: Tue, 14 Nov 2023 22:13:20 +0000\nSubject: [PATCH] ${subject}\n\n${body}\n---\n${diff}-- \n2.39.5\n\n`;

/** A host repository that vendors one tree, `lib`, and its upstream. The command line runs in this process. */
export class World {
  readonly upstream = new Repo();
  readonly root: string;
  readonly vendor: string;
  readonly cache = scratch();
  cwd: string;
  stdin = "";

  constructor(root?: string) {
    if (root) git(root, ["init", "-q"]);
    this.root = root ?? newRepository();
    this.vendor = join(this.root, "vendor/lib");
    this.cwd = this.root;
  }

  /** The kind of the host's object ids: "sha1" or "sha256". */
  get hash() {
    const config = readBytes(join(this.root, ".git/config"));
    if (config === undefined) return this.host("rev-parse", "--show-object-format").trim();
    return /objectformat = (\w+)/i.exec(config)?.[1] ?? "sha1";
  }

  /** Git exchanges no commits between repositories with different hashes. The host must have no commit yet. */
  useHash(hash: string) {
    if (this.hash === hash) return this;
    expect(this.host("rev-list", "--all").trim()).toBe("");
    this.remove(".git");
    this.host("init", "-q", `--object-format=${hash}`);
    return this;
  }

  addSubmodule(...args: string[]) {
    this.useHash("sha1");
    this.host("submodule", "add", "-q", ...args);
  }

  /** Pins the first state; each later one becomes a patch: 1.patch, 2.patch and so on. */
  queue(states: Files[], extra = "") {
    const pin = this.upstream.commit(states[0], "first");
    const patches = states.slice(1).map((state, n) => [`${n + 1}.patch`, this.upstream.diff(states[n], state)]);
    this.declare(pin, Object.fromEntries(patches), extra);
    return pin;
  }

  /** `extra` follows the pin, so indented lines go under `upstream`. */
  declare(pin: string, patches: Record<string, string>, extra = "") {
    for (const [name, content] of Object.entries(patches)) this.write(`patches/lib/${name}`, content);
    const names = Object.keys(patches).map((name) => `  - ${name}\n`);
    const upstream = `upstream:\n  repo: file://${this.upstream.path}\n  commit: ${pin} # the pin\n`;
    this.write("manifests/lib.yaml", `${upstream}${extra}patches:${names.length ? "" : " []"}\n${names.join("")}`);
  }

  async run(...argv: string[]) {
    process.env.PATCHQ_CACHE = this.cache;
    const output = { stdout: "", stderr: "" };
    const stream = (name: keyof typeof output) => ({
      write(chunk: string | Uint8Array) {
        output[name] += typeof chunk === "string" ? chunk : Buffer.from(chunk).toString("latin1");
      },
    });
    const stdin = Readable.from([Buffer.from(this.stdin, "latin1")]);
    const code = await main(argv, { cwd: this.cwd, stdin, stdout: stream("stdout"), stderr: stream("stderr") });
    return { code, ...output, said: output.stdout + output.stderr };
  }

  /** Runs a command that must exit with `code`, and returns all that it printed. */
  async exits(code: number, ...argv: string[]) {
    const result = await this.run(...argv);
    expect(result.code, `patchq ${argv.join(" ")}\n${result.said}`).toBe(code);
    return result.said;
  }

  ok(...argv: string[]) {
    return this.exits(0, ...argv);
  }

  async json(code: number, ...argv: string[]) {
    const result = await this.run(...argv, "--json");
    expect(result.code, `patchq ${argv.join(" ")}\n${result.said}`).toBe(code);
    return JSON.parse(result.stdout);
  }

  async report(code: number, ...argv: string[]) {
    return ((await this.json(code, ...argv)) as Report).trees[0];
  }

  read(path: string) {
    return fs.readFileSync(join(this.root, path), "latin1");
  }

  write(path: string, content: string) {
    fs.mkdirSync(dirname(join(this.root, path)), { recursive: true });
    fs.writeFileSync(join(this.root, path), content, "latin1");
  }

  exists(path: string) {
    return fs.existsSync(join(this.root, path));
  }

  remove(path: string) {
    fs.rmSync(join(this.root, path), { recursive: true, force: true });
  }

  replace(path: string, find: string, replacement: string) {
    expect(this.read(path)).toContain(find);
    this.write(path, this.read(path).replace(find, replacement));
  }

  /** Writes files into the tree, as an editor would. */
  edit(files: Record<string, string> | Files) {
    for (const [path, content] of Object.entries(files)) this.write(`vendor/lib/${path}`, content as string);
  }

  files(folder = this.vendor) {
    const entries = listFiles(folder)
      .filter((path) => !/^\.git(\/|$)/.test(path))
      .map((path) => {
        const full = join(folder, path);
        const stat = fs.lstatSync(full);
        if (stat.isSymbolicLink()) return [path, ["120000", fs.readlinkSync(full, "latin1")]];
        const data = fs.readFileSync(full, "latin1");
        return [path, stat.mode & 0o100 ? ["100755", data] : data];
      });
    return Object.fromEntries(entries) as Files;
  }

  /** What the user commits: manifests, patch files and their base. */
  sources() {
    const paths = ["manifests", "patches"].flatMap((top) =>
      listFiles(join(this.root, top)).map((file) => `${top}/${file}`),
    );
    return Object.fromEntries(paths.map((path) => [path, this.read(path)]));
  }

  async patchNames() {
    return (await this.json(0, "list")).trees[0].patches.map((patch: { file: string }) => patch.file);
  }

  host(...args: string[]) {
    return git(this.root, args);
  }

  inTree(...args: string[]) {
    return git(this.vendor, args);
  }

  commitHost() {
    this.host("add", "-A");
    this.host("commit", "-qm", "vendor");
  }

  /** What the committed files give on another machine. */
  async rebuilt() {
    // SHA-1 suits every mode.
    const other = new World().useHash("sha1");
    for (const [path, content] of Object.entries(this.sources())) other.write(path, content);
    await other.ok("apply");
    return other.files();
  }
}
