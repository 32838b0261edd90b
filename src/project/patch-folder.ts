import fs from "node:fs";
import { join } from "node:path";
import { fromBuffer } from "../base/bytes.js";
import { LIMITS } from "../base/limits.js";
import { foldersAbove } from "../base/paths.js";
import { parseSeries, type SeriesEntry } from "../import/series.js";
import { ifExists, listFiles, readLimited } from "../system/files.js";

export const LISTINGS = ["series", ".patches"];
const SNIFFED_BYTES = 1 << 16;
const NO_PATCH =
  /(^|\/)(\.|README[^/]*(?<!\.patch|\.diff)$)|(\.(leftovers|orig|rej|bak|md|rst|disabled|patchq-draft)|~|0000-cover-letter\.patch)$/;

/** The patches of a folder in order: as its quilt `series` or Electron's `.patches` lists them, or else by name. */
export function queueInFolder(folder: string): { entries: SeriesEntry[]; listing?: string } {
  for (const listing of LISTINGS) {
    const text = readLimited(join(folder, listing), LIMITS.seriesBytes, join(folder, listing));
    if (text !== undefined) return { entries: parseSeries(text, join(folder, listing)), listing };
  }
  return { entries: patchFilesIn(folder).map((file) => ({ file })) };
}

/**
 * The files below a folder that are patches, by their ending or, as quilt's often have none, by their content.
 * A folder with a `.base` of its own holds another tree's queue.
 */
export function patchFilesIn(folder: string): string[] {
  const files = listFiles(folder);
  const others = new Set(files.flatMap((file) => /^(.+)\/\.base$/.exec(file)?.[1] ?? []));
  return files.filter((file) => {
    if (NO_PATCH.test(file) || foldersAbove(file).some((above) => others.has(above))) return false;
    return /\.(patch|diff)$/i.test(file) || /^(diff --git |--- .*\r?\n\+\+\+ )/m.test(beginningOf(join(folder, file)));
  });
}

function beginningOf(path: string): string {
  if (!ifExists(() => fs.statSync(path).isFile())) return "";
  const descriptor = fs.openSync(path, "r");
  try {
    const buffer = Buffer.alloc(SNIFFED_BYTES);
    return fromBuffer(buffer.subarray(0, fs.readSync(descriptor, buffer)));
  } finally {
    fs.closeSync(descriptor);
  }
}
