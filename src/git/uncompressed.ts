// A zlib stream that stores its data as it is (RFC 1950 and 1951). For a small file, setting zlib up takes far longer.

const BLOCK_BYTES = 0xffff;

/** Writes the stream, and gives its end. It is longer than `data` by 6 bytes, and 5 more for each block. */
export function putUncompressed(into: Buffer, start: number, data: Buffer): number {
  let at = into.writeUInt16BE(0x7801, start);
  for (let from = 0; from === 0 || from < data.length; from += BLOCK_BYTES) {
    const length = Math.min(BLOCK_BYTES, data.length - from);
    into[at] = Number(from + length === data.length);
    at = into.writeInt32LE(length | (~length << 16), at + 1);
    at += data.copy(into, at, from, from + length);
  }
  return into.writeInt32BE(adler32(data), at);
}

/** Four bytes at a time, and in runs that are short enough for the sums to stay below 2 ** 31. */
function adler32(data: Buffer): number {
  let a = 1;
  let b = 0;
  let at = 0;
  while (at < data.length) {
    const end = Math.min(at + 2048, data.length);
    for (; at + 4 <= end; at += 4) {
      const one = (a + (data[at] as number)) | 0;
      const two = (one + (data[at + 1] as number)) | 0;
      const three = (two + (data[at + 2] as number)) | 0;
      a = (three + (data[at + 3] as number)) | 0;
      b = (b + one + two + three + a) | 0;
    }
    for (; at < end; at++) {
      a += data[at] as number;
      b += a;
    }
    a %= 65521;
    b %= 65521;
  }
  return (b << 16) | a;
}
