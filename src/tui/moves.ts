import type { Action } from "./keys.js";
import { clamp, layOut } from "./layout.js";
import { type Board, type Page, type Scroll, type State, UNSCROLLED } from "./state.js";

const PANES = 3;
/** On a page of text, the keys that would go to another conflict scroll instead. */
const LINES: Partial<Record<Action, number>> = { next: 1, previous: -1, first: -Infinity, last: Infinity };

/** The keys that only change what is in sight. */
export function move(state: State, action: Action, board: Board): State {
  const { cursor, zoom } = state;
  if (action === "nextOpen" || action === "previousOpen")
    return goTo(state, nextOpen(board, cursor, action === "nextOpen" ? 1 : -1));
  if (action === "zoom" || action === "back") {
    const next = action === "back" || zoom === PANES - 1 ? undefined : (zoom ?? -1) + 1;
    return { ...state, zoom: next, scroll: UNSCROLLED };
  }
  const step = LINES[action];
  if (step) return goTo(state, clamp(cursor + step, 0, board.entries.length - 1));
  return { ...state, scroll: scrolled(state, state.scroll, action, board) };
}

export function goTo(state: State, cursor: number): State {
  if (cursor === state.cursor) return state;
  return { ...state, cursor, scroll: UNSCROLLED, search: state.search && { text: state.search.text } };
}

export function openPage(state: State, page: Page): State {
  return { ...state, pages: [...state.pages, page], search: undefined };
}

/** Replaces the top page. */
export function withPage(state: State, page: Page): State {
  return { ...state, pages: state.pages.with(-1, page) };
}

/** The nearest open entry in one direction, going round at the end; `from` itself if there is no other. */
export function nextOpen({ entries }: Board, from: number, direction: 1 | -1): number {
  for (let step = 1; step < entries.length; step++) {
    const index = (from + direction * step + entries.length) % entries.length;
    if (entries[index]?.state === "open") return index;
  }
  return from;
}

/** All windows scroll together, each as far as it can. A page is what the smallest of those that can move shows. */
export function scrolled(state: State, scroll: Scroll, action: Action, board: Board): Scroll {
  const windows = layOut(state, board).bands.flat();
  const moved = (axis: keyof Scroll, step: number): number => {
    const ends = windows.flatMap((window) => window.reach[axis]);
    const [least, most] = [Math.min(...ends), Math.max(...ends)];
    return clamp(clamp(scroll[axis], least, most) + step, least, most);
  };
  const heights = windows.flatMap(({ reach, height }) => (reach.down[0] < reach.down[1] ? [height - 1] : []));
  const sideways = Math.min(...windows.map((window) => window.width)) >> 2;
  if (action === "left" || action === "right")
    return { ...scroll, right: moved("right", action === "left" ? -sideways : sideways) };
  return { ...scroll, down: moved("down", rowsMoved(action, Math.max(1, Math.min(state.size.rows, ...heights)))) };
}

export function rowsMoved(action: Action, page: number): number {
  const steps: typeof LINES = { ...LINES, lineDown: 1, lineUp: -1, pageDown: page, pageUp: -page };
  return steps[action] ?? 0;
}
