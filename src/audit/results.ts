import type { Bytes } from "../base/bytes.js";
import type { FileChange, FileVersion } from "../base/version.js";
import { sameVersion } from "../base/version.js";
import { combine, writesOf } from "../replay/files.js";

/** The files that two series of changes, made to the same tree, leave different. */
export function differingPaths(a: readonly (readonly FileChange[])[], b: readonly (readonly FileChange[])[]): Bytes[] {
  const results = (series: typeof a): Map<Bytes, FileVersion | undefined> =>
    new Map(writesOf(combine(series)).map(({ path, version }) => [path, version]));
  const [left, right] = [results(a), results(b)];
  return [...new Set([...left.keys(), ...right.keys()])].filter(
    (path) => left.has(path) !== right.has(path) || !sameVersion(left.get(path), right.get(path)),
  );
}
