import type { Bytes } from "../base/bytes.js";
import { countWhile, required } from "../base/collections.js";
import { folderOf } from "../base/paths.js";
import type { ObjectReader } from "../objects/model.js";
import { EMPTY_TREE, FOLDER } from "../objects/tree.js";

/** A file, or a folder. A folder has `rows` once it was opened, and no `id` from a change until it is stored. */
interface Node {
  mode: string;
  id?: string;
  rows?: Row[];
  opening?: Promise<void>;
}

interface Row extends Node {
  name: Bytes;
  /** What git sorts by: the name, with a slash if it is a folder's. */
  key: Bytes;
  /** As the tree object has it. */
  bytes?: Bytes;
}

/**
 * Makes new git trees from an old one. Commits are known by their ids, so it gives the trees that `git fast-import`
 * would: a folder goes with its last file, and a row that is not touched keeps an old mode such as 100664.
 */
export class TreeEditor {
  private readonly root: Node;

  /** With no `id`, it starts empty. `reader` is needed only to open stored folders. */
  constructor(
    private readonly reader?: Pick<ObjectReader, "read">,
    id?: string,
  ) {
    this.root = id ? { mode: FOLDER, id } : { mode: FOLDER, rows: [] };
  }

  /** Reads the stored folders that lie above some paths, in one round for each level. `set` needs them. */
  async open(paths: readonly Bytes[]): Promise<void> {
    const descend = async (folder: Bytes): Promise<void> => {
      let node: Node | undefined = this.root;
      for (const name of [...(folder ? folder.split("/") : []), ""]) {
        if (!node) return;
        node.opening ??= this.read(node);
        await node.opening;
        node = find(required(node.rows), `${name}/`);
      }
    };
    await Promise.all([...new Set(paths.map(folderOf))].map(descend));
  }

  /** Puts a file or a stored folder in place of whatever is at a path. With no entry, or an empty folder, that is deleted. */
  set(path: Bytes, entry?: { mode: string; id: string }): void {
    setBelow(this.root, path.split("/"), 0, entry?.id === EMPTY_TREE ? undefined : entry);
  }

  /** Whether a file or folder is at a path, whose folders must be open. */
  has(path: Bytes): boolean {
    const below = (node: Node | undefined, name: Bytes): Node | undefined => node?.rows && named(node.rows, name);
    return path.split("/").reduce(below, this.root) !== undefined;
  }

  /** Gives each changed folder to `store`, the deepest first, which returns its id. Returns the id of the top one. */
  write(store: (tree: Bytes) => string, node = this.root): string {
    if (node.id) return node.id;
    const rows = required(node.rows);
    for (const row of rows)
      row.bytes ??= `${row.mode} ${row.name}\0${Buffer.from(row.id ?? this.write(store, row), "hex").toString("latin1")}`;
    node.id = store(rows.map(({ bytes }) => bytes).join(""));
    return node.id;
  }

  private async read(node: Node): Promise<void> {
    if (node.rows) return;
    const data = required((await required(this.reader).read([required(node.id)]))[0]);
    const rows = [...data.matchAll(/0*(\d+) ([^\0]*)\0(.{20})/gs)].map(([, mode = "", name = "", id = ""]) =>
      rowOf(name, { mode, id: Buffer.from(id, "latin1").toString("hex") }),
    );
    node.rows = rows.sort((a, b) => (a.key < b.key ? -1 : 1));
  }
}

/** Returns whether anything changed. */
function setBelow(folder: Node, names: readonly Bytes[], depth: number, entry?: Node): boolean {
  const rows = required(folder.rows);
  const name = required(names[depth]);
  const old = named(rows, name);
  let row: Row | undefined;
  if (depth < names.length - 1) {
    row = old?.mode === FOLDER ? old : rowOf(name, { mode: FOLDER, rows: [] });
    if (!setBelow(row, names, depth + 1, entry)) return false;
    row.bytes = undefined;
    if (row.rows?.length === 0) row = undefined;
  } else {
    if (entry?.mode !== FOLDER && old?.mode === entry?.mode && old?.id === entry?.id) return false;
    row = entry && rowOf(name, entry);
  }
  if (old && old !== row) rows.splice(placeOf(rows, old.key), 1);
  if (row && old !== row) rows.splice(placeOf(rows, row.key), 0, row);
  folder.id = undefined;
  return true;
}

function rowOf(name: Bytes, { mode, id, rows }: Node): Row {
  return { mode, id, rows, name, key: mode === FOLDER ? `${name}/` : name };
}

function named(rows: readonly Row[], name: Bytes): Row | undefined {
  return find(rows, `${name}/`) ?? find(rows, name);
}

function find(rows: readonly Row[], key: Bytes): Row | undefined {
  const row = rows[placeOf(rows, key)];
  return row?.key === key ? row : undefined;
}

function placeOf(rows: readonly Row[], key: Bytes): number {
  return countWhile(rows, (row) => row.key < key);
}
