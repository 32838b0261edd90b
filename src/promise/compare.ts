import type { Bytes } from "../base/bytes.js";
import { groupBy } from "../base/collections.js";
import { type FileChange, sameVersion } from "../base/version.js";
import { editedRegions } from "../replay/decisions.js";
import { combine, inverse, renamesOf } from "../replay/files.js";
import type { Decision } from "../replay/model.js";
import { Ledger } from "./ledger.js";
import { Leeway } from "./leeway.js";
import type { Breach, Result } from "./model.js";

export interface Comparison {
  /** Two results on one upstream. */
  old: Result;
  now: Result;
  /** The changes that are to make the difference, each as it was written. With none, the results must be equal. */
  asked?: Result;
  decided?: readonly Decision[];
}

/**
 * Where `now` is not `old` with exactly the asked changes. A file is compared byte for byte, unless a change was written
 * on another version of it or a person decided a part of it. Then its lines and their neighbours are counted.
 */
export function breachesOf({ old, now, asked = [], decided }: Comparison): Breach[] {
  const leeway = new Leeway(decided);
  // A change follows a file to its new name, so the renamed files are judged together.
  const renamed = asked.length > 0 || decided?.length ? renamedIn([...old, ...now, ...asked]) : new Set();
  const byFile = (changes: readonly FileChange[]): Map<Bytes, FileChange[]> =>
    groupBy(withoutRenames(changes), ({ path }) => (renamed.has(path) ? "" : path));
  const [made, wanted] = [byFile(combine([inverse(combine(old)), ...now])), byFile(asked.flat())];
  return [...new Set([...made.keys(), ...wanted.keys()])].flatMap((key) =>
    breachesIn(made.get(key) ?? [], wanted.get(key) ?? [], leeway),
  );
}

function breachesIn(made: FileChange[], wanted: FileChange[], leeway: Leeway): Breach[] {
  const [own, steps] = [groupBy(made, ({ path }) => path), groupBy(wanted, ({ path }) => path)];
  const paths = [...new Set([...own.keys(), ...steps.keys()])];
  const inexact = paths.filter((path) => !isExactly(own.get(path) ?? [], steps.get(path) ?? []));
  const [path] = inexact;
  if (path === undefined) return [];
  const ledger = new Ledger(leeway.within(paths));
  for (const change of made) ledger.add(change);
  for (const change of wanted) ledger.subtract(change);
  const lines = ledger.openLines().map((line) => ({ path, line, isExtra: ledger.net(line) > 0 }));
  if (lines.length > 0) return lines;
  const isKnown = wanted.length === 0 || (paths.length === 1 && isChain(made, wanted));
  const isMisplaced = ledger.hasOpenPairs() || (isKnown && !paths.some((one) => leeway.hasAny(one)));
  return isMisplaced ? inexact.map((one) => ({ path: one })) : [];
}

function isExactly(made: FileChange[], steps: FileChange[]): boolean {
  const [first, last] = [steps[0], steps.at(-1)];
  if (!first || !last) return made.length === 0;
  return isChain(made, steps) && sameVersion(last.after, made[0] ? made[0].after : first.before);
}

/** Whether the first step was written on the old file, and each later one on the result of the step before it. */
function isChain([made]: FileChange[], steps: FileChange[]): boolean {
  return steps.every(({ before }, index) =>
    sameVersion(before, index > 0 ? steps[index - 1]?.after : (made ?? steps[0])?.before),
  );
}

/** The lines that a patch added or removed, and no longer does. Another patch, or upstream, has made that change. */
export function shortfallOf(old: readonly FileChange[], now: readonly FileChange[]): Decision[] {
  const kept = new Map(now.map((change) => [change.path, change]));
  return old.flatMap((change) => {
    const other = kept.get(change.path);
    if (other && sameVersion(change.before, other.before) && sameVersion(change.after, other.after)) return [];
    const [was, is] = [Ledger.of([change]), Ledger.of(other ? [other] : [])];
    const lines = [...was.lines].flatMap(([line, net]) => (is.net(line) / net < 1 ? [line] : []));
    // Lines that a patch only moves leave every count as it was.
    const all = other ? lines : [...lines, ...editedRegions([change]).flatMap((region) => region.lines ?? [])];
    return all.length > 0 ? { path: change.path, lines: all } : [];
  });
}

export function renamedIn(patches: Result): Set<Bytes> {
  return new Set(patches.flatMap((changes) => [...renamesOf(changes)].flat()));
}

export function withoutRenames(changes: readonly FileChange[]): FileChange[] {
  return changes.flatMap(({ path, oldPath, before, after }): FileChange[] =>
    oldPath === undefined
      ? [{ path, before, after }]
      : [
          { path: oldPath, before },
          { path, after },
        ],
  );
}
