import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { open, rm } from "node:fs/promises";
import type { Agent, IncomingMessage } from "node:http";
import { isAbsolute } from "node:path";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import type { Algorithm, Checksums } from "../base/checksum.js";
import { PatchqError } from "../base/error.js";
import { formatSize, LIMITS } from "../base/limits.js";
import { redact } from "../base/text.js";
import { callContext } from "../system/call-context.js";

/** An http(s) or file: URL, or an absolute path. */
export interface Address {
  url: string;
  accept?: string;
  /** The Authorization header. It is not sent on to another server. */
  authorization?: string;
}

interface DownloadOptions extends Omit<Address, "url"> {
  /** In bytes. */
  limit: number;
  /** The checksums to compute besides sha256. */
  algorithms?: readonly Algorithm[];
  onProgress?: (received: number, total?: number) => void;
}

interface Body {
  stream: Readable;
  total?: number;
  /** After redirects. */
  url?: string;
  type?: string;
}

export interface Page {
  text: string;
  /** After redirects; links start from it. */
  url: string;
  type?: string;
}

const REDIRECTS = new Set([301, 302, 303, 307, 308]);

/** Copies an address into the file `into`, and gives its checksums. A failure leaves no such file. */
export async function download(source: string, into: string, options: DownloadOptions): Promise<Checksums> {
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
    await pipeline(hashed, createWriteStream(into, { fd: output }));
  } catch (cause) {
    await rm(into, { force: true });
    throw cause;
  }
  return Object.fromEntries(hashes.map(({ name, hash }) => [name, hash.digest("hex")]));
}

/** Reads a list of versions or files into memory. */
export async function downloadPage({ url, ...headers }: Address): Promise<Page> {
  let body: Body | undefined;
  const content = await text(
    chunksOf(url, { ...headers, limit: LIMITS.listingBytes }, (opened) => {
      body = opened;
    }),
  );
  return { text: content, url: body?.url ?? url, type: body?.type };
}

async function* chunksOf(
  source: string,
  options: DownloadOptions,
  onOpen?: (body: Body) => void,
): AsyncIterable<Buffer> {
  const shown = displayName(source);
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
    throw new PatchqError("fetch-failed", `Cannot fetch ${shown}: ${explain(cause)}.`);
  } finally {
    body?.stream.destroy();
  }
}

/** A password may hold a space, a quote or a slash, where `redact` alone would stop short of it. */
function displayName(source: string): string {
  if (isAbsolute(source)) return source;
  return redact(URL.canParse(source) ? new URL(source).href : source.replace(/:\/\/.*@/s, "://"));
}

function explain(cause: unknown): string {
  const { code, message } = cause as NodeJS.ErrnoException;
  if (code === "ECONNRESET") return "the connection closed before the whole file arrived";
  if (code === "ENOENT") return "there is no such file";
  if (code === "ERR_INVALID_URL") return "it, a redirect or the proxy setting is not a valid URL";
  return redact(message || (code ?? "the connection failed"));
}

async function openSource(source: string, options: DownloadOptions): Promise<Body> {
  if (isAbsolute(source)) return openFile(source);
  const url = new URL(source);
  return url.protocol === "file:" ? openFile(fileURLToPath(url)) : openUrl(url, options);
}

async function openFile(path: string): Promise<Body> {
  const file = await open(path);
  const stats = await file.stat();
  return { stream: file.createReadStream({ highWaterMark: 1 << 20 }), total: stats.isFile() ? stats.size : undefined };
}

async function openUrl(first: URL, { accept = "*/*", authorization }: DownloadOptions): Promise<Body> {
  let url = first;
  for (let hops = 0; hops <= LIMITS.redirects; hops++) {
    const response = await get(
      url,
      authorization && url.origin === first.origin ? { accept, authorization } : { accept },
    );
    const { statusCode = 0, statusMessage, headers } = response;
    const length = headers["content-length"];
    const total = length === undefined ? undefined : Number(length);
    if (statusCode === 200) return { stream: response, total, url: url.href, type: headers["content-type"] };
    response.destroy();
    if (!REDIRECTS.has(statusCode) || !headers.location) {
      throw new Error(`the answer was ${statusCode} ${statusMessage}`);
    }
    url = new URL(headers.location, url);
    // The user's credentials are for the server that the user named, and for no other.
    if (url.origin === first.origin && !url.username) {
      url.username = first.username;
      url.password = first.password;
    }
  }
  throw new Error(`it redirects more than ${LIMITS.redirects} times`);
}

/** Not `fetch`, which undoes a Content-Encoding: servers put one on .tar.gz files, and the hash would change. */
async function get(url: URL, given: Record<string, string>): Promise<IncomingMessage> {
  if (url.protocol !== "http:" && url.protocol !== "https:") throw new Error(`${url.protocol} URLs are not fetched`);
  const client = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  const agent = await proxyAgent(url);
  const headers = { "user-agent": "patchq", "accept-encoding": "identity", ...given };
  return new Promise((resolve, reject) => {
    let response: IncomingMessage | undefined;
    const request = client.get(
      url,
      { agent, headers, signal: callContext().signal, timeout: LIMITS.silenceSeconds * 1000 },
      (answer) => {
        response = answer;
        resolve(answer);
      },
    );
    request.on("error", reject);
    request.on("timeout", () =>
      (response ?? request).destroy(new Error(`nothing came for ${LIMITS.silenceSeconds} s`)),
    );
  });
}

async function proxyAgent(url: URL): Promise<Agent | false> {
  const proxy = (await import("proxy-from-env")).getProxyForUrl(url.href);
  if (!proxy) return false;
  if (!/^https?:/i.test(proxy)) throw new Error("the proxy setting must name an http or https proxy");
  return url.protocol === "https:"
    ? new (await import("https-proxy-agent")).HttpsProxyAgent(proxy)
    : new (await import("http-proxy-agent")).HttpProxyAgent(proxy);
}
