// Reads what `git ls-files -z`, `git ls-tree -z` and `git diff --name-only -z` print.
import type { Bytes } from "../base/bytes.js";

/** A row that says something of a path, such as its mode and id. */
export interface Row {
  fields: string[];
  path: Bytes;
}

export function pathsIn(output: Bytes): Bytes[] {
  return output.split("\0").filter(Boolean);
}

export function rowsIn(output: Bytes): Row[] {
  return pathsIn(output).map((row) => {
    const tab = row.indexOf("\t");
    return { fields: row.slice(0, tab).split(" ").filter(Boolean), path: row.slice(tab + 1) };
  });
}
