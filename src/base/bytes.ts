/**
 * Bytes held in a string, one character (0 to 255) per byte. File contents, patch files and paths
 * inside a tree all travel this way: nothing is decoded, so nothing can be damaged, and strings
 * compare, slice and key a Map far faster than Buffers do. Decode with `toText` only to show.
 */
export type Bytes = string & { readonly [HOLDS]?: "bytes" };

/** Decoded text, for a person or for a call that encodes it as UTF-8. `fromText` gives its bytes. */
export type Text = string & { readonly [HOLDS]?: "text" };

/** Optional, so that a literal or a slice needs no cast. Neither type can be passed as the other. */
declare const HOLDS: unique symbol;

/** For a longer string, `indexOf` can take quadratic time. */
export const LONGEST_NEEDLE = 250;

export function fromBuffer(data: Uint8Array): Bytes {
  return Buffer.from(data.buffer, data.byteOffset, data.byteLength).toString("latin1");
}

export function toBuffer(bytes: Bytes): Buffer {
  return Buffer.from(bytes, "latin1");
}

export function fromText(text: Text): Bytes {
  return Buffer.from(text, "utf8").toString("latin1");
}

export function toText(bytes: Bytes): Text {
  return toBuffer(bytes).toString("utf8");
}

/** Each line keeps its newline, so joining the lines gives back the input. */
export function splitLines(bytes: Bytes): Bytes[] {
  const lines: Bytes[] = [];
  for (let start = 0; start < bytes.length; ) {
    const end = bytes.indexOf("\n", start) + 1 || bytes.length;
    lines.push(bytes.slice(start, end));
    start = end;
  }
  return lines;
}

/** Joins millions of short pieces without keeping a string for each. */
export class Joiner {
  private readonly joined: Bytes[] = [];
  private readonly pieces: Bytes[] = [];

  add(piece: Bytes): void {
    if (this.pieces.push(piece) === JOINED_AT_ONCE) this.joined.push(this.pieces.splice(0).join(""));
  }

  join(): Bytes {
    return concat([...this.joined, this.pieces.join("")]);
  }
}

/** Unlike `join`, copies nothing until the result is read. So a text that is put together in steps is copied once. */
export function concat(parts: readonly Bytes[]): Bytes {
  return parts.reduce((all, part) => all + part, "");
}

const JOINED_AT_ONCE = 4096;

/** Hashing or writing a string copies it first, so a large one goes a slice at a time. */
export function* slicesOf(bytes: Bytes): Generator<Bytes> {
  for (let at = 0; at < bytes.length; at += SLICE) yield bytes.slice(at, at + SLICE);
}

const SLICE = 1 << 20;

/** Git's test: a NUL in the first 8,000 bytes. */
export function isBinary(bytes: Bytes): boolean {
  return bytes.slice(0, 8000).includes("\0");
}

/** Removes ASCII white space. `\s` and `trim` would also eat 0xA0, which is part of many UTF-8 characters. */
export function withoutSpace(bytes: Bytes): Bytes {
  if (bytes.length < LONG_TEXT) return bytes.replace(SPACES, "");
  const known = longTexts.find(({ given }) => given === bytes) ?? { given: bytes, bare: squeezed(bytes) };
  if (longTexts.length === 0) setTimeout(() => longTexts.splice(0), KEPT_MS).unref();
  if (!longTexts.includes(known)) longTexts.unshift(known);
  longTexts.splice(MOST_LONG_TEXTS);
  return known.bare;
}

/** The same, but for one character that is `spared`. In a long text, `replace` would make two strings for each space. */
export function squeezed(bytes: Bytes, spared?: Bytes): Bytes {
  const [buffer, kept] = [toBuffer(bytes), spared?.charCodeAt(0) ?? -1];
  let length = 0;
  for (let at = 0; at < buffer.length; at++) {
    const byte = buffer[at] as number;
    if (byte === kept || (byte !== 32 && (byte < 9 || byte > 13))) buffer[length++] = byte;
  }
  return fromBuffer(buffer.subarray(0, length));
}

const SPACES = /[ \t\r\n\f\v]+/g;
const LONG_TEXT = 1 << 16;
/** A conflict's three sides and its proposal. */
const MOST_LONG_TEXTS = 4;
const KEPT_MS = 10_000;
/** Each proposal rule and each search of history asks about the same few texts. */
const longTexts: { given: Bytes; bare: Bytes }[] = [];
