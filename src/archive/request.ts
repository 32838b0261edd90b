import { once } from "node:events";
import { unescape as decode } from "node:querystring";
import type { Readable } from "node:stream";
import { checkServerIdentity } from "node:tls";
import got, { type BeforeRequestHook, type Options, type PlainResponse } from "got";
import { LIMITS } from "../base/limits.js";
import { callContext } from "../system/call-context.js";
import { isPassingStatus, silenceSeconds } from "../system/patience.js";
import { trustedCertificates } from "./certificates.js";
import { type Login, netrcLogin } from "./netrc.js";
import { proxyAgent } from "./proxy.js";
import type { Asking } from "./route.js";

export interface Body {
  stream: Readable;
  total?: number;
  /** After redirects. */
  url?: string;
  type?: string;
}

export interface Fault extends Error {
  code?: string;
  status?: number;
  /** Set if the server says that it may answer later: the milliseconds to wait, or 0. */
  pause?: number;
}

/** Starts a download over HTTP, with the proxy, certificates and logins that curl would use. */
export async function request(first: URL, given: Asking): Promise<Body> {
  if (!/^https?:$/.test(first.protocol)) throw new Error(`${first.protocol} URLs are not fetched`);
  const seconds = silenceSeconds();
  const ca = trustedCertificates(given.route?.certificates);
  // A request that waits for a proxy's tunnel has no socket yet, so a socket's time limit would not end it.
  const ended = new AbortController();
  const prepareHop: BeforeRequestHook = async (options) => {
    const url = options.url as URL;
    watch.refresh();
    options.headers.authorization = authorizationFor(url, first, given.authorization);
    if (!options.headers.authorization) delete options.headers.authorization;
    const agent = (await proxyAgent(url, given.route, { ca, seconds, signal: ended.signal })) ?? false;
    // The proxy agents do not pass on a host that is an IP address, so the certificate would be checked for another name.
    options.https.checkServerIdentity = (_, certificate) =>
      checkServerIdentity(url.hostname.replace(/^\[|\]$/g, ""), certificate);
    options.agent = { http: agent, https: agent } as Options["agent"];
  };
  const stream = got.stream(Object.assign(new URL(first), { username: "", password: "" }), {
    headers: { "user-agent": "patchq", accept: given.accept ?? "*/*", "accept-encoding": "identity" },
    // Servers put a Content-Encoding on .tar.gz files, and undoing it would change the checksum.
    decompress: false,
    maxRedirects: LIMITS.redirects,
    // The caller tries again, since it must also start its file again.
    retry: { limit: 0 },
    throwHttpErrors: false,
    https: { certificateAuthority: ca },
    hooks: { beforeRequest: [prepareHop] },
    signal: callContext().signal,
  });
  const silence = Object.assign(new Error(`nothing came for ${seconds} s`), { code: "ETIMEDOUT" });
  const watch = setTimeout(() => stream.destroy(silence), seconds * 1000);
  stream.on("downloadProgress", () => watch.refresh());
  // The reader gets an error from the stream's state. This keeps one that comes earlier from ending the process.
  stream.on("error", () => undefined);
  stream.once("close", () => {
    clearTimeout(watch);
    ended.abort();
  });
  const [{ statusCode, statusMessage, headers, url }] = (await once(stream, "response")) as [PlainResponse];
  if (statusCode === 200) {
    const length = headers["content-length"];
    return { stream, total: length === undefined ? undefined : Number(length), url, type: headers["content-type"] };
  }
  stream.destroy();
  const pause = isPassingStatus(statusCode) ? pauseAskedFor(headers["retry-after"]) : undefined;
  throw Object.assign(new Error(`the answer was ${statusCode} ${statusMessage}`), { pause, status: statusCode });
}

/** What the user gave is for the server that the user named. Another gets only its own entry of `.netrc`. */
function authorizationFor(url: URL, first: URL, given: string | undefined): string | undefined {
  const isNamed = url.origin === first.origin;
  if (isNamed && given) return given;
  const { username, password } = isNamed && !url.username ? first : url;
  const inUrl = username || password ? { login: decode(username), password: decode(password) } : undefined;
  const isDowngraded = first.protocol === "https:" && url.protocol === "http:";
  const stored = password || isDowngraded ? undefined : netrcLogin(url.hostname, inUrl?.login, isNamed);
  return basic(stored ?? inUrl);
}

function basic(user: Login | undefined): string | undefined {
  return user && `Basic ${Buffer.from(`${user.login}:${user.password}`).toString("base64")}`;
}

/** `Retry-After` is a number of seconds or a date. */
function pauseAskedFor(header = ""): number {
  return /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now() || 0;
}
