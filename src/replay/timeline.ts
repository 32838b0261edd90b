import { type Bytes, fromBuffer, LONGEST_NEEDLE, toBuffer } from "../base/bytes.js";
import { chunks, getOrCreate, groupBy, required } from "../base/collections.js";
import { type FileChange, type FileVersion, isText, linesOf, versionId } from "../base/version.js";
import type { EntryChange, ObjectReader, TreeEntry, UpstreamCommit } from "../objects/model.js";
import { blobIds, readVersions } from "../objects/tree.js";
import { diffLines } from "../patch/diff.js";
import type { Edit } from "../patch/model.js";
import { addedLines, type LineEdits, removedLines } from "./changes.js";

/** How many commits' versions of one file are held in memory at a time. */
const WINDOW = 4;

/** One commit's change to one file. */
export interface Touch extends EntryChange {
  commit: UpstreamCommit;
  order: number;
}

/** Where a commit edits a text file, and how the longest line that it removes and the longest that it adds start. */
export interface Outline {
  edits: readonly Edit[];
  removed: Bytes;
  added: Bytes;
}

type Versions = Pick<FileChange, "before" | "after">;

/** Upstream's commits between base and target, file by file. */
export class Timeline {
  private readonly byPath: Map<Bytes, Touch[]>;
  private readonly movedFrom: Map<Bytes, Bytes>;
  private readonly outlined = new Map<Touch, Promise<Map<Touch, Outline | undefined>>>();
  private readonly diffs = new Map<Touch, readonly Edit[]>();

  constructor(
    commits: readonly UpstreamCommit[],
    private readonly moves: ReadonlyMap<Bytes, Bytes>,
    private readonly reader: ObjectReader,
  ) {
    const touches = commits.flatMap((commit, order) => commit.changes.map((change) => ({ ...change, commit, order })));
    this.byPath = groupBy(touches, (touch) => touch.path);
    this.movedFrom = new Map([...moves].map(([from, to]) => [to, from]));
  }

  /** What happened to some files, under their names at the base and at the target, oldest first. */
  of(...paths: (Bytes | undefined)[]): Touch[] {
    const names = paths.flatMap((path) =>
      path === undefined ? [] : [path, this.finalPath(path), this.movedFrom.get(path) ?? path],
    );
    return [...new Set(names)].flatMap((name) => this.byPath.get(name) ?? []).sort((a, b) => a.order - b.order);
  }

  commitsOf(paths: readonly Bytes[]): UpstreamCommit[] {
    return [...new Set(this.of(...paths).map((touch) => touch.commit))];
  }

  finalPath(path: Bytes): Bytes {
    return this.moves.get(path) ?? path;
  }

  /** Whether a file was deleted in one commit and its successor added, with other content, in another. */
  isRenameInDoubt(path: Bytes): boolean {
    const gone = this.byPath.get(path)?.findLast((touch) => !touch.after);
    const added = this.byPath.get(this.finalPath(path))?.filter((touch) => !touch.before) ?? [];
    const isSuccessor = (touch: Touch): boolean =>
      touch.commit === gone?.commit || touch.after?.id === gone?.before?.id;
    return gone !== undefined && added.length > 0 && !added.some(isSuccessor);
  }

  /** False if upstream renamed a file that a patch only deletes, or did not rename one as the patch does. */
  agreesOnRenames(changes: readonly FileChange[]): boolean {
    const written = new Set(changes.flatMap(({ path, after }) => (after ? path : [])));
    return changes.every(({ path, oldPath, after }) => {
      if (oldPath === undefined) return after || !this.moves.has(path) || written.has(this.finalPath(path));
      // Later work may have left too little of the file for the bump to count it as renamed.
      const last = this.byPath.get(oldPath)?.at(-1);
      const arrival = this.byPath.get(path)?.find(({ before }) => !before);
      return this.moves.get(oldPath) === path || (last && !last.after && last.commit === arrival?.commit);
    });
  }

  /** Whether each of these commits starts from what the one before left, up to the target: no merge had a say in the file. */
  isUnbroken(touches: readonly Touch[], target: FileVersion | undefined): boolean {
    return [...groupBy(touches, ({ path }) => path)].every(([path, own]) => {
      const last = required(own.at(-1)).after;
      const isAtEnd = path === this.finalPath(path) ? last?.id === (target && versionId(target)) : !last;
      return isAtEnd && own.every(({ before }, n) => n === 0 || before?.id === own[n - 1]?.after?.id);
    });
  }

  /** Each is made once, for all the patches that ask. A commit that does more than edit lines has none. */
  async outlines(touches: readonly Touch[]): Promise<(Outline | undefined)[]> {
    const fresh = touches.filter((touch) => !this.outlined.has(touch));
    const batch = this.outline(fresh);
    for (const touch of fresh) this.outlined.set(touch, batch);
    return Promise.all(touches.map(async (touch) => (await this.outlined.get(touch))?.get(touch)));
  }

  private async outline(touches: readonly Touch[]): Promise<Map<Touch, Outline | undefined>> {
    const outlines = new Map<Touch, Outline | undefined>();
    for await (const { touch, before, after } of this.walk(touches)) {
      if (!isText(before) || !isText(after) || before.mode !== after.mode) continue;
      const lines = this.editsOf(touch, { before, after });
      const [removed, added] = [sampleOf(removedLines(lines)), sampleOf(addedLines(lines))];
      outlines.set(touch, { edits: lines.edits, removed, added });
    }
    return outlines;
  }

  /** Each commit is diffed once, for the search for reverts and for blame. */
  editsOf(touch: Touch, { before, after }: Versions): LineEdits {
    const [a, b] = [linesOf(before), linesOf(after)];
    return { a, b, edits: getOrCreate(this.diffs, touch, () => diffLines(a, b)) };
  }

  async version(entry: TreeEntry | undefined): Promise<FileVersion | undefined> {
    return (await readVersions(this.reader, [entry]))[0];
  }

  async read(touches: readonly Touch[]): Promise<Versions[]> {
    const entries = touches.flatMap((touch) => [touch.before, touch.after]);
    const versions: (FileVersion | undefined)[] = await readVersions(this.reader, entries);
    return touches.map((_, n) => ({ before: versions[2 * n], after: versions[2 * n + 1] }));
  }

  /** Downloads in one round, but reads a window at a time: a long history of a large file would not fit in memory. */
  async *walk(touches: readonly Touch[]): AsyncGenerator<Versions & { touch: Touch }> {
    if (touches.length > WINDOW)
      await this.reader.prefetch(blobIds(touches.flatMap((touch) => [touch.before, touch.after])));
    // One window's last version is the next one's first, and is not read again while it is held.
    let versions: Versions[];
    for (const window of chunks(touches, WINDOW)) {
      versions = await this.read(window);
      yield* window.map((touch, n) => ({ touch, ...versions[n] }));
    }
  }
}

/** A copy, because a slice would keep its whole file in memory. */
function sampleOf(lines: readonly Bytes[]): Bytes {
  const longest = lines.reduce((a, b) => (b.length > a.length && /[^ \t-\r]/.test(b) ? b : a), "");
  return fromBuffer(toBuffer(longest.slice(0, LONGEST_NEEDLE)));
}
