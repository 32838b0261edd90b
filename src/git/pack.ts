// Writes objects into a pack, as gitformat-pack(5) describes it. `git fast-import` hashes each byte four times and looks
// for deltas between unrelated files, and so takes several times as long.
import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import { endianness } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createDeflate, deflateSync } from "node:zlib";
import crc32 from "crc-32";
import { required } from "../base/collections.js";
import { objectHash } from "../base/version.js";
import { ifExists, listFolder, move, remove } from "../system/files.js";
import { BATCH_BYTES, PackFile } from "./pack-file.js";
import { git } from "./run.js";
import { putUncompressed } from "./uncompressed.js";

const HEADER_BYTES = 12;
/** The most that an object's type and size take. */
const OBJECT_HEADER_BYTES = 10;
const TYPES = { commit: 1, tree: 2, blob: 3 };
/** A larger blob is never whole in memory. */
const LARGE_BYTES = 8 << 20;
/** Compressing takes longer than all else, so it starts only once a repository's packs have this size together. */
const PLAIN_BYTES = 64 << 20;
/** A smaller file takes as long to compress as one of 2 KiB, and saves next to nothing. */
const TINY_BYTES = 256;
/** So much of a larger file is compressed as a trial. */
const SAMPLE_BYTES = 1 << 16;
/** An index has a second table for offsets from here on. */
const FAR = 2 ** 31;

interface Entry {
  offset: number;
  crc: number;
}

/** One new pack of a repository. Git sees nothing of it until `finish`. Always call `close`. */
export class PackWriter {
  private readonly entries = new Map<string, Entry>();

  /** `known` are the ids that the repository has, which are left out. `earlier` is the size of its packs. */
  private constructor(
    private readonly draft: string,
    private readonly file: PackFile,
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
    return new PackWriter(draft, await PackFile.open(draft, HEADER_BYTES), known, earlier);
  }

  /** Stores an object, and gives its id. */
  add(type: keyof typeof TYPES, data: Buffer): string {
    const id = objectHash(type, data.length).update(data).digest("hex");
    if (this.has(id)) return id;
    const compressed = this.isWorthCompressing(data.length, data)
      ? deflateSync(data, { level: 1, chunkSize: data.length + 1024 })
      : undefined;
    const offset = this.file.size;
    const bytes = this.file.add((compressed ?? data).length + (data.length >> 10) + 32, (into, start) => {
      const at = putHeader(into, start, type, data.length);
      return compressed ? at + compressed.copy(into, at) : putUncompressed(into, at, data);
    });
    this.entries.set(id, { offset, crc: crc32.buf(bytes) });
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
    const deflate = createDeflate({ level: this.isWorthCompressing(size, start) ? 1 : 0, chunkSize: BATCH_BYTES });
    const offset = this.file.size;
    let crc = crc32.buf(this.file.add(OBJECT_HEADER_BYTES, (into, at) => putHeader(into, at, "blob", size)));
    await pipeline(parts, deflate, async (chunks: AsyncIterable<Buffer>) => {
      for await (const chunk of chunks)
        crc = crc32.buf(
          this.file.add(chunk.length, (into, at) => at + chunk.copy(into, at)),
          crc,
        );
    });
    const id = hash.digest("hex");
    if (this.has(id)) await this.file.cut(offset);
    else this.entries.set(id, { offset, crc });
    return id;
  }

  async finish(): Promise<void> {
    if (this.entries.size === 0) return;
    const checksum = await this.file.seal(Buffer.concat([Buffer.from("PACK"), words([2, this.entries.size])]));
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
    await this.file.close();
    for (const path of [this.draft, `${this.draft}.idx`]) remove(path);
  }

  private has(id: string): boolean {
    return this.entries.has(id) || this.known.has(id);
  }

  private isWorthCompressing(size: number, start: Buffer): boolean {
    return size >= TINY_BYTES && this.earlier + this.file.size + size > PLAIN_BYTES && mayShrink(start);
  }
}

/** Version 2 of the index. */
export function packIndex(entries: ReadonlyMap<string, Entry>, packChecksum: Buffer): Buffer {
  const names = [...entries.keys()].sort();
  const sorted = names.map((id) => required(entries.get(id)));
  const ids = Buffer.from(names.join(""), "hex");
  let count = 0;
  const upToByte = Array.from({ length: 256 }, (_, byte) => {
    while (ids[count * 20] === byte) count++;
    return count;
  });
  const far: number[] = [];
  const offsets = sorted.map(({ offset }) => (offset < FAR ? offset : FAR + far.push(offset) - 1));
  const body = Buffer.concat([
    words([0xff744f63, 2, ...upToByte]),
    ids,
    words(sorted.map(({ crc }) => crc)),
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

/** Writes the type and the size, in groups of seven bits, and gives their end. */
function putHeader(into: Buffer, start: number, type: keyof typeof TYPES, size: number): number {
  let at = start;
  let byte = (TYPES[type] << 4) | (size % 16);
  for (let rest = Math.floor(size / 16); rest > 0; rest = Math.floor(rest / 128)) {
    into[at++] = byte | 128;
    byte = rest % 128;
  }
  into[at] = byte;
  return at + 1;
}

/** The low 32 bits of each number, most significant byte first. */
function words(numbers: readonly number[]): Buffer {
  const buffer = Buffer.from(new Uint32Array(numbers).buffer);
  return endianness() === "LE" ? buffer.swap32() : buffer;
}
