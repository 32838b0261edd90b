declare module "seek-bzip" {
  class Stream {
    readByte(): number;
    seek(byte: number): void;
  }
  const Bunzip: {
    Stream: typeof Stream;
    /** Reads a stream's header where `input` stands, and then the block that starts at `bit`. */
    decodeBlock(input: Stream, bit: number, output: { writeByte(byte: number): void }): void;
  };
  export default Bunzip;
}
