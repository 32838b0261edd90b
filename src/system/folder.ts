import fs from "node:fs";
import { type Bytes, fromBuffer, toBuffer, toText } from "../base/bytes.js";
import { getOrCreate } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { pointerText } from "../base/lfs.js";
import { formatSize, LIMITS } from "../base/limits.js";
import { folded, isAscii } from "../base/names.js";
import { folderOf, foldersAbove } from "../base/paths.js";
import { type FileVersion, type KeptModes, type Mode, versionId } from "../base/version.js";
import { whileBusy } from "./busy.js";
import { foldsCase, modesKeptIn } from "./file-system.js";
import { errnoOf, fileId, fileSha256, ifExists, listFolder, move, pathIn, removeFile, temporaryOf } from "./files.js";

/** The first of a path's folders that is missing, or is a file or symlink. */
interface DeadEnd {
  path: Bytes;
  isThere: boolean;
}

/**
 * A vendored tree on disk, addressed by byte paths, which never follows a symlink inside it.
 * It remembers which folders are real, so make a new one after anything else has written there.
 */
export class Folder {
  private readonly ends = new Map<Bytes, DeadEnd | undefined>();
  private readonly listings = new Map<Bytes, { names: Set<Bytes>; byFold: Map<string, Bytes> }>();
  private isFolding?: boolean;

  constructor(private readonly root: string) {}

  /** The file or symlink that stands where one of the path's folders should be. */
  blocker(path: Bytes): Bytes | undefined {
    const end = this.wayTo(path);
    return end?.isThere ? end.path : undefined;
  }

  stat(path: Bytes): fs.Stats | undefined {
    return this.wayTo(path) ? undefined : this.lstat(path);
  }

  /** The path as the disk spells it. That is another only where two names are one file, as `README` and `readme` may be. */
  spelling(path: Bytes): Bytes {
    this.isFolding ??= listFolder(this.root).length > 0 && foldsCase(this.root);
    if ((!this.isFolding && isAscii(path)) || !this.stat(path)) return path;
    return path.split("/").reduce((folder, name) => {
      const { names, byFold } = getOrCreate(this.listings, folder, () => {
        const all = fs.readdirSync(this.full(folder), "buffer").map(fromBuffer);
        return { names: new Set(all), byFold: new Map(all.map((one) => [folded(one), one])) };
      });
      const spelled = names.has(name) ? name : (byFold.get(folded(name)) ?? name);
      return folder ? `${folder}/${spelled}` : spelled;
    }, "");
  }

  /** Which modes the files here can have. */
  keptModes(): KeptModes {
    return modesKeptIn(this.root);
  }

  /** Nothing unless a regular file is there. */
  regularMode(path: Bytes): Mode | undefined {
    const stat = this.stat(path);
    return stat?.isFile() ? modeOf(stat) : undefined;
  }

  /** Nothing for a folder, or where no file is. */
  read(path: Bytes): FileVersion | undefined {
    const stat = this.stat(path);
    if (stat?.isSymbolicLink()) return { mode: "120000", data: fromBuffer(fs.readlinkSync(this.full(path), "buffer")) };
    if (!stat?.isFile()) return undefined;
    if (stat.size > LIMITS.fileBytes) {
      throw new PatchqError("too-large", `${toText(path)} is over the limit of ${formatSize(LIMITS.fileBytes)}`);
    }
    return { mode: modeOf(stat), data: fromBuffer(fs.readFileSync(this.full(path))) };
  }

  /** A file's mode and git id, whatever its size. The content of a Git LFS pointer that is `expected` has the pointer's id. */
  identify(path: Bytes, ...expected: (string | undefined)[]): { mode: Mode; id: string } | undefined {
    const stat = this.stat(path);
    if (!stat?.isFile()) {
      const link = this.read(path);
      return link && { mode: link.mode, id: versionId(link) };
    }
    const id = fileId(this.full(path));
    const pointer = expected.includes(id) ? undefined : this.asPointer(path, ...expected);
    return { mode: modeOf(stat), id: pointer ? versionId(pointer) : id };
  }

  /** The Git LFS pointer to a file's content, if it has one of these ids. */
  asPointer(path: Bytes, ...ids: (string | undefined)[]): FileVersion | undefined {
    const stat = ids.some(Boolean) ? this.stat(path) : undefined;
    if (!stat?.isFile()) return undefined;
    const pointer = { mode: modeOf(stat), data: pointerText({ sha256: fileSha256(this.full(path)), size: stat.size }) };
    return ids.includes(versionId(pointer)) ? pointer : undefined;
  }

