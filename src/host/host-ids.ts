// patchq names every file by its SHA-1 id. A host may use SHA-256, so its ids are translated where they are read.
import type { Hash } from "node:crypto";
import { objectHash } from "../base/version.js";
import { git } from "../git/run.js";

/**
 * Replaces each SHA-256 id of the repository at `cwd` with the SHA-1 id of the same content. An object that the
 * repository lacks, such as a submodule's commit, keeps its id.
 */
export async function translateIds<K>(cwd: string, ...maps: Map<K, string>[]): Promise<void> {
  const foreign = new Set(maps.flatMap((map) => [...map.values()].filter((id) => id.length !== 40)));
  if (foreign.size === 0) return;
  const translated = new Map<string, string>();
  let header = "";
  let body: { id: string; hash: Hash; left: number } | undefined;
  const onStdout = (chunk: Buffer): void => {
    for (let at = 0; at < chunk.length; ) {
      if (body && body.left > 0) {
        const part = chunk.subarray(at, at + body.left);
        body.hash.update(part);
        body.left -= part.length;
        at += part.length;
        continue;
      }
      const end = chunk.indexOf("\n", at);
      header += chunk.toString("latin1", at, end < 0 ? undefined : end);
      if (end < 0) return;
      // Each content is followed by a newline of its own.
      if (body) translated.set(body.id, body.hash.digest("hex"));
      const [id = "", type = "", size] = header.split(" ");
      body = size === undefined ? undefined : { id, hash: objectHash(type, Number(size)), left: Number(size) };
      [header, at] = ["", end + 1];
    }
  };
  await git(["cat-file", "--batch", "--buffer"], {
    cwd,
    asUser: true,
    input: `${[...foreign].join("\n")}\n`,
    onStdout,
  });
  for (const map of maps) for (const [key, id] of map) map.set(key, translated.get(id) ?? id);
}
