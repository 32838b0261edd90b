import fs from "node:fs";
import { join } from "node:path";
import { fromBuffer } from "../base/bytes.js";
import { LIMITS } from "../base/limits.js";
import { parseSeries, type SeriesEntry } from "../import/series.js";
import { ifExists, listFiles, readLimited } from "../system/files.js";

const SNIFFED_BYTES = 1 << 16;

/** The patches of a folder in order: as its quilt `series` or Electron's `.patches` lists them, or else by name. */
export function queueInFolder(folder: string): { entries: SeriesEntry[]; listing?: string } {
  for (const listing of ["series", ".patches"]) {
    const text = readLimited(join(folder, listing), LIMITS.seriesBytes, join(folder, listing));
    if (text !== undefined) return { entries: parseSeries(text, join(folder, listing)), listing };
  }
  return { entries: patchFilesIn(folder).map((file) => ({ file })) };
}

/** The files below a folder that are patches, by their ending or, as quilt's often have none, by their content. */
export function patchFilesIn(folder: string): string[] {
  return listFiles(folder).filter((file) => {
    if (/(^|\/)\.|(\.(leftovers|orig|rej|bak|md|rst|disabled|patchq-draft)|~)$/.test(file)) return false;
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
