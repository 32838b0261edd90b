import stringWidth from "string-width";
import { getOrCreate } from "../base/collections.js";
import { printable } from "../base/text.js";
import { painter } from "../render/terminal.js";
import type { Line, Tone } from "../report/document.js";

/** Untrusted text. Control characters in it are escaped when it is drawn. */
export interface Span {
  text: string;
  tone?: Tone;
  /** A changed word. */
  isMarked?: boolean;
}

/** Either printable ASCII, one column a character, or one cluster that cannot be cut. */
interface CellRun {
  text: string;
  column: number;
  width: number;
  span: Span;
}

const TAB_STOP = 8;
/** How many characters are shown at each end of a huge span. */
const REACH = 4000;
// Not Intl.Segmenter, which on Node 20 takes quadratic time in the length of a line.
const JOINING = "[\\p{M}\\p{Emoji_Modifier}\\u1160-\\u11ff\\uff9e\\uff9f]|\\u200d\\p{Extended_Pictographic}";
const RUN = new RegExp(`([ -~]+)(?!${JOINING})|\\t|\\p{RI}{2}|[^](?:${JOINING}){0,30}`, "gu");
const ASCII = /^[ -~]*$/;

const runsBySpans = new WeakMap<readonly Span[], CellRun[]>();
const clusterWidths = new Map<string, number>();
const paint = painter(true);

/** Some columns of a line, with "…" where more is hidden. Without colour, bold and reverse video remain. */
export function draw(spans: readonly Span[], from: number, width: number, color: boolean): string {
  const total = widthOf(spans);
  const [isCutLeft, isCutRight] = [from > indentOf(spans), total > from + width];
  const [start, end] = [from + Number(isCutLeft), from + width - Number(isCutRight)];
  const shown: Span[] = isCutLeft ? [{ text: "…", tone: "faint" }] : [];
  let last: Span | undefined;
  for (const { text, column, width, span } of runsOf(spans)) {
    if (column >= end) break;
    const [a, b] = [Math.max(start - column, 0), Math.min(end - column, width)];
    if (a >= b) continue;
    const part = b - a === width ? text : ASCII.test(text) ? text.slice(a, b) : " ".repeat(b - a);
    const open = shown.at(-1);
    if (open && span === last) open.text += part;
    else shown.push({ ...span, text: part });
    last = span;
  }
  if (isCutRight) shown.push({ text: "…", tone: "faint" });
  return shown
    .map(({ text, tone, isMarked }) => {
      const toned = paint(text, color || tone === "strong" ? tone : undefined);
      return isMarked ? paint(toned, "reverse") : toned;
    })
    .join("");
}

export function widthOf(spans: readonly Span[]): number {
  const last = runsOf(spans).at(-1);
  return last ? last.column + last.width : 0;
}

/** The column of a line's first character that is not a space. A blank line has none. */
export function indentOf(spans: readonly Span[]): number {
  const first = runsOf(spans).find((run) => /[^ ]/.test(run.text));
  return first ? first.column + first.text.search(/[^ ]/) : Number.POSITIVE_INFINITY;
}

/** The columns of a line's first changed words. */
export function firstMark(spans: readonly Span[]): { start: number; end: number } | undefined {
  const runs = runsOf(spans);
  const first = runs.find((run) => run.span.isMarked);
  const last = runs.findLast((run) => run.span === first?.span);
  return first && last && { start: first.column, end: last.column + last.width };
}

/** The columns from a line's first changed word to the end of its last. */
export function markedColumns(spans: readonly Span[]): { start: number; end: number } | undefined {
  const marked = runsOf(spans).filter((run) => run.span.isMarked);
  const [first, last] = [marked[0], marked.at(-1)];
  return first && last && { start: first.column, end: last.column + last.width };
}

/** Cuts a text from the left, which keeps a path's file name. */
export function tail(text: string, width: number): string {
  const spans = [{ text }];
  return draw(spans, Math.max(0, widthOf(spans) - width), width, false);
}

/** Breaks prose at spaces. A word wider than the line stays whole. */
export function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  let used = width;
  for (const word of text.split(" ")) {
    const needed = widthOf([{ text: word }]);
    const fits = used + 1 + needed <= width;
    if (fits) lines[lines.length - 1] += ` ${word}`;
    else lines.push(word);
    used = fits ? used + 1 + needed : needed;
  }
  return lines;
}

export function spansOf(line: Line): Span[] {
  return line.map((span) => (typeof span === "string" ? { text: span } : "code" in span ? { text: span.code } : span));
}

function runsOf(spans: readonly Span[]): CellRun[] {
  const known = runsBySpans.get(spans);
  if (known) return known;
  const runs: CellRun[] = [];
  let column = 0;
  for (const span of spans) {
    for (const [cluster, ascii] of printable(withinReach(span.text)).matchAll(RUN)) {
      const text = ascii ?? (cluster === "\t" ? " ".repeat(TAB_STOP - (column % TAB_STOP)) : visible(cluster));
      const width = ascii?.length ?? clusterWidth(text);
      runs.push({ text, column, width, span });
      column += width;
    }
  }
  runsBySpans.set(spans, runs);
  return runs;
}

/**
 * A column depends on every character before it, so measuring a line of megabytes takes seconds. A window opens
 * at the edge of a span, where a change begins, and the middle of a huge one is further off than anybody scrolls.
 */
function withinReach(text: string): string {
  if (text.length <= 3 * REACH) return text;
  const [start, end] = [text.slice(0, REACH).replace(/\p{Cs}$/u, ""), text.slice(-REACH).replace(/^\p{Cs}/u, "")];
  return `${start}⟨${text.length - start.length - end.length} characters not shown⟩${end}`;
}

/** Escapes zero-width characters: they would hide a difference, and terminals draw them differently. */
function visible(cluster: string): string {
  if (!/^[\p{Cf}\p{M}]/u.test(cluster) && clusterWidth(cluster) > 0) return cluster;
  return [...cluster].map((c) => `<U+${c.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`).join("");
}

/** Ink measures with the same library, so the two agree on where a line ends. */
function clusterWidth(cluster: string): number {
  return getOrCreate(clusterWidths, cluster, () => stringWidth(cluster));
}
