import fs from "node:fs";

const CHUNK_BYTES = 1 << 20;

/** Compressed bytes, in a file or in memory. */
export interface Packed {
  size: number;
  /** Gives fewer bytes where the range passes the end. */
  read(start: number, end: number): Buffer;
}

export interface Range {
  start: number;
  end: number;
}

export type Chunks = AsyncIterable<Uint8Array>;

export function packedFile(descriptor: number): Packed {
  return {
    size: fs.fstatSync(descriptor).size,
    read(start, end) {
      const buffer = Buffer.allocUnsafe(end - start);
      return buffer.subarray(0, fs.readSync(descriptor, buffer, 0, buffer.length, start));
    },
  };
}

export function packedBuffer(buffer: Buffer): Packed {
  return { size: buffer.length, read: (start, end) => buffer.subarray(start, end) };
}

/** A field of a format, which must be there whole. */
export function field(packed: Packed, start: number, length: number): Buffer {
  if (start < 0 || start + length > packed.size) throw new Error("a part of it is missing");
  return packed.read(start, start + length);
}

export function* chunksOf(packed: Packed, { start, end }: Range = { start: 0, end: packed.size }): Generator<Buffer> {
  for (let at = start; at < end; at += CHUNK_BYTES) yield field(packed, at, Math.min(CHUNK_BYTES, end - at));
}

export function webStream(chunks: Iterator<Buffer>): ReadableStream<Uint8Array> {
  return new ReadableStream(
    {
      pull(controller) {
        const next = chunks.next();
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
    },
    { highWaterMark: 0 },
  );
}
