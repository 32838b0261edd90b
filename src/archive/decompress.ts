import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { ReadableStream } from "node:stream/web";
import { createGunzip } from "node:zlib";
import type { Bytes } from "../base/bytes.js";

type Chunks = AsyncIterable<Uint8Array>;

/** The bytes of a file, with the compression that its first bytes announce undone. */
export async function* decompress(file: string, head: Bytes): Chunks {
  const decode = DECODERS.find(([magic]) => magic.test(head))?.[1];
  const input = createReadStream(file);
  try {
    yield* decode ? decode(input) : input;
  } finally {
    input.destroy();
  }
}

const startsWith = (magic: Bytes) => ({ test: (head: Bytes) => head.startsWith(magic) });

const DECODERS: [{ test(head: Bytes): boolean }, (input: Chunks) => Chunks][] = [
  [startsWith("\x1f\x8b"), gunzip],
  [startsWith("\xfd7zXZ\0"), unxz],
  [/^BZh[1-9]1AY&SY/, bunzip2],
  [startsWith("\x28\xb5\x2f\xfd"), unzstd],
  // pzstd opens with a frame that decoders skip.
  [startsWith("\x50\x2a\x4d\x18"), unzstd],
];

function gunzip(input: Chunks): Chunks {
  // The error reaches whoever reads the result.
  return pipeline(input, createGunzip({ chunkSize: 1 << 16 }), () => {});
}

async function* unxz(input: Chunks): Chunks {
  const { XzReadableStream } = (await import("xz-decompress")).default;
  try {
    yield* new XzReadableStream(webStream(input));
  } catch (cause) {
    // The decoder has only numbers for its errors. This is XZ_OPTIONS_ERROR.
    if (!(cause as Error).message.endsWith("code 6")) throw cause;
    throw new Error("xz with a SHA-256 check or a filter such as --x86 is not supported");
  }
}

async function* bunzip2(input: Chunks): Chunks {
  const { default: decode } = await import("@openpgp/unbzip2-stream");
  // This decoder throws when it is cancelled, and holds nothing that needs releasing.
  yield* decode(webStream(input)).values({ preventCancel: true });
}

async function* unzstd(input: Chunks): Chunks {
  const { Decompress } = await import("fzstd");
  const blocks: Uint8Array[] = [];
  const decoder = new Decompress((block) => blocks.push(block));
  // The decoder cannot pause, and four bytes can stand for 128 KiB, so it is fed in small bites.
  const bite = 1024;
  for await (const chunk of input) {
    for (let start = 0; start < chunk.length; start += bite) {
      decoder.push(chunk.subarray(start, start + bite));
      yield* blocks.splice(0);
    }
  }
  decoder.push(new Uint8Array(), true);
  yield* blocks;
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
