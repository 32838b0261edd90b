import { createHash } from "node:crypto";
import { type Bytes, toBuffer } from "../base/bytes.js";

export function digestOf(algorithm: string, data: Bytes): string {
  return createHash(algorithm).update(toBuffer(data)).digest("hex");
}
