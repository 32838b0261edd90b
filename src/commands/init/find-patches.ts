import fs from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { required } from "../../base/collections.js";
import { PatchqError } from "../../base/error.js";
import type { SeriesEntry } from "../../import/series.js";
import { LISTINGS, queueInFolder } from "../../manifest/patch-folder.js";
import { ifExists } from "../../system/files.js";

/** The patches that `--patches` names, in order, with names relative to `folder`. */
interface FoundQueue {
  folder: string;
  entries: SeriesEntry[];
  /** The series file in `folder` that gave the order. */
  listing?: string;
  /** The user chose the files one by one, so others in the folder are left out on purpose. */
  isChosen?: boolean;
}

/** Each of the absolute `paths` is a patch file, a folder of them or a series file. */
export function findPatches(paths: readonly string[]): FoundQueue {
  const queues = paths.map(queueAt);
  const first = required(queues[0]);
  if (queues.length === 1) return first;
  let { folder } = first;
  const isOutside = (other: FoundQueue): boolean => relative(folder, other.folder).split(sep)[0] === "..";
  while (queues.some(isOutside)) folder = dirname(folder);
  const seen = new Set<string>();
  const entries = queues.flatMap((queue) =>
    queue.entries.map((entry) => {
      const file = relative(folder, join(queue.folder, entry.file)).replaceAll(sep, "/");
      if (seen.has(file)) throw new PatchqError("usage", `--patches names ${file} twice`);
      seen.add(file);
      return { ...entry, file };
    }),
  );
  return { folder, entries, isChosen: true };
}

function queueAt(path: string): FoundQueue {
  const stat = ifExists(() => fs.statSync(path));
  if (!stat) throw new PatchqError("patch-missing", `${path} does not exist`);
  if (stat.isDirectory()) return { folder: path, ...queueInFolder(path) };
  const folder = dirname(path);
  if (LISTINGS.includes(basename(path))) return { folder, ...queueInFolder(folder) };
  return { folder, entries: [{ file: basename(path) }], isChosen: true };
}
