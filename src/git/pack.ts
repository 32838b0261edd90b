// Writes objects into a pack, as gitformat-pack(5) describes it. `git fast-import` hashes each byte four times and looks
// for deltas between unrelated files, and so takes several times as long.
import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createDeflate, deflateSync, type ZlibOptions } from "node:zlib";
import crc32 from "crc-32";
import { allInOrder } from "../base/turn.js";
import { objectHash } from "../base/version.js";
import { ifExists, listFolder, move, remove } from "../system/files.js";
import { git } from "./run.js";

const HEADER_BYTES = 12;
const TYPES = { commit: 1, tree: 2, blob: 3 };
/** A larger blob is never whole in memory. */
const LARGE_BYTES = 8 << 20;
/** Compressing takes longer than all else, so it starts only once a repository's packs have this size together. */
const PLAIN_BYTES = 64 << 20;
/** A smaller file takes as long to compress as one of 2 KiB, and saves next to nothing. */
const TINY_BYTES = 256;
/** With nothing to compress, zlib's tables can be the smallest, which saves clearing them for each file. */
const PLAIN = { level: 0, memLevel: 1, windowBits: 9 };
/** So much of a larger file is compressed as a trial. */
const SAMPLE_BYTES = 1 << 16;
const BATCH_BYTES = 1 << 20;
/** An index has a second table for offsets from here on. */
const FAR = 2 ** 31;

interface Entry {
  offset: number;
  crc: number;
}

/** One new pack of a repository. Git sees nothing of it until `finish`. Wait for each call, and always call `close`. */
export class PackWriter {
  private readonly entries = new Map<string, Entry>();
  private size = HEADER_BYTES;
  /** The bytes from `written` to `size`. */
  private batch: Buffer[] = [];
  private written = HEADER_BYTES;
  private writing: Promise<void> = Promise.resolve();

  /** `known` are the ids that the repository has, which are left out. `earlier` is the size of its packs. */
  private constructor(
    private readonly draft: string,
    private readonly file: FileHandle,
    private readonly known: ReadonlySet<string>,
    private readonly earlier: number,
  ) {}

  static async open(gitDir: string): Promise<PackWriter> {
    const folder = join(gitDir, "objects", "pack");
    const sizes = listFolder(folder).map((name) => ifExists(() => fs.statSync(join(folder, name)).size) ?? 0);
    const args = ["cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)"];
    const known = new Set(sizes.length === 0 ? [] : (await git(args, { gitDir })).split("\n"));
    const earlier = sizes.reduce((sum, size) => sum + size, 0);
    // A name that `git gc` clears away.
    const draft = join(folder, `tmp_pack_${randomUUID()}`);
    fs.mkdirSync(folder, { recursive: true });
    return new PackWriter(draft, await open(draft, "wx+", 0o444), known, earlier);
  }

  /** Stores an object, and gives its id. */
  async add(type: keyof typeof TYPES, data: Buffer): Promise<string> {
    const id = objectHash(type, data.length).update(data).digest("hex");
    if (this.has(id)) return id;
    const entry = { offset: this.size, crc: 0 };
    this.entries.set(id, entry);
    this.append(entry, entryHeader(type, data.length));
    this.append(entry, deflateSync(data, { ...this.compression(data.length, data), chunkSize: data.length + 1024 }));
    if (this.size - this.written >= BATCH_BYTES) await this.writeBatch();
    return id;
  }

  /** The same for a blob that comes in parts. */
  async addStream(size: number, content: AsyncIterable<Buffer>): Promise<string> {
    const source = content[Symbol.asyncIterator]();
    const held: Buffer[] = [];
    for (let length = 0; length <= LARGE_BYTES; ) {
      const { done, value } = await source.next();
      if (done) return this.add("blob", Buffer.concat(held));
      held.push(value);
      length += value.length;
    }
    const start = Buffer.concat(held);
    const hash = objectHash("blob", size);
    async function* parts(): AsyncIterable<Buffer> {
      let seen = 0;
      for (let part: Buffer | undefined = start; part; part = (await source.next()).value) {
        hash.update(part);
        seen += part.length;
        yield part;
      }
      if (seen !== size) throw new Error(`a blob of ${size} bytes has ${seen}`);
    }
    const deflate = createDeflate({ level: this.compression(size, start).level, chunkSize: BATCH_BYTES });
    const entry = { offset: this.size, crc: 0 };
    this.append(entry, entryHeader("blob", size));
    await pipeline(parts, deflate, async (chunks) => {
      for await (const chunk of chunks) {
        this.append(entry, chunk);
        await this.writeBatch();
      }
    });
    const id = hash.digest("hex");
    // It is written by now, and the next object overwrites it.
    if (this.has(id)) this.size = this.written = entry.offset;
    else this.entries.set(id, entry);
    return id;
  }

