import { type Bytes, toText } from "../base/bytes.js";
import type { FileChange } from "../base/version.js";

/** A result tree: what each patch of one variant does, in order, starting from upstream. */
export type Result = readonly (readonly FileChange[])[];

/** One way in which a result differs from what was promised. Without a line, lines are in another place. */
export interface Breach {
  path: Bytes;
  line?: Bytes;
  /** The result has the line too often. Otherwise it lacks it. */
  isExtra?: boolean;
}

export function inWords({ path, line, isExtra }: Breach, variant?: string): string {
  const where = `${variant ? `with the variant ${variant}, ` : ""}${toText(path)}`;
  if (line === undefined) return `${where} would have lines in another place`;
  return `${where} would ${isExtra ? "have" : "lack"} the line: ${toText(line.slice(0, 100)).trimEnd()}`;
}

export function pathsIn(breaches: readonly Breach[]): Bytes[] {
  return [...new Set(breaches.map(({ path }) => path))];
}
