import { Readable } from "node:stream";
import { execa } from "execa";
import type { Chunks } from "./packed.js";

/** Decompresses with xz or bzip2. BusyBox's, which verify fewer checksums, refuse these flags. */
export async function* throughProgram(program: string, chunks: Iterable<Buffer>): Chunks {
  const child = execa(program, ["--decompress", "--stdout"], {
    env: { XZ_DEFAULTS: "", XZ_OPT: "", BZIP2: "", BZIP: "" },
    input: Readable.from(chunks, { highWaterMark: 1 }),
    encoding: "buffer",
    buffer: false,
    stderr: "ignore",
    reject: false,
  });
  try {
    yield* child.stdout;
    if ((await child).failed) throw new Error("its compressed stream cannot be decoded");
  } finally {
    child.kill();
  }
}
