import Bunzip from "seek-bzip";
import { field, type Packed } from "./packed.js";

/** Each is 48 bits, may start at any bit, and is followed by a checksum of 32. */
const [BLOCK_MARK, END_MARK] = [0x314159265359, 0x177245385090];
const CHUNK_BYTES = 1 << 16;

/** The decoder cannot pause, so it gets one block at a time. It verifies that block's checksum. */
export function* bunzip2(packed: Packed): Generator<Uint8Array> {
  const input = new Input(packed);
  // Parallel packers write one stream after another.
  for (let start = 0; isStream(packed, start); ) {
    let mark = markAt(packed, (start + 4) * 8);
    let checksum = 0;
    while (mark?.kind === BLOCK_MARK) {
      checksum = (((checksum << 1) | (checksum >>> 31)) ^ mark.checksum) >>> 0;
      const output = new Output();
      input.seek(start);
      Bunzip.decodeBlock(input, mark.bit, output);
      yield* output.chunks();
      // The block ends somewhere in the last byte that was read.
      mark = undefined;
      for (let bit = input.at * 8; !mark && bit > input.at * 8 - 8; bit--) mark = markAt(packed, bit);
    }
    if (mark?.checksum !== checksum) throw new Error("its bzip2 stream does not end with the right checksum");
    start = Math.ceil((mark.bit + 80) / 8);
  }
}

/** As the bzip2 program does, other bytes after a stream are ignored, such as a tape's padding. */
function isStream(packed: Packed, start: number): boolean {
  return /^(BZ?|BZh[1-9]?)$/.test(packed.read(start, start + 4).toString("latin1"));
}

function markAt(packed: Packed, bit: number): { bit: number; kind: number; checksum: number } | undefined {
  const [start, end] = [Math.floor(bit / 8), Math.ceil((bit + 80) / 8)];
  if (end > packed.size) return undefined;
  const bits = BigInt(`0x${packed.read(start, end).toString("hex")}`) >> BigInt(end * 8 - bit - 80);
  const [kind, checksum] = [Number(BigInt.asUintN(48, bits >> 32n)), Number(BigInt.asUintN(32, bits))];
  return kind === BLOCK_MARK || kind === END_MARK ? { bit, kind, checksum } : undefined;
}

class Input extends Bunzip.Stream {
  at = 0;
  private start = 0;
  private bytes: Buffer = Buffer.alloc(0);

  constructor(private readonly packed: Packed) {
    super();
  }

  override seek(at: number): void {
    this.at = at;
  }

  override readByte(): number {
    if (this.at < this.start || this.at >= this.start + this.bytes.length) {
      this.start = this.at;
      this.bytes = field(this.packed, this.at, Math.max(1, Math.min(CHUNK_BYTES, this.packed.size - this.at)));
    }
    return this.bytes[this.at++ - this.start] as number;
  }
}

/** Forty bytes can stand for 45 MB. A library that collects those in an array of numbers needs gigabytes. */
class Output {
  private readonly full: Uint8Array[] = [];
  private last = new Uint8Array(CHUNK_BYTES);
  private used = 0;

  writeByte(byte: number): void {
    this.last[this.used++] = byte;
    if (this.used < CHUNK_BYTES) return;
    this.full.push(this.last);
    this.last = new Uint8Array(CHUNK_BYTES);
    this.used = 0;
  }

  chunks(): Uint8Array[] {
    return [...this.full, this.last.subarray(0, this.used)];
  }
}
