import type { Bytes } from "../base/bytes.js";
import { getOrCreate, memoize, required } from "../base/collections.js";
import { baseName, folderOf } from "../base/paths.js";
import type { FileChange, FileVersion, Mode } from "../base/version.js";
import type { EntryChange, ObjectReader, TreeEntry } from "./model.js";

/** Git knows this tree without storing it. */
export const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
export const FOLDER = "40000";

type Node = TreeEntry | { mode: typeof FOLDER; id: string };
type FolderListing = Map<Bytes, Node>;

const listings = new WeakMap<ObjectReader, Map<string, Promise<FolderListing>>>();

/** A git tree, read lazily: each question costs one round for each level of folders that it reaches. */
export class Tree {
  private readonly folders = new Map<Bytes, Promise<FolderListing>>();

  constructor(
    readonly reader: ObjectReader,
    readonly id: string,
    /** Gains each path that is asked about, and whether the answer depends on all that is below it. */
    private readonly asked?: Map<Bytes, boolean>,
  ) {}

  /** The same tree, which notes what it is asked. */
  watched(): Tree {
    return new Tree(this.reader, this.id, new Map());
  }

  get isWatched(): boolean {
    return this.asked !== undefined;
  }

  /** Whether another tree would have given the same answer to every question that this watched one got. */
  async answersLike(other: Tree): Promise<boolean> {
    const asked = [...required(this.asked)];
    const [own, others] = await Promise.all([this, other].map((tree) => tree.nodes(asked.map(([path]) => path))));
    return asked.every(([, isDeep], n) => {
      const [a, b] = [own?.[n], others?.[n]];
      return !differs(a, b) || (!isDeep && a?.mode === FOLDER && b?.mode === FOLDER);
    });
  }

  static empty(reader: ObjectReader): Tree {
    return new Tree(reader, EMPTY_TREE);
  }

  async entry(path: Bytes): Promise<TreeEntry | undefined> {
    return (await this.entries([path]))[0];
  }

  async entries(paths: readonly Bytes[]): Promise<(TreeEntry | undefined)[]> {
    return (await this.nodes(paths)).map((node) => (node?.mode === FOLDER ? undefined : node));
  }

  /** Those of the paths that are folders. */
  async foldersAmong(paths: readonly Bytes[]): Promise<Bytes[]> {
    const nodes = await this.nodes(paths);
    return paths.filter((_, index) => nodes[index]?.mode === FOLDER);
  }

  async folder(path: Bytes): Promise<Tree | undefined> {
    const node = await this.wholeNode(path);
    return node?.mode === FOLDER ? new Tree(this.reader, node.id) : undefined;
  }

  async versions(paths: readonly Bytes[]): Promise<(FileVersion | undefined)[]> {
    return readVersions(this.reader, await this.entries(paths));
  }

  /** Every file at or below a folder. */
  async files(folder: Bytes = ""): Promise<Map<Bytes, TreeEntry>> {
    const found: EntryChange[] = [];
    await this.compare(folder, undefined, await this.wholeNode(folder), found);
    return new Map(sorted(found).map((change) => [change.path, required(change.after)]));
  }

  /** The files, at or below a folder, that differ in another tree. */
  async changesTo(other: Tree, folder: Bytes = ""): Promise<EntryChange[]> {
    const found: EntryChange[] = [];
    const [before, after] = await Promise.all([this.wholeNode(folder), other.wholeNode(folder)]);
    await this.compare(folder, before, after, found);
    return sorted(found);
  }

  /** The same as `changesTo`, for trees that may differ in hundreds of folders. It may start a process. */
  async manyChangesTo(other: Tree): Promise<EntryChange[]> {
    for (const tree of [this, other]) tree.asked?.set("", true);
    return this.reader.changes ? sorted([...(await this.reader.changes(this.id, other.id))]) : this.changesTo(other);
  }

  private async compare(path: Bytes, a: Node | undefined, b: Node | undefined, found: EntryChange[]): Promise<void> {
    const [before, after] = [a, b].map((node) => (node?.mode === FOLDER ? undefined : node));
    if (differs(before, after)) found.push({ path, before, after });
    if (!differs(a, b) || (a?.mode !== FOLDER && b?.mode !== FOLDER)) return;
    const [left, right] = await Promise.all([this.listing(a), this.listing(b)]);
    const deeper: Promise<void>[] = [];
    for (const name of new Set([...left.keys(), ...right.keys()])) {
      const [x, y] = [left.get(name), right.get(name)];
      if (!differs(x, y)) continue;
      const child = path ? `${path}/${name}` : name;
      if (x?.mode === FOLDER || y?.mode === FOLDER) deeper.push(this.compare(child, x, y, found));
      else found.push({ path: child, before: x, after: y });
    }
    await Promise.all(deeper);
  }

