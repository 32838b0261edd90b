import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { afterEach, expect, test, vi } from "vitest";
import { download } from "../../src/archive/download.js";
import { scratch } from "../support/git.js";

const BODY = gzipSync("release\n".repeat(100));
const SHA256 = createHash("sha256").update(BODY).digest("hex");
const servers: Server[] = [];

async function serve(listener: RequestListener) {
  const server = createServer(listener);
  servers.push(server);
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  return { server, host: `127.0.0.1:${(server.address() as AddressInfo).port}` };
}

afterEach(() => {
  vi.unstubAllEnvs();
  for (const server of servers.splice(0)) server.close().closeAllConnections();
});

async function expectBody(source: string) {
  const into = join(scratch(), "out");
  expect(await download(source, into, { limit: BODY.length })).toEqual({ sha256: SHA256 });
  expect(readFileSync(into)).toEqual(BODY);
}

async function failure(source: string, limit = 1000) {
  const into = join(scratch(), "out");
  const error = await download(source, into, { limit }).catch((thrown) => thrown);
  expect(existsSync(into)).toBe(false);
  return `${error.code}: ${error.message}`;
}

test("copies a path and a file: URL", async () => {
  const path = join(scratch(), "a b.tar.gz");
  writeFileSync(path, BODY);
  await expectBody(path);
  await expectBody(pathToFileURL(path).href);
  expect(await failure(path, 5)).toMatch(/^too-large/);
  expect(await failure(`${path}.gone`)).toMatch(/^fetch-failed.*no such file/);
});

test("keeps a Content-Encoding, and reports progress", async () => {
  const { host } = await serve((_, response) => response.setHeader("content-encoding", "gzip").end(BODY));
  await expectBody(`http://${host}/a.tar.gz`);
  const onProgress = vi.fn();
  await download(`http://${host}/`, join(scratch(), "out"), { limit: 1000, onProgress });
  expect(onProgress).toHaveBeenLastCalledWith(BODY.length, BODY.length);
});

test("follows redirects, and shows credentials only to the named server", async () => {
  const seen: (string | undefined)[] = [];
  const mirror = await serve((request, response) => {
    seen.push(request.headers.authorization);
    response.end(BODY);
  });
  const { host } = await serve((request, response) => {
    seen.push(request.headers.authorization);
    response.writeHead(302, { location: `http://${request.url === "/a" ? `${host}/b` : mirror.host}` }).end();
  });
  await expectBody(`http://me:p%40ss@${host}/a`);
  const basic = `Basic ${btoa("me:p@ss")}`;
  expect(seen).toEqual([basic, basic, undefined]);
});

test.each<[string, RequestListener, RegExp]>([
  ["an error status", (_, response) => response.writeHead(404).end(), /^fetch-failed.*404 Not Found/],
  ["a redirect loop", (_, response) => response.writeHead(301, { location: "/" }).end(), /^fetch-failed.*redirects/],
  [
    "a redirect to a file",
    (_, response) => response.writeHead(301, { location: pathToFileURL(join(scratch(), "x")).href }).end(),
    /^fetch-failed.*file: URLs/,
  ],
  [
    "a body cut short",
    (_, response) => response.writeHead(200, { "content-length": 900 }).write("x", () => response.destroy()),
    /^fetch-failed.*before the whole file/,
  ],
  [
    "chunks cut short",
    (_, response) => response.write("x", () => response.destroy()),
    /^fetch-failed.*before the whole file/,
  ],
  ["a stated size", (_, response) => response.writeHead(200, { "content-length": 1001 }).write("x"), /^too-large/],
  ["an endless body", (_, response) => response.write("x".repeat(1001)), /^too-large/],
])("refuses %s without showing secrets", async (_, listener, expected) => {
  const { host } = await serve(listener);
  const message = await failure(`http://me:a secret@${host}/a?token=secret`);
  expect(message).toMatch(expected);
  expect(message).not.toContain("secret");
});

test("hides a password that spoils the URL", async () => {
  const { host } = await serve((_, response) => response.end());
  expect(await failure(`http://me:secret/word@${host}/a`)).toMatch(/^fetch-failed: Cannot fetch http:\/\/127/);
});

test("goes through HTTP_PROXY unless NO_PROXY names the host", async () => {
  const asked: unknown[] = [];
  const { host } = await serve((_, response) => response.end(BODY));
  const proxy = await serve((request, response) => {
    asked.push([request.url, request.headers["proxy-authorization"]]);
    response.end(BODY);
  });
  vi.stubEnv("HTTP_PROXY", `http://me:pw@${proxy.host}`);
  await expectBody(`http://${host}/a`);
  vi.stubEnv("NO_PROXY", "127.0.0.1");
  await expectBody(`http://${host}/b`);
  expect(asked).toEqual([[`http://${host}/a`, `Basic ${btoa("me:pw")}`]]);
});

test("asks HTTPS_PROXY for a tunnel, and reports its refusal", async () => {
  const { host } = await serve((_, response) => response.end());
  const proxy = await serve((_, response) => response.end());
  const tunnels: unknown[] = [];
  proxy.server.on("connect", (request, socket) => {
    tunnels.push(request.url);
    socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
  });
  vi.stubEnv("HTTPS_PROXY", `http://${proxy.host}`);
  expect(await failure(`https://${host}/a`)).toMatch(/^fetch-failed.*407/);
  expect(tunnels).toEqual([host]);
});
