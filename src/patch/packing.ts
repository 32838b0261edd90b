import { gzipSync } from "node:zlib";
import { type Bytes, fromBuffer, toBuffer } from "../base/bytes.js";
import { required } from "../base/collections.js";
import type { Patch } from "./model.js";

/** A compression, by the name of its program. */
type Packing = "gzip" | "xz" | "bzip2" | "zstd";

/** Compresses the text of a patch file in a format that zlib lacks. */
export type Pack = (packing: Exclude<Packing, "gzip">, text: Bytes, file: string) => Bytes;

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
export function packLike(
  original: Patch,
  text: Bytes | undefined,
  { file = original.file, pack }: { file?: string; pack?: Pack },
): Bytes {
  const { source, unpacked } = original;
  const losesEnding = PACKED_ENDING.test(original.file) && !PACKED_ENDING.test(file);
  if (unpacked === undefined || losesEnding) return text ?? unpacked ?? source;
  if (text === undefined || text === unpacked) return source;
  const packing = required(packingOf(source));
  if (packing === "gzip") return fromBuffer(gzipSync(toBuffer(text), { level: 9 }));
  return required(pack)(packing, text, original.file);
}
