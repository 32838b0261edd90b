import unbzip2 from "@openpgp/unbzip2-stream";
import { type Chunks, chunksOf, type Packed, webStream } from "./packed.js";

/** A stream ends with these 48 bits, a checksum of 32, and up to 7 that fill the last byte. */
const END_MARK = 0x177245385090n;
const MOST_PADDING = 1 << 20;

export function bunzip2(packed: Packed): Chunks {
  const input = webStream(chunksOf(packed, { start: 0, end: endOfLastStream(packed) }));
  // The library's stream fails when it is cancelled, and it holds nothing that must be closed.
  return unbzip2(input).values({ preventCancel: true });
}

/** The bzip2 program ignores bytes after the last stream, such as a tape's padding. The library refuses them. */
function endOfLastStream(packed: Packed): number {
  const start = Math.max(0, packed.size - MOST_PADDING);
  const tail = packed.read(start, packed.size);
  for (let end = tail.length; end >= 12; end--) {
    const bits = tail.readBigUInt64BE(end - 12);
    for (let fill = 0n; bits !== 0n && fill < 8n; fill++) {
      if (BigInt.asUintN(48, bits >> fill) !== END_MARK) continue;
      const isCutShort = "BZh".startsWith(tail.toString("latin1", end, end + 3));
      return isCutShort ? packed.size : start + end;
    }
  }
  return packed.size;
}