  private wholeNode(path: Bytes): Promise<Node | undefined> {
    this.asked?.set(path, true);
    return this.node(path);
  }

  private async node(path: Bytes): Promise<Node | undefined> {
    return (await this.nodes([path]))[0];
  }

  /** Waits once for each folder, not for each path. */
  private async nodes(paths: readonly Bytes[]): Promise<(Node | undefined)[]> {
    for (const path of paths) if (this.asked?.has(path) === false) this.asked.set(path, false);
    const folders = [...new Set(paths.filter((path) => path !== "").map(folderOf))];
    const found = await Promise.all(
      folders.map((folder) => getOrCreate(this.folders, folder, async () => this.listing(await this.node(folder)))),
    );
    const byFolder = new Map(folders.map((folder, index) => [folder, found[index]]));
    return paths.map((path) =>
      path === "" ? { mode: FOLDER, id: this.id } : byFolder.get(folderOf(path))?.get(baseName(path)),
    );
  }

  private async listing(node: Node | undefined): Promise<FolderListing> {
    if (node?.mode !== FOLDER) return new Map();
    const known = listings.get(this.reader) ?? new Map<string, Promise<FolderListing>>();
    listings.set(this.reader, known);
    return getOrCreate(known, node.id, async () => parseTree(required((await this.reader.read([node.id]))[0])));
  }
}

/** Both sides of each change, with their contents. */
export async function readChanges(reader: ObjectReader, changes: readonly EntryChange[]): Promise<FileChange[]> {
  const versions = await readVersions(
    reader,
    changes.flatMap(({ before, after }) => [before, after]),
  );
  return changes.map(({ path }, n) => ({ path, before: versions[2 * n], after: versions[2 * n + 1] }));
}

export async function readVersions(
  reader: ObjectReader,
  entries: readonly (TreeEntry | undefined)[],
): Promise<(FileVersion | undefined)[]> {
  const inUse = versionsInUse(reader);
  const held = entries.map((entry) => entry && inUse.get(entry.id)?.deref());
  const ids = blobIds(entries.filter((_, n) => !held[n]));
  const contents = await reader.read(ids);
  const blobs = new Map(ids.map((id, index) => [id, required(contents[index])]));
  return entries.map((entry, n) => {
    if (!entry) return undefined;
    const { mode, id } = entry;
    const known = inUse.get(id)?.deref();
    if (known?.mode === mode) return known;
    const version = { mode, data: held[n]?.data ?? blobs.get(id) ?? id };
    inUse.set(id, new WeakRef(version));
    return version;
  });
}

/** Lines and diffs are remembered by version, so a file that is read twice should be one version. */
const versionsInUse = memoize((_: ObjectReader) => new Map<string, WeakRef<FileVersion>>());

export function blobIds(entries: readonly (TreeEntry | undefined)[]): string[] {
  return [...new Set(entries.flatMap((entry) => (entry && entry.mode !== "160000" ? [entry.id] : [])))];
}

function differs(a: Node | undefined, b: Node | undefined): boolean {
  return a?.id !== b?.id || a?.mode !== b?.mode;
}

function sorted(changes: EntryChange[]): EntryChange[] {
  return changes.sort((a, b) => (a.path < b.path ? -1 : 1));
}

export function parseTree(data: Bytes): FolderListing {
  const buffer = Buffer.from(data, "latin1");
  const listing: FolderListing = new Map();
  for (let at = 0; at < data.length; ) {
    const space = data.indexOf(" ", at);
    const end = data.indexOf("\0", space);
    const id = buffer.toString("hex", end + 1, end + 21);
    listing.set(data.slice(space + 1, end), { mode: canonicalMode(data.slice(at, space)), id } as Node);
    at = end + 21;
  }
  return listing;
}

/** Old repositories hold modes such as 100664 and 040000, which git reads as the usual ones. */
function canonicalMode(text: string): Mode | typeof FOLDER {
  const mode = Number.parseInt(text, 8);
  const kind = mode & 0o170000;
  if (kind === 0o100000) return mode & 0o100 ? "100755" : "100644";
  return kind === 0o40000 ? FOLDER : kind === 0o120000 ? "120000" : "160000";
}
