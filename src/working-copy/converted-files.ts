// The user's git may convert files as it checks them out, most often from LF to CRLF. That is no edit.
import { type Bytes, fromText, splitLines } from "../base/bytes.js";
import { type FileVersion, isText, versionId } from "../base/version.js";
import type { DiskChange, Worktree } from "../git/worktree.js";
import type { Host } from "../host/host.js";
import { isBlob } from "../host/host-history.js";
import { filteredOnceAdded, idOnceAdded } from "../host/line-ends.js";
import { unchangedFiles } from "../host/user-files.js";
import { readVersions } from "../objects/tree.js";
import { Folder } from "../system/folder.js";

/** A tree's files as the user's git, the host's or a submodule's, stores them. */
export class ConvertedFiles {
  constructor(
    private readonly user: Host,
    /** The tree's folder as that git names it, or "" if the tree is all that it has. */
    private readonly folder: string,
    private readonly worktree: Worktree,
  ) {}

  /** The id of each file that git takes for unchanged, and of the `unstaged` ones whose line ends it would convert. */
  async ids(unstaged: readonly Bytes[] = []): Promise<Map<Bytes, string>> {
    const stored = await unchangedFiles(this.user, this.folder);
    const disk = new Folder(this.worktree.folder);
    for (const path of unstaged.filter((path) => !stored.has(path) && disk.regularMode(path))) {
      const found = disk.read(path);
      const version = hasCrlf(found) && (await this.withLf(path, found));
      if (version) stored.set(path, versionId(version));
    }
    return stored;
  }

  /** What is left of some differences on disk, once the conversions are taken out. */
  async edits(found: readonly DiskChange[]): Promise<DiskChange[]> {
    const stored = await this.ids();
    const isRewritten = ({ before, after }: DiskChange): boolean => before !== undefined && before.mode === after?.mode;
    const changed = await this.unfiltered(
      found.filter((edit) => !isRewritten(edit) || stored.get(edit.path) !== edit.before?.id),
    );
    const converted = new Map<DiskChange, DiskChange>();
    for (const edit of await this.withNewCrs(changed)) {
      const after = edit.after && (await this.withLf(edit.path, edit.after, stored.get(edit.path)));
      if (after) converted.set(edit, { ...edit, after });
    }
    return changed
      .map((edit) => converted.get(edit) ?? edit)
      .filter(({ before, after }) => !after || before?.mode !== after.mode || before.id !== versionId(after));
  }

  /**
   * The edits without what git put into the files, such as an expanded `$Id$`. A filter may also make the stored file
   * less like upstream's, as one that encrypts does, and then the file on disk is right.
   */
  private async unfiltered(edits: readonly DiskChange[]): Promise<DiskChange[]> {
    const rewritten = edits.filter(({ before, after }) => before && after?.mode.startsWith("100"));
    const stored = await filteredOnceAdded(
      this.user,
      rewritten.map(({ path }) => this.pathForUser(path)),
    );
    return Promise.all(
      edits.map(async (edit) => {
        const data = stored.get(this.pathForUser(edit.path));
        if (data === undefined || !edit.after) return edit;
        const [old] = await readVersions(this.worktree.reader, [edit.before]);
        const oldLines = new Set(splitLines(old?.data ?? ""));
        const likeness = (text: Bytes): number => splitLines(text).filter((line) => oldLines.has(line)).length;
        return likeness(data) > likeness(edit.after.data) ? { ...edit, after: { mode: edit.after.mode, data } } : edit;
      }),
    );
  }

  private pathForUser(path: Bytes): Bytes {
    return fromText(this.folder && `${this.folder}/`) + path;
  }

  /** The files with CRs that neither their old version had, nor the one that a pause or `undo` wrote. */
  private async withNewCrs(edits: readonly DiskChange[]): Promise<DiskChange[]> {
    const suspects = edits.filter(({ after }) => hasCrlf(after));
    if (suspects.length === 0) return [];
    const { reader } = this.worktree;
    const written = new Map((await this.worktree.staged()).map(({ path, after }) => [path, after]));
    const versions = await readVersions(
      reader,
      suspects.flatMap(({ path, before }) => [before, written.get(path)]),
    );
    // A new file may be one of these under another name.
    const gone = suspects.some(({ before }) => !before) ? edits.filter(({ after }) => !after) : [];
    const deleted = await readVersions(
      reader,
      gone.map(({ before }) => before),
    );
    const mayBeRenamed = deleted.some(hasCrlf);
    return suspects.filter(
      ({ before }, n) => !hasCrlf(versions[2 * n]) && !hasCrlf(versions[2 * n + 1]) && (before || !mayBeRenamed),
    );
  }

  /** A file on disk without its CRs, if that is how git would store it. `id` is git's for it, if that is known. */
  private async withLf(path: Bytes, { mode, data }: FileVersion, id?: string): Promise<FileVersion | undefined> {
    const version = { mode, data: data.replaceAll("\r\n", "\n") };
    const stored = id ?? (await idOnceAdded(this.user, this.pathForUser(path)));
    return isBlob(stored, version.data) ? version : undefined;
  }
}

function hasCrlf(version: FileVersion | undefined): version is FileVersion {
  return isText(version) && version.data.includes("\r\n");
}
