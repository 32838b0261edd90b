// Writes blobs into a pack, as gitformat-pack(5) describes it. `git fast-import` hashes each byte four times and looks
// for deltas between unrelated files, and so takes several times as long.
import { createHash, type Hash, randomUUID } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createDeflate, deflateSync } from "node:zlib";
import crc32 from "crc-32";
import { required } from "../base/collections.js";
import { objectHeader } from "../base/version.js";
import { listFolder, move, remove } from "../system/files.js";
import { git } from "./run.js";

const HEADER_BYTES = 12;
const BLOB = 3;
/** A larger blob is never whole in memory. */
const LARGE_BYTES = 8 << 20;
/** An index has a second table for offsets from here on. */
const FAR = 2 ** 31;

interface Entry {
  offset: number;
  crc: number;
}

/** One new pack of a repository. Git sees nothing of it until `finish`. Always call `close`. */
export class PackWriter {
  private readonly entries = new Map<string, Entry>();
  private readonly folder: string;
  /** A name that `git gc` clears away. */
  private readonly draft: string;
  private file?: number;
  private size = HEADER_BYTES;

  /** `known` are the ids that the repository has. They are left out. */
  private constructor(
    gitDir: string,
    private readonly known: ReadonlySet<string>,
  ) {
    this.folder = join(gitDir, "objects", "pack");
    this.draft = join(this.folder, `tmp_pack_${randomUUID()}`);
    fs.mkdirSync(this.folder, { recursive: true });
    this.file = fs.openSync(this.draft, "wx+", 0o444);
  }

  static async open(gitDir: string): Promise<PackWriter> {
    const isEmpty = listFolder(join(gitDir, "objects", "pack")).length === 0;
    const args = ["cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)"];
    return new PackWriter(gitDir, new Set(isEmpty ? [] : (await git(args, { gitDir })).split("\n")));
  }

  /** Stores a blob, and gives its id. */
  async add(size: number, content: AsyncIterable<Buffer>): Promise<string> {
    const hash = createHash("sha1").update(objectHeader("blob", size));
    const entry = { offset: this.size, crc: 0 };
    const write = (bytes: Buffer): void => {
      entry.crc = crc32.buf(bytes, entry.crc);
      this.append(bytes);
    };
    const held: Buffer[] = [];
    if (size > LARGE_BYTES) {
      write(entryHeader(size));
      await pipeline(hashed(content, hash, size), createDeflate({ level: 1, chunkSize: 1 << 18 }), async (chunks) => {
        for await (const chunk of chunks) write(chunk);
      });
    } else {
      for await (const chunk of hashed(content, hash, size)) held.push(chunk);
    }
    const id = hash.digest("hex");
    if (this.entries.has(id) || this.known.has(id)) {
      // A large one is written by now, and the next blob overwrites it.
      this.size = entry.offset;
      return id;
    }
    if (size <= LARGE_BYTES) write(Buffer.concat([entryHeader(size), deflated(Buffer.concat(held))]));
    this.entries.set(id, entry);
    return id;
  }

  async finish(): Promise<void> {
    if (this.entries.size === 0) return;
    const file = required(this.file);
    fs.ftruncateSync(file, this.size);
    fs.writeSync(file, Buffer.concat([Buffer.from("PACK"), words([2, this.entries.size])]), 0, HEADER_BYTES, 0);
    const hash = createHash("sha1");
    for await (const chunk of fs.createReadStream(this.draft, { highWaterMark: 1 << 20 })) hash.update(chunk);
    const checksum = hash.digest();
    this.append(checksum);
    fs.fsyncSync(file);
    this.closeFile();
    fs.writeFileSync(`${this.draft}.idx`, packIndex(this.entries, checksum), { mode: 0o444, flush: true });
    const name = join(this.folder, `pack-${checksum.toString("hex")}`);
    // For git a pack exists once its index does, so the index goes last. Windows cannot replace a read-only file.
    for (const [draft, path] of [
      [this.draft, `${name}.pack`],
      [`${this.draft}.idx`, `${name}.idx`],
    ] as const) {
      remove(path);
      move(draft, path);
    }
  }

  close(): void {
    this.closeFile();
    for (const path of [this.draft, `${this.draft}.idx`]) remove(path);
  }

  private closeFile(): void {
    if (this.file !== undefined) fs.closeSync(this.file);
    this.file = undefined;
  }

  private append(bytes: Buffer): void {
    for (let at = 0; at < bytes.length; )
      at += fs.writeSync(required(this.file), bytes, at, bytes.length - at, this.size + at);
    this.size += bytes.length;
  }
}

/** Version 2 of the index. */
export function packIndex(entries: ReadonlyMap<string, Entry>, packChecksum: Buffer): Buffer {
  const sorted = [...entries].sort(([a], [b]) => (a < b ? -1 : 1));
  const ids = Buffer.from(sorted.map(([id]) => id).join(""), "hex");
  let count = 0;
  const upToByte = Array.from({ length: 256 }, (_, byte) => {
    while (ids[count * 20] === byte) count++;
    return count;
  });
  const far: number[] = [];
  const offsets = sorted.map(([, { offset }]) => (offset < FAR ? offset : FAR + far.push(offset) - 1));
  const body = Buffer.concat([
    words([0xff744f63, 2, ...upToByte]),
    ids,
    words(sorted.map(([, { crc }]) => crc)),
    words(offsets),
    words(far.flatMap((offset) => [Math.floor(offset / 2 ** 32), offset])),
    packChecksum,
  ]);
  return Buffer.concat([body, createHash("sha1").update(body).digest()]);
}

async function* hashed(content: AsyncIterable<Buffer>, hash: Hash, size: number): AsyncIterable<Buffer> {
  let seen = 0;
  for await (const chunk of content) {
    hash.update(chunk);
    seen += chunk.length;
    yield chunk;
  }
  if (seen !== size) throw new Error(`a blob of ${size} bytes has ${seen}`);
}

/** Files that are not text, such as images, are mostly compressed already, and are the slowest to try. */
function deflated(data: Buffer): Buffer {
  return deflateSync(data, { level: data.subarray(0, 8000).includes(0) ? 0 : 1, chunkSize: data.length + 1024 });
}

/** The type and the size, in groups of seven bits. */
function entryHeader(size: number): Buffer {
  const bytes = [(BLOB << 4) | (size % 16)];
  for (let rest = Math.floor(size / 16); rest > 0; rest = Math.floor(rest / 128)) bytes.push(rest % 128);
  return Buffer.from(bytes.map((byte, index) => (index < bytes.length - 1 ? byte | 128 : byte)));
}

/** The low 32 bits of each number, most significant byte first. */
function words(numbers: readonly number[]): Buffer {
  const buffer = Buffer.allocUnsafe(numbers.length * 4);
  for (const [index, number] of numbers.entries()) buffer.writeUInt32BE(number >>> 0, index * 4);
  return buffer;
}
