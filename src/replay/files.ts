import type { Bytes } from "../base/bytes.js";
import { getOrCreate, required } from "../base/collections.js";
import { foldersAbove } from "../base/paths.js";
import { type FileChange, type FileVersion, sameVersion } from "../base/version.js";
import type { Tree } from "../objects/tree.js";
import type { ReadFile } from "../patch/model.js";
import type { Write } from "./model.js";

interface Loaded {
  versions: Map<Bytes, FileVersion | undefined>;
  /** For a loaded path that is a folder upstream, the files in it. */
  contents: Map<Bytes, Bytes[]>;
}

const loadedByTree = new WeakMap<Tree, Loaded>();

/** Upstream's tree with some patches on top. Paths are loaded in batches and then read at once. */
export class Files {
  private readonly loaded: Loaded;
  private readonly written = new Map<Bytes, FileVersion | undefined>();
  private readonly writtenBelow = new Map<Bytes, Set<Bytes>>();

  constructor(readonly tree: Tree) {
    this.loaded = loadedByTree.get(tree) ?? { versions: new Map(), contents: new Map() };
    loadedByTree.set(tree, this.loaded);
  }

  async load(paths: Iterable<Bytes>): Promise<void> {
    const { versions, contents } = this.loaded;
    const asked = [...new Set(paths)].filter((path) => !contents.has(path));
    if (asked.length === 0) return;
    const all = [...new Set([...asked, ...asked.flatMap(foldersAbove)])].filter((path) => !versions.has(path));
    const [found, folders] = await Promise.all([this.tree.versions(all), this.tree.foldersAmong(asked)]);
    const listed = await Promise.all(folders.map((folder) => this.tree.files(folder)));
    for (const [index, path] of all.entries()) versions.set(path, found[index]);
    for (const path of asked) contents.set(path, []);
    for (const [index, folder] of folders.entries()) contents.set(folder, [...required(listed[index]).keys()]);
  }

  readonly read: ReadFile = (path) => (this.written.has(path) ? this.written.get(path) : this.upstream(path));

  /** The file as upstream has it, under all patches. */
  upstream(path: Bytes): FileVersion | undefined {
    if (!this.loaded.versions.has(path)) throw new Error(`${path} was read before it was loaded`);
    return this.loaded.versions.get(path);
  }

  apply(changes: readonly FileChange[]): void {
    for (const { path, version } of writesOf(changes)) {
      this.written.set(path, version);
      for (const folder of foldersAbove(path)) getOrCreate(this.writtenBelow, folder, () => new Set()).add(path);
    }
  }

  /** The paths that the patches so far have written or removed. */
  writtenPaths(): Iterable<Bytes> {
    return this.written.keys();
  }

  /** The files that keep one from being made at `path`: one where a folder must be, or those in a folder of that name. */
  obstacles(path: Bytes, leaving: ReadonlySet<Bytes>): Bytes[] {
    const below = new Set([...(this.loaded.contents.get(path) ?? []), ...(this.writtenBelow.get(path) ?? [])]);
    const above = foldersAbove(path).filter((folder) => this.read(folder));
    const staying = [...below].filter((file) => !this.written.has(file) || this.written.get(file));
    return [...above, ...staying].filter((file) => !leaving.has(file));
  }

  /** What some writes would change. `renames` gives, by new path, the old path of files that are known to move. */
  changesBy(writes: readonly Write[], renames: ReadonlyMap<Bytes, Bytes> = new Map()): FileChange[] {
    const last = new Map(writes.map((write) => [write.path, write.version]));
    return netChanges(last, this.read, renames);
  }
}

/** Removals come first, so that swapped names end up right. */
export function writesOf(changes: readonly Omit<FileChange, "before">[]): Write[] {
  const removals = changes.flatMap((change) => (change.oldPath === undefined ? [] : [{ path: change.oldPath }]));
  return [...removals, ...changes.map((change) => ({ path: change.path, version: change.after }))];
}

export function pathsOf(changes: readonly FileChange[]): Bytes[] {
  return writesOf(changes).map((write) => write.path);
}

export function vacatedBy(changes: readonly FileChange[]): Set<Bytes> {
  return new Set(changes.flatMap((change) => change.oldPath ?? (change.after ? [] : change.path)));
}

export function renamesOf(changes: readonly FileChange[]): Map<Bytes, Bytes> {
  return new Map(changes.flatMap(({ path, oldPath }) => (oldPath === undefined ? [] : [[path, oldPath]])));
}

/** The changes that take these back. */
export function inverse(changes: readonly FileChange[]): FileChange[] {
  return changes.map(({ path, oldPath, before, after }) => ({
    path: oldPath ?? path,
    oldPath: oldPath && path,
    before: after,
    after: before,
  }));
}

/** The net effect of changes made one after another. */
export function combine(series: readonly (readonly FileChange[])[]): FileChange[] {
  const first = new Map<Bytes, FileVersion | undefined>();
  const last = new Map<Bytes, FileVersion | undefined>();
  const origins = new Map<Bytes, Bytes>();
  for (const changes of series) {
    const moves = [...renamesOf(changes)].map(([path, old]): [Bytes, Bytes] => [path, origins.get(old) ?? old]);
    for (const [path, origin] of moves) origins.set(path, origin);
    for (const { path, oldPath, before } of changes)
      if (!first.has(oldPath ?? path)) first.set(oldPath ?? path, before);
    for (const { path, version } of writesOf(changes)) {
      if (!first.has(path)) first.set(path, undefined);
      last.set(path, version);
    }
  }
  return netChanges(last, (path) => first.get(path), origins);
}

function netChanges(
  last: ReadonlyMap<Bytes, FileVersion | undefined>,
  read: ReadFile,
  renames: ReadonlyMap<Bytes, Bytes>,
): FileChange[] {
  const changes = new Map<Bytes, FileChange>();
  for (const [path, after] of last) {
    const before = read(path);
    if (!sameVersion(before, after)) changes.set(path, { path, before, after });
  }
  for (const [path, oldPath] of renames) {
    const [made, gone] = [changes.get(path), changes.get(oldPath)];
    if (!made || made.before || !gone || gone.after) continue;
    changes.set(path, { path, oldPath, before: gone.before, after: made.after });
    changes.delete(oldPath);
  }
  return [...changes.values()];
}
