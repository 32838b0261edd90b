import { Readable } from "node:stream";
import { inflateRawSync } from "node:zlib";
import crc32 from "crc-32";
import yauzl, { type Entry, type ZipFile } from "yauzl";
import { type Bytes, fromBuffer, fromText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { nextTurn } from "../base/turn.js";
import { type Content, fileMode, type Member, type Visitor } from "./member.js";
import { chunksOf, field, type Packed } from "./packed.js";

const UNIX_HOSTS = new Set([3, 19]);
const TYPE = { mask: 0o170000, file: 0o100000, symlink: 0o120000, folder: 0o040000 };
const [STORED, DEFLATED] = [0, 8];
/** Setting up streams takes longer than inflating a file of this size. */
const SMALL_BYTES = 1 << 20;

/** `onCounted` learns the number of members before any is read, and may throw to stop. */
export async function readZip(
  packed: Packed,
  visit: Visitor<Member>,
  onCounted: (entries: number) => void,
): Promise<void> {
  const zip = await yauzl.fromRandomAccessReaderPromise(new Reader(packed), packed.size, { decodeStrings: false });
  try {
    onCounted(zip.entryCount);
    for await (const entry of zip.eachEntry()) {
      await visit(await toMember(zip, packed, entry));
      // Nothing else here waits, and a signal would not be seen.
      if (zip.entriesRead % 64 === 0) await nextTurn();
    }
  } finally {
    zip.close();
  }
}

async function toMember(zip: ZipFile, packed: Packed, entry: Entry): Promise<Member> {
  if (entry.isEncrypted()) throw new PatchqError("archive-invalid", "it is locked with a password.");
  const fromUnix = UNIX_HOSTS.has(entry.versionMadeBy >> 8);
  const name = fromUnix ? fromBuffer(entry.fileNameRaw) : windowsName(entry);
  const permissions = fromUnix ? entry.externalFileAttributes >>> 16 : 0;
  const type = permissions & TYPE.mask || TYPE.file;
  if (name.endsWith("/") || type === TYPE.folder) return { name, kind: "folder" };
  if (type !== TYPE.file && type !== TYPE.symlink) return { name, kind: "special" };
  const mode = type === TYPE.symlink ? "120000" : fileMode(permissions);
  return { name, kind: "file", mode, size: entry.uncompressedSize, content: await contentOf(zip, packed, entry) };
}

/** As UTF-8, with forward slashes. */
function windowsName(entry: Entry): Bytes {
  return fromText(yauzl.getFileNameLowLevel(entry.generalPurposeBitFlag, entry.fileNameRaw, entry.extraFields, false));
}

async function contentOf(zip: ZipFile, packed: Packed, entry: Entry): Promise<Content> {
  const { compressionMethod: method, compressedSize, uncompressedSize: size } = entry;
  if (Math.max(size, compressedSize) > SMALL_BYTES || compressedSize === 0 || ![STORED, DEFLATED].includes(method))
    return streamed(zip, entry);
  const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
  const stored = field(packed, fileDataStart, compressedSize);
  const data = method === STORED ? stored : inflateRawSync(stored, { chunkSize: size + 64, maxOutputLength: size + 1 });
  if (data.length !== size) throw new Error("a file does not match its size");
  verify(entry, crc32.buf(data));
  return data;
}

/** yauzl checks an entry's size, but not its checksum. */
async function* streamed(zip: ZipFile, entry: Entry): AsyncIterable<Buffer> {
  let checksum = 0;
  for await (const chunk of (await zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
    checksum = crc32.buf(chunk, checksum);
    yield chunk;
  }
  verify(entry, checksum);
}

function verify(entry: Entry, checksum: number): void {
  if (checksum >>> 0 !== entry.crc32) throw new Error("a file does not match its checksum");
}

/** yauzl's own reader waits for another thread three times for each member. */
class Reader extends yauzl.RandomAccessReader {
  constructor(private readonly packed: Packed) {
    super();
  }

  override _readStreamForRange(start: number, end: number): Readable {
    return Readable.from(chunksOf(this.packed, { start, end }), { objectMode: false });
  }

  override read(into: Buffer, at: number, length: number, start: number, done: (error: Error | null) => void): void {
    try {
      field(this.packed, start, length).copy(into, at);
    } catch (thrown) {
      done(thrown as Error);
      return;
    }
    done(null);
  }
}
