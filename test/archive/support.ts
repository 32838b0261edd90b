import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { type Files, scratch } from "../support/git.js";

/** A .tar.gz file with one top folder. A path that ends in a slash is an empty folder. */
export function tarball(files: Files, top = "top"): Buffer {
  const folder = scratch();
  for (const [path, content] of Object.entries(files)) {
    const full = join(folder, top, path);
    fs.mkdirSync(path.endsWith("/") ? full : dirname(full), { recursive: true });
    if (!path.endsWith("/")) fs.writeFileSync(full, content as string);
  }
  return execFileSync("tar", ["-czf", "-", "-C", folder, top]);
}

export const digest = (data: Buffer, algorithm = "sha256") => createHash(algorithm).update(data).digest("hex");
export const sri = (data: Buffer, algorithm = "sha512") =>
  `${algorithm}-${createHash(algorithm).update(data).digest("base64")}`;

/** Serves `pages` on the loopback interface until the test ends. An object is sent as JSON. */
export async function serve() {
  const pages: Record<string, Buffer | string | object> = {};
  const requests: { path: string; headers: IncomingHttpHeaders }[] = [];
  const server = createServer(({ url: path = "", headers }, response) => {
    requests.push({ path, headers });
    const page = pages[path];
    if (page === undefined) response.writeHead(404).end();
    else if (typeof page === "string" || Buffer.isBuffer(page)) response.end(page);
    else response.setHeader("content-type", "application/json").end(JSON.stringify(page));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, pages, requests };
}
