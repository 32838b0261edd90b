import type { Bytes } from "../base/bytes.js";
import { getOrCreate } from "../base/collections.js";
import type { Lines } from "../base/lines.js";
import { shortId } from "../base/text.js";
import type { FileChange, FileVersion } from "../base/version.js";
import { isText, linesOf, versionId } from "../base/version.js";
import { diffLines } from "../patch/diff.js";

/**
 * What some changes add and remove, as counts of lines. Places are left out on purpose: placing lines is the merge's
 * job, and the audit must not repeat its mistakes.
 */
export class Tally {
  readonly edits: Replaced[] = [];
  private readonly added = new Map<Bytes, number>();
  private readonly removed = new Map<Bytes, number>();
  /** The files in which each line is added or removed. */
  private readonly paths = new Map<Bytes, Set<Bytes>>();

  constructor(changes: readonly FileChange[]) {
    for (const change of changes) {
      const edits = editsIn(change);
      for (const edit of edits) this.edits.push(edit);
      for (const { added } of edits) for (const line of added) this.count(this.added, line, change.path);
      for (const { removed } of edits) for (const line of removed) this.count(this.removed, line, change.path);
    }
  }

  lines(): Iterable<Bytes> {
    return this.paths.keys();
  }

  /** How often a line is added (`+`) or removed (`-`). */
  times(sign: Sign, line: Bytes): number {
    return (sign === "+" ? this.added : this.removed).get(line) ?? 0;
  }

  net(line: Bytes): number {
    return this.times("+", line) - this.times("-", line);
  }

  pathsOf(line: Bytes): Bytes[] {
    return [...(this.paths.get(line) ?? [])];
  }

  private count(counts: Map<Bytes, number>, line: Bytes, path: Bytes): void {
    counts.set(line, (counts.get(line) ?? 0) + 1);
    getOrCreate(this.paths, line, () => new Set()).add(path);
  }
}

export type Sign = "+" | "-";

/** A run of lines, and those that take its place. */
export interface Replaced {
  removed: Bytes[];
  added: Bytes[];
}

/** A change that has no lines counts as one line, which says what it is. */
function editsIn({ before, after }: FileChange): Replaced[] {
  const whole = (version?: FileVersion): Bytes[] =>
    version && (!isText(version) || version.data === "") ? [`(the whole file, ${shortId(versionId(version))})`] : [];
  const [a, b] = [before, after].map((version) => linesOf(isText(version) ? version : undefined)) as [Lines, Lines];
  const edits = diffLines(a, b);
  const isSameData = before?.data === after?.data;
  const hasNewMode = before && after && before.mode !== after.mode;
  return [
    ...edits.map((edit) => ({ removed: a.slice(edit.a.start, edit.a.end), added: b.slice(edit.b.start, edit.b.end) })),
    { removed: after ? [] : whole(before), added: isSameData || (isText(after) && before) ? [] : whole(after) },
    { removed: [], added: hasNewMode ? [`(mode ${after.mode})`] : [] },
  ];
}
