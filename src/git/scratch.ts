import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fromText } from "../base/bytes.js";
import { remove, writeAtomic } from "../system/files.js";
import { importPath } from "./commits.js";
import { stopReading } from "./objects.js";
import { writeBareRepository } from "./repository.js";

const folders = new Set<string>();

/**
 * Runs `work` in a temporary repository that can read a cache's objects, with history that starts at `root`.
 * Patched files are written there, because every project on the machine shares the cache.
 */
export async function withScratchRepository<T>(
  cacheDir: string,
  root: string,
  work: (gitDir: string) => Promise<T>,
): Promise<T> {
  return withEmptyRepository((gitDir) => {
    writeAtomic(join(gitDir, "objects", "info", "alternates"), `${importPath(fromText(join(cacheDir, "objects")))}\n`);
    writeAtomic(join(gitDir, "shallow"), `${root}\n`);
    return work(gitDir);
  });
}

/** Runs `work` in a temporary bare repository that has no objects. */
export async function withEmptyRepository<T>(work: (gitDir: string) => Promise<T>): Promise<T> {
  const folder = fs.mkdtempSync(join(tmpdir(), "patchq-"));
  if (folders.add(folder).size === 1) process.on("exit", removeFolders);
  try {
    writeBareRepository(join(folder, "git"));
    return await work(join(folder, "git"));
  } finally {
    await stopReading(join(folder, "git"));
    folders.delete(folder);
    if (folders.size === 0) process.off("exit", removeFolders);
    remove(folder);
  }
}

function removeFolders(): void {
  for (const folder of folders) remove(folder);
}
