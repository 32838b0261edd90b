import type { Bytes } from "../base/bytes.js";
import { type ErrorCode, PatchqError } from "../base/error.js";
import { formatSize, LIMITS } from "../base/limits.js";
import { countLines, lineStarts } from "../base/lines.js";
import { BYTE_ORDER_MARK } from "./mail.js";
import type { Blemish } from "./model.js";

/** A position among the lines of a patch file. */
export class Reader {
  /** The current line, from 0. */
  at = 0;
  /** In the order of their lines. */
  readonly blemishes: Blemish[] = [];
  private readonly starts: Int32Array;
  private inflated = 0;

  constructor(
    private readonly text: Bytes,
    readonly file: string,
    readonly strip: number,
  ) {
    if (text.length > LIMITS.patchLines && countLines(text, 0, LIMITS.patchLines + 1) > LIMITS.patchLines)
      throw new PatchqError("too-large", `The patch has more than ${LIMITS.patchLines} lines.`, { file });
    this.starts = lineStarts(text).subarray(0, -1);
    if (!text.includes(BYTE_ORDER_MARK)) return;
    // Patches that were joined with `cat` may each start with a byte order mark.
    for (const [index, start] of this.starts.entries())
      if (text.startsWith(BYTE_ORDER_MARK, start)) this.starts[index] = start + BYTE_ORDER_MARK.length;
  }

  get length(): number {
    return this.starts.length;
  }

  offset(index = this.at): number {
    return this.starts[index] ?? this.text.length;
  }

  /** A line with its ending; empty past the end of the file. */
  raw(index = this.at): Bytes {
    const start = this.offset(index);
    return this.text.slice(start, this.text.indexOf("\n", start) + 1 || this.text.length);
  }

  /** Some lines as one text. Nothing if that holds a byte order mark, which `raw` may skip. */
  unmarked(start: number, end: number): Bytes | undefined {
    const text = this.text.slice(this.offset(start), this.offset(end));
    return text.includes(`\n${BYTE_ORDER_MARK}`) ? undefined : text;
  }

  /** A line without its LF or CRLF. */
  line(index = this.at): Bytes {
    const raw = this.raw(index);
    const end = raw.length - (raw.endsWith("\n") ? 1 : 0);
    return raw.slice(0, raw[end - 1] === "\r" ? end - 1 : end);
  }

  /** The first line from `index` on that holds more than white space, or else `length`. */
  skipBlank(index = this.at): number {
    let next = index;
    while (next < this.length && /^[ \t]*$/.test(this.line(next))) next++;
    return next;
  }

  /** Counts binary data against the limit, before it is inflated. */
  reserve(bytes: number): void {
    this.inflated += bytes;
    if (this.inflated <= LIMITS.inflatedBytes) return;
    throw this.fault(`The binary data inflates to more than ${formatSize(LIMITS.inflatedBytes)}.`, {
      code: "too-large",
    });
  }

  note(message: string, index = this.at, code: Blemish["code"] = "patch-blemish"): void {
    this.blemishes.push({ code, line: index + 1, message });
  }

  fault(message: string, where: { index?: number; hint?: string; code?: ErrorCode } = {}): PatchqError {
    const line = Math.min((where.index ?? this.at) + 1, Math.max(this.length, 1));
    const details = { file: this.file, line, ...(where.hint ? { hint: where.hint } : {}) };
    return new PatchqError(where.code ?? "patch-malformed", message, details);
  }
}
