// The text of a reference, and the file of the project's own build in which it stands.

import { type Bytes, fromText } from "../../base/bytes.js";
import { countWhile, getOrCreate, required } from "../../base/collections.js";
import { lineStarts } from "../../base/lines.js";
import { PLACEHOLDER } from "../schema.js";

export type ReferenceValues = Partial<Record<string, string>>;

/** Starts a comment in CMake, make, Starlark, a shell or C. */
export const COMMENT_SIGN = /(?<![^ \t])(?:#(?![ \t]{0,80}define\b)|\/\/)/;

export function placeholdersOf(text: string): string[] {
  return [...text.matchAll(PLACEHOLDER)].map(([, name]) => required(name));
}

export function filled(text: string, values: ReferenceValues): string {
  return text.replace(PLACEHOLDER, (whole, name) => values[name] ?? whole);
}

/** Text as a pattern over bytes. A line may end in either way. */
export function literal(text: string): string {
  return fromText(text)
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
    .replaceAll("\n", "\\r?\\n");
}

/** Says where an offset is in a file. Each line is searched once, however many matches it has. */
export class Places {
  private readonly starts: Int32Array;
  private readonly comments = new Map<number, number>();

  constructor(private readonly data: Bytes) {
    this.starts = lineStarts(data);
  }

  /** From 1. */
  lineAt(offset: number): number {
    return countWhile(this.starts, (start) => start <= offset);
  }

  isInComment(offset: number): boolean {
    const line = this.lineAt(offset);
    const start = required(this.starts[line - 1]);
    const column = getOrCreate(this.comments, line, () =>
      this.data.slice(start, this.starts[line]).search(COMMENT_SIGN),
    );
    return column >= 0 && start + column < offset;
  }
}
