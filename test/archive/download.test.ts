import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener, type Server } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { type AddressInfo, connect, createServer as createSocketServer } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { afterEach, expect, test, vi } from "vitest";
import { download } from "../../src/archive/download.js";
import { parseNetrc } from "../../src/archive/netrc.js";
import { proxyFor } from "../../src/archive/proxy.js";
import { npmSettings } from "../../src/upstream/registries/npm-settings.js";
import { serveSilence } from "../safety/server.js";
import { start } from "../safety/support.js";
import { scratch } from "../support/git.js";
import { lacks } from "../support/programs.js";
import { World } from "../support/world.js";

const BODY = gzipSync("release\n".repeat(100));
const SHA256 = createHash("sha256").update(BODY).digest("hex");
const servers: Server[] = [];

async function serve(listener: RequestListener, tls?: { key: Buffer; cert: Buffer }) {
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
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
  ["a redirect loop", (_, response) => response.writeHead(301, { location: "/" }).end(), /^fetch-failed.*redirect/i],
  [
    "a redirect to a file",
    (_, response) => response.writeHead(301, { location: pathToFileURL(join(scratch(), "x")).href }).end(),
    /^fetch-failed.*file:/,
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

test.each([
  ["http", "http", "GET "],
  ["https", "http", "CONNECT "],
  ["http", "socks5", "\x05"],
])("the built command asks for an %s address through a proxy that speaks %s", async (scheme, kind, opening) => {
  const { host } = await serve((_, response) => response.end());
  const heard: string[] = [];
  const proxy = createSocketServer((socket) =>
    socket.once("data", (data) => {
      heard.push(data.toString("latin1", 0, opening.length));
      socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    }),
  );
  await new Promise<void>((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  const env = { [`${scheme}_proxy`]: `${kind}://127.0.0.1:${(proxy.address() as AddressInfo).port}` };
  await start(new World(), ["init", "lib", `${scheme}://${host}/lib.tar.gz`], env).ended;
  proxy.close();
  expect(heard).toContain(opening);
});

test("tries again after a busy server or a broken connection, and not after a refusal", async () => {
  const answers: RequestListener[] = [
    (_, response) => response.writeHead(503, { "retry-after": "1" }).end(),
    (_, response) => response.writeHead(200, { "content-length": BODY.length }).write("x", () => response.destroy()),
    (_, response) => response.end(BODY),
    (_, response) => response.writeHead(404).end(),
    (_, response) => response.writeHead(429, { "retry-after": "3600" }).end(),
    (_, response) => response.end(BODY),
  ];
  const { host } = await serve((request, response) => answers.shift()?.(request, response));
  await expectBody(`http://${host}/a`);
  expect(await failure(`http://${host}/a`)).toMatch(/404/);
  expect(await failure(`http://${host}/a`)).toMatch(/429/);
  expect(answers).toHaveLength(1);
});

test("gives up on a silent server, a stalled body and a silent proxy", async () => {
  vi.stubEnv("PATCHQ_TIMEOUT", "1");
  const silent = await serveSilence();
  const stalled = await serve((_, response) => response.write("x"));
  for (const message of await Promise.all([silent, stalled].map(({ host }) => failure(`http://${host}/a`))))
    expect(message).toMatch(/^fetch-failed.* 1 s/);
  for (const scheme of ["http", "socks5"]) {
    const proxy = await serveSilence();
    vi.stubEnv("https_proxy", `${scheme}://${proxy.host}`);
    expect(await failure(`https://${stalled.host}/a`)).toMatch(/^fetch-failed.* 1 s/);
    // An open connection would keep the process alive.
    await vi.waitFor(() => expect(proxy.sockets.map((socket) => socket.closed)).toEqual([true]), 20_000);
  }
});

test("takes a login from .netrc, and gives the default one only to the named server", async () => {
  const seen: (string | undefined)[] = [];
  const listen = (location?: string) =>
    serve((request, response) => {
      seen.push(request.headers.authorization && atob(request.headers.authorization.slice(6)));
      if (location) response.writeHead(302, { location }).end();
      else response.end(BODY);
    });
  const mirror = await listen();
  const { host } = await listen(`http://${mirror.host}/b`);
  const netrc = join(scratch(), "netrc");
  vi.stubEnv("NETRC", netrc);
  writeFileSync(netrc, "machine 127.0.0.1 login me password one\nmachine 127.0.0.1 login you password two\n");
  for (const user of ["", "you@", "you:own@", "other@"]) await expectBody(`http://${user}${mirror.host}/a`);
  expect(seen.splice(0)).toEqual(["me:one", "you:two", "you:own", "other:"]);
  writeFileSync(netrc, "machine other.example login a password b\ndefault login any password three\n");
  await expectBody(`http://${host}/a`);
  expect(seen).toEqual(["any:three", undefined]);
});

test("reads .netrc as people write it", () => {
  const lines = [
    "\uFEFF# machine no",
    "machine A.example",
    '\tlogin me account x password "a \\"b\\" c"',
    "macdef init",
    "machine no",
    "",
    "default login you password #1 # note",
  ];
  for (const newline of ["\n", "\r\n"]) {
    expect(parseNetrc(lines.join(newline))).toEqual([
      { machine: "a.example", login: "me", password: 'a "b" c' },
      { login: "you", password: "#1" },
    ]);
  }
});

test.each<[NodeJS.ProcessEnv, string | undefined]>([
  [{ https_proxy: "proxy.example:3128" }, "http://proxy.example:3128/"],
  [{ https_proxy: "me:pw@proxy.example" }, "http://me:pw@proxy.example:1080/"],
  [{ https_proxy: "http://proxy.example:80/" }, "http://proxy.example/"],
  [{ https_proxy: "lower:1", HTTPS_PROXY: "upper:1", all_proxy: "all:1" }, "http://lower:1/"],
  [{ ALL_PROXY: "socks5h://all" }, "socks5h://all:1080"],
  [{ http_proxy: "plain:1" }, undefined],
])("the proxy for %j is %s", (env, expected) => {
  expect(proxyFor(new URL("https://example.com/a"), env)?.href).toBe(expected);
});

test.each([
  ["example.com", "www.example.com", true],
  ["example.com", "nonexample.com", false],
  ["other.org, .Example.com.", "example.com", true],
  ["*.example.com", "a.b.example.com", true],
  ["*", "example.com", true],
  ["example.com:8443", "example.com:8443", true],
  ["example.com:8443", "example.com", false],
  ["192.0.2.0/24", "192.0.2.7", true],
  ["192.0.2.0/30,2.7,192.0.2.0/99", "192.0.2.7", false],
  ["::1", "[::1]", true],
  ["2001:db8::/32", "[2001:db8::5]", true],
])("no_proxy=%s covers %s: %s", (no_proxy, host, expected) => {
  expect(proxyFor(new URL(`https://${host}/`), { https_proxy: "proxy:1", no_proxy }) === undefined).toBe(expected);
});

test.skipIf(lacks("openssl"))(
  "trusts the certificates that curl's variables or npm's settings name, through a tunnel too",
  async () => {
    const folder = scratch();
    const [key, cert] = [join(folder, "key"), join(folder, "0123abcd.0")];
    const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
    execFileSync(
      "openssl",
      ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert, ...subject],
      {
        stdio: "pipe",
      },
    );
    const tls = { key: readFileSync(key), cert: readFileSync(cert) };
    const { server, host } = await serve((_, response) => response.end(BODY), tls);
    expect(await failure(`https://${host}/a`), "the tests' own guard").toMatch(/proxy setting is not a valid URL/);
    vi.stubEnv("HTTPS_PROXY", undefined);
    expect(await failure(`https://${host}/a`)).toMatch(/^fetch-failed.*certificate/);
    writeFileSync(join(folder, ".npmrc"), `cafile=${cert}\n`);
    const { route } = await npmSettings("lib", folder);
    const { sha256 } = await download(`https://${host}/a`, join(folder, "a"), { limit: BODY.length, route });
    expect(sha256).toBe(SHA256);
    for (const [name, value] of Object.entries({ CURL_CA_BUNDLE: cert, SSL_CERT_DIR: folder, SSL_CERT_FILE: cert })) {
      vi.unstubAllEnvs().stubEnv("HTTPS_PROXY", undefined).stubEnv(name, value);
      await expectBody(`https://${host}/a`);
    }
    const proxy = await serve((_, response) => response.end());
    const tunnels: unknown[] = [];
    proxy.server.on("connect", (request, socket) => {
      tunnels.push(request.url);
      const onward = connect((server.address() as AddressInfo).port, "127.0.0.1");
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      for (const end of [socket, onward]) end.on("error", () => undefined);
      socket.pipe(onward).pipe(socket);
    });
    vi.stubEnv("https_proxy", proxy.host);
    await expectBody(`https://${host}/a`);
    expect(tunnels).toEqual([host]);
    vi.stubEnv("SSL_CERT_FILE", `${cert}.gone`);
    expect(await failure(`https://${host}/a`)).toMatch(/^fetch-failed.*SSL_CERT_FILE/);
  },
);
