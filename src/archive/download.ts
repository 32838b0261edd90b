import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { open, rm } from "node:fs/promises";
import { isAbsolute } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { addressOf } from "../base/address.js";
import type { Algorithm, Checksums } from "../base/checksum.js";
import { PatchqError } from "../base/error.js";
import { formatSize, LIMITS } from "../base/limits.js";
import { redact } from "../base/text.js";
import { callContext } from "../system/call-context.js";
import { retrying, SILENCE_HINT } from "../system/patience.js";
import type { Body, Fault } from "./request.js";
import type { Asking } from "./route.js";

/** An http(s) or file: URL, or an absolute path. */
export interface Address extends Asking {
  url: string;
}

interface DownloadOptions extends Asking {
  /** In bytes. */
  limit: number;
  /** The checksums to compute besides sha256. */
  algorithms?: readonly Algorithm[];
  onProgress?: (received: number, total?: number) => void;
}

export interface PageAddress extends Address {
  mayBeMissing?: boolean;
}

export interface Page {
  text: string;
  /** After redirects; links start from it. */
  url: string;
  type?: string;
}

const CUT_SHORT = new Set(["ECONNRESET", "EPIPE", "ERR_STREAM_PREMATURE_CLOSE"]);

class DownloadFailure extends PatchqError {
  /** Set if the same request may succeed later. */
  readonly pause?: number;
  /** The server or folder has no such file. */
  readonly isMissing: boolean;

  constructor(shown: string, fault: Fault) {
    const details = fault.code === "ETIMEDOUT" ? { hint: SILENCE_HINT } : {};
    super("fetch-failed", `Cannot fetch ${shown}: ${explain(fault)}.`, details);
    this.isMissing = fault.status === 404 || fault.status === 410 || fault.code === "ENOENT";
    this.pause = fault.pause ?? (CUT_SHORT.has(fault.code ?? "") ? 0 : undefined);
  }
}

/** The server or the folder was reached, and has no such file. */
export function isNotFound(thrown: unknown): boolean {
  return thrown instanceof DownloadFailure && thrown.isMissing;
}

/** Copies an address into the file `into`, and gives its checksums. A failure leaves no such file. */
export function download(source: string, into: string, options: DownloadOptions): Promise<Checksums> {
  return retrying(() => downloadOnce(source, into, options), pauseAfter);
}

/** Reads a list of versions or files into memory. One that `mayBeMissing` is then empty. */
export function downloadPage({ url, mayBeMissing, ...headers }: PageAddress): Promise<Page> {
  return retrying(async () => {
    let body: Body | undefined;
    const content = await text(
      chunksOf(url, { ...headers, limit: LIMITS.listingBytes }, (opened) => {
        body = opened;
      }),
    ).catch((thrown) => {
      if (mayBeMissing && isNotFound(thrown)) return "";
      throw thrown;
    });
    return { text: content, url: body?.url ?? url, type: body?.type };
  }, pauseAfter);
}

async function downloadOnce(source: string, into: string, options: DownloadOptions): Promise<Checksums> {
  const hashes = [...new Set(["sha256", ...(options.algorithms ?? [])])].map((name) => ({
    name,
    hash: createHash(name),
  }));
  async function* hashed(): AsyncIterable<Buffer> {
    for await (const chunk of chunksOf(source, options)) {
      for (const { hash } of hashes) hash.update(chunk);
      yield chunk;
    }
  }

  const output = await open(into, "w");
  try {
    // With room for several chunks, the next is read and hashed while one is written.
    await pipeline(hashed, createWriteStream(into, { fd: output, highWaterMark: 8 << 20 }));
  } catch (cause) {
    await rm(into, { force: true });
    throw cause;
  }
  return Object.fromEntries(hashes.map(({ name, hash }) => [name, hash.digest("hex")]));
}

async function* chunksOf(
  source: string,
  options: DownloadOptions,
  onOpen?: (body: Body) => void,
): AsyncIterable<Buffer> {
  const shown = redact(addressOf(source));
  const checkSize = (size: number): void => {
    if (size > options.limit) throw new PatchqError("too-large", `${shown} is over ${formatSize(options.limit)}.`);
  };
  let body: Body | undefined;
  let received = 0;
  try {
    body = await openSource(source, options);
    onOpen?.(body);
    checkSize(body.total ?? 0);
    for await (const chunk of body.stream as AsyncIterable<Buffer>) {
      received += chunk.length;
      checkSize(received);
      options.onProgress?.(received, body.total);
      yield chunk;
    }
  } catch (cause) {
    callContext().signal?.throwIfAborted();
    if (cause instanceof PatchqError) throw cause;
    throw new DownloadFailure(shown, cause as Fault);
  } finally {
    body?.stream.destroy();
  }
}

function pauseAfter(thrown: unknown): number | undefined {
  return thrown instanceof DownloadFailure ? thrown.pause : undefined;
}

function explain({ code, message }: Fault): string {
  if (code && CUT_SHORT.has(code)) return "the connection closed before the whole file arrived";
  if (code === "ENOENT") return "there is no such file";
  if (code === "ERR_INVALID_URL") return "it, a redirect or the proxy setting is not a valid URL";
  return redact(message || (code ?? "the connection failed"));
}

async function openSource(source: string, options: DownloadOptions): Promise<Body> {
  if (isAbsolute(source)) return openFile(source);
  const url = new URL(source);
  if (url.protocol === "file:") return openFile(fileURLToPath(url));
  return (await import("./request.js")).request(url, options);
}

async function openFile(path: string): Promise<Body> {
  const file = await open(path);
  const stats = await file.stat();
  return { stream: file.createReadStream({ highWaterMark: 1 << 20 }), total: stats.isFile() ? stats.size : undefined };
}
