import { type Bytes, splitLines } from "../base/bytes.js";
import type { FileChange } from "../base/version.js";
import { lineEdits } from "./changes.js";
import { pathsOf } from "./files.js";
import type { AutoResolution } from "./hunk-results.js";
import { conflictKey } from "./merge-buffer.js";
import type { FileMerge } from "./merge-file.js";
import type { Decision, FileConflict, LineConflict, RecordedResolutions } from "./model.js";

/** The regions of the conflicts that have an answer. A person who answers for the whole patch answers them all. */
export function answeredRegions(
  merges: readonly FileMerge[],
  { conflicts, methods }: AutoResolution,
  { isAll, recorded }: { isAll: boolean; recorded?: RecordedResolutions },
): Decision[] {
  const isAnswered = (conflict: LineConflict | FileConflict): boolean => isAll || methods.has(conflict);
  const elsewhere = ({ proposal }: LineConflict | FileConflict): Decision[] =>
    proposal?.relocations?.map(({ path, find, replace }) => ({ path, lines: [find, replace].flatMap(splitLines) })) ??
    [];
  return merges.flatMap(({ change, source, path, regions = [], conflict }) => {
    const names = [...new Set([...pathsOf([change]), source, path])];
    const ofLines = regions.flatMap((region) => {
      const one = conflicts.get(region);
      if (!one || !isAnswered(one)) return [];
      const answer = recorded?.conflict(conflictKey(one)) ?? "";
      const sides = [one.base, one.upstream, one.patch, region.unswept ?? []];
      const lines = [...sides, one.proposal?.lines ?? [], splitLines(answer)].flat();
      return [...names.map((name) => ({ path: name, lines })), ...elsewhere(one)];
    });
    if (!conflict || !isAnswered(conflict)) return ofLines;
    const writes = [conflict.upstream, conflict.patch, conflict.proposal?.choice].flatMap((one) => one?.writes ?? []);
    const files = [...names, ...writes.map((write) => write.path)];
    return [...ofLines, ...files.map((name) => ({ path: name })), ...elsewhere(conflict)];
  });
}

/** The regions that some changes edit. One that is more than an edit of lines has the whole file. */
export function editedRegions(changes: readonly FileChange[]): Decision[] {
  return changes.flatMap((change): Decision[] => {
    const found = change.before?.mode === change.after?.mode ? lineEdits(change) : undefined;
    const lines = found?.edits.flatMap(({ a, b }): Bytes[] => [
      ...found.a.slice(a.start, a.end),
      ...found.b.slice(b.start, b.end),
    ]);
    return pathsOf([change]).map((path) => ({ path, lines }));
  });
}
