import fs from "node:fs";
import { dirname, join } from "node:path";
import { draftOf, errnoOf, listFiles, readBytes, remove, writeAtomic } from "../system/files.js";

/**
 * Gives one repository the objects of another, and `commit` as a root of its history. Hard links
 * cost no space and, unlike alternates, outlive the repository that they came from.
 */
export function linkObjects(from: string, to: string, commit: string): void {
  const names = listFiles(join(from, "objects")).filter((name) =>
    /^(\w\w\/\w{38}|pack\/pack-\w+\.(pack|idx))$/.test(name),
  );
  // Git takes a pack to exist once its index does, so the indexes go last.
  for (const name of names.sort((a, b) => Number(a.endsWith(".idx")) - Number(b.endsWith(".idx")))) {
    const [source, target] = [join(from, "objects", name), join(to, "objects", name)];
    if (fs.existsSync(target)) continue;
    fs.mkdirSync(dirname(target), { recursive: true });
    try {
      fs.linkSync(source, target);
    } catch (thrown) {
      if (errnoOf(thrown) === "ENOSPC") throw thrown;
      // Packs are read-only, and so is the draft of one that was cut short.
      remove(draftOf(target));
      fs.copyFileSync(source, draftOf(target), fs.constants.COPYFILE_FICLONE);
      fs.renameSync(draftOf(target), target);
    }
  }
  const shallow = readBytes(join(to, "shallow")) ?? "";
  if (!shallow.includes(commit)) writeAtomic(join(to, "shallow"), `${shallow}${commit}\n`);
}
