import { spawn } from "node:child_process";
import fs from "node:fs";
import http from "node:http";
import net, { type AddressInfo } from "node:net";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { World } from "../support/world.js";

export interface Behaviour {
  /** Serves plain files, as a web server without git does. */
  dumb?: boolean;
  /** The `user:password` that every request needs. */
  login?: string;
  /** The Authorization header that every request needs. */
  header?: string;
  /** The statuses that the next requests for objects get, one each. */
  failures?: number[];
  /** What becomes of an answer that holds a pack. */
  pack?: "cut" | Promise<void>;
}

/** Serves a world's upstream over HTTP on this machine until the test ends, and points the manifest there. */
export async function serve(world: World, behaviour: Behaviour = {}) {
  const packs: Buffer[] = [];
  const answers: Buffer[] = [];
  const wants: string[] = [];
  const server = http.createServer(async (request, response) => {
    const { pathname, search } = new URL(request.url ?? "", "http://localhost");
    const path = pathname.replace("/lib.git", "");
    if (behaviour.login && request.headers.authorization !== `Basic ${btoa(behaviour.login)}`) {
      return response.writeHead(401, { "WWW-Authenticate": 'Basic realm="git"' }).end();
    }
    if (behaviour.header && request.headersDistinct.authorization?.join() !== behaviour.header)
      return response.writeHead(403).end();
    const asked = Buffer.concat(await request.toArray());
    if (asked.includes("want ")) {
      wants.push(asked.toString());
      const status = behaviour.failures?.shift();
      if (status) return response.writeHead(status).end();
    }
    if (behaviour.dumb) {
      const file = join(world.upstream.path, path);
      return fs.existsSync(file) ? response.end(fs.readFileSync(file)) : response.writeHead(404).end();
    }
    const env = {
      ...process.env,
      GIT_HTTP_EXPORT_ALL: "1",
      PATH_TRANSLATED: world.upstream.path + path,
      QUERY_STRING: search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers["content-type"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
      GIT_PROTOCOL: request.headers["git-protocol"] as string | undefined,
    };
    const backend = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
    backend.stdin.on("error", () => undefined).end(asked);
    const answer = Buffer.concat(await backend.stdout.toArray());
    const gap = answer.indexOf("\r\n\r\n");
    response.setHeader("Content-Type", /Content-Type: (.*)/.exec(answer.toString("latin1", 0, gap))?.[1] ?? "");
    const body = answer.subarray(gap + 4);
    answers.push(body);
    if (!body.includes("PACK")) return response.end(body);
    packs.push(body);
    if (behaviour.pack === "cut")
      return response.write(body.subarray(0, body.indexOf("PACK") + 40), () => response.destroy());
    await behaviour.pack;
    return response.end(body);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/lib.git`;
  world.replace("manifests/lib.yaml", `file://${world.upstream.path}`, url);
  return { url, packs, answers, wants };
}

/** Takes connections on this machine until the test ends, and never answers. */
export async function serveSilence() {
  const sockets: net.Socket[] = [];
  /** The connections that were opened after another had been given up. */
  const retries: net.Socket[] = [];
  const server = net.createServer((socket) => {
    if (sockets.some(({ closed }) => closed)) retries.push(socket);
    sockets.push(socket.on("error", () => undefined).resume());
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, sockets, retries };
}
