import { Readable } from "node:stream";
import { extract, type Header } from "tar-stream";
import { fromText, toBuffer } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { formatSize, LIMITS } from "../base/limits.js";
import { decompress, isCompressed } from "./decompress.js";
import { fileMode, type Member } from "./member.js";
import type { Chunks, Packed } from "./packed.js";

const BLOCK = 512;

/** The members of a tar file, plain or compressed, as GNU tar reads them. `onUnpacked` may throw to stop. */
export async function* readTar(packed: Packed, onUnpacked: (bytes: number) => void): AsyncIterable<Member> {
  const tape = new Tape(decompress(packed), onUnpacked);
  try {
    yield* membersOf(tape);
    await tape.readRest();
  } finally {
    await tape.close();
  }
  if (tape.received === 0) throw unknownKind();
  // Some packers write no end mark. Only a compressed file can show that it was not cut between two members.
  const isWhole = tape.isAtEndMark() || (isCompressed(packed) && tape.received === tape.position);
  if (!isWhole) throw new Error("the end-of-archive mark is missing");
}

async function* membersOf(tape: Tape): AsyncIterable<Member> {
  const tar = extract({ filenameEncoding: "latin1", allowUnknownFormat: true } as object);
  const input = Readable.from(tape.upToEndMark(), { highWaterMark: 1 });
  input.on("error", (error) => tar.destroy(error));
  input.pipe(tar as unknown as NodeJS.WritableStream);
  try {
    for await (const entry of tar) {
      if (tape.isAtEndMark()) break;
      const { header, offset } = entry;
      tape.moveTo(offset + BLOCK + (header.type === "directory" ? 0 : Math.ceil(header.size / BLOCK) * BLOCK));
      if (!isVolumeLabel(header)) yield toMember(header, entry as AsyncIterable<Buffer>);
      entry.resume();
    }
  } catch (cause) {
    if (tape.failure) throw tape.failure;
    if (!tape.isAtEndMark()) throw tape.position > 0 ? cause : unknownKind();
  } finally {
    input.destroy();
  }
}

/** The unpacked bytes. A block of zeros in place of a header ends the archive, but the library would read on. */
class Tape {
  received = 0;
  /** Where the last member ends. */
  position = 0;
  /** An error of the decoder or of a limit, as opposed to one of the tar parser. */
  failure?: unknown;
  private readonly source: AsyncGenerator<Uint8Array>;
  /** The chunks that reach past `position`. */
  private readonly ahead: { start: number; bytes: Uint8Array }[] = [];

  constructor(chunks: Chunks, onUnpacked: (bytes: number) => void) {
    this.source = this.counted(chunks, onUnpacked);
  }

  async *upToEndMark(): Chunks {
    while (!this.isAtEndMark()) {
      const next = await this.source.next();
      if (next.done) return;
      yield next.value;
    }
  }

  /** The decoder's checksum comes last. */
  async readRest(): Promise<void> {
    while (!(await this.source.next()).done);
    if (this.failure) throw this.failure;
  }

  async close(): Promise<void> {
    await this.source.return(undefined);
  }

  moveTo(position: number): void {
    this.position = position;
    while (this.ahead[0] && this.ahead[0].start + this.ahead[0].bytes.length <= position) this.ahead.shift();
  }

  isAtEndMark(): boolean {
    const end = this.position + BLOCK;
    for (const { start, bytes } of this.ahead) {
      if (start >= end) break;
      if (bytes.subarray(Math.max(this.position - start, 0), end - start).some(Boolean)) return false;
    }
    return this.received >= end;
  }

  private async *counted(chunks: Chunks, onUnpacked: (bytes: number) => void): AsyncGenerator<Uint8Array> {
    try {
      for await (const bytes of chunks) {
        const start = this.received;
        if (start + bytes.length > this.position && !this.isAtEndMark()) this.ahead.push({ start, bytes });
        this.received += bytes.length;
        onUnpacked(this.received);
        if (this.received > this.position + LIMITS.archiveGapBytes) {
          const most = formatSize(LIMITS.archiveGapBytes);
          throw new PatchqError("too-large", `it holds more than ${most} that belongs to no file.`);
        }
        if (bytes.length > 0) yield bytes;
      }
    } catch (cause) {
      this.failure = cause;
      throw cause;
    }
  }
}

function unknownKind(): PatchqError {
  return new PatchqError("archive-invalid", "it is not a whole zip or tar file (plain, gz, xz, bz2 or zstd).");
}

/** The library gives no type for GNU's own kinds of member. Of those, only a label has neither mode nor size. */
function isVolumeLabel({ type, mode, size }: Header): boolean {
  return !type && !mode && !size;
}

function toMember(header: Header, content: AsyncIterable<Buffer>): Member {
  // Names in a pax header come decoded as UTF-8; the others come as bytes.
  const pax = (header.pax ?? {}) as Record<string, string>;
  if (`${pax.path}${pax.linkpath}`.includes("\ufffd"))
    throw new PatchqError("archive-invalid", `the pax name of ${pax.path ?? header.name} is not UTF-8.`);
  const name = pax.path ? fromText(pax.path) : header.name;
  const target = pax.linkpath ? fromText(pax.linkpath) : (header.linkname ?? "");
  if (Object.keys(pax).some((key) => key.startsWith("GNU.sparse."))) return { name, kind: "special" };
  switch (header.type) {
    case "file":
    case "contiguous-file":
      return { name, kind: "file", mode: fileMode(header.mode), size: header.size, content };
    case "symlink":
      return { name, kind: "file", mode: "120000", size: target.length, content: Readable.from(toBuffer(target)) };
    case "link":
      return { name, kind: "hard-link", target };
    case "directory":
      return { name, kind: "folder" };
    default:
      // An incremental archive has a type of its own for folders.
      return { name, kind: name.endsWith("/") ? "folder" : "special" };
  }
}
