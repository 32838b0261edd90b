// Records which repository has which commit. Every project on the machine shares a cache, and it also holds the commits
// of forks, so finding a commit there does not prove that upstream has it.
import fs from "node:fs";
import { join } from "node:path";
import { addressOf } from "../base/address.js";
import { hashOf } from "../base/hash.js";
import { redact } from "../base/text.js";
import { git } from "../git/run.js";
import { listFolder, writeAtomic } from "../system/files.js";

export class Provenance {
  private readonly folder: string;

  constructor(private readonly gitDir: string) {
    this.folder = join(gitDir, "marks", "served");
  }

  has(url: string, commit: string): boolean {
    return fs.existsSync(join(this.folderOf(url), commit));
  }

  record(url: string, commit: string): void {
    writeAtomic(join(this.folderOf(url), commit), "");
  }

  commitsOf(url: string): string[] {
    return listFolder(this.folderOf(url));
  }

  /** Commits that were copied from a checkout, or fetched by a release that kept no record. */
  unrecorded(): string[] {
    const recorded = new Set(listFolder(this.folder).flatMap((name) => listFolder(join(this.folder, name))));
    return listFolder(join(this.gitDir, "refs", "commits")).filter((id) => !recorded.has(id));
  }

  /** Whether a cached commit is one of `tips` or an ancestor of one. Tips that are not cached are ignored. */
  async isReachable(commit: string, tips: readonly string[]): Promise<boolean> {
    const ids = tips.filter((id) => /^[0-9a-f]{40}$/.test(id));
    if (ids.length === 0 || ids.includes(commit)) return ids.length > 0;
    const input = `${commit}\n${ids.map((id) => `^${id}\n`).join("")}`;
    return (
      (await git(["rev-list", "--ignore-missing", "--max-count=1", "--stdin"], { gitDir: this.gitDir, input })) === ""
    );
  }

  private folderOf(url: string): string {
    return join(this.folder, hashOf(redact(addressOf(url))));
  }
}
