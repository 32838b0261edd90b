import type { Bytes } from "../base/bytes.js";
import { type FileChange, type FileVersion, sameVersion } from "../base/version.js";
import { mergeParts, mergeWholeFiles } from "../merge/pick.js";
import { breachesOf } from "./compare.js";
import { Ledger } from "./ledger.js";
import type { Breach } from "./model.js";

/** One file at four moments. A missing version means no file. */
export interface Undoing {
  path: Bytes;
  /** As the operation found it, and as it left it. */
  found?: FileVersion;
  left?: FileVersion;
  /** With the changes made since. */
  now?: FileVersion;
  /** As it is about to be written. */
  result?: FileVersion;
}

/** `undo` and `--abort` take back their own operation's change, and leave every later one. */
export function breachesOfUndo(files: readonly Undoing[]): Breach[] {
  const changes = (from: "left" | "now", to: "found" | "result"): FileChange[] =>
    files.flatMap((file) =>
      sameVersion(file[from], file[to]) ? [] : [{ path: file.path, before: file[from], after: file[to] }],
    );
  return breachesOf({ old: [], now: [changes("now", "result")], asked: [changes("left", "found")] });
}

/** A file of a paused tree that has changed since the pause. */
export interface Aborting {
  /** As the operation found it, without and with a person's edits, and as it paused it. */
  unedited?: FileVersion;
  found?: FileVersion;
  paused?: FileVersion;
  /** Where the abort takes it, if nothing else has changed it. */
  back?: FileVersion;
  now?: FileVersion;
  /** As the host's git had it at the pause, and as it has it now. */
  committedThen?: FileVersion;
  committed?: FileVersion;
}

/** What `--abort` must leave of a file. An answer goes with its pause; a change that the host's git brought stays. */
export function afterAbort(file: Aborting): FileVersion | undefined {
  const { unedited, found, paused, back, now, committed } = file;
  const since = (before?: FileVersion, after?: FileVersion): Ledger => Ledger.of([{ before, after }]);
  const known = [unedited, found, paused, file.committedThen];
  const brought = known.map((one) => since(one, committed));
  const isBrought = ([line, net]: [Bytes, number]): boolean => brought.every((one) => one.net(line) * net > 0);
  const isNew = !known.some((one) => sameVersion(one, committed));
  if (!isNew || !(sameVersion(now, committed) || [...since(paused, now).lines].some(isBrought))) return back;
  const merged = mergeWholeFiles(paused, now, back);
  if (merged) return merged.value;
  // Lines in dispute are an answer if the file still has some that the pause wrote. Edits that were found are never lost.
  const left = since(back, now);
  const isAnswered = [...since(back, paused).lines].some(([line, net]) => net > 0 && left.net(line) > 0);
  const [first, second] = isAnswered || !sameVersion(unedited, found) ? [back, now] : [now, back];
  return first && second && paused ? { ...first, data: mergeParts(paused, first, second).data ?? first.data } : first;
}
