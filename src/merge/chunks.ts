// The pieces by which two files are compared for a rename.
import { type Bytes, isBinary } from "../base/bytes.js";

const CHUNK = 64;
const SKETCH_BITS = 20;

/** Lines, cut at 64 bytes, and how many bytes each accounts for. As in git, text is compared without its CRs. */
export function chunksOf(file: Bytes, only?: ChunkSet): Map<Bytes, number> {
  const data = withoutCr(file);
  const chunks = new Map<Bytes, number>();
  for (let start = 0, lineEnd = 0; start < data.length; ) {
    if (start === lineEnd) lineEnd = data.indexOf("\n", start) + 1 || data.length;
    const end = Math.min(lineEnd, start + CHUNK);
    const chunk = only ? only.find(data, start, end) : data.slice(start, end);
    if (chunk !== undefined) chunks.set(chunk, (chunks.get(chunk) ?? 0) + chunk.length);
    start = end;
  }
  return chunks;
}

function withoutCr(file: Bytes): Bytes {
  return isBinary(file) || !file.includes("\r") ? file : file.replaceAll("\r\n", "\n");
}

/** A set that can turn most strangers away by a few of their bytes, before they are cut out and hashed. */
export class ChunkSet {
  private readonly members = new Map<Bytes, Bytes>();
  private readonly sketches: Uint8Array;

  constructor(chunks: readonly Bytes[]) {
    this.sketches = new Uint8Array(2 ** Math.min(36 - Math.clz32(chunks.length), SKETCH_BITS));
    for (const chunk of chunks) {
      this.members.set(chunk, chunk);
      this.sketches[this.sketchOf(chunk, 0, chunk.length)] = 1;
    }
  }

  /** The member that equals a part of `data`. */
  find(data: Bytes, start: number, end: number): Bytes | undefined {
    return this.sketches[this.sketchOf(data, start, end)] ? this.members.get(data.slice(start, end)) : undefined;
  }

  /** False if the members account for fewer bytes of a file than this. It stops as soon as that is certain. */
  mayCover(file: Bytes, bytes: number): boolean {
    const data = withoutCr(file);
    let spare = data.length - bytes;
    for (let start = 0, lineEnd = 0; start < data.length && spare >= 0; ) {
      if (start === lineEnd) lineEnd = data.indexOf("\n", start) + 1 || data.length;
      const end = Math.min(lineEnd, start + CHUNK);
      if (!this.sketches[this.sketchOf(data, start, end)]) spare -= end - start;
      start = end;
    }
    return spare >= 0;
  }

  private sketchOf(data: Bytes, start: number, end: number): number {
    let sketch = end - start;
    for (let at = end - 1; at >= start; at -= 5) sketch = Math.imul(sketch ^ data.charCodeAt(at), 0x01000193);
    return (sketch ^ (sketch >>> 15)) & (this.sketches.length - 1);
  }
}