  /** Gives a regular file the bytes of `source`, atomically, and keeps its mode. A damaged `source` is deleted. */
  fill(path: Bytes, source: string, sha256: string): void {
    const temporary = this.full(temporaryOf(path));
    removeFile(temporary);
    try {
      fs.copyFileSync(source, temporary, fs.constants.COPYFILE_FICLONE);
      if (fileSha256(temporary) !== sha256) {
        removeFile(source);
        throw new PatchqError("checksum-mismatch", `the content of ${toText(path)} was damaged`, {
          hint: "run: patchq apply",
        });
      }
      fs.chmodSync(temporary, fs.statSync(this.full(path)).mode);
      move(temporary, this.full(path));
    } finally {
      removeFile(temporary);
    }
  }

  /** The files and symlinks at or below a path ("" for all). A `.git` is left out, or with `withGit` listed as one path. */
  list(path: Bytes = "", options: { withGit?: boolean } = {}): Bytes[] {
    const stat = this.stat(path);
    if (!stat?.isDirectory()) return stat ? [path] : [];
    return fs
      .readdirSync(this.full(path), "buffer")
      .map(fromBuffer)
      .flatMap((name) => {
        const child = path ? `${path}/${name}` : name;
        return name !== ".git" ? this.list(child, options) : options.withGit ? [child] : [];
      });
  }

  /** Copies a file, a symlink or a folder, whatever its size, to the same path below another folder. */
  copyTo(other: Folder, path: Bytes): void {
    const stat = this.stat(path);
    fs.mkdirSync(other.full(stat?.isDirectory() ? path : folderOf(path)), { recursive: true });
    // A symlink is kept as a file that holds its target.
    if (stat?.isSymbolicLink()) fs.writeFileSync(other.full(path), fs.readlinkSync(this.full(path), "buffer"));
    else if (stat?.isFile()) fs.copyFileSync(this.full(path), other.full(path), fs.constants.COPYFILE_FICLONE);
    else if (stat?.isDirectory()) {
      for (const name of fs.readdirSync(this.full(path), "buffer")) this.copyTo(other, `${path}/${fromBuffer(name)}`);
    }
  }

  /** Puts one file in place, atomically. The caller must first delete whatever is in its way. */
  write(path: Bytes, { mode, data }: FileVersion): void {
    const blocker = this.blocker(path);
    if (blocker !== undefined)
      throw new PatchqError("unsafe-path", `${toText(blocker)} is in the way of ${toText(path)}`);
    this.forget();
    fs.mkdirSync(this.full(mode === "160000" ? path : folderOf(path)), { recursive: true });
    if (mode === "160000") return;
    const temporary = this.full(temporaryOf(path));
    removeFile(temporary);
    try {
      if (mode !== "120000" || !trySymlink(toBuffer(data), temporary))
        fs.writeFileSync(temporary, toBuffer(data), { mode: mode === "100755" ? 0o777 : 0o666 });
      move(temporary, this.full(path));
    } finally {
      removeFile(temporary);
    }
  }

  /** Deletes files, and then the folders that this left empty. */
  delete(paths: readonly Bytes[]): void {
    const emptied = new Set<Bytes>();
    for (const path of paths.filter((path) => this.blocker(path) === undefined)) {
      const stat = this.lstat(path);
      if (stat?.isDirectory()) emptied.add(path);
      else if (stat) ifExists(() => whileBusy(() => fs.unlinkSync(this.full(path))));
      for (const folder of foldersAbove(path)) emptied.add(folder);
    }
    for (const folder of [...emptied].sort().reverse()) {
      try {
        fs.rmdirSync(this.full(folder));
      } catch (thrown) {
        if (!["ENOTEMPTY", "EEXIST", "ENOENT", "EBUSY"].includes(errnoOf(thrown) ?? "")) throw thrown;
      }
    }
    this.forget();
  }

  /** Nothing, if all of the path's folders are real. */
  private wayTo(path: Bytes): DeadEnd | undefined {
    const folder = folderOf(path);
    if (folder === "") return undefined;
    return getOrCreate(this.ends, folder, () => {
      const above = this.wayTo(folder);
      const stat = above ? undefined : this.lstat(folder);
      return above ?? (stat?.isDirectory() ? undefined : { path: folder, isThere: stat !== undefined });
    });
  }

  private forget(): void {
    this.ends.clear();
    this.listings.clear();
  }

  private lstat(path: Bytes): fs.Stats | undefined {
    return ifExists(() => fs.lstatSync(this.full(path), { throwIfNoEntry: false }));
  }

  private full(path: Bytes): string | Buffer {
    return pathIn(this.root, path);
  }
}

function modeOf(stat: fs.Stats): Mode {
  return stat.mode & 0o100 ? "100755" : "100644";
}

/** Where there are no symlinks, git writes a file that holds the target, and so must the caller. */
function trySymlink(target: Buffer, path: fs.PathLike): boolean {
  try {
    fs.symlinkSync(target, path);
    return true;
  } catch (thrown) {
    if (["EPERM", "ENOSYS", "ENOTSUP", "EOPNOTSUPP"].includes(errnoOf(thrown) ?? "")) return false;
    throw thrown;
  }
}
