import { posix } from "node:path";
import { type Bytes, isBinary } from "../base/bytes.js";
import { getOrCreate, groupBy, required } from "../base/collections.js";
import { isRegular } from "../base/version.js";
import type { Surroundings } from "../merge/model.js";
import type { EntryChange } from "../objects/model.js";
import { readChanges, type Tree } from "../objects/tree.js";
import { kindOf, nearestTo } from "./nearness.js";
import { findRenames } from "./renames.js";
import type { Verdicts } from "./verdict-model.js";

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
  /** The submodules that upstream added, if any file is gone: it may be in one of them. */
  submodules: readonly Bytes[];
}

/** What upstream did between two commits, worked out only as far as someone asks. */
export class Bump {
  private all?: Promise<EntryChange[]>;
  private readonly neighbourhoods = new Map<string, Promise<Surroundings["others"]>>();
  /** Neighbourhoods overlap, and what is learnt about a file is remembered by its object. */
  private readonly others = new Map<Bytes, Surroundings["others"][number]>();

  constructor(
    readonly base: Tree,
    readonly target: Tree,
    readonly verdicts?: Verdicts,
  ) {}

  changes(): Promise<EntryChange[]> {
    this.all ??= this.base.manyChangesTo(this.target);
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
      if (folder === "." || (await this.target.foldersAmong([folder])).length > 0) return;
      samples.set(folder, [...(await this.base.files(folder)).keys()].slice(0, FOLDER_SAMPLE));
    };
    await Promise.all(asked.filter((_, n) => !before[n] && !after[n]).map(sampleFolder));
    const wanted = new Set([...gone, ...[...samples.values()].flat()]);
    const files =
      wanted.size > 0 ? await findRenames(this.base.reader, await this.changes(), wanted) : new Map<Bytes, Bytes>();
    const folders = new Map<Bytes, Bytes>();
    for (const [folder, sample] of samples) {
      const homes = sample.flatMap((path) => {
        const [moved, rest] = [files.get(path), path.slice(folder.length)];
        return moved !== undefined && `/${moved}`.endsWith(rest) ? [moved.slice(0, -rest.length)] : [];
      });
      const [home, votes] = [...groupBy(homes, (name) => name)].sort((a, b) => b[1].length - a[1].length)[0] ?? [];
      if (home !== undefined && required(votes).length * 2 > homes.length) folders.set(folder, home);
    }
    const submodules = (gone.length > 0 ? await this.changes() : []).flatMap(({ path, before, after }) =>
      after?.mode === "160000" && before?.mode !== "160000" ? [path] : [],
    );
    return { files, folders, gone: new Set(gone), submodules };
  }

  /** Changed files of the same kind, or of any, nearest first: where code that left `path` may have gone. */
  neighbours(path: Bytes, isAnyKind = false): Promise<Surroundings["others"]> {
    const [folder, kind] = [posix.dirname(path), isAnyKind ? undefined : kindOf(path)];
    return getOrCreate(this.neighbourhoods, `${folder}\0${kind}`, async () => {
      const changed = (await this.changes()).filter(({ after }) => isRegular(after));
      const nearest = nearestTo([path], changed, isAnyKind).slice(0, MOST_NEIGHBOURS);
      return (await readChanges(this.base.reader, nearest))
        .map(({ path, before, after }) =>
          getOrCreate(this.others, path, () => ({ path, base: before?.data ?? "", upstream: after?.data ?? "" })),
        )
        .filter((file) => !isBinary(file.upstream));
    });
  }
}
