import { required } from "../base/collections.js";
import type { Entry } from "../conflicts/model.js";
import { type Bar, footer, header } from "./bars.js";
import type { Span } from "./cells.js";
import { firstMark, indentOf, markedColumns, widthOf } from "./cells.js";
import { listOf } from "./lists.js";
import { type Pane, type Panes, panesOf } from "./panes.js";
import type { Row } from "./rows.js";
import { condensed, patternOf, withMatches } from "./rows.js";
import type { Board, Page, Scroll, Search, State } from "./state.js";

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
  /** The index in the pane of the first row shown. */
  top: number;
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
    bands: [[pageWindow(page, board, columns, rows - 2 - bottom.length, state.search)]],
    footer: bottom,
  };
}

export function conflictPanes(state: State, board: Board, entry: Entry): Panes {
  const isWhole = state.zoom !== undefined || (state.search !== undefined && !state.search.isTyping);
  return panesOf(board, entry, { width: sideWidth(state), columns: state.size.columns, isWhole });
}

function sideWidth({ size: { columns }, zoom }: State): number {
  return columns >= SIDE_BY_SIDE && zoom === undefined ? Math.floor((columns - GAP) / 2) : columns;
}

function conflictBands(state: State, board: Board, height: number): Window[][] {
  const { size, cursor, zoom, scroll, search } = state;
  const { columns } = size;
  const half = sideWidth(state);
  const isWide = half < columns;
  const panes = conflictPanes(state, board, required(board.entries[cursor]));
  const [upstream, patch, result] = panes;
  const bands =
    zoom !== undefined
      ? [[required(panes[zoom])]]
      : isWide
        ? [[upstream, patch], [result]]
        : panes.map((pane) => [pane]);
  const needs = bands.map((band) => Math.max(...band.map((pane) => pane.rows.length + (pane.notes?.length ?? 0))));
  const heights = paneHeights(height - bands.length, needs);
  return bands.map((band, index) =>
    band.map((pane, place) => {
      const width = band.length === 1 ? columns : place === 0 ? half : columns - GAP - half;
      const focus = search?.at?.pane === panes.indexOf(pane) ? search.at.row : pane.focus;
      return windowOn({ ...pane, focus }, width, required(heights[index]), scroll, search);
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

function pageWindow(page: Page, board: Board, width: number, height: number, search?: Search): Window {
  if (page.kind === "text") {
    const pane = {
      title: [{ text: page.title, tone: "strong" as const }],
      rows: page.rows,
      focus: 0,
    };
    return windowOn(pane, width, height, page.scroll, search);
  }
  const { title, rows } = listOf(page, board, width - 2);
  const window = windowOn({ title, rows, focus: page.selected }, width - 2, height, page.scroll, search);
  const pointed = window.rows.map((row, offset): Row => {
    const isSelected = window.top + offset === page.selected;
    const gutter: Span = { tone: "strong", ...row.gutter, text: `${isSelected ? ">" : " "} ${row.gutter?.text ?? ""}` };
    return { ...row, gutter: { ...gutter, isMarked: isSelected } };
  });
  return { ...window, width, rows: pointed };
}

function windowOn(pane: Pane, width: number, total: number, scroll: Scroll, search?: Search): Window {
  const notes = pane.notes?.slice(0, Math.max(0, total - 1)) ?? [];
  const height = total - notes.length;
  const overflow = Math.max(0, pane.rows.length - height);
  const focus = pane.focus ?? pane.rows.findIndex((row) => row.isChange);
  const home = clamp(focus - Math.floor((height - 1) / 3), 0, overflow);
  const top = clamp(home + scroll.down, 0, overflow);
  const pattern = search?.text && !search.isTyping ? patternOf(search.text) : undefined;
  const core = pane.rows.slice(top, top + height).map((row) => (pattern ? withMatches(row, pattern) : row));
  const { before = [], after = [] } = pane;
  const spare = height - core.length;
  const above = Math.min(before.length, Math.max(Math.ceil(spare / 2), spare - after.length));
  const rows = [...before.slice(before.length - above), ...core, ...after.slice(0, spare - above)];

  const room = (row: Row): number => width - widthOf(row.gutter ? [row.gutter] : []);
  const widest = rows.reduce((most, row) => Math.max(most, widthOf(row.spans) - room(row)), 0);
  // Scroll past the common indentation, and further if the first changed word is still hidden.
  const indent = rows.reduce((least, row) => Math.min(least, indentOf(row.spans)), widest);
  const marked = [...core.slice(Math.max(0, focus - top)), ...core].find((row) => firstMark(row.spans));
  const mark = marked && firstMark(marked.spans);
  const isHidden = mark && mark.end - indent >= room(marked);
  const start = isHidden ? clamp(Math.min(mark.start - LEAD, mark.end + LEAD - room(marked)), indent, widest) : indent;
  const withMarksInSight = (row: Row): Row => {
    const marks = scroll.right === 0 && markedColumns(row.spans);
    return marks && (marks.start < start || marks.end - start >= room(row)) ? condensed(row) : row;
  };
  return {
    title: { left: pane.title, right: hidden(top, overflow - top) },
    ...{ width, top, height: total, rows: [...notes, ...rows.map(withMarksInSight)] },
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
