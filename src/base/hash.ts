import { createHash } from "node:crypto";
import { slicesOf } from "./bytes.js";

/** A short name for a list of strings, different for any other list. */
export function hashOf(...parts: readonly string[]): string {
  const hash = createHash("sha256");
  for (const part of parts) {
    hash.update(`${part.length}:`);
    for (const slice of slicesOf(part)) hash.update(slice);
  }
  return hash.digest("hex").slice(0, 32);
}
