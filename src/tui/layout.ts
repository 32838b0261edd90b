import { required } from "../base/collections.js";
import { statusCounts } from "../report/phrases.js";
import { type Bar, footer, header } from "./bars.js";
import { firstMark, indentOf, spansOf, widthOf } from "./cells.js";
import { queueLines, queueSpans } from "./pages.js";
import { type Pane, panesOf } from "./panes.js";
import type { Row } from "./rows.js";
import type { Board, Page, Scroll, State } from "./state.js";

/** Everything on the screen, measured and ready to draw. */
interface Layout {
  header: Bar[];
  /** From top to bottom; the windows of one band stand side by side. */
  bands: Window[][];
  footer: Bar[];
}

/** The part of a pane that is in sight. */
export interface Window {
  title: Bar;
  width: number;
  /** Not counting the title. */
  height: number;
  rows: Row[];
  /** The first column shown. */
  from: number;
  /** The least and the most scrolling that still moves this window. */
  reach: Record<keyof Scroll, [number, number]>;
}

export const SMALLEST = { columns: 40, rows: 14 };
const SIDE_BY_SIDE = 120;
/** The columns between two windows: a rule and a space. */
const GAP = 2;
/** Columns kept in sight to the left of a change that would be off the screen. */
const LEAD = 16;

export function layOut(state: State, board: Board): Layout {
  const [top, bottom] = [header(state, board), footer(state, board)];
  const { columns, rows } = state.size;
  const page = state.pages.at(-1);
  if (!page)
    return { header: top, bands: conflictBands(state, board, rows - top.length - bottom.length), footer: bottom };
  return {
    header: top.slice(0, 1),
    bands: [[pageWindow(page, board, columns, rows - 2 - bottom.length)]],
    footer: bottom,
  };
}

function conflictBands({ size, cursor, zoom, scroll }: State, board: Board, height: number): Window[][] {
  const { columns } = size;
  const isWide = columns >= SIDE_BY_SIDE && zoom === undefined;
  const half = isWide ? Math.floor((columns - GAP) / 2) : columns;
  const panes = panesOf(board, required(board.entries[cursor]), { width: half, isWhole: zoom !== undefined });
  const [upstream, patch, result] = panes;
  const bands =
    zoom !== undefined
      ? [[required(panes[zoom])]]
      : isWide
        ? [[upstream, patch], [result]]
        : panes.map((pane) => [pane]);
  const needs = bands.map((band) => Math.max(...band.map((pane) => pane.rows.length)));
  const heights = paneHeights(height - bands.length, needs);
  return bands.map((band, index) =>
    band.map((pane, place) => {
      const width = band.length === 1 ? columns : place === 0 ? half : columns - GAP - half;
      return windowOn(pane, width, required(heights[index]), scroll);
    }),
  );
}

/** Equal heights, so that panes do not move between conflicts, unless one needs rows that another can spare. */
function paneHeights(total: number, needs: number[]): number[] {
  const shares = needs.map((need, index) => ({
    need,
    height: Math.max(0, Math.floor((total + index) / needs.length)),
  }));
  for (;;) {
    const [short] = shares.filter((share) => share.height < share.need).sort((a, b) => a.height - b.height);
    const [spare] = shares
      .filter((share) => share.height > Math.max(share.need, 1))
      .sort((a, b) => b.height - b.need - (a.height - a.need));
    if (!short || !spare) return shares.map((share) => share.height);
    short.height++;
    spare.height--;
  }
}

function pageWindow(page: Page, board: Board, width: number, height: number): Window {
  if (page.kind === "text") {
    const pane = { title: [{ text: page.title, tone: "strong" as const }], rows: page.rows, focus: 0 };
    return windowOn(pane, width, height, page.scroll);
  }
  const lines = queueLines(board);
  const top = clamp(page.selected - (height >> 1), 0, lines.length - height);
  const rows = lines.slice(top, top + height).map((queueLine, offset): Row => {
    const isSelected = top + offset === page.selected;
    const spans = queueSpans(board, queueLine, width - 2).map((span) => ({ ...span, isMarked: isSelected }));
    return { gutter: { text: isSelected ? "> " : "  ", tone: "strong" }, spans };
  });
  const counts = spansOf(statusCounts(board.pause.report.patches));
  const title = {
    left: [{ text: "queue  ", tone: "strong" as const }, ...counts],
    right: hidden(top, lines.length - top - height),
  };
  return { title, width, height, rows, from: 0, reach: { down: [0, 0], right: [0, 0] } };
}

function windowOn(pane: Pane, width: number, height: number, scroll: Scroll): Window {
  const overflow = Math.max(0, pane.rows.length - height);
  const change = pane.focus ?? pane.rows.findIndex((row) => row.isChange);
  const home = clamp(change - Math.floor((height - 1) / 3), 0, overflow);
  const top = clamp(home + scroll.down, 0, overflow);
  const core = pane.rows.slice(top, top + height);
  const { before = [], after = [] } = pane;
  const spare = height - core.length;
  const above = Math.min(before.length, Math.max(Math.ceil(spare / 2), spare - after.length));
  const rows = [...before.slice(before.length - above), ...core, ...after.slice(0, spare - above)];

  const room = (row: Row): number => width - widthOf(row.gutter ? [row.gutter] : []);
  const widest = rows.reduce((most, row) => Math.max(most, widthOf(row.spans) - room(row)), 0);
  // Scroll past the common indentation, and further if the first changed word is still hidden.
  const indent = rows.reduce((least, row) => Math.min(least, indentOf(row.spans)), widest);
  const marked = core.find((row) => firstMark(row.spans));
  const mark = marked && firstMark(marked.spans);
  const isHidden = mark && mark.end - indent >= room(marked);
  const start = isHidden ? clamp(Math.min(mark.start - LEAD, mark.end + LEAD - room(marked)), indent, widest) : indent;
  return {
    title: { left: pane.title, right: hidden(top, overflow - top) },
    ...{ width, height, rows },
    from: clamp(start + scroll.right, 0, widest),
    reach: { down: [-home, overflow - home], right: [-start, widest - start] },
  };
}

function hidden(above: number, below: number): Bar["right"] {
  const text = [above > 0 && `↑${above}`, below > 0 && `↓${below}`].filter(Boolean).join(" ");
  return text ? [{ text: `${text} more`, tone: "proposed" }] : undefined;
}

/** If `least` is above `most`, the result is `least`. */
export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(value, most));
}
