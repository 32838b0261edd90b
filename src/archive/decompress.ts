import { open } from "node:fs/promises";
import { pipeline, Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { createGunzip } from "node:zlib";
import { type Bytes, toBuffer } from "../base/bytes.js";
import { findProgram } from "../system/programs.js";
import { type Chunks, chunksOf, type Packed, packedBuffer, packedFile } from "./packed.js";
import { throughProgram } from "./program.js";

interface Format {
  magic: RegExp;
  load(): Promise<(packed: Packed) => Chunks | Iterable<Uint8Array>>;
  /** A program that is quicker than the decoder here, and runs on another core. */
  program?: string;
}

const FORMATS: Format[] = [
  { magic: /^1f8b/, load: async () => gunzip },
  { magic: /^fd377a585a00/, load: async () => (await import("./unxz.js")).unxz, program: "xz" },
  // With the mark of the first block, since a plain tar file starts with a name, which could be "BZh".
  { magic: /^425a683[1-9]314159265359/, load: async () => (await import("./bunzip2.js")).bunzip2, program: "bzip2" },
  // pzstd opens with a frame that decoders skip.
  { magic: /^(28b52ffd|5.2a4d18)/, load: async () => (await import("./unzstd.js")).unzstd },
];

/** Less than this is decoded before a program has started. */
const WORTH_A_PROGRAM = 1 << 16;

/** The bytes, decompressed as the first ones require. A checksum may fail only after the last chunk. */
export async function* decompress(packed: Packed): Chunks {
  for await (const chunk of decode(packed, formatOf(packed))) {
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
  return formatOf(packed) !== undefined;
}

function formatOf(packed: Packed): Format | undefined {
  const head = packed.read(0, 10).toString("hex");
  return FORMATS.find(({ magic }) => magic.test(head));
}

async function* decode(packed: Packed, format: Format | undefined): Chunks {
  const program = format?.program && packed.size > WORTH_A_PROGRAM && findProgram(format.program);
  let hasBegun = false;
  try {
    for await (const chunk of program ? throughProgram(program, chunksOf(packed)) : []) {
      hasBegun = true;
      yield chunk;
    }
  } catch (thrown) {
    if (hasBegun) throw thrown;
  }
  if (!hasBegun) yield* ((await format?.load()) ?? chunksOf)(packed);
}

function gunzip(packed: Packed): Chunks {
  // The error reaches whoever reads the result.
  return pipeline(
    Readable.from(chunksOf(packed), { highWaterMark: 1 }),
    createGunzip({ chunkSize: 1 << 19 }),
    () => {},
  );
}
