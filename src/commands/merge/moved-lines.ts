// A split or a squash moves lines to another patch. The other side's edits to those lines go there too.
import type { Bytes } from "../../base/bytes.js";
import { type FileChange, type FileVersion, sameVersion } from "../../base/version.js";
import { mergeWholeFiles } from "../../merge/pick.js";
import { Ledger } from "../../promise/ledger.js";
import type { ListedPatch } from "../../queue/applied-queue.js";
import { writesOf } from "../../replay/files.js";

/** The patch of a queue that makes every change of a patch that is gone from it, in the same variants. */
export function squashedInto(old: ListedPatch, queue: readonly ListedPatch[]): ListedPatch | undefined {
  return queue.find((patch) => hasSameVariants(patch, old) && makesAll(patch, old));
}

/** Whether a patch makes every change of `old`, in whatever variants. */
export function makesAll(patch: ListedPatch, old: ListedPatch): boolean {
  const writes = writesOf(old.applied.changes);
  const isMade = ({ path, version }: (typeof writes)[number]): boolean => {
    const write = writeOf(patch, path);
    const isIn = (file: FileVersion | undefined): boolean => holds(old.under(path), file, version);
    return write !== undefined && isIn(write.version) && !isIn(patch.under(path));
  };
  return writes.length > 0 && writes.every(isMade);
}

/** Whether a new patch is a part of `old`. One that only shares a brace or a blank line with it is new work. */
export function isSplitFrom(patch: ListedPatch, old: ListedPatch, rest?: ListedPatch): boolean {
  return sharesFrom(patch, old, rest).some((share) => share >= 0.5);
}

/** Whether a new patch has no file in which it is more than a part of `old`. */
export function isMostlyFrom(patch: ListedPatch, old: ListedPatch, rest?: ListedPatch): boolean {
  const shares = sharesFrom(patch, old, rest).filter((share) => share >= 0.5);
  return shares.length > 0 && shares.length === patch.applied.changes.length;
}

/** For each file that has any, the share of a patch's lines that `old` had and that `rest`, which is left of it, lacks. */
export function sharesFrom(patch: ListedPatch, old: ListedPatch, rest?: ListedPatch): number[] {
  const ledgerOf = (one: ListedPatch | undefined, path: Bytes): Ledger =>
    Ledger.of(one?.applied.changes.filter((change) => change.path === path) ?? []);
  const paths = new Set(old.applied.changes.map(({ path }) => path));
  return patch.applied.changes.flatMap(({ path }) => {
    if (!paths.has(path)) return [];
    const [made, was, is] = [ledgerOf(patch, path), ledgerOf(old, path), ledgerOf(rest, path)];
    const moved = [...made.lines].filter(([line, net]) => (was.net(line) - is.net(line)) * net > 0);
    return moved.length > 0 ? moved.length / made.lines.size : [];
  });
}

/** Whether a file has the change from `before` to `after` already. */
export function holds(before?: FileVersion, file?: FileVersion, after?: FileVersion): boolean {
  const merged = mergeWholeFiles(before, file, after);
  return merged !== undefined && sameVersion(merged.value, file);
}

/** The first of the later patches after which an edit merges, if it does not merge after its own. */
export function splitInto(edit: FileChange, own: ListedPatch, later: readonly ListedPatch[]): ListedPatch | undefined {
  const merges = (file: FileVersion | undefined): boolean =>
    mergeWholeFiles(edit.before, file, edit.after) !== undefined;
  const { version } = writeOf(own, edit.path) ?? { version: own.under(edit.path) };
  if (edit.oldPath !== undefined || merges(version)) return undefined;
  return later.find((patch) => {
    const write = writeOf(patch, edit.path);
    return hasSameVariants(patch, own) && write !== undefined && merges(write.version);
  });
}

function writeOf({ applied }: ListedPatch, path: Bytes): { version?: FileVersion } | undefined {
  return writesOf(applied.changes).find((write) => write.path === path);
}

export function hasSameVariants(a: ListedPatch, b: ListedPatch): boolean {
  return a.entry.when?.join() === b.entry.when?.join();
}
