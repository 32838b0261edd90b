import { type Bytes, toText } from "../base/bytes.js";
import { foldersAbove } from "../base/paths.js";
import type { FileChange } from "../base/version.js";
import type { Moves } from "./bump.js";
import { type Files, renamesOf } from "./files.js";
import type { AppliedPatch } from "./model.js";

/** Patches name files as they were at the base. This knows what those are called at the target. */
export class Names {
  /** Other names under which a file may be found: upstream's renames, and the queue's own where they did not happen. */
  private readonly aliases: Map<Bytes, Bytes>;

  /** For a file that the queue took away: which patch did so, and how. */
  private readonly removals = new Map<Bytes, string>();

  constructor(
    private readonly files: Files,
    private readonly moves: Moves,
  ) {
    this.aliases = new Map(moves.files);
  }

  /** Where a file is now, if it is no longer under its name. */
  locate(path: Bytes): Bytes {
    const tried = new Set<Bytes>();
    for (let name: Bytes | undefined = path; name !== undefined && !tried.has(name); name = this.aliases.get(name)) {
      if (this.files.read(name)) return name;
      tried.add(name);
    }
    return path;
  }

  /** Where a new file would go if it followed its folder. */
  rehome(path: Bytes): Bytes {
    const { folders } = this.moves;
    const folder = foldersAbove(path).findLast((name) => folders.has(name));
    return folder === undefined ? path : `${folders.get(folder)}${path.slice(folder.length)}`.replace(/^\//, "");
  }

  /** Whether upstream deleted a file, and nothing took its place. */
  isDeleted(path: Bytes): boolean {
    const { gone, files, submodules } = this.moves;
    return gone.has(path) && !files.has(path) && !this.files.read(path) && submodules.length === 0;
  }

  /** Why a file that a patch needs is not there. */
  whyMissing(path: Bytes): string {
    const byUpstream = [path, this.aliases.get(path) ?? path].some((name) => this.moves.gone.has(name));
    const submodule = this.moves.submodules.find((name) => path.startsWith(`${name}/`));
    const deletion = submodule ? `upstream made ${toText(submodule)} a submodule` : "upstream deleted this file";
    const otherwise = byUpstream ? deletion : "this file does not exist at this place in the queue";
    return this.removals.get(path) ?? otherwise;
  }

  /** Later patches know a file by the name that a patch gave it, even if that rename is still in conflict. */
  note({ file, changes }: AppliedPatch, made: readonly FileChange[]): void {
    for (const { path, oldPath, after } of made) {
      if (oldPath !== undefined) this.removals.set(oldPath, `${file} renames this file to ${toText(path)}`);
      else if (!after) this.removals.set(path, `${file} deletes this file`);
    }
    for (const [path, oldPath] of renamesOf(changes)) if (!this.aliases.has(path)) this.aliases.set(path, oldPath);
    for (const { path, before } of changes) {
      if (!before && this.rehome(path) !== path) this.aliases.set(path, this.rehome(path));
    }
  }
}
