declare module "@openpgp/unbzip2-stream" {
  export default function unbzip2(
    input: ReadableStream<Uint8Array>,
  ): import("node:stream/web").ReadableStream<Uint8Array>;
}
