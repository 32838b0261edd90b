import { isUint8Array } from "node:util/types";
import { type Bytes, fromBuffer } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";

/** A `Uint8Array`, such as a `Buffer`, or a string with one character (0 to 255) for each byte. */
export type BytesInput = Uint8Array | Bytes;

/** Checks bytes that come from a caller of the library. `name` says which argument they are. */
export function bytesOf(input: BytesInput, name: string): Bytes {
  if (isUint8Array(input)) return fromBuffer(input);
  if (typeof input === "string" && !/[\u0100-\uffff]/.test(input)) return input;
  const fault =
    typeof input === "string" ? "has a character above U+00FF, so it is text and not bytes" : "is not bytes";
  throw new PatchqError("usage", `${name} ${fault}`, { hint: "pass a Uint8Array, such as Buffer.from(text)" });
}
