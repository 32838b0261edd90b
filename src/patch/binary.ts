import { deflateSync, inflateSync } from "node:zlib";
import { type Bytes, fromBuffer, toBuffer } from "../base/bytes.js";
import type { BinaryData } from "./model.js";
import type { Reader } from "./reader.js";

const DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const LENGTHS = DIGITS.slice(10, 62);
const VALUES = Int8Array.from({ length: 256 }, (_, code) => DIGITS.indexOf(String.fromCharCode(code)));
const BLOCK = /^(literal|delta) (\d+)$/;

/** Reads the blocks after `GIT binary patch`. The second, which undoes the first, is skipped. */
export function readBinary(reader: Reader): BinaryData {
  const index = reader.at;
  const [, kind, size] = BLOCK.exec(reader.line()) ?? [];
  if (kind !== "literal" && kind !== "delta") throw reader.fault('The binary patch has no "literal" or "delta" data.');
  reader.reserve(Number(size));
  const data = inflate(readBlock(reader), Number(size));
  if (data?.length !== Number(size)) throw reader.fault("The binary data is damaged or cut short.", { index });
  if (kind === "delta") reader.reserve(deltaSizes(data).result);
  if (BLOCK.test(reader.line())) readBlock(reader);
  return { kind, data };
}

function readBlock(reader: Reader): Buffer {
  const chunks: Buffer[] = [];
  for (reader.at++; reader.line() !== ""; reader.at++) {
    const chunk = decodeLine(reader.line());
    if (!chunk) throw reader.fault("This line of binary data is damaged.");
    chunks.push(chunk);
  }
  if (reader.at < reader.length) reader.at++;
  return Buffer.concat(chunks);
}

function decodeLine(line: Bytes): Buffer | undefined {
  const length = LENGTHS.indexOf(line.charAt(0)) + 1;
  const groups = Math.ceil(length / 4);
  if (length === 0 || line.length !== 1 + groups * 5) return undefined;
  const chunk = Buffer.allocUnsafe(groups * 4);
  for (let group = 0; group < groups; group++) {
    let value = 0;
    for (let place = 1; place <= 5; place++) {
      const digit = VALUES[line.charCodeAt(group * 5 + place)] ?? -1;
      if (digit < 0) return undefined;
      value = value * 85 + digit;
    }
    if (value > 0xffffffff) return undefined;
    chunk.writeUInt32BE(value, group * 4);
  }
  return chunk.subarray(0, length);
}

function inflate(deflated: Buffer, size: number): Bytes | undefined {
  try {
    return fromBuffer(inflateSync(deflated, { maxOutputLength: Math.max(size, 1) }));
  } catch {
    return undefined;
  }
}

/** One `literal` block, with the blank line that ends it. */
export function writeLiteral(data: Bytes): Bytes {
  const deflated = deflateSync(toBuffer(data));
  const padded = Buffer.concat([deflated, Buffer.alloc(3)]);
  const lines = [`literal ${data.length}`];
  for (let start = 0; start < deflated.length; start += LENGTHS.length) {
    const length = Math.min(LENGTHS.length, deflated.length - start);
    const line = Buffer.allocUnsafe(1 + Math.ceil(length / 4) * 5);
    line[0] = LENGTHS.charCodeAt(length - 1);
    for (let group = 0; group * 4 < length; group++) {
      let value = padded.readUInt32BE(start + group * 4);
      for (let place = 5; place >= 1; place--, value = Math.floor(value / 85)) {
        line[group * 5 + place] = DIGITS.charCodeAt(value % 85);
      }
    }
    lines.push(fromBuffer(line));
  }
  return `${lines.join("\n")}\n\n`;
}

/** Undefined when the delta was not made for `base`, or is damaged. */
export function applyDelta(base: Bytes, delta: Bytes): Bytes | undefined {
  const sizes = deltaSizes(delta);
  if (sizes.base !== base.length) return undefined;
  const [from, own, result] = [toBuffer(base), toBuffer(delta), Buffer.alloc(sizes.result)];
  let at = sizes.end;
  let written = 0;
  const operand = (present: number, bytes: number): number => {
    let value = 0;
    for (let byte = 0; byte < bytes; byte++) if (present & (1 << byte)) value += (own[at++] ?? 0) * 256 ** byte;
    return value;
  };
  while (at < own.length) {
    const command = own[at++] ?? 0;
    const copies = command >= 0x80;
    const start = copies ? operand(command, 4) : at;
    const length = copies ? operand(command >> 4, 3) || 0x10000 : command;
    const source = copies ? from : own;
    if (length === 0 || start + length > source.length || written + length > result.length) return undefined;
    written += source.copy(result, written, start, start + length);
    if (!copies) at += length;
  }
  return at === own.length && written === result.length ? fromBuffer(result) : undefined;
}

function deltaSizes(delta: Bytes): { base: number; result: number; end: number } {
  let end = 0;
  const size = (): number => {
    let value = 0;
    for (let place = 0; place < 8 && end < delta.length; place++) {
      const byte = delta.charCodeAt(end++);
      value += (byte & 0x7f) * 128 ** place;
      if (byte < 0x80) break;
    }
    return value;
  };
  return { base: size(), result: size(), end };
}
