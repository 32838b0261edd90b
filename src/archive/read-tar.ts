// node-tar reads each header. Its parser, like tar-stream, makes a stream of each member, which takes longer than all else
// that is done with a small file. Names are taken from the headers here, because it decodes them, and drops some.
import { Header } from "tar/header";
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
  size?: number;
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
      const block = tape.take(BLOCK) ?? (await tape.read(BLOCK));
      if (block.equals(END_MARK)) break;
      // Some packers write no end mark. Only a compressed file can show that it was not cut between two members.
      if (end > 0 && tape.position === end && isCompressed(packed)) break;
      if (block.length < BLOCK) throw damaged("the end-of-archive mark is missing");
      const overrides = { ...shared, ...long, ...pax };
      const header = headerOf(block, overrides);
      if (!header) throw damaged("a header does not match its checksum");
      const { typeKey: type } = header;
      // Some packers state a size for a hard link, and write none. "V" is a volume's label.
      const size = type === "1" || type === "V" ? (overrides.size ?? 0) : (header.size ?? oddNumber(block, 124, 12));
      if (size === undefined) throw damaged("a header has no size");
      if (EXTENSIONS.has(type)) {
        if (size > LIMITS.archiveHeaderBytes) throw damaged("a header is too long");
        const data = await tape.read(padded(size));
        if (data.length < padded(size)) throw damaged("a header is cut short");
        if (type === "L") long.path = textAt(data, 0, size);
        else if (type === "K") long.linkpath = textAt(data, 0, size);
        else if (type === "g") shared = { ...shared, ...paxRecords(data.subarray(0, size)) };
        else pax = paxRecords(data.subarray(0, size));
        continue;
      }
      long = {};
      pax = {};
      end = tape.position + padded(size);
      const content = tape.take(size) ?? tape.stream(size);
      const reading = type === "V" ? undefined : visit(toMember(header, block, overrides, size, content));
      if (reading) await reading;
      if (!tape.take(end - tape.position)) await tape.skipTo(end);
    }
    // The decoder's checksum comes last.
    await tape.skipRest();
  } finally {
    await tape.close();
  }
}

function headerOf(block: Buffer, { path, size }: Overrides): Header | undefined {
  // node-tar would read a checksum of eight digits on into the next field. Its first digit is always 0.
  if (block[148] === 0x30 && (block[155] as number) >= 0x30) block.copyWithin(148, 149, 156)[155] = 0;
  try {
    // The start of a long name may end in a slash, which would make a folder of it.
    const header = new Header(block, 0, path || size !== undefined ? { path, size } : undefined);
    return header.cksumValid ? header : undefined;
  } catch {
    return undefined;
  }
}

function toMember(
  { typeKey: type, mode }: Header,
  block: Buffer,
  { path, linkpath, isSparse }: Overrides,
  size: number,
  content: Content,
): Member {
  // GNU's own format has other fields where ustar has the start of a long name.
  const prefix = textAt(block, 257, 6) === "ustar" ? textAt(block, 345, 155) : "";
  const name = path || `${prefix && `${prefix}/`}${textAt(block, 0, 100)}`;
  const target = linkpath || textAt(block, 157, 100);
  if (target.includes("\0")) throw new Error("a link's target holds a NUL byte");
  if (isSparse) return { name, kind: "special" };
  if (type === "1") return { name, kind: "hard-link", target };
  if (type === "2") return { name, kind: "file", mode: "120000", size: target.length, content: toBuffer(target) };
  // An incremental archive has a type of its own for folders.
  if (type === "5" || name.endsWith("/")) return { name, kind: "folder" };
  if (type !== "0" && type !== "7") return { name, kind: "special" };
  return { name, kind: "file", mode: fileMode(mode ?? oddNumber(block, 100, 8) ?? 0), size, content };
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
    const [key, value] = [record.slice(0, equals), record.slice(equals + 1)];
    if (value && (key === "path" || key === "linkpath")) found[key] = value;
    if (value && key === "size" && !/^\d{1,15}$/.test(value)) throw new Error("a pax header has no size");
    if (value && key === "size") found.size = Number(value);
    if (key.startsWith("GNU.sparse.")) found.isSparse = true;
    at = end;
  }
  return found;
}

/** A number that is left blank or starts with a NUL. GNU tar reads those, and node-tar does not. */
function oddNumber(block: Buffer, start: number, length: number): number | undefined {
  const digits = /^[\0 ]*([0-7]*)[\0 ]*$/.exec(block.toString("latin1", start, start + length))?.[1];
  return digits === undefined ? undefined : Number.parseInt(`0${digits}`, 8);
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
