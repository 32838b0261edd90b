import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import { git } from "../../support/git.js";
import { World } from "../../support/world.js";

/** Serves byte strings by path until the test ends, and notes what was asked for. */
export async function serve(files: Record<string, string>) {
  const asked: string[] = [];
  const server = createServer(({ url = "" }, response) => {
    asked.push(url);
    response.writeHead(url in files ? 200 : 404).end(Buffer.from(files[url] ?? "", "latin1"));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, asked };
}

/** A teammate's fresh clone of the host, with an empty cache. */
export function cloneOf(world: World) {
  const other = new World().useHash(world.hash);
  other.host("remote", "add", "origin", world.root);
  other.host("pull", "-q", "origin", "main");
  return other;
}

export const pull = (world: World) => git(world.root, ["pull", "-q", "--no-recurse-submodules", "origin", "main"]);

export const statusOf = async (world: World) => (await world.json(0, "status")).trees[0];

/** A diff of one line of a numbered file, with the paths exactly as given. */
export const plainDiff = (from: string, to: string, line: number, text: string) =>
  `--- ${from}\n+++ ${to}\n@@ -${line - 1},3 +${line - 1},3 @@\n line ${line - 1}\n-line ${line}\n+${text}\n line ${line + 1}\n`;

export const addingDiff = (path: string) => `--- /dev/null\n+++ ${path}\n@@ -0,0 +1 @@\n+new\n`;
