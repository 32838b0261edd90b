import { ZSTDDecoder } from "zstddec/stream";
import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { type Chunks, chunksOf, field, type Packed, type Range } from "./packed.js";

const FRAME = 0xfd2fb528;
/** Any four bits may follow these. */
const SKIPPED_FRAME = 0x184d2a5;

/**
 * The decoder is the reference one, and verifies each frame's checksum. Its wrapper throws no errors: it gives an empty
 * chunk and tries again. Within one frame, a sound decoder does that only when it needs more input.
 */
export async function* unzstd(packed: Packed): Chunks {
  const decoder = new ZSTDDecoder();
  await decoder.init();
  for (const frame of framesOf(packed)) {
    let isWaiting = false;
    function* input(): Generator<Buffer> {
      for (const chunk of chunksOf(packed, frame)) {
        isWaiting = false;
        yield chunk;
      }
    }
    for (const chunk of decoder.decodeStreaming(input())) {
      if (isWaiting) throw refused();
      isWaiting = chunk.length === 0;
      yield chunk;
    }
  }
}

/** RFC 8878, section 3.1. */
function* framesOf(packed: Packed): Generator<Range> {
  const numberAt = (at: number, bytes: number): number => field(packed, at, bytes).readUIntLE(0, bytes);
  for (let at = 0; at < packed.size; ) {
    const [start, magic] = [at, numberAt(at, 4)];
    if (magic >>> 4 === SKIPPED_FRAME) {
      at += 8 + numberAt(at + 4, 4);
      continue;
    }
    if (magic !== FRAME) throw new Error("it holds bytes that are no zstd frame");
    const flags = numberAt(at + 4, 1);
    const [hasWindow, hasChecksum] = [!(flags & 32), flags & 4];
    const dictionaryBytes = required([0, 1, 2, 4][flags & 3]);
    const sizeBytes = required([hasWindow ? 0 : 1, 2, 4, 8][flags >> 6]);
    at += 5 + Number(hasWindow) + dictionaryBytes + sizeBytes;
    for (let isLast = false; !isLast; ) {
      const block = numberAt(at, 3);
      const isOneByte = ((block >> 1) & 3) === 1;
      at += 3 + (isOneByte ? 1 : block >> 3);
      isLast = (block & 1) === 1;
    }
    if (hasChecksum) at += 4;
    yield { start, end: at };
  }
}

/** The zstd program has the same limit, unless it is told otherwise. */
function refused(): PatchqError {
  return new PatchqError("archive-invalid", "it is damaged, or is zstd with a window of more than 128 MiB.", {
    hint: "if `zstd -t --long=31 FILE` passes, name upstream's .tar.gz or .zip, or a copy: zstd -dc --long=31 FILE | gzip -n > copy.tar.gz",
  });
}
