// patchq names every file by its SHA-1 id. A host may use SHA-256, so its ids are translated where they are read.
import { objectHash } from "../base/version.js";
import { batchParser } from "../git/batch.js";
import type { Host } from "./host.js";

/**
 * Replaces each SHA-256 id with the SHA-1 id of the same content. An object that the repository lacks, such as a
 * submodule's commit, keeps its id.
 */
export async function translateIds<K>(host: Host, ...maps: Map<K, string>[]): Promise<void> {
  const foreign = new Set(maps.flatMap((map) => [...map.values()].filter((id) => id.length !== 40)));
  if (foreign.size === 0) return;
  const translated = new Map<string | undefined, string>();
  const onStdout = batchParser(({ id, type, size }) => {
    const hash = objectHash(type, size);
    return { write: (part) => hash.update(part), end: () => translated.set(id, hash.digest("hex")) };
  });
  await host.git(["cat-file", "--batch", "--buffer"], { input: `${[...foreign].join("\n")}\n`, onStdout });
  for (const map of maps) for (const [key, id] of map) map.set(key, translated.get(id) ?? id);
}
