import { type Bytes, toText } from "../base/bytes.js";
import { memoize } from "../base/collections.js";
import { resemblance } from "../merge/tokens.js";
import { align, highlighted, type Piece, revealed } from "../render/align.js";
import type { Tone } from "../report/document.js";
import { type Span, wrap } from "./cells.js";

/** One line of a pane. Its gutter does not move when the rest scrolls sideways. */
export interface Row {
  gutter?: Span;
  spans: Span[];
  isChange?: boolean;
  /** It does not scroll sideways. */
  isPinned?: boolean;
  /** In a diff: how many lines of the old side come before this row. */
  oldLine?: number;
}

const CONTEXT = 2;
/** When more of a run's text than this has changed, marking the words would only make it harder to read. */
const MOST_MARKED = 0.7;
const LEAST_LIKENESS = 0.5;
/** How many of the patch's rows are looked for in upstream's. */
const MOST_SOUGHT = 8;
/** Characters kept on each side of a changed word when the rest of a long line is left out. */
const KEPT = 10;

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
  let end = 0;
  return align(before, after).flatMap((run): Row[] => {
    const start = end;
    end += run.before.length;
    const from = (first: number, rows: Row[]): Row[] =>
      rows.map((row, n) => ({ ...row, oldLine: Math.min(first + n, end) }));
    if (!run.same) {
      const words = withUsefulMarks(highlighted(revealed(run)));
      return [
        ...from(
          start,
          words.before.map((line) => changed("-", "conflict", line)),
        ),
        ...from(
          end,
          words.after.map((line) => changed("+", "clean", line)),
        ),
      ];
    }
    const hidden = run.before.length - 2 * CONTEXT;
    if (isWhole || hidden < 3) return from(start, run.before.map(same));
    const fold: Row = { gutter: { text: `  … ${hidden} equal lines`, tone: "faint" }, spans: [] };
    return [
      ...from(start, [...run.before.slice(0, CONTEXT).map(same), fold]),
      ...from(end - CONTEXT, run.before.slice(-CONTEXT).map(same)),
    ];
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
 * The row of upstream's diff that corresponds to the patch's first change. Where upstream rewrote those lines, it is
 * the new line that shares most words with one of them or with a neighbour. Otherwise it is the same line of the base.
 */
export function matchingRow(patch: readonly Row[], upstream: readonly Row[]): number | undefined {
  const first = patch.findIndex((row) => row.isChange);
  const line = patch[first]?.oldLine;
  if (line === undefined) return undefined;
  const isAdded = (row: Row): boolean => row.gutter?.text.startsWith("+") ?? false;
  const wordsOf = ({ spans }: Row): string[] => [...new Set(textOf(spans).slice(0, 500).match(/\w+/g))];
  const added = upstream.flatMap((row, index) => (isAdded(row) ? [{ index, words: wordsOf(row) }] : []));
  const changes = patch.filter((row) => row.isChange).slice(0, MOST_SOUGHT);
  const neighbours = patch.slice(Math.max(0, first - CONTEXT), first + MOST_SOUGHT).filter((row) => !row.isChange);
  const same = upstream.findLastIndex((row) => !isAdded(row) && (row.oldLine ?? 0) <= line);
  for (const sought of upstream[same]?.isChange ? [changes, neighbours] : [changes]) {
    let best: { index?: number; likeness: number } = { likeness: LEAST_LIKENESS };
    for (const wanted of sought.map(wordsOf)) {
      for (const { index, words } of added) {
        // One shared word, such as `else`, matches anywhere.
        const likeness = wanted.length > 1 ? resemblance(wanted, words) : 0;
        if (likeness > best.likeness) best = { index, likeness };
      }
    }
    if (best.index !== undefined) return best.index;
  }
  return same < 0 ? undefined : same;
}

/** A row with the unchanged text between its changed words left out, so that more of them fit. */
export function condensed(row: Row): Row {
  const spans = row.spans.flatMap((span, index): Span[] => {
    if (span.isMarked || span.text.length <= 3 * KEPT || index === row.spans.length - 1) return [span];
    const [start, end] = [
      span.text.slice(0, KEPT).replace(/\p{Cs}$/u, ""),
      span.text.slice(-KEPT).replace(/^\p{Cs}/u, ""),
    ];
    return [
      { ...span, text: index === 0 ? "" : start },
      { text: "…", tone: "faint" },
      { ...span, text: end },
    ];
  });
  return { ...row, spans, isPinned: true };
}

/** A search is for plain text, and ignores case unless the text has a capital letter. */
export function patternOf(text: string): RegExp {
  return new RegExp(`(${text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, text === text.toLowerCase() ? "i" : "");
}

/** A row with the matches of a search marked, in place of its changed words. */
export function withMatches(row: Row, pattern: RegExp): Row {
  const parts = textOf(row.spans).split(pattern);
  if (parts.length === 1) return { ...row, spans: row.spans.map((span) => ({ ...span, isMarked: false })) };
  return { ...row, spans: parts.map((text, index) => ({ text, tone: row.spans[0]?.tone, isMarked: index % 2 === 1 })) };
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

export function textOf(parts: readonly { text: string }[]): string {
  return parts.map(({ text }) => text).join("");
}
