import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { readBytes } from "../../src/system/files.js";
import { type Files, ObjectWriter } from "./objects.js";

export type { Files };

export const scratch = () => fs.mkdtempSync(join(tmpdir(), "t-"));

/** Runs real git. Input and output are byte strings. */
export const git = (cwd: string, args: string[], input = "") =>
  execFileSync("git", args, { cwd, input: Buffer.from(input, "latin1"), maxBuffer: 1 << 28, stdio: "pipe" }).toString(
    "latin1",
  );

/** `numbered(9, { 4: "x" })` is nine distinct lines with the fourth replaced. */
export const numbered = (count: number, changes: Record<number, string> = {}) =>
  Array.from({ length: count }, (_, index) => `${changes[index + 1] ?? `line ${index + 1}`}\n`).join("");

/** All that git takes from the environment and the user's configuration. */
export function gitSettings() {
  const config = process.env.GIT_CONFIG_GLOBAL ?? "";
  const variables = Object.entries(process.env).filter(([name]) => /^GIT_(?!CONFIG_GLOBAL$)/.test(name));
  return [variables, fs.existsSync(config) && fs.readFileSync(config, "latin1")];
}

const templates = new Map<string, string>();
const diffs = new Map<string, string>();

/** A new folder as `git init` leaves it, less the sample hooks. Git runs once for each set of flags and settings. */
export function newRepository(...flags: string[]) {
  const key = JSON.stringify([flags, tmpdir(), gitSettings()]);
  let template = templates.get(key);
  if (!template) {
    template = scratch();
    git(template, ["init", "-q", ...flags]);
    templates.set(key, template);
  }
  const folder = scratch();
  fs.cpSync(template, folder, { recursive: true, filter: (path) => !path.endsWith(".sample") });
  return folder;
}

/** A bare repository that takes whole trees as commits. */
export class Repo {
  readonly path: string;
  private readonly objects: ObjectWriter;
  private clock = 1_700_000_000;
  private tips = new Map<string, string>();

  constructor(path?: string, hash = "sha1") {
    const flags = ["--bare", `--object-format=${hash}`, "-b", "main"];
    if (path) git(tmpdir(), ["init", "-q", ...flags, path]);
    this.path = path ?? newRepository(...flags);
    this.objects = new ObjectWriter(this.path, hash);
  }

  /** For a test that finds the folder as it is now. */
  copy(): Repo {
    return Object.assign(Object.create(Repo.prototype), this, { tips: new Map(this.tips) });
  }

  git(...args: string[]) {
    return git(this.path, args);
  }

  commit(files: Files, message = "change", branch = "main", parent = this.tips.get(branch)) {
    this.clock += 3600;
    const from = parent && !/^[0-9a-f]{40,}$/.test(parent) ? this.git("rev-parse", `${parent}^0`).trim() : parent;
    const who = `Upstream <up@example.com> ${this.clock} +0000`;
    const head = `tree ${this.objects.tree(files)}\n${from ? `parent ${from}\n` : ""}author ${who}\ncommitter ${who}\n`;
    const id = this.objects.write("commit", `${head}\n${message}`);
    const ref = join(this.path, "refs/heads", branch);
    if (fs.existsSync(join(this.path, "reftable"))) this.git("update-ref", `refs/heads/${branch}`, id);
    else {
      fs.mkdirSync(dirname(ref), { recursive: true });
      fs.writeFileSync(ref, `${id}\n`);
    }
    this.tips.set(branch, id);
    return id;
  }

  /** What `git diff` prints between two trees. Most tests want the same few, so git is asked once for each. */
  diff(before: Files, after: Files, ...flags: string[]) {
    // Snapshots hold the ids of later commits, and so their dates.
    this.clock += 2 * 3600;
    const args = ["diff", "--binary", "-M", ...flags, this.objects.tree(before), this.objects.tree(after)];
    const own = ["config", "info/attributes"].map((name) => readBytes(join(this.path, name)));
    const key = JSON.stringify([args, own, gitSettings()]);
    const diff = diffs.get(key) ?? this.git(...args);
    if (diff.length < 10_000) diffs.set(key, diff);
    return diff;
  }
}
