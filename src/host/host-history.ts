import { createHash } from "node:crypto";
import fs from "node:fs";
import { resolve } from "node:path";
import { execa } from "execa";
import { type Bytes, fromBuffer, fromText, toBuffer, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { LIMITS } from "../base/limits.js";
import { type Mode, objectHeader } from "../base/version.js";
import { userEnvironment } from "../git/run.js";
import type { TreeEntry } from "../objects/model.js";
import { callContext } from "../system/call-context.js";
import { gitProgram } from "../system/programs.js";
import { Host, HostError } from "./host.js";

/** Reads the host's commits. simple-git cannot feed a command or keep its bytes, so this runs git itself. */
export class HostHistory {
  private constructor(
    readonly host: Host,
    private readonly root: string,
  ) {}

  static async open(root: string, command: string): Promise<HostHistory> {
    const host = await Host.find(root);
    if (!host) throw new PatchqError("usage", `${command} needs the project to be in a git repository`);
    return new HostHistory(host, root);
  }

  /** The id of what a name stands for, if it exists. */
  async find(name: string, type: "commit" | "tree" = "commit"): Promise<string | undefined> {
    const id = await this.git(["rev-parse", "--quiet", "--verify", "--end-of-options", `${name}^{${type}}`]);
    return /^[0-9a-f]{40,64}$/m.exec(id)?.[0];
  }

  /** The commit that a person named. */
  async commit(name: string): Promise<string> {
    const id = await this.find(name);
    if (id) return id;
    throw new PatchqError("unknown-ref", `the host repository has no commit ${name}`, {
      hint: "if the clone is shallow, fetch more of it with: git fetch --unshallow",
    });
  }

  async parents(commit: string): Promise<string[]> {
    return (await this.git(["rev-parse", `${commit}^@`])).match(/\w+/g) ?? [];
  }

  async mergeBases(a: string, b: string): Promise<string[]> {
    return (await this.git(["merge-base", "--all", a, b])).match(/\w+/g) ?? [];
  }

  /** The tree that git's own merge of two commits gives, with its markers. */
  async mergedTree(a: string, b: string): Promise<string | undefined> {
    const args = ["merge-tree", "--write-tree", "--allow-unrelated-histories", a, b];
    return /^\w+/.exec(await this.git(args))?.[0];
  }

  /** Where the repository keeps a file of its own, if that exists. */
  async gitFile(name: string): Promise<string | undefined> {
    const path = resolve(this.root, toText(await this.git(["rev-parse", "--git-path", name])).replace(/\n$/, ""));
    return fs.existsSync(path) ? path : undefined;
  }

  /** Files of the project as a commit or tree has them, through symlinks. */
  async read(revision: string, paths: readonly string[]): Promise<Map<string, Bytes | undefined>> {
    const asked = paths.filter((path) => !path.includes("\n"));
    const blobs = await this.blobs(asked.map((path) => fromText(`${revision}:${this.host.prefix}${path}`)));
    return new Map(asked.map((path, index) => [path, blobs[index]]));
  }

  async blobs(names: readonly Bytes[]): Promise<(Bytes | undefined)[]> {
    if (names.length === 0) return [];
    const output = await this.git(["cat-file", "--batch", "--follow-symlinks"], `${names.join("\n")}\n`);
    let at = 0;
    return names.map(() => {
      const start = output.indexOf("\n", at) + 1;
      const [, type, size] = /^(?:[0-9a-f]+ )?([a-z]+) (\d+)\n$/.exec(output.slice(at, start)) ?? [];
      at = size === undefined ? start : start + Number(size) + 1;
      return type === "blob" ? output.slice(start, at - 1) : undefined;
    });
  }

  /** The files below a folder of the project, by path from that folder. */
  async files(revision: string, folder: string): Promise<Map<Bytes, TreeEntry>> {
    const rows = await this.git(["--literal-pathspecs", "ls-tree", "-r", "-z", revision, "--", `${folder}/`]);
    const start = fromText(folder).length + 1;
    return new Map(
      rows.split("\0").flatMap((row): [Bytes, TreeEntry][] => {
        const [, mode, id = "", path = ""] = /^(\d+) blob (\w+)\t(.*)$/s.exec(row) ?? [];
        return mode ? [[path.slice(start), { mode: mode as Mode, id }]] : [];
      }),
    );
  }

  /** Exit code 1 is an answer: no such name, no common ancestor, or a merge with conflicts. */
  private async git(args: string[], input: Bytes = ""): Promise<Bytes> {
    const { signal } = callContext();
    const result = await execa(gitProgram(), ["-C", this.root, ...args], {
      env: userEnvironment(),
      extendEnv: false,
      input: toBuffer(input),
      encoding: "buffer",
      stripFinalNewline: false,
      maxBuffer: LIMITS.patchBytes,
      cancelSignal: signal,
      reject: false,
    });
    signal?.throwIfAborted();
    if (result.isMaxBuffer) throw new PatchqError("too-large", "the queue's files in the host's history are too large");
    if (result.exitCode === 0 || result.exitCode === 1) return fromBuffer(result.stdout);
    throw new HostError("git-failed", `git in the host repository: ${toText(fromBuffer(result.stderr)).trim()}`);
  }
}

/** Whether an id of the host's, which may be SHA-256, names these bytes, or these before a checkout gave them CRLF. */
export function isBlob(id: string | undefined, data: Bytes | undefined): boolean {
  if (id === undefined || data === undefined) return id === data;
  const hash = (bytes: Bytes): string =>
    createHash(id.length === 40 ? "sha1" : "sha256")
      .update(objectHeader("blob", bytes.length) + bytes, "latin1")
      .digest("hex");
  return hash(data) === id || hash(data.replaceAll("\r\n", "\n")) === id;
}
