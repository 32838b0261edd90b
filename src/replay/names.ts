import type { Bytes } from "../base/bytes.js";
import { foldersAbove } from "../base/paths.js";
import type { FileChange } from "../base/version.js";
import { type Files, renamesOf } from "./files.js";

/** Patches name files as they were at the base. This knows what those are called at the target. */
export class Names {
  /** Other names under which a file may be found: upstream's renames, and the queue's own where they did not happen. */
  private readonly aliases: Map<Bytes, Bytes>;

  constructor(
    private readonly files: Files,
    private readonly moves: { files: ReadonlyMap<Bytes, Bytes>; folders: ReadonlyMap<Bytes, Bytes> },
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

  /** Later steps know a file by the name that these changes gave it, whether or not that name came about. */
  note(changes: readonly FileChange[]): void {
    for (const [path, oldPath] of renamesOf(changes)) if (!this.aliases.has(path)) this.aliases.set(path, oldPath);
    for (const { path, before } of changes) {
      if (!before && this.rehome(path) !== path) this.aliases.set(path, this.rehome(path));
    }
  }
}
