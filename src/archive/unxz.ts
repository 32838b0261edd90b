import xz from "xz-decompress";
import { PatchqError } from "../base/error.js";
import { findProgram } from "../system/programs.js";
import { type Chunks, chunksOf, field, type Packed, type Range, webStream } from "./packed.js";
import { throughProgram } from "./program.js";

/** The size of a stream's header, and of its footer. */
const EDGE_BYTES = 12;
const PADDING_STEP = 4096;
const DAMAGED = "its xz stream cannot be decoded";
const UNREADABLE = "a SHA-256 check, a filter such as BCJ or delta, or a dictionary of more than 64 MiB";

/** The decoder is XZ Embedded. It reads one stream, and verifies its CRC. */
export async function* unxz(packed: Packed): Chunks {
  for (const stream of streamsOf(packed)) {
    const output = new xz.XzReadableStream(webStream(chunksOf(packed, stream)));
    let hasBegun = false;
    try {
      for await (const chunk of output.values({ preventCancel: true })) {
        hasBegun ||= chunk.length > 0;
        yield chunk;
      }
    } catch {
      if (hasBegun) throw new Error(DAMAGED);
      yield* withProgram(chunksOf(packed, stream));
    } finally {
      // This frees the decoder for the next file. It fails where the decoder has finished by itself.
      await output.cancel().catch(() => undefined);
    }
  }
}

/** XZ Embedded reads only a part of the format, and the WebAssembly build of liblzma is under the LGPL. */
function withProgram(chunks: Iterable<Buffer>): Chunks {
  const program = findProgram("xz");
  if (!program) {
    const message = `it is damaged, or is xz with ${UNREADABLE}, which only the xz program can read.`;
    throw new PatchqError("archive-invalid", message, { hint: "install xz, or name upstream's .tar.gz or .zip" });
  }
  return throughProgram(program, chunks);
}

/** Parallel packers write one stream after another. Only the index at a stream's end tells its length. */
function streamsOf(packed: Packed): Range[] {
  const streams: Range[] = [];
  for (let end = beforePadding(packed, packed.size); end > 0; ) {
    const footer = field(packed, end - EDGE_BYTES, EDGE_BYTES);
    if (footer.toString("latin1", 10) !== "YZ") throw new Error("the end of its xz stream is missing");
    const indexBytes = (footer.readUInt32LE(4) + 1) * 4;
    const indexStart = end - EDGE_BYTES - indexBytes;
    const start = indexStart - sizeOfBlocks(field(packed, indexStart, indexBytes)) - EDGE_BYTES;
    streams.push({ start, end });
    end = beforePadding(packed, start);
  }
  return streams.reverse();
}

function beforePadding(packed: Packed, end: number): number {
  for (let at = end; at > 0; at -= PADDING_STEP) {
    const start = Math.max(0, at - PADDING_STEP);
    const last = packed.read(start, at).findLastIndex((byte) => byte !== 0);
    if (last >= 0) return start + last + 1;
  }
  return 0;
}

/** An index holds a count, and then each block's packed and unpacked size. */
function sizeOfBlocks(index: Buffer): number {
  let at = 1;
  const nextNumber = (): number => {
    for (let [value, scale] = [0, 1]; at < index.length; scale *= 128) {
      const byte = index.readUInt8(at++);
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw new Error("the index of its xz stream is damaged");
  };
  let size = 0;
  for (let blocks = nextNumber(); blocks > 0; blocks--) {
    size += Math.ceil(nextNumber() / 4) * 4;
    nextNumber();
  }
  return size;
}
