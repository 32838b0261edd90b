import { posix } from "node:path";
import { type Bytes, isBinary } from "../base/bytes.js";
import { getOrCreate, groupBy, required } from "../base/collections.js";
import { isRegular } from "../base/version.js";
import type { Surroundings } from "../merge/model.js";
import { pairRenames } from "../merge/similarity.js";
import type { EntryChange, TreeEntry } from "../objects/model.js";
import { readVersions, type Tree } from "../objects/tree.js";

/** Rename detection reads no more files than this in one go. Past it a moved file counts as deleted, which is a conflict. */
const MOST_RENAME_CANDIDATES = 4000;
/** How many of the nearest changed files are searched for code that moved. */
const MOST_NEIGHBOURS = 300;
/** How many files of a folder that is gone are followed to see where it went. */
const FOLDER_SAMPLE = 40;

/** Upstream's renames, from old path to new. */
export interface Moves {
  files: ReadonlyMap<Bytes, Bytes>;
  folders: ReadonlyMap<Bytes, Bytes>;
  /** The files that the base has and the target lacks, renamed or not. */
  gone: ReadonlySet<Bytes>;
}

/** What upstream did between two commits, worked out only as far as someone asks. */
export class Bump {
  private all?: Promise<EntryChange[]>;
  private readonly neighbourhoods = new Map<string, Promise<Surroundings["others"]>>();

  constructor(
    readonly base: Tree,
    readonly target: Tree,
  ) {}

  changes(): Promise<EntryChange[]> {
    this.all ??= this.base.changesTo(this.target);
    return this.all;
  }

  /** Where upstream moved these files to; for a file that it never had, where it moved the folder to. */
  async moves(paths: readonly Bytes[]): Promise<Moves> {
    const asked = this.base.id === this.target.id ? [] : [...new Set(paths)];
    const [before, after] = await Promise.all([this.base.entries(asked), this.target.entries(asked)]);
    const gone = asked.filter((_, n) => before[n] && !after[n]);
    const samples = new Map<Bytes, Bytes[]>();
    const sampleFolder = async (path: Bytes): Promise<void> => {
      let folder = posix.dirname(path);
      while (folder !== "." && !(await this.base.folder(folder))) folder = posix.dirname(folder);
      if (folder === "." || (await this.target.folder(folder))) return;
      samples.set(folder, [...(await this.base.files(folder)).keys()].slice(0, FOLDER_SAMPLE));
    };
    await Promise.all(asked.filter((_, n) => !before[n] && !after[n]).map(sampleFolder));
    const files = await this.renames(new Set([...gone, ...[...samples.values()].flat()]));
    const folders = new Map<Bytes, Bytes>();
    for (const [folder, sample] of samples) {
      const homes = sample.flatMap((path) => {
        const [moved, rest] = [files.get(path), path.slice(folder.length)];
        return moved !== undefined && `/${moved}`.endsWith(rest) ? [moved.slice(0, -rest.length)] : [];
      });
      const [home, votes] = [...groupBy(homes, (name) => name)].sort((a, b) => b[1].length - a[1].length)[0] ?? [];
      if (home !== undefined && required(votes).length * 2 > homes.length) folders.set(folder, home);
    }
    return { files, folders, gone: new Set(gone) };
  }

  /** Changed files of the same kind, nearest first: where code that left `path` may have gone. */
  neighbours(path: Bytes): Promise<Surroundings["others"]> {
    const [folder, kind] = [posix.dirname(path), kindOf(path)];
    return getOrCreate(this.neighbourhoods, `${folder}\0${kind}`, async () => {
      const nearest = (await this.changes())
        .filter((change) => isRegular(change.after) && kindOf(change.path) === kind)
        .map((change) => ({ change, distance: posix.relative(`/${folder}`, `/${change.path}`).split("/").length }))
        .sort((a, b) => a.distance - b.distance)
        .slice(0, MOST_NEIGHBOURS)
        .map(({ change }) => change);
      const versions = await readVersions(
        this.base.reader,
        nearest.flatMap((change) => [change.before, change.after]),
      );
      return nearest
        .map(({ path }, n) => ({ path, base: versions[2 * n]?.data ?? "", upstream: versions[2 * n + 1]?.data ?? "" }))
        .filter((file) => !isBinary(file.upstream));
    });
  }

  /**
   * Looks among files of the same content, then name, then extension, then all, so that a plain move
   * downloads little. Every deleted file of the class is compared, so that a look-alike cannot take another's new path.
   */
  private async renames(wanted: ReadonlySet<Bytes>): Promise<Map<Bytes, Bytes>> {
    const found = new Map<Bytes, Bytes>();
    if (wanted.size === 0) return found;
    let open = (await this.changes()).filter((change) => !(change.before && change.after));
    const entryOf = (change: EntryChange): TreeEntry => required(change.before ?? change.after);
    const classes: ((change: EntryChange) => string)[] = [
      (change) => entryOf(change).id,
      (change) => posix.basename(change.path),
      (change) => posix.extname(change.path),
      () => "",
    ];
    for (const classOf of classes) {
      const groups = [...groupBy(open, classOf).values()]
        .filter((group) => group.length <= MOST_RENAME_CANDIDATES && group.some((change) => change.after))
        .filter((group) => group.some((change) => wanted.has(change.path)));
      const pair = async (group: EntryChange[]): Promise<void> => {
        const versions = await readVersions(this.base.reader, group.map(entryOf));
        const side = (name: "before" | "after"): { path: Bytes; data: Bytes }[] =>
          group.flatMap((change, n) => (change[name] ? [{ path: change.path, data: required(versions[n]).data }] : []));
        for (const [from, to] of pairRenames(side("before"), side("after"))) found.set(from, to);
      };
      await Promise.all(groups.map(pair));
      const taken = new Set(found.values());
      open = open.filter((change) => !found.has(change.path) && !taken.has(change.path));
    }
    return found;
  }
}

/** Sources and their headers trade code freely, so they count as one kind. */
function kindOf(path: Bytes): string {
  const extension = posix.extname(path);
  return /^\.(c|cc|cpp|cxx|h|hh|hpp|hxx|inc|m|mm)$/.test(extension) ? ".c" : extension;
}
