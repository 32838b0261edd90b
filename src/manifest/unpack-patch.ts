import { type Bytes, fromBuffer } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { formatSize, LIMITS } from "../base/limits.js";
import { packingOf } from "../patch/packing.js";

/** What a compressed patch file holds. Undefined for one that is not compressed. */
export async function unpackPatch(source: Bytes, file: string): Promise<Bytes | undefined> {
  const packing = packingOf(source);
  if (!packing) return undefined;
  const most = Math.min(Math.max(source.length * LIMITS.archiveRatio, LIMITS.patchRatioFreeBytes), LIMITS.patchBytes);
  const { decompressBytes } = await import("../archive/decompress.js");
  const hint = `unpack it with ${packing} -d, and use the file that this gives`;
  let text = "";
  try {
    for await (const chunk of decompressBytes(source)) {
      text += fromBuffer(chunk);
      if (text.length > most) break;
    }
  } catch (cause) {
    const message = `The patch is compressed with ${packing}, and cannot be unpacked: ${(cause as Error).message}`;
    throw new PatchqError("patch-malformed", message, { file, hint });
  }
  if (text.length <= most) return text;
  throw new PatchqError("too-large", `The patch unpacks to more than ${formatSize(most)}.`, { file, hint });
}
