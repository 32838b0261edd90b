import { createHash } from "node:crypto";
import fs from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { allInOrder, nextTurn } from "../base/turn.js";

export const BATCH_BYTES = 1 << 20;

/**
 * A file that is filled in batches. Copying a batch to the system takes a fifth of the time that making it does, so
 * another thread does that while the next is made. Always call `close`.
 */
export class PackFile {
  private batch: Buffer = Buffer.allocUnsafe(BATCH_BYTES);
  private used = 0;
  /** Missing while the other thread writes it. */
  private spare?: Buffer = Buffer.allocUnsafe(BATCH_BYTES);
  private writing: Promise<void> = Promise.resolve();

  /** `start` is where the batch will stand in the file. */
  private constructor(
    private readonly file: FileHandle,
    private start: number,
  ) {}

  /** Leaves room for a header. */
  static async open(path: string, headerBytes: number): Promise<PackFile> {
    return new PackFile(await open(path, "wx+", 0o444), headerBytes);
  }

  get size(): number {
    return this.start + this.used;
  }

  /** Adds what `put` writes, which is at most `most` bytes. It returns their end. The result is valid until the next call. */
  add(most: number, put: (into: Buffer, start: number) => number): Buffer {
    if (this.used + most > this.batch.length) this.handOver();
    if (most > this.batch.length) this.batch = Buffer.allocUnsafe(most);
    const from = this.used;
    this.used = put(this.batch, from);
    return this.batch.subarray(from, this.used);
  }

  /** Takes back what was added since the file had this size. */
  async cut(size: number): Promise<void> {
    await this.drain();
    await this.file.truncate(size);
    this.start = size;
  }

  /** Writes the header, and at the end the SHA-1 of all that is before it, which it returns. Then waits for the disk. */
  async seal(header: Buffer): Promise<Buffer> {
    await this.drain();
    this.write(header, 0);
    // The header has the number of objects, so the file is hashed only now, while the disk takes it.
    const [, checksum] = await allInOrder([this.file.sync(), this.checksum()]);
    this.write(checksum, this.size);
    fs.fsyncSync(this.file.fd);
    return checksum;
  }

  close(): Promise<void> {
    return this.writing.catch(() => undefined).then(() => this.file.close());
  }

  /** If the other thread is still busy, this one writes, so that no more than two batches are in memory. */
  private handOver(): void {
    const { batch, spare, start } = this;
    const bytes = batch.subarray(0, this.used);
    this.start = this.size;
    this.used = 0;
    if (!spare) {
      this.write(bytes, start);
      return;
    }
    this.batch = spare;
    this.spare = undefined;
    this.writing = this.file.write(bytes, 0, bytes.length, start).then(({ bytesWritten }) => {
      this.write(bytes.subarray(bytesWritten), start + bytesWritten);
      this.spare = batch;
    });
    // After a failure there is no spare, so `writing` stays, and `drain` throws.
    this.writing.catch(() => undefined);
  }

  private async drain(): Promise<void> {
    await this.writing;
    this.handOver();
    await this.writing;
  }

  private write(bytes: Buffer, start: number): void {
    for (let at = 0; at < bytes.length; ) at += fs.writeSync(this.file.fd, bytes, at, bytes.length - at, start + at);
  }

  private async checksum(): Promise<Buffer> {
    const hash = createHash("sha1");
    for (let at = 0; ; await nextTurn()) {
      const length = fs.readSync(this.file.fd, this.batch, 0, BATCH_BYTES, at);
      if (length === 0) return hash.digest();
      hash.update(this.batch.subarray(0, length));
      at += length;
    }
  }
}
