import { type Bytes, toText } from "../base/bytes.js";
import { memoize } from "../base/collections.js";
import { resemblance } from "../merge/tokens.js";
import { align, highlighted, type Piece, revealed } from "../report/align.js";
import type { Tone } from "../report/document.js";
import { type Span, wrap } from "./cells.js";

/** One line of a pane. Its gutter does not move when the rest scrolls sideways. */
export interface Row {
  gutter?: Span;
  spans: Span[];
  isChange?: boolean;
}

const CONTEXT = 2;
/** When more of a run's text than this has changed, marking the words would only make it harder to read. */
const MOST_MARKED = 0.7;
const LEAST_LIKENESS = 0.6;

/** A conflict's sides are shown again after every answer, and one line may hold megabytes. */
const decoded = memoize((lines: readonly Bytes[]): string[] => lines.map(toText));

/** A diff with its changed words marked. Unless `isWhole`, long stretches of equal lines are folded. */
export function diffRows(before: string[], after: string[], isWhole: boolean): Row[] {
  const same = (text: string): Row => ({ gutter: { text: "  " }, spans: [{ text }] });
  const changed = (sign: string, tone: Tone, pieces: Piece[]): Row => ({
    gutter: { text: `${sign} `, tone },
    spans: pieces.map(({ text, changed }) => ({ text, tone, isMarked: changed })),
    isChange: true,
  });
  return align(before, after).flatMap((run): Row[] => {
    if (!run.same) {
      const words = withUsefulMarks(highlighted(revealed(run)));
      return [
        ...words.before.map((line) => changed("-", "conflict", line)),
        ...words.after.map((line) => changed("+", "clean", line)),
      ];
    }
    const hidden = run.before.length - 2 * CONTEXT;
    if (isWhole || hidden < 3) return run.before.map(same);
    const fold: Row = { gutter: { text: `  … ${hidden} equal lines`, tone: "faint" }, spans: [] };
    return [...run.before.slice(0, CONTEXT).map(same), fold, ...run.before.slice(-CONTEXT).map(same)];
  });
}

/** The lines of `after`, with those that `before` lacks flagged and their new words marked. */
export function resultRows(before: string[], after: string[]): Row[] {
  return align(before, after).flatMap((run): Row[] =>
    run.same
      ? run.after.map((text) => ({ spans: [{ text }] }))
      : withUsefulMarks(highlighted(run)).after.map((pieces) => ({
          spans: pieces.map(({ text, changed }) => ({ text, tone: "clean", isMarked: changed })),
          isChange: true,
        })),
  );
}

/**
 * Where upstream rewrote a long block, what matters is what became of the line that the patch changes:
 * the index of upstream's new line that shares most words with it, or else of its removal.
 */
export function matchingRow(patch: readonly Row[], upstream: readonly Row[]): number | undefined {
  const wordsOf = ({ spans }: Row): string[] => [...new Set(textOf(spans).slice(0, 500).match(/\w+/g))];
  const changed = patch.find((row) => row.isChange && wordsOf(row).length > 0);
  if (!changed) return undefined;
  const wanted = wordsOf(changed);
  const closest = (sign: string): number | undefined => {
    let best: { index?: number; likeness: number } = { likeness: LEAST_LIKENESS };
    for (const [index, row] of upstream.entries()) {
      if (!row.gutter?.text.startsWith(sign)) continue;
      const likeness = resemblance(wanted, wordsOf(row));
      if (likeness > best.likeness) best = { index, likeness };
    }
    return best.index;
  };
  return closest("+") ?? closest("-");
}

export function proseRows(text: string, width: number, tone?: Tone): Row[] {
  return text.split(/\r?\n/).flatMap((line) => wrap(line, width).map((text) => ({ spans: [{ text, tone }] })));
}

/** Whether every line ends in CRLF. Then the carriage returns are not drawn. */
export function isCrlf(...sides: (readonly Bytes[])[]): boolean {
  const ended = sides.flat().filter((line) => line.endsWith("\n"));
  return ended.length > 0 && ended.every((line) => line.endsWith("\r\n"));
}

export function shown(lines: readonly Bytes[], crlf: boolean): string[] {
  return decoded(lines).map((line) => {
    if (!line.endsWith("\n")) return `${line} ⟨no newline⟩`;
    return crlf ? line.replace(/\r\n$/, "") : line.slice(0, -1);
  });
}

function withUsefulMarks(words: { before: Piece[][]; after: Piece[][] }): { before: Piece[][]; after: Piece[][] } {
  const share = (lines: Piece[][]): number => {
    const size = (pieces: Piece[]): number => pieces.reduce((sum, { text }) => sum + text.trim().length, 0);
    return size(lines.flat().filter((piece) => piece.changed)) / size(lines.flat());
  };
  const plain = (lines: Piece[][]): Piece[][] =>
    share(lines) > MOST_MARKED && (lines.length > 1 || share(words.before) + share(words.after) === 2)
      ? lines.map((pieces) => [{ text: textOf(pieces), changed: false }])
      : lines;
  return { before: plain(words.before), after: plain(words.after) };
}

function textOf(parts: readonly { text: string }[]): string {
  return parts.map(({ text }) => text).join("");
}
