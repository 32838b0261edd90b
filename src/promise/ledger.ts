import type { Bytes } from "../base/bytes.js";
import type { Lines } from "../base/lines.js";
import { shortId } from "../base/text.js";
import { type FileChange, type FileVersion, isText, linesOf, sameVersion, versionId } from "../base/version.js";
import { diffLines } from "../patch/diff.js";
import type { Range } from "../patch/model.js";

type Versions = Pick<FileChange, "before" | "after">;

/**
 * How much more often a file has each line after some changes, and each pair of neighbouring lines. These counts do not
 * depend on how a diff aligns lines. Changes that merge cleanly never touch, so the counts of a merge are the sums of
 * theirs. That judges a merge without making one, and the pairs show a line that is in the wrong place.
 */
export class Ledger {
  /** A mode, and content that has no lines, each count as one line. */
  readonly lines = new Map<Bytes, number>();
  private readonly pairs = new Map<Bytes, number>();
  private readonly freePairs = new Set<Bytes>();

  /** `isFree` tells the lines whose count and place are not judged. */
  constructor(private readonly isFree: (line: Bytes) => boolean = () => false) {}

  static of(changes: readonly Versions[]): Ledger {
    const ledger = new Ledger();
    // The counts of changes that follow one another are those from the first version to the last, which takes one diff.
    const runs: Versions[] = [];
    for (const { before, after } of changes) {
      const last = runs.at(-1);
      if (last && sameVersion(last.after, before)) last.after = after;
      else runs.push({ before, after });
    }
    for (const run of runs) ledger.add(run);
    return ledger;
  }

  add({ before, after }: Versions): void {
    if (sameVersion(before, after)) return;
    for (const fact of factsOf(before)) count(this.lines, fact, -1);
    for (const fact of factsOf(after)) count(this.lines, fact, 1);
    const [a, b] = [linesOf(isText(before) ? before : undefined), linesOf(isText(after) ? after : undefined)];
    for (const edit of diffLines(a, b)) {
      const sides = [this.addRun(a, edit.a, -1), this.addRun(b, edit.b, 1)];
      if (sides.some(({ hasFree }) => hasFree))
        for (const pair of sides.flatMap(({ pairs }) => pairs)) this.freePairs.add(pair);
    }
  }

  subtract({ before, after }: Versions): void {
    this.add({ before: after, after: before });
  }

  net(line: Bytes): number {
    return this.lines.get(line) ?? 0;
  }

  /** The lines that are judged, and whose counts do not cancel. */
  openLines(): Bytes[] {
    return [...this.lines.keys()].filter((line) => !this.isFree(line));
  }

  hasOpenPairs(): boolean {
    const isFree = (pair: Bytes): boolean => {
      const end = pair.indexOf(" ");
      const middle = end + 1 + Number(pair.slice(0, end));
      return this.freePairs.has(pair) || this.isFree(pair.slice(end + 1, middle)) || this.isFree(pair.slice(middle));
    };
    return ![...this.pairs.keys()].every(isFree);
  }

  private addRun(text: Lines, { start, end }: Range, sign: number): { pairs: Bytes[]; hasFree: boolean } {
    const run = text.slice(start, end);
    const pairs: Bytes[] = [];
    let previous = (start > 0 && text.at(start - 1)) || "";
    for (const line of [...run, text.at(end) ?? ""]) {
      // An empty text has no pair, so that a file counts the same under any name.
      if (previous || line) pairs.push(`${previous.length} ${previous}${line}`);
      previous = line;
    }
    for (const line of run) count(this.lines, line, sign);
    for (const pair of pairs) count(this.pairs, pair, sign);
    return { pairs, hasFree: run.some(this.isFree) };
  }
}

function count(counts: Map<Bytes, number>, key: Bytes, sign: number): void {
  const sum = (counts.get(key) ?? 0) + sign;
  if (sum === 0) counts.delete(key);
  else counts.set(key, sum);
}

function factsOf(version: FileVersion | undefined): Bytes[] {
  if (!version) return [];
  const mode = `(a file of mode ${version.mode})`;
  return isText(version) ? [mode] : [mode, `(the content ${shortId(versionId(version))})`];
}
