import { type Bytes, toBuffer } from "../base/bytes.js";
import { chunks, required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { foldersAbove } from "../base/paths.js";
import type { Cache } from "../cache/cache.js";
import { listPacks, markNewPacks } from "../cache/link.js";
import { commitFooter, commitHeader, fastImport, importPath } from "../git/commits.js";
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
  const whole = await storeBlobs(cache.gitDir, file, shown);
  const { files, folders } = withoutTopFolder(whole);
  if (files.size === 0) throw new PatchqError("archive-invalid", `${shown} holds no files`);
  const { commit, tree } = required((await fastImport(cache.gitDir, commitOf(files, sha256)))[0]);
  markNewPacks(cache.gitDir, packs, commit);
  await cache.setMark(`complete/${tree}`);
  await cache.setMark(`stripped-${commit}`, String(files !== whole.files));
  for (const path of files.keys()) for (const used of [path, ...foldersAbove(path)]) folders.delete(used);
  await recordEmptyFolders(cache, commit, [...folders]);
  return commit;
}

async function storeBlobs(gitDir: string, file: string, shown: string): Promise<Contents> {
  const { files, folders }: Contents = { files: new Map(), folders: new Set() };
  const pack = await PackWriter.open(gitDir);
  try {
    for await (const entry of readArchive(file, shown, (path) => folders.add(path))) {
      if ("hardLinkTo" in entry) files.set(entry.path, required(files.get(entry.hardLinkTo)));
      else files.set(entry.path, { mode: entry.mode, id: await pack.add(entry.size, entry.content) });
    }
    await pack.finish();
  } finally {
    pack.close();
  }
  return { files, folders };
}

function withoutTopFolder({ files, folders }: Contents): Contents {
  const tops = new Set([...files.keys()].flatMap((path) => foldersAbove(path)[0] ?? []));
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

function* commitOf(files: Contents["files"], sha256: string): Generator<Buffer> {
  yield toBuffer(commitHeader({ subject: "Upstream's archive", body: `sha256 ${sha256}` }, 1));
  // In parts, since all the lines together may be longer than a string can be.
  for (const some of chunks([...files], 1000))
    yield toBuffer(some.map(([path, { mode, id }]) => `M ${mode} ${id} ${importPath(path)}\n`).join(""));
  yield toBuffer(commitFooter(1));
}
