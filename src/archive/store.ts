import { type Bytes, toBuffer } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { baseName } from "../base/paths.js";
import type { Cache } from "../cache/cache.js";
import { listPacks, markNewPacks } from "../cache/link.js";
import { PackWriter } from "../git/pack.js";
import type { TreeEntry } from "../objects/model.js";
import { recordEmptyFolders } from "./empty-folders.js";
import { readArchive } from "./read.js";

interface Contents {
  files: Map<Bytes, TreeEntry>;
  /** Those that the archive lists as members. */
  folders: Set<Bytes>;
}

/** Under the cache's lock: stores an archive's files as a commit. If all lie in one folder, that is stripped. */
export async function storeArchive(cache: Cache, file: string, shown: string, sha256: string): Promise<string> {
  const packs = listPacks(cache.gitDir);
  const pack = await PackWriter.open(cache.gitDir);
  try {
    const whole = await storeBlobs(pack, file, shown);
    const { files, folders } = withoutTopFolder(whole);
    if (files.size === 0) throw new PatchqError("archive-invalid", `${shown} holds no files`);
    const { tree, used } = storeTrees(pack, files);
    const commit = pack.add("commit", commitOf(tree, sha256));
    await pack.finish();
    markNewPacks(cache.gitDir, packs, commit);
    await cache.setMark(`complete/${tree}`);
    await cache.setMark(`stripped-${commit}`, String(files !== whole.files));
    const empty = [...folders].filter((path) => !used.has(path) && !files.has(path));
    await recordEmptyFolders(cache, commit, empty);
    return commit;
  } finally {
    await pack.close();
  }
}

async function storeBlobs(pack: PackWriter, file: string, shown: string): Promise<Contents> {
  const { files, folders }: Contents = { files: new Map(), folders: new Set() };
  await readArchive(
    file,
    shown,
    (entry) => {
      if ("hardLinkTo" in entry) return void files.set(entry.path, required(files.get(entry.hardLinkTo)));
      const { path, mode, size, content } = entry;
      const note = (id: string): undefined => void files.set(path, { mode, id });
      return Buffer.isBuffer(content) ? note(pack.add("blob", content)) : pack.addStream(size, content).then(note);
    },
    (path) => folders.add(path),
  );
  return { files, folders };
}

function withoutTopFolder({ files, folders }: Contents): Contents {
  const tops = new Set(
    [...files.keys()].filter((path) => path.includes("/")).map((path) => path.slice(0, path.indexOf("/"))),
  );
  // The tar of macOS keeps a folder's attributes in a file beside it, which would make the top folder one of two.
  for (const name of [...tops, "."]) files.delete(`._${name}`);
  const prefix = `${[...tops][0] ?? ""}/`;
  const isInside = (path: Bytes): boolean => path.startsWith(prefix);
  if (![...files.keys()].every(isInside)) return { files, folders };
  return {
    files: new Map([...files].map(([path, entry]) => [path.slice(prefix.length), entry])),
    folders: new Set([...folders].filter(isInside).map((path) => path.slice(prefix.length))),
  };
}

/** Gives the id of the top tree, and the folders that hold a file. */
function storeTrees(pack: PackWriter, files: Contents["files"]): { tree: string; used: Set<Bytes> } {
  const used = new Set<Bytes>();
  // Git sorts a folder as if its name ended in a slash. So sorted paths are in the order of every tree's entries.
  const open = [{ prefix: "", rows: [] as Bytes[] }];
  const addRow = (mode: string, path: Bytes, id: string): void =>
    void required(open.at(-1)).rows.push(`${mode} ${baseName(path)}\0${Buffer.from(id, "hex").toString("latin1")}`);
  const close = (): string => {
    const { prefix, rows } = required(open.pop());
    const id = pack.add("tree", toBuffer(rows.join("")));
    if (prefix) addRow("40000", prefix.slice(0, -1), id);
    return id;
  };
  for (const path of [...files.keys()].sort()) {
    while (!path.startsWith(required(open.at(-1)).prefix)) close();
    const from = required(open.at(-1)).prefix.length;
    for (let slash = path.indexOf("/", from); slash >= 0; slash = path.indexOf("/", slash + 1)) {
      used.add(path.slice(0, slash));
      open.push({ prefix: path.slice(0, slash + 1), rows: [] });
    }
    const { mode, id } = required(files.get(path));
    addRow(mode, path, id);
  }
  while (open.length > 1) close();
  return { tree: close(), used };
}

/** Trees and records name an archive's commit by its id, so these bytes must never change. */
function commitOf(tree: string, sha256: string): Buffer {
  const nobody = "patchq <patchq@invalid> 946684800 +0000";
  return toBuffer(`tree ${tree}\nauthor ${nobody}\ncommitter ${nobody}\n\nUpstream's archive\n\nsha256 ${sha256}\n`);
}
