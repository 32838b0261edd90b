// Takes some patches out of a queue, by swapping them with the earlier patches that are left behind.
import type { Bytes } from "../base/bytes.js";
import { foldersAbove } from "../base/paths.js";
import { type FileChange, type FileVersion, isText, linesOf } from "../base/version.js";
import { mergedText, mergeLines } from "../merge/three-way.js";
import { pathsOf } from "./files.js";

export interface QueuedChanges {
  file: string;
  changes: readonly FileChange[];
}

/** A patch that was not chosen, and a later one that cannot go before it. */
export interface Dependency {
  file: string;
  neededBy: string;
}

/**
 * The chosen patches and all that they depend on, in their order, as changes to the tree under the whole queue. A patch
 * depends on an earlier one if their lines overlap or touch, or if it needs the file as that one made or removed it.
 */
export function extractPatches<T extends QueuedChanges>(
  queue: readonly T[],
  chosen: ReadonlySet<string>,
): { patches: T[]; dependencies: Dependency[] } {
  let patches: T[] = [];
  const dependencies: Dependency[] = [];
  for (const earlier of queue.toReversed()) {
    const passed = chosen.has(earlier.file) ? undefined : moveBefore(earlier, patches);
    if (passed && "neededBy" in passed) dependencies.unshift(passed);
    patches = Array.isArray(passed) ? passed : [earlier, ...patches];
  }
  return { patches, dependencies };
}

/** The later patches as they are without the earlier one. */
function moveBefore<T extends QueuedChanges>(earlier: T, later: readonly T[]): T[] | Dependency {
  const moved: T[] = [];
  let { changes } = earlier;
  for (const patch of later) {
    const swapped = commute(changes, patch.changes);
    if (!swapped) return { file: earlier.file, neededBy: patch.file };
    moved.push({ ...patch, changes: swapped[0] });
    changes = swapped[1];
  }
  return moved;
}

/** Two patches in the other order, with the same result. Nothing if the second depends on the first. */
function commute(
  first: readonly FileChange[],
  second: readonly FileChange[],
): [FileChange[], FileChange[]] | undefined {
  const unmet = new Map(first.map((change) => [change.path, change]));
  const [newFirst, newSecond]: [FileChange[], FileChange[]] = [[], []];
  const paths = new Set(pathsOf(first));
  const folders = new Set([...paths].flatMap(foldersAbove));
  const isInTheWay = (path: Bytes): boolean =>
    folders.has(path) || [path, ...foldersAbove(path)].some((name) => paths.has(name));
  for (const change of second) {
    const { path, oldPath } = change;
    if ((oldPath !== undefined || !change.before) && isInTheWay(path)) return undefined;
    const earlier = unmet.get(oldPath ?? path);
    if (!earlier) {
      newFirst.push(change);
      continue;
    }
    const middle = withoutFirst(earlier.before, change.before, change.after);
    if (!middle || (earlier.oldPath !== undefined && oldPath !== undefined)) return undefined;
    unmet.delete(earlier.path);
    newFirst.push({ path: earlier.oldPath ?? path, oldPath, before: earlier.before, after: middle });
    newSecond.push({ path, oldPath: earlier.oldPath, before: middle, after: change.after });
  }
  return [newFirst, [...newSecond, ...unmet.values()]];
}

/** Of three states of a file in a row, the first with only the second change. */
function withoutFirst(start?: FileVersion, middle?: FileVersion, end?: FileVersion): FileVersion | undefined {
  if (!start || !middle || !end) return undefined;
  const changedOnce = <T>(a: T, b: T, c: T): T | undefined => (b === c ? a : a === b ? c : undefined);
  const mode = changedOnce(start.mode, middle.mode, end.mode);
  if (!mode || [middle, end].some((version) => version.mode.slice(0, 3) !== start.mode.slice(0, 3))) return undefined;
  const data = changedOnce(start.data, middle.data, end.data);
  if (data !== undefined) return { mode, data };
  if (![start, middle, end].every(isText)) return undefined;
  const regions = mergeLines(linesOf(middle), linesOf(start), linesOf(end));
  // Lines that both sides changed alike are those where the second patch takes back the first.
  if (regions.some(({ kind }) => kind === "conflict" || kind === "both")) return undefined;
  return { mode, data: mergedText(regions, linesOf(start)) };
}
