import bitIterator, { type Bits } from "@openpgp/unbzip2-stream/lib/bit_iterator.js";
import bzip2 from "@openpgp/unbzip2-stream/lib/bzip2.js";

/** More than a packed block can take. The decoder cannot wait for input, so a whole block must be in memory. */
const READ_AHEAD = 1 << 20;
const CHUNK_BYTES = 1 << 16;

/**
 * Drives the library's block decoder. Its own stream collects a block in an array of numbers, and forty bytes
 * of input can stand for 45 MB, which then take ten times as much of the heap.
 */
export async function* bunzip2(input: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  const source = input[Symbol.asyncIterator]();
  const waiting: Uint8Array[] = [];
  let received = 0;
  const hasInputAfter = async (used: number): Promise<boolean> => {
    while (received - used < READ_AHEAD) {
      const next = await source.next();
      if (next.done) break;
      waiting.push(next.value);
      received += next.value.length;
    }
    return received > used;
  };
  await hasInputAfter(0);
  const bits = bitIterator(() => {
    const chunk = waiting.shift();
    if (!chunk) throw new Error("the bzip2 data ends too soon");
    return chunk;
  });
  // Parallel packers write one stream after another.
  while (await hasInputAfter(bits.bytesRead)) {
    const work = new Int32Array(100_000 * bzip2.header(bits));
    for (let checksum: number | null = 0; checksum !== null; ) {
      await hasInputAfter(bits.bytesRead);
      const block = decodeBlock(bits, work, checksum);
      checksum = block.checksum;
      yield* block.chunks;
    }
  }
}

function decodeBlock(bits: Bits, work: Int32Array, before: number): { chunks: Uint8Array[]; checksum: number | null } {
  const chunks: Uint8Array[] = [];
  let [chunk, used] = [new Uint8Array(CHUNK_BYTES), 0];
  const put = (byte: number): void => {
    chunk[used++] = byte;
    if (used < CHUNK_BYTES) return;
    chunks.push(chunk);
    [chunk, used] = [new Uint8Array(CHUNK_BYTES), 0];
  };
  const checksum = bzip2.decompress(bits, put, work, work.length, before);
  return { chunks: [...chunks, chunk.subarray(0, used)], checksum };
}
