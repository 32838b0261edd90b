/**
 * Bytes held in a string, one character (0 to 255) per byte. File contents, patch files and paths
 * inside a tree all travel this way: nothing is decoded, so nothing can be damaged, and strings
 * compare, slice and key a Map far faster than Buffers do. Decode with `toText` only to show.
 */
export type Bytes = string;

/** For a longer string, `indexOf` can take quadratic time. */
export const LONGEST_NEEDLE = 250;

export function fromBuffer(data: Uint8Array): Bytes {
  return Buffer.from(data.buffer, data.byteOffset, data.byteLength).toString("latin1");
}

export function toBuffer(bytes: Bytes): Buffer {
  return Buffer.from(bytes, "latin1");
}

export function fromText(text: string): Bytes {
  return Buffer.from(text, "utf8").toString("latin1");
}

export function toText(bytes: Bytes): string {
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

/** Git's test: a NUL in the first 8,000 bytes. */
export function isBinary(bytes: Bytes): boolean {
  return bytes.slice(0, 8000).includes("\0");
}

/** Removes ASCII white space. `\s` and `trim` would also eat 0xA0, which is part of many UTF-8 characters. */
export function withoutSpace(bytes: Bytes): Bytes {
  return bytes.replace(/[ \t\r\n\f\v]+/g, "");
}
