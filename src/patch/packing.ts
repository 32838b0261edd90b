import { gzipSync } from "node:zlib";
import { type Bytes, fromBuffer, toBuffer } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { shellWord } from "../base/text.js";
import type { Patch } from "./model.js";

/** A compression, by the name of its program. */
type Packing = "gzip" | "xz" | "bzip2" | "zstd";

export const PACKED_ENDING = /\.(?:gz|xz|bz2|zst)$/i;

/** The compression that the first bytes announce. */
export function packingOf(source: Bytes): Packing | undefined {
  if (source.startsWith("\x1f\x8b")) return "gzip";
  if (source.startsWith("\xfd7zXZ\0")) return "xz";
  if (/^BZh[1-9]1AY&SY/.test(source)) return "bzip2";
  return source.startsWith("\x28\xb5\x2f\xfd") || source.startsWith("\x50\x2a\x4d\x18") ? "zstd" : undefined;
}

/**
 * The bytes to store for a patch's new text, or for its old one if `text` is missing. A compressed patch stays so,
 * unless `file` gives it a name that no longer says that it is.
 */
export function packLike(original: Patch, text: Bytes | undefined, file = original.file): Bytes {
  const { source, unpacked } = original;
  const losesEnding = PACKED_ENDING.test(original.file) && !PACKED_ENDING.test(file);
  if (unpacked === undefined || losesEnding) return text ?? unpacked ?? source;
  if (text === undefined || text === unpacked) return source;
  const packing = packingOf(source);
  if (packing === "gzip") return fromBuffer(gzipSync(toBuffer(text), { level: 9 }));
  throw new PatchqError("usage", `This patch has to be rewritten, and patchq reads ${packing} but cannot write it.`, {
    file: original.file,
    hint: `unpack it with: ${packing} -d ${shellWord(original.file)}, list the new name in the manifest, and start again`,
  });
}
