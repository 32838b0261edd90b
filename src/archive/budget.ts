import { PatchqError } from "../base/error.js";
import { formatSize, LIMITS } from "../base/limits.js";

/** How much one archive may unpack to. Each check takes a running total, and throws once that is too much. */
export class Budget {
  private readonly mostBytes: number;

  /** With the fixed limit alone, a few kilobytes could keep the decoder and git busy for ten minutes. */
  constructor(packedBytes: number) {
    const inProportion = Math.max(packedBytes * LIMITS.archiveRatio, LIMITS.archiveRatioFreeBytes);
    this.mostBytes = Math.min(inProportion, LIMITS.archiveUnpackedBytes);
  }

  checkBytes(unpacked: number): void {
    if (unpacked <= this.mostBytes) return;
    const size = formatSize(this.mostBytes);
    if (this.mostBytes === LIMITS.archiveUnpackedBytes) throw tooLarge(size);
    const hint = "if that is what it should hold, name an uncompressed .tar file of it instead";
    throw tooLarge(`${size}, which is ${LIMITS.archiveRatio} times its own size or more`, hint);
  }

  checkEntries(entries: number): void {
    if (entries > LIMITS.archiveEntries) throw tooLarge(`${LIMITS.archiveEntries} entries`);
  }

  checkNames(bytes: number): void {
    if (bytes > LIMITS.archiveNameBytes) throw tooLarge(`${formatSize(LIMITS.archiveNameBytes)} of names`);
  }
}

function tooLarge(limit: string, hint?: string): PatchqError {
  return new PatchqError("too-large", `it unpacks to more than ${limit}.`, { hint });
}
