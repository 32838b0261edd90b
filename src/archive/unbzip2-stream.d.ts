declare module "@openpgp/unbzip2-stream" {
  import type { ReadableStream } from "node:stream/web";

  export default function decode(input: ReadableStream<Uint8Array>): ReadableStream<Uint8Array>;
}
