// Reads ustar, pax, GNU and V7 tar files as GNU tar does. The libraries make a stream of each member, which takes longer
// than all else that is done with a small file. They also decode names as text, and read on past the end mark.
import { type Bytes, toBuffer } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { formatSize, LIMITS } from "../base/limits.js";
import { decompress, isCompressed } from "./decompress.js";
import { type Content, fileMode, type Member, type Visitor } from "./member.js";
import type { Packed } from "./packed.js";
import { Tape } from "./tape.js";

const BLOCK = 512;
const END_MARK = Buffer.alloc(BLOCK);
/** The types of the headers that only say more about the next member or, with "g", about all later ones. */
const EXTENSIONS = new Set("xXgLK");

/** What replaces the fields of a header. */
interface Overrides {
  path?: Bytes;
  linkpath?: Bytes;
  size?: string;
  isSparse?: boolean;
}

/** Visits the members of a tar file, plain or compressed. `onUnpacked` may throw to stop. */
export async function readTar(
  packed: Packed,
  visit: Visitor<Member>,
  onUnpacked: (bytes: number) => void,
): Promise<void> {
  /** Where the last member ends. */
  let end = 0;
  const tape = new Tape(decompress(packed), (received) => {
    onUnpacked(received);
    if (received <= end + LIMITS.archiveGapBytes) return;
    const most = formatSize(LIMITS.archiveGapBytes);
    throw new PatchqError("too-large", `it holds more than ${most} that belongs to no file.`);
  });
  const damaged = (reason: string): Error => (end === 0 ? unknownKind() : new Error(reason));
  let [shared, long, pax]: [Overrides, Overrides, Overrides] = [{}, {}, {}];
  try {
    for (;;) {
      const header = tape.take(BLOCK) ?? (await tape.read(BLOCK));
      if (header.equals(END_MARK)) break;
      // Some packers write no end mark. Only a compressed file can show that it was not cut between two members.
      if (end > 0 && tape.position === end && isCompressed(packed)) break;
      if (header.length < BLOCK) throw damaged("the end-of-archive mark is missing");
      if (!hasChecksum(header)) throw damaged("a header does not match its checksum");
      const type = textAt(header, 156, 1);
      if (EXTENSIONS.has(type)) {
        const size = numberAt(header, 124, 12);
        if (!(size <= LIMITS.archiveHeaderBytes)) throw damaged("a header is too long");
        const data = await tape.read(padded(size));
        if (data.length < padded(size)) throw damaged("a header is cut short");
        if (type === "L") long.path = textAt(data, 0, size);
        else if (type === "K") long.linkpath = textAt(data, 0, size);
        else if (type === "g") shared = { ...shared, ...paxRecords(data.subarray(0, size)) };
        else pax = paxRecords(data.subarray(0, size));
        continue;
      }
      const overrides = { ...shared, ...long, ...pax };
      long = {};
      pax = {};
      const size = sizeOf(type, header, overrides);
      if (!Number.isSafeInteger(size)) throw damaged("a header has no size");
      end = tape.position + padded(size);
      // "V" is a volume's label.
      const reading =
        type === "V" ? undefined : visit(toMember(type, header, overrides, size, tape.take(size) ?? tape.stream(size)));
      if (reading) await reading;
      if (!tape.take(end - tape.position)) await tape.skipTo(end);
    }
    // The decoder's checksum comes last.
    await tape.skipRest();
  } finally {
    await tape.close();
  }
}

function toMember(
  type: string,
  header: Buffer,
  { path, linkpath, isSparse }: Overrides,
  size: number,
  content: Content,
): Member {
  // GNU's own format has other fields where ustar has the start of a long name.
  const prefix = textAt(header, 257, 6) === "ustar" ? textAt(header, 345, 155) : "";
  const name = path || `${prefix && `${prefix}/`}${textAt(header, 0, 100)}`;
  const target = linkpath || textAt(header, 157, 100);
  if (target.includes("\0")) throw new Error("a link's target holds a NUL byte");
  if (isSparse) return { name, kind: "special" };
  if (type === "1") return { name, kind: "hard-link", target };
  if (type === "2") return { name, kind: "file", mode: "120000", size: target.length, content: toBuffer(target) };
  // V7 has no type for folders, and an incremental archive has one of its own.
  if (type === "5" || name.endsWith("/")) return { name, kind: "folder" };
  if (type !== "" && type !== "0" && type !== "7") return { name, kind: "special" };
  return { name, kind: "file", mode: fileMode(numberAt(header, 100, 8)), size, content };
}

/** How many bytes follow a header. Some packers state a size for a folder or a hard link, and write none. */
function sizeOf(type: string, header: Buffer, { size }: Overrides): number {
  if (type === "5") return 0;
  if (size) return /^\d+$/.test(size) ? Number(size) : Number.NaN;
  return type === "1" ? 0 : numberAt(header, 124, 12);
}

/** Each record is "LENGTH KEY=VALUE\n", and the length counts all of that. */
function paxRecords(data: Buffer): Overrides {
  const found: Overrides = {};
  for (let at = 0; data[at]; ) {
    const [start = "", length = "0"] = /^(\d+) /.exec(textAt(data, at, 20)) ?? [];
    const end = at + Number(length);
    const record = data.toString("latin1", at + start.length, end - 1);
    const equals = record.indexOf("=");
    if (!start || equals < 0 || data[end - 1] !== 10) throw new Error("a pax header cannot be read");
    const key = record.slice(0, equals);
    if (key === "path" || key === "linkpath" || key === "size") found[key] = record.slice(equals + 1);
    if (key.startsWith("GNU.sparse.")) found.isSparse = true;
    at = end;
  }
  return found;
}

/** The sum of all bytes, with spaces in place of the sum itself. Some old packers added them up as signed. */
function hasChecksum(header: Buffer): boolean {
  let [sum, high] = [0, 0];
  for (let at = 0; at < BLOCK; at++) {
    const byte = at >= 148 && at < 156 ? 32 : (header[at] as number);
    sum += byte;
    high += byte >> 7;
  }
  const stated = numberAt(header, 148, 8);
  return stated === sum || stated === sum - 256 * high;
}

/** Octal, or binary after a byte of 128. An empty field is 0, and any other is NaN. */
function numberAt(header: Buffer, start: number, length: number): number {
  if (header[start] === 128) return header.subarray(start + 1, start + length).reduce((sum, byte) => sum * 256 + byte);
  const found = /^[ \0]*(?:([0-7]+)(?:[ \0]|$)|$)/.exec(header.toString("latin1", start, start + length));
  return found ? Number.parseInt(found[1] ?? "0", 8) : Number.NaN;
}

/** A field's bytes up to the first NUL. */
function textAt(data: Buffer, start: number, length: number): Bytes {
  let end = start;
  while (end < start + length && data[end]) end++;
  return data.toString("latin1", start, end);
}

function padded(size: number): number {
  return Math.ceil(size / BLOCK) * BLOCK;
}

function unknownKind(): PatchqError {
  return new PatchqError("archive-invalid", "it is not a whole zip or tar file (plain, gz, xz, bz2 or zstd).");
}
