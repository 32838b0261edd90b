import fs from "node:fs";
import { join } from "node:path";
import { git, Repo, scratch } from "../support/git.js";

export type Texts = Record<string, string>;

export const LINES = 20;
export const plain = (name: string) => Array.from({ length: LINES }, (_, n) => `${name} line ${n}\n`).join("");
export const linesIn = (files: Texts) => Object.values(files).flatMap((text) => text.split("\n").filter(Boolean));

/** Git's answer, or nothing if it refuses: the steps come in any order, so many cannot be done. */
export function tryGit(cwd: string, ...args: string[]) {
  try {
    return git(cwd, args);
  } catch {
    return undefined;
  }
}

/** What `git apply` makes of flat files. */
export function appliedByGit(files: Texts, patches: string[], ...flags: string[]): Texts | undefined {
  const filled = patches.filter((patch) => patch.includes("diff --git"));
  if (filled.length === 0) return files;
  const folder = scratch();
  const tree = join(folder, "tree");
  fs.mkdirSync(tree);
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(join(tree, name), text);
  for (const [n, patch] of filled.entries()) fs.writeFileSync(join(folder, `${n}`), patch);
  const applies = tryGit(tree, "apply", ...flags, ...filled.map((_, n) => `../${n}`)) !== undefined;
  const result = fs.readdirSync(tree).map((name) => [name, fs.readFileSync(join(tree, name), "latin1")]);
  fs.rmSync(folder, { recursive: true });
  return applies ? Object.fromEntries(result) : undefined;
}

/** One line of history, which edits lines, takes the users' patches and reverts them. */
export class Upstream {
  readonly repo = new Repo();
  readonly releases: { id: string; files: Texts; lines: Set<string>; isRevert: boolean }[] = [];
  private readonly taken: string[] = [];

  constructor() {
    this.publish({ a: plain("a"), b: plain("b"), c: plain("c") }, "first");
  }

  get files() {
    return this.releases[this.releases.length - 1].files;
  }

  replace(name: string, line: number, text: string) {
    const rows = (this.files[name] || plain(name)).split(/(?<=\n)/);
    rows[line % rows.length] = `${text}\n`;
    this.publish({ ...this.files, [name]: rows.join("") }, `Write ${text}`);
  }

  take(patch: string) {
    const files = appliedByGit(this.files, [patch]);
    if (!files || files === this.files) return false;
    this.taken.push(patch);
    this.publish(files, `Take a change, number ${this.releases.length}`);
    return true;
  }

  revert() {
    const patch = this.taken.pop();
    const files = patch && appliedByGit(this.files, [patch], "-R");
    if (files) this.publish(files, `Go back, number ${this.releases.length}`, true);
    return Boolean(files);
  }

  has(release: number, line: string) {
    return this.releases[release].lines.has(line);
  }

  /** The releases after `from`, up to `to`, that add or remove the line. */
  changesOf(line: string, from: number, to: number) {
    return this.releases.filter((_, n) => n > from && n <= to && this.has(n, line) !== this.has(n - 1, line));
  }

  private publish(files: Texts, message: string, isRevert = false) {
    this.releases.push({ id: this.repo.commit(files, message), files, lines: new Set(linesIn(files)), isRevert });
  }
}
