import type { Chunks } from "./packed.js";

/** Bytes that arrive in chunks, and are read once, from the start to the end. */
export class Tape {
  /** How many bytes have been read. */
  position = 0;
  private readonly source: AsyncIterator<Uint8Array>;
  private chunk: Buffer = Buffer.alloc(0);
  /** How many bytes have arrived. `chunk` holds the last of them. */
  private received = 0;

  /** `onReceived` learns the running total, and may throw to stop. */
  constructor(
    chunks: Chunks,
    private readonly onReceived: (bytes: number) => void,
  ) {
    this.source = chunks[Symbol.asyncIterator]();
  }

  /** The next bytes, if they have all arrived. They are not copied. */
  take(length: number): Buffer | undefined {
    return this.position + length <= this.received ? this.upTo(this.position + length) : undefined;
  }

  /** Gives fewer bytes at the end. */
  async read(length: number): Promise<Buffer> {
    const parts: Buffer[] = [];
    for (const end = this.position + length; this.position < end && (await this.hasMore()); )
      parts.push(this.upTo(end));
    return Buffer.concat(parts);
  }

  /** The next bytes, as they arrive. They must all be there. */
  async *stream(length: number): AsyncIterable<Buffer> {
    for (const end = this.position + length; this.position < end; ) {
      if (!(await this.hasMore())) throw new Error("a part of it is missing");
      yield this.upTo(end);
    }
  }

  async skipTo(position: number): Promise<void> {
    for await (const _ of this.stream(position - this.position));
  }

  async skipRest(): Promise<void> {
    while (await this.hasMore()) this.position = this.received;
  }

  async close(): Promise<void> {
    await this.source.return?.();
  }

  private upTo(end: number): Buffer {
    const start = this.received - this.chunk.length;
    const bytes = this.chunk.subarray(this.position - start, end - start);
    this.position += bytes.length;
    return bytes;
  }

  private async hasMore(): Promise<boolean> {
    while (this.position === this.received) {
      const { done, value } = await this.source.next();
      if (done) return false;
      this.chunk = Buffer.from(value.buffer, value.byteOffset, value.length);
      this.received += value.length;
      this.onReceived(this.received);
    }
    return true;
  }
}
