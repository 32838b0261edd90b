import { Readable } from "node:stream";
import { extract, type Header } from "tar-stream";
import { type Bytes, fromText, toBuffer } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { formatSize, LIMITS } from "../base/limits.js";
import { decompress } from "./decompress.js";
import { fileMode, type Member } from "./member.js";

const BLOCK = 512;

/** The members of a tar file, plain or compressed, whose first bytes are `head`. `onUnpacked` may throw to stop. */
export async function* readTar(file: string, head: Bytes, onUnpacked: (bytes: number) => void): AsyncIterable<Member> {
  let received = 0;
  let lastMemberEnd = 0;
  let closingZeros = 0;
  async function* counted(): AsyncIterable<Uint8Array> {
    for await (const chunk of decompress(file, head)) {
      received += chunk.length;
      onUnpacked(received);
      if (received > lastMemberEnd + LIMITS.archiveGapBytes) {
        throw new PatchqError(
          "too-large",
          `it holds more than ${formatSize(LIMITS.archiveGapBytes)} that belongs to no file.`,
        );
      }
      const zeros = zerosAtEnd(chunk);
      closingZeros = zeros === chunk.length ? closingZeros + zeros : zeros;
      if (chunk.length > 0) yield chunk;
    }
  }

  const tar = extract({ filenameEncoding: "latin1", allowUnknownFormat: true } as object);
  const input = Readable.from(counted(), { highWaterMark: 1 });
  input.on("error", (error) => tar.destroy(error));
  input.pipe(tar as unknown as NodeJS.WritableStream);
  try {
    for await (const entry of tar) {
      const size = entry.header.type === "directory" ? 0 : entry.header.size;
      lastMemberEnd = entry.offset + BLOCK + Math.ceil(size / BLOCK) * BLOCK;
      yield toMember(entry.header, entry as AsyncIterable<Buffer>);
      entry.resume();
    }
  } catch (cause) {
    if (lastMemberEnd > 0 || received === 0 || cause instanceof PatchqError) throw cause;
    throw unknownKind();
  } finally {
    input.destroy();
  }
  if (received === 0) throw unknownKind();
  // A tar file that was cut between two members, or after a long name, lacks only its closing block of zeros.
  if (Math.min(received - lastMemberEnd, closingZeros) < BLOCK) throw new Error("the end-of-archive mark is missing");
}

/** Counts no further than one block. */
function zerosAtEnd(chunk: Uint8Array): number {
  const tail = chunk.subarray(-BLOCK);
  return tail.length - 1 - tail.findLastIndex((byte) => byte !== 0);
}

function unknownKind(): PatchqError {
  return new PatchqError("archive-invalid", "it is not a whole zip or tar file (plain, gz, xz, bz2 or zstd).");
}

function toMember(header: Header, content: AsyncIterable<Buffer>): Member {
  // Names in a pax header come decoded as UTF-8; the others come as bytes.
  const pax = (header.pax ?? {}) as Record<string, string>;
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
      return { name, kind: "special" };
  }
}
