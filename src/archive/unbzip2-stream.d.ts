declare module "@openpgp/unbzip2-stream/lib/bit_iterator.js" {
  export interface Bits {
    bytesRead: number;
  }

  export default function bitIterator(nextChunk: () => Uint8Array): Bits;
}

declare module "@openpgp/unbzip2-stream/lib/bzip2.js" {
  import type { Bits } from "@openpgp/unbzip2-stream/lib/bit_iterator.js";

  const bzip2: {
    /** Reads a stream's header, and returns its block size in units of 100,000 bytes. */
    header(bits: Bits): number;
    /** Decodes one block, and returns the stream's checksum so far, or null at the stream's end. */
    decompress(bits: Bits, put: (byte: number) => void, work: Int32Array, size: number, crc: number): number | null;
  };
  export default bzip2;
}
