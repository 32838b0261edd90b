import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { type Bytes, fromText, type Text } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { type Mode, objectHeader } from "../base/version.js";
import { rowsIn } from "../git/listing.js";
import type { TreeEntry } from "../objects/model.js";
import { Host, literal, startBelow } from "./host.js";

/** Reads the host's commits. */
export class HostHistory {
  constructor(readonly host: Host) {}

  static async open(project: { readonly root: string }, command: string): Promise<HostHistory> {
    const host = await Host.of(project);
    if (!host) throw new PatchqError("usage", `${command} needs the project to be in a git repository`);
    return new HostHistory(host);
  }

  /** The id of what a name stands for, if it exists. */
  find(name: string, type: "commit" | "tree" = "commit"): Promise<string | undefined> {
    return this.host.idOf(`${name}^{${type}}`);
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

  /** Where this worktree keeps a file of its own, such as MERGE_HEAD, if that exists. */
  async gitFile(name: string): Promise<string | undefined> {
    const path = join(this.host.gitDir, name);
    return fs.existsSync(path) ? path : undefined;
  }

  /** Files of the project as a commit or tree has them, through symlinks. */
  async read(revision: string, paths: readonly string[]): Promise<Map<string, Bytes | undefined>> {
    const asked = paths.filter((path) => !path.includes("\n"));
    const blobs = await this.host.blobs(asked.map((path) => fromText(`${revision}:${this.host.prefix}${path}`)));
    return new Map(asked.map((path, index) => [path, blobs[index]]));
  }

  /** A file as it was in each of the newest commits that touched a path, newest first. */
  async versions(file: Text, touched: Text, most: number): Promise<(Bytes | undefined)[]> {
    const commits = await this.touching([touched], most);
    return this.host.blobs(commits.map((commit) => fromText(`${commit}:${this.host.prefix}${file}`)));
  }

  /** The newest commits that touched any of these paths, newest first. */
  async touching(paths: readonly Text[], most: number): Promise<string[]> {
    // A repository may have no commit yet.
    const args = [
      "rev-list",
      "--ignore-missing",
      `--max-count=${most}`,
      "HEAD",
      "--",
      ...paths.map((path) => literal(path)),
    ];
    return (await this.host.git(args)).match(/\w+/g) ?? [];
  }

  /** The names of the files directly in a folder ("" for the project's own). */
  async namesIn(revision: string, folder: Text): Promise<Bytes[]> {
    const rows = rowsIn(await this.host.git(["ls-tree", "-z", revision, "--", literal(folder && `${folder}/`)]));
    return rows.flatMap(({ fields: [, type], path }) => (type === "blob" ? [path.slice(startBelow(folder))] : []));
  }

  /** The id of a folder's tree. */
  async folderId(revision: string, folder: Text): Promise<string | undefined> {
    return rowsIn(await this.host.git(["ls-tree", "-z", revision, "--", literal(folder)]))[0]?.fields[2];
  }

  /** The files below a folder ("" for all), by path from there. Submodules are left out. */
  async files(revision: string, folder: Text): Promise<Map<Bytes, TreeEntry>> {
    return new Map([...(await this.entries(revision, folder))].filter(([, { mode }]) => mode !== "160000"));
  }

  async entries(revision: string, folder: Text): Promise<Map<Bytes, TreeEntry>> {
    const rows = rowsIn(await this.host.git(["ls-tree", "-r", "-z", revision, "--", literal(folder && `${folder}/`)]));
    const start = startBelow(folder);
    return new Map(rows.map(({ fields: [mode, , id = ""], path }) => [path.slice(start), { mode: mode as Mode, id }]));
  }

  /** Exit code 1 is an answer: no such name, no common ancestor, or a merge with conflicts. */
  private git(args: string[]): Promise<Bytes> {
    return this.host.git(args, { allow: [1] });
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
