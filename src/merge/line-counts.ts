import { type Bytes, withoutSpace } from "../base/bytes.js";
import type { Lines } from "../base/lines.js";

/**
 * Counts the lines of a file that have some text, white space apart. Hundreds of files are asked about a few lines
 * each, so a line is only hashed where it lies, and cut out when its hash is the one asked for.
 */
export class LineCounts {
  private readonly hashes: Int32Array;
  /** A hash table in two arrays: the last line in each bucket, and for each line the one before it there. -1 is none. */
  private readonly last: Int32Array;
  private readonly earlier: Int32Array;

  constructor(private readonly lines: Lines) {
    this.hashes = new Int32Array(lines.length);
    this.earlier = new Int32Array(lines.length);
    this.last = new Int32Array(2 ** (32 - Math.clz32(lines.length))).fill(-1);
    for (let line = 0; line < lines.length; line++) {
      const hash = hashWithoutSpace(lines.data, lines.offset(line), lines.offset(line + 1));
      const bucket = this.bucketOf(hash);
      this.hashes[line] = hash;
      this.earlier[line] = this.last[bucket] as number;
      this.last[bucket] = line;
    }
  }

  /** `key` has no white space, and `hash` is its `hashWithoutSpace`. */
  count(key: Bytes, hash: number): number {
    let found = 0;
    for (let line = this.last[this.bucketOf(hash)] as number; line >= 0; line = this.earlier[line] as number) {
      if (this.hashes[line] === hash && withoutSpace(this.lines.at(line) as Bytes) === key) found++;
    }
    return found;
  }

  private bucketOf(hash: number): number {
    return (hash ^ (hash >>> 16)) & (this.last.length - 1);
  }
}

/** FNV-1a, over all the bytes but spaces and control characters. */
export function hashWithoutSpace(data: Bytes, start = 0, end = data.length): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = start; at < end; at++) {
    const byte = data.charCodeAt(at);
    if (byte > 0x20) hash = Math.imul(hash ^ byte, 0x01000193);
  }
  return hash;
}
