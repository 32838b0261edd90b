import { execFileSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Path to content, or to [git mode, content]. Content is a byte string; paths are text. */
export type Files = Record<string, string | [string, string]>;

export const scratch = () => mkdtempSync(join(tmpdir(), "t-"));

/** Runs real git. Input and output are byte strings. */
export const git = (cwd: string, args: string[], input = "") =>
  execFileSync("git", args, { cwd, input: Buffer.from(input, "latin1"), maxBuffer: 1 << 28, stdio: "pipe" }).toString(
    "latin1",
  );

/** `numbered(9, { 4: "x" })` is nine distinct lines with the fourth replaced. */
export const numbered = (count: number, changes: Record<number, string> = {}) =>
  Array.from({ length: count }, (_, index) => `${changes[index + 1] ?? `line ${index + 1}`}\n`).join("");

/** A bare repository that takes whole trees as commits. */
export class Repo {
  private clock = 1_700_000_000;
  private tips = new Map<string, string>();

  constructor(
    readonly path = scratch(),
    hash = "sha1",
  ) {
    git(tmpdir(), ["init", "-q", "--bare", `--object-format=${hash}`, "-b", "main", path]);
  }

  git(...args: string[]) {
    return git(this.path, args);
  }

  commit(files: Files, message = "change", branch = "main", parent = this.tips.get(branch)) {
    this.clock += 3600;
    let stream = `commit refs/heads/${branch}\nmark :1\ncommitter Upstream <up@example.com> ${this.clock} +0000\n`;
    stream += `data ${message.length}\n${message}\n${parent ? `from ${parent}\n` : ""}deleteall\n`;
    for (const [path, entry] of Object.entries(files)) {
      const [mode, data] = typeof entry === "string" ? ["100644", entry] : entry;
      const name = `"${[...Buffer.from(path)].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("")}"`;
      stream +=
        mode === "160000" ? `M ${mode} ${data} ${name}\n` : `M ${mode} inline ${name}\ndata ${data.length}\n${data}\n`;
    }
    const id = git(this.path, ["fast-import", "--quiet", "--force"], `${stream}\nget-mark :1\n`).trim();
    this.tips.set(branch, id);
    return id;
  }

  /** What `git diff` prints between two trees. */
  diff(before: Files, after: Files, ...flags: string[]) {
    const ids = [before, after].map((files) => this.commit(files, "scratch", "scratch"));
    const text = this.git("diff", "--binary", "-M", ...flags, ...ids);
    this.git("update-ref", "-d", "refs/heads/scratch");
    return text;
  }
}
