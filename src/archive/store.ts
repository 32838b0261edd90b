import { type Bytes, toBuffer } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import type { Cache } from "../cache/cache.js";
import { listPacks, markNewPacks } from "../cache/link.js";
import { PackWriter } from "../git/pack.js";
import { TreeEditor } from "../git/tree-editor.js";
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
    const editor = new TreeEditor();
    // In this order, each is added at the end of its folder.
    for (const path of [...files.keys()].sort()) editor.set(path, files.get(path));
    const tree = editor.write((data) => pack.add("tree", toBuffer(data)));
    const commit = pack.add("commit", commitOf(tree, sha256));
    await pack.finish();
    markNewPacks(cache.gitDir, packs, commit);
    await cache.setMark(`complete/${tree}`);
    await cache.setMark(`stripped-${commit}`, String(files !== whole.files));
    const empty = [...folders].filter((path) => !editor.has(path));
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

/** Trees and records name an archive's commit by its id, so these bytes must never change. */
function commitOf(tree: string, sha256: string): Buffer {
  const nobody = "patchq <patchq@invalid> 946684800 +0000";
  return toBuffer(`tree ${tree}\nauthor ${nobody}\ncommitter ${nobody}\n\nUpstream's archive\n\nsha256 ${sha256}\n`);
}
