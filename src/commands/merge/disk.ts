import type { Bytes } from "../../base/bytes.js";
import { getOrCreate } from "../../base/collections.js";
import type { HostHistory } from "../../host/host-history.js";
import type { Project } from "../../manifest/project.js";
import { readBytes } from "../../system/files.js";
import type { MergeCommits } from "./commits.js";

/** The project's files after git's merge, and which of them a person has changed since. */
export class Disk {
  private readonly found = new Map<string, Bytes | undefined>();
  private readonly committed = new Map<string, Map<string, Bytes | undefined>>();
  private readonly accepted = new Set<string>();

  /** With no project, there are only the commits. */
  constructor(
    private readonly project: Project | undefined,
    private readonly history: HostHistory,
    private readonly commits: MergeCommits,
  ) {}

  /** A file as it was when it was first asked for. */
  read(file: string): Bytes | undefined {
    return getOrCreate(this.found, file, () => this.project && readBytes(this.project.path(file)));
  }

  async inCommit(commit: string, file: string): Promise<Bytes | undefined> {
    return (await this.load(commit, [file])).get(file);
  }

  async isGits(file: string): Promise<boolean> {
    return (await this.changedByHand([file])).length === 0;
  }

  /** Notes that a person's change to a file is part of the result. */
  accept(file: string): void {
    this.accepted.add(file);
  }

  /** The files that are neither a side's version nor git's merge of them, and that are not accepted. */
  async changedByHand(files: readonly string[]): Promise<string[]> {
    const trees = await Promise.all(this.commits.byGit.map((tree) => this.load(tree, files)));
    return files.filter((file) => {
      const data = this.read(file);
      // A file that is gone holds no work.
      if (data === undefined || this.accepted.has(file)) return false;
      const versions = [data, data.replaceAll("\r\n", "\n")];
      return !trees.some((tree) => versions.some((version) => version === tree.get(file)));
    });
  }

  async load(revision: string, files: readonly string[]): Promise<Map<string, Bytes | undefined>> {
    const known = getOrCreate(this.committed, revision, () => new Map());
    const missing = files.filter((file) => !known.has(file));
    for (const [file, data] of await this.history.read(revision, missing)) known.set(file, data);
    return known;
  }
}
