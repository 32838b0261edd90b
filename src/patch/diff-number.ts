// A diff compares numbers, not lines. A `Map` of lines would make a string of each, and be most of a diff's cost.
import { type LineList, Lines } from "../base/lines.js";

/** The lines between the common head and tail, equal ones with equal numbers, and how often each text has each number. */
interface Numbered {
  a: Middle;
  b: Middle;
  inA: Int32Array;
  inB: Int32Array;
}

export interface Middle {
  ids: Int32Array;
  /** As long as `ids`, for the caller's use. */
  room: Int32Array;
}

/** An empty bucket, and the number of every line that neither middle has. */
const NONE = 0;

const FEW_PAIRS = 16;

/** No result depends on it. It keeps a file from being written so that all its lines share a bucket. */
const SEED = (Math.random() * 2 ** 32) | 0;

/** Reused, because most diffs are of a few words, and making a typed array costs more than such a diff. */
const scratch = { bytes: Buffer.allocUnsafeSlow(1 << 22), numbers: new Int32Array(1 << 19) };
const scratchView = viewOf(scratch.bytes);

/** Nothing, if the middles share no line. The result holds until the next call. */
export function numberLines(a: LineList, b: LineList, head: number, tail: number): Numbered | undefined {
  const [left, right] = [a.length - head - tail, b.length - head - tail];
  // A few lines may be very long ones, and comparing them mostly ends at their lengths.
  if (left * right <= FEW_PAIRS) {
    const others = b.slice(head, head + right);
    if (!a.slice(head, head + left).some((line) => others.includes(line))) return undefined;
  }
  const [size, buckets] = [a.length + b.length + 1, 2 ** (33 - Math.clz32(left + right))];
  const take = zeroedArrays(4 * size + buckets + 2 * (left + right));
  const both = new Joined(a, b, take(size));
  // A line's number is the place in `both`, from 1, of its first copy in the middles.
  const [table, hashes, inA, inB] = [take(buckets), take(size), take(size), take(size)];
  const number = (line: number, isInMiddle: boolean): number => {
    const hash = both.hash(line);
    let bucket = hash & (buckets - 1);
    for (let id = table[bucket] as number; id !== NONE; id = table[bucket] as number) {
      if (hashes[id] === hash && both.areSame(id - 1, line)) return id;
      bucket = (bucket + 1) & (buckets - 1);
    }
    if (!isInMiddle) return NONE;
    hashes[line + 1] = hash;
    table[bucket] = line + 1;
    return line + 1;
  };

  const [idsA, idsB] = [take(left), take(right)];
  for (let n = 0; n < left; n++) {
    const id = number(head + n, true);
    idsA[n] = id;
    (inA[id] as number)++;
  }
  let sharesLine = false;
  for (let n = 0, twin = 0; n < right; n++) {
    const line = a.length + head + n;
    // Mostly a line of `b` is the one that follows in `a`, and comparing is cheaper than hashing.
    const isTwin = twin < left && both.areSame(head + twin, line);
    const id = isTwin ? (idsA[twin] as number) : number(line, true);
    idsB[n] = id;
    (inB[id] as number)++;
    if (id > a.length) continue;
    twin = isTwin ? twin + 1 : id - head;
    sharesLine = true;
  }
  if (!sharesLine) return undefined;
  for (let n = 0; n < head + tail; n++) {
    const id = number(n < head ? n : n + left, false);
    (inA[id] as number)++;
    (inB[id] as number)++;
  }
  return { a: { ids: idsA, room: take(left) }, b: { ids: idsB, room: take(right) }, inA, inB };
}

/** Hands out arrays of zeros, up to this length in all. */
function zeroedArrays(total: number): (length: number) => Int32Array {
  const all = total <= scratch.numbers.length ? scratch.numbers.fill(0, 0, total) : new Int32Array(total);
  let used = 0;
  return (length) => {
    used += length;
    return all.subarray(used - length, used);
  };
}

/** The lines of one text and then those of another, in a buffer that is read four bytes at a time. */
class Joined {
  private readonly view: DataView;

  constructor(
    a: LineList,
    b: LineList,
    private readonly starts: Int32Array,
  ) {
    // A list of words may hold decoded text, whose characters need two bytes.
    const [encoding, width] =
      a instanceof Lines && b instanceof Lines ? (["latin1", 1] as const) : (["utf16le", 2] as const);
    const [first, second] = [this.place(a, 0, width), this.place(b, a.length, width)];
    const size = (first.length + second.length) * width;
    const bytes = size <= scratch.bytes.length ? scratch.bytes : Buffer.allocUnsafeSlow(size);
    bytes.write(first, 0, encoding);
    bytes.write(second, first.length * width, encoding);
    this.view = bytes === scratch.bytes ? scratchView : viewOf(bytes);
  }

  /** Notes where the lines of a text end, and gives the text. */
  private place(lines: LineList, from: number, width: number): string {
    const { starts } = this;
    let end = starts[from] as number;
    if (lines instanceof Lines) {
      for (let n = 1; n <= lines.length; n++) starts[from + n] = end + lines.offset(n) * width;
      return lines.data;
    }
    const all = lines.slice();
    for (let n = 0; n < all.length; n++) {
      end += (all[n] as string).length * width;
      starts[from + n + 1] = end;
    }
    return all.join("");
  }

  hash(line: number): number {
    const { view, starts } = this;
    const end = starts[line + 1] as number;
    let at = starts[line] as number;
    let hash = SEED;
    for (; at + 4 <= end; at += 4) hash = mix(hash, view.getInt32(at, true));
    for (; at < end; at++) hash = mix(hash, view.getUint8(at));
    return hash;
  }

  areSame(one: number, other: number): boolean {
    const { view, starts } = this;
    const end = starts[one + 1] as number;
    let at = starts[one] as number;
    const shift = (starts[other] as number) - at;
    if (starts[other + 1] !== end + shift) return false;
    for (; at + 4 <= end; at += 4) if (view.getInt32(at, true) !== view.getInt32(at + shift, true)) return false;
    for (; at < end; at++) if (view.getUint8(at) !== view.getUint8(at + shift)) return false;
    return true;
  }
}

function mix(hash: number, bits: number): number {
  const product = Math.imul(hash ^ bits, 0x9e3779b1);
  return product ^ (product >>> 15);
}

function viewOf({ buffer, byteOffset, length }: Buffer): DataView {
  return new DataView(buffer, byteOffset, length);
}
