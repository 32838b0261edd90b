import { open } from "node:fs/promises";
import { pipeline, Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { createGunzip } from "node:zlib";
import { type Bytes, toBuffer } from "../base/bytes.js";
import { type Chunks, chunksOf, type Packed, packedBuffer, packedFile } from "./packed.js";

type Decoder = (packed: Packed) => Chunks | Iterable<Uint8Array>;

const DECODERS: [magic: RegExp, load: () => Promise<Decoder>][] = [
  [/^1f8b/, async () => gunzip],
  [/^fd377a585a00/, async () => (await import("./unxz.js")).unxz],
  // With the mark of the first block, since a plain tar file starts with a name, which could be "BZh".
  [/^425a683[1-9]314159265359/, async () => (await import("./bunzip2.js")).bunzip2],
  // pzstd opens with a frame that decoders skip.
  [/^(28b52ffd|5.2a4d18)/, async () => (await import("./unzstd.js")).unzstd],
];

/** The bytes, decompressed as the first ones require. A checksum may fail only after the last chunk. */
export async function* decompress(packed: Packed): Chunks {
  const decode = (await decoderOf(packed)?.()) ?? chunksOf;
  for await (const chunk of decode(packed)) {
    // Lets a decoder on another thread start on its next chunk. The others never wait, and would keep signals unseen.
    await setImmediate();
    yield chunk;
  }
}

export async function* decompressFile(file: string): Chunks {
  const handle = await open(file);
  try {
    yield* decompress(packedFile(handle.fd));
  } finally {
    await handle.close();
  }
}

export function decompressBytes(source: Bytes): Chunks {
  return decompress(packedBuffer(toBuffer(source)));
}

export function isCompressed(packed: Packed): boolean {
  return decoderOf(packed) !== undefined;
}

function decoderOf(packed: Packed): (() => Promise<Decoder>) | undefined {
  const head = packed.read(0, 10).toString("hex");
  return DECODERS.find(([magic]) => magic.test(head))?.[1];
}

function gunzip(packed: Packed): Chunks {
  // The error reaches whoever reads the result.
  return pipeline(
    Readable.from(chunksOf(packed), { highWaterMark: 1 }),
    createGunzip({ chunkSize: 1 << 19 }),
    () => {},
  );
}
