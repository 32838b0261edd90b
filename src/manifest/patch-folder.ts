import fs from "node:fs";
import { join } from "node:path";
import { type Bytes, fromBuffer } from "../base/bytes.js";
import { LIMITS } from "../base/limits.js";
import { foldersAbove } from "../base/paths.js";
import { parseSeries, type SeriesEntry } from "../import/series.js";
import { holdsDiff, resemblesDiff } from "../patch/disguise.js";
import { packingOf } from "../patch/packing.js";
import { ifExists, listFiles, readLimited } from "../system/files.js";

export const LISTINGS = ["series", ".patches"];
const SNIFFED_BYTES = 1 << 20;
const PATCH_NAME = /\.(patch|diff)(\.(gz|xz|bz2|zst))?$/i;
/** Patches that are packed in a way that patchq does not read. */
const BUNDLE_NAME = /(patch|diff)[^/]*\.(zip|7z|lz|lz4|lzma|br|z|tar|t[gx]z|tar\.\w+)$/i;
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

/** The files below a folder that are patches, by their ending or, as quilt's often have none, by their content. */
export function patchFilesIn(folder: string): string[] {
  return candidatesIn(folder).filter((file) => isPatch(folder, file));
}

/** The other files, `listed` ones apart, that look like a patch in some format or disguise. */
export async function nearPatchesIn(folder: string, listed: ReadonlySet<string>): Promise<string[]> {
  const found: string[] = [];
  for (const file of candidatesIn(folder)) {
    if (listed.has(file) || isPatch(folder, file)) continue;
    if (BUNDLE_NAME.test(file) || resemblesDiff(await unpackedBeginningOf(join(folder, file)))) found.push(file);
  }
  return found;
}

/** A folder with a `.base` of its own holds another tree's queue. */
function candidatesIn(folder: string): string[] {
  const files = listFiles(folder);
  const others = new Set(files.flatMap((file) => /^(.+)\/\.base$/.exec(file)?.[1] ?? []));
  return files.filter((file) => !NO_PATCH.test(file) && !foldersAbove(file).some((above) => others.has(above)));
}

function isPatch(folder: string, file: string): boolean {
  return PATCH_NAME.test(file) || holdsDiff(beginningOf(join(folder, file)));
}

async function unpackedBeginningOf(path: string): Promise<Bytes> {
  const head = beginningOf(path);
  if (!packingOf(head)) return head;
  const { decompressFile } = await import("../archive/decompress.js");
  let text = "";
  try {
    for await (const chunk of decompressFile(path)) {
      text += fromBuffer(chunk);
      if (text.length >= SNIFFED_BYTES) break;
    }
  } catch {
    // Nobody asked for this file to be read, so what came before the damage has to do.
  }
  return text.slice(0, SNIFFED_BYTES);
}

function beginningOf(path: string): string {
  if (!ifExists(() => fs.statSync(path).isFile())) return "";
  const descriptor = fs.openSync(path, "r");
  try {
    const buffer = Buffer.allocUnsafe(SNIFFED_BYTES);
    return fromBuffer(buffer.subarray(0, fs.readSync(descriptor, buffer)));
  } finally {
    fs.closeSync(descriptor);
  }
}
