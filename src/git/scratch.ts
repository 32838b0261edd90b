import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fromText } from "../base/bytes.js";
import { remove, writeAtomic } from "../system/files.js";
import { importPath } from "./commits.js";
import { createRepository } from "./repository.js";

/**
 * Runs `work` in a temporary repository that can read a cache's objects, with history that starts at `root`.
 * Patched files are written there, because every project on the machine shares the cache.
 */
export async function withScratchRepository<T>(
  cacheDir: string,
  root: string,
  work: (gitDir: string) => Promise<T>,
): Promise<T> {
  const folder = fs.mkdtempSync(join(tmpdir(), "patchq-"));
  const clean = (): void => remove(folder);
  process.on("exit", clean);
  try {
    const gitDir = join(folder, "git");
    await createRepository(gitDir);
    writeAtomic(join(gitDir, "objects", "info", "alternates"), `${importPath(fromText(join(cacheDir, "objects")))}\n`);
    writeAtomic(join(gitDir, "shallow"), `${root}\n`);
    return await work(gitDir);
  } finally {
    process.off("exit", clean);
    clean();
  }
}