  async finish(): Promise<void> {
    if (this.entries.size === 0) return;
    await this.writeBatch();
    await this.writing;
    await this.file.truncate(this.size);
    await this.write([Buffer.from("PACK"), words([2, this.entries.size])], 0);
    const [checksum] = await allInOrder([this.checksum(), this.file.sync()]);
    await this.write([checksum], this.size);
    await this.file.sync();
    await this.file.close();
    fs.writeFileSync(`${this.draft}.idx`, packIndex(this.entries, checksum), { mode: 0o444, flush: true });
    const name = join(this.draft, "..", `pack-${checksum.toString("hex")}`);
    // For git a pack exists once its index does, so the index goes last. Windows cannot replace a read-only file.
    for (const [draft, path] of [
      [this.draft, `${name}.pack`],
      [`${this.draft}.idx`, `${name}.idx`],
    ] as const) {
      remove(path);
      move(draft, path);
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.writing]);
    await this.file.close();
    for (const path of [this.draft, `${this.draft}.idx`]) remove(path);
  }

  private has(id: string): boolean {
    return this.entries.has(id) || this.known.has(id);
  }

  private compression(size: number, start: Buffer): ZlibOptions {
    const isWorthIt = size >= TINY_BYTES && this.earlier + this.size + size > PLAIN_BYTES;
    return isWorthIt && mayShrink(start) ? { level: 1 } : PLAIN;
  }

  private append(entry: Entry, bytes: Buffer): void {
    entry.crc = crc32.buf(bytes, entry.crc);
    this.batch.push(bytes);
    this.size += bytes.length;
  }

  /** Waits only for the batch before it, so that another thread writes one while the next is made. */
  private async writeBatch(): Promise<void> {
    await this.writing;
    if (this.batch.length === 0) return;
    this.writing = this.write(this.batch, this.written);
    // The next call throws it.
    this.writing.catch(() => undefined);
    [this.batch, this.written] = [[], this.size];
  }

  /** A write stops short where the disk is full, and only the next one says so. */
  private async write(parts: Buffer[], position: number): Promise<void> {
    const { bytesWritten } = await this.file.writev(parts, position);
    if (bytesWritten < parts.reduce((sum, { length }) => sum + length, 0))
      await this.write([Buffer.concat(parts).subarray(bytesWritten)], position + bytesWritten);
  }

  /** The pack starts with the number of its objects, so it cannot be hashed while it is written. */
  private async checksum(): Promise<Buffer> {
    const hash = createHash("sha1");
    const block = Buffer.allocUnsafe(BATCH_BYTES);
    for (let at = 0; ; ) {
      const { bytesRead } = await this.file.read(block, 0, block.length, at);
      if (bytesRead === 0) return hash.digest();
      hash.update(block.subarray(0, bytesRead));
      at += bytesRead;
    }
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

/** Files that are not text, such as images, are mostly compressed already, and are the slowest to try. */
function mayShrink(data: Buffer): boolean {
  if (data.length < 8 * SAMPLE_BYTES) return !data.subarray(0, 8000).includes(0);
  return deflateSync(data.subarray(-SAMPLE_BYTES), { level: 1 }).length < SAMPLE_BYTES * 0.9;
}

/** The type and the size, in groups of seven bits. */
function entryHeader(type: keyof typeof TYPES, size: number): Buffer {
  const bytes = [(TYPES[type] << 4) | (size % 16)];
  for (let rest = Math.floor(size / 16); rest > 0; rest = Math.floor(rest / 128)) bytes.push(rest % 128);
  return Buffer.from(bytes.map((byte, index) => (index < bytes.length - 1 ? byte | 128 : byte)));
}

/** The low 32 bits of each number, most significant byte first. */
function words(numbers: readonly number[]): Buffer {
  const buffer = Buffer.allocUnsafe(numbers.length * 4);
  for (const [index, number] of numbers.entries()) buffer.writeUInt32BE(number >>> 0, index * 4);
  return buffer;
}
