import type { Bytes } from "../base/bytes.js";
import { getOrCreate } from "../base/collections.js";
import type { Decision } from "../replay/model.js";

/** The lines that may differ from a promise, by file. */
export class Leeway {
  private readonly wholeFiles = new Set<Bytes>();
  private readonly lines = new Map<Bytes, Set<Bytes>>();

  constructor(decisions: readonly Decision[] = []) {
    for (const { path, lines } of decisions) {
      if (!lines) this.wholeFiles.add(path);
      for (const line of lines ?? []) getOrCreate(this.lines, path, () => new Set()).add(line);
    }
  }

  hasAny(path: Bytes): boolean {
    return this.wholeFiles.has(path) || this.lines.has(path);
  }

  /** Tells whether a line may differ in one of these files. */
  within(paths: readonly Bytes[]): (line: Bytes) => boolean {
    if (paths.some((path) => this.wholeFiles.has(path))) return () => true;
    const sets = paths.flatMap((path) => this.lines.get(path) ?? []);
    return (line) => sets.some((lines) => lines.has(line));
  }
}
