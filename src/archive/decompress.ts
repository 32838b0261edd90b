import { createReadStream } from "node:fs";
import { pipeline, Readable } from "node:stream";
import { ReadableStream } from "node:stream/web";
import { createGunzip } from "node:zlib";
import { type Bytes, toBuffer } from "../base/bytes.js";
import { type ErrorDetails, PatchqError } from "../base/error.js";
import { formatSize, LIMITS } from "../base/limits.js";

type Chunks = AsyncIterable<Uint8Array>;

/** The bytes of a file, decompressed as its first bytes require. */
export async function* decompress(file: string, head: Bytes): Chunks {
  const decode = DECODERS.find(([magic]) => head.startsWith(magic))?.[1];
  const input = createReadStream(file);
  try {
    yield* decode ? decode(input) : input;
  } finally {
    input.destroy();
  }
}

/** The same for bytes that are in memory. */
export function decompressBytes(source: Bytes): Chunks {
  const input = Readable.from([toBuffer(source)]);
  return DECODERS.find(([magic]) => source.startsWith(magic))?.[1](input) ?? input;
}

const DECODERS: [magic: Bytes, decode: (input: Chunks) => Chunks][] = [
  ["\x1f\x8b", gunzip],
  ["\xfd7zXZ\0", unxz],
  // With the mark of the first block, since a plain tar file starts with a name, which could be "BZh".
  ...[..."123456789"].map((level): [Bytes, typeof bunzip2] => [`BZh${level}1AY&SY`, bunzip2]),
  ["\x28\xb5\x2f\xfd", unzstd],
  // pzstd opens with a frame that decoders skip.
  ["\x50\x2a\x4d\x18", unzstd],
];

/** The decoder has only numbers for its errors. These are XZ_MEMLIMIT_ERROR and XZ_OPTIONS_ERROR. */
const XZ_UNSUPPORTED: Record<string, string> = {
  4: "a dictionary of more than 64 MiB",
  6: "a SHA-256 check or a filter such as BCJ (--x86) or --delta",
};

function gunzip(input: Chunks): Chunks {
  // The error reaches whoever reads the result.
  return pipeline(input, createGunzip({ chunkSize: 1 << 16 }), () => {});
}

async function* unxz(input: Chunks): Chunks {
  const { XzReadableStream } = (await import("xz-decompress")).default;
  try {
    yield* new XzReadableStream(webStream(input));
  } catch (cause) {
    const feature = XZ_UNSUPPORTED[/code (\d+)$/.exec((cause as Error).message)?.[1] ?? ""];
    if (!feature) throw cause;
    throw new PatchqError("archive-invalid", `it is xz with ${feature}, which patchq cannot read.`, repackWith("xz"));
  }
}

async function* bunzip2(input: Chunks): Chunks {
  yield* (await import("./bunzip2.js")).bunzip2(input);
}

async function* unzstd(input: Chunks): Chunks {
  const { Decompress } = await import("fzstd");
  const blocks: Uint8Array[] = [];
  const decoder = new Decompress((block) => {
    // The library has no limit to set. It hands a frame's first block over before it touches the window.
    const window = (decoder as unknown as { s?: { e?: number } }).s?.e ?? 0;
    if (window > LIMITS.zstdWindowBytes) {
      const message = `it is zstd with a window of more than ${formatSize(LIMITS.zstdWindowBytes)}.`;
      throw new PatchqError("too-large", message, repackWith("zstd --long=31"));
    }
    blocks.push(block);
  });
  // The decoder cannot pause, and four bytes can stand for 128 KiB, so it is fed in small chunks.
  const step = 256;
  for await (const chunk of input) {
    for (let start = 0; start < chunk.length; start += step) {
      decoder.push(chunk.subarray(start, start + step));
      yield* blocks.splice(0);
    }
  }
  decoder.push(new Uint8Array(), true);
  yield* blocks;
}

function repackWith(program: string): ErrorDetails {
  return {
    hint: `name upstream's .tar.gz or .zip instead, or a copy made with: ${program} -dc FILE | gzip -n > copy.tar.gz`,
  };
}

function webStream(input: Chunks): ReadableStream<Uint8Array> {
  const chunks = input[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller) {
      const next = await chunks.next();
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
  });
}
