import { required } from "../base/collections.js";
import { conflictPanes } from "./layout.js";
import { listOf } from "./lists.js";
import { openPage, withPage } from "./moves.js";
import { filePage, scrolledTo } from "./pages.js";
import { patternOf, type Row, textOf } from "./rows.js";
import { type Board, type Search, type State, UNSCROLLED } from "./state.js";
import { placeOf } from "./words.js";

type Place = NonNullable<Search["at"]>;

/** A key while the text to search for is being typed. */
export function onSearchKey(state: State, { text }: Search, key: string, board: Board): State {
  if (key === "Esc" || (text === "" && (key === "Enter" || key === "Backspace")))
    return { ...state, search: undefined };
  if (key === "Enter") return findNext({ ...state, search: { text } }, 1, board);
  const typed = key === "Space" ? " " : [...key].length === 1 ? key : "";
  const edited = key === "Backspace" ? text.replace(/.$/su, "") : key === "Ctrl-U" ? "" : text + typed;
  return { ...state, search: { text: edited, isTyping: true } };
}

/** Goes to the next match on the page, or else in the conflicts and then in the file. It wraps round at the end. */
export function findNext(state: State, direction: 1 | -1, board: Board): State {
  const { text, at } = required(state.search);
  const pattern = patternOf(text);
  const matchesIn = (rows: readonly Row[], pane = 0): Place[] =>
    rows.flatMap(({ spans }, row) => (pattern.test(textOf(spans)) ? [{ pane, row }] : []));
  const after = (places: Place[], from: Place | undefined): Place | undefined =>
    (direction > 0 ? places : places.toReversed()).find(
      ({ pane, row }) => !from || direction * (pane - from.pane || row - from.row) > 0,
    );
  const page = state.pages.at(-1);
  if (page) {
    const places = matchesIn(page.kind === "text" ? page.rows : listOf(page, board, state.size.columns - 2).rows);
    const from = page.kind === "text" ? (at?.row ?? page.scroll.down - 1) : page.selected;
    const found = after(places, { pane: 0, row: from }) ?? after(places, undefined);
    if (found) {
      const moved =
        page.kind === "text" ? scrolledTo(page, found.row) : { ...page, selected: found.row, scroll: UNSCROLLED };
      return { ...withPage(state, moved), search: { text, at: found } };
    }
  }
  const { length } = board.entries;
  for (let step = 0; !page && step <= length; step++) {
    const cursor = (state.cursor + direction * step + length) % length;
    const entry = required(board.entries[cursor]);
    const places = conflictPanes(state, board, entry).flatMap(({ rows }, pane) => matchesIn(rows, pane));
    if (pattern.test(placeOf(board, entry))) places.unshift({ pane: -1, row: 0 });
    const found = after(places, step === 0 ? at : undefined);
    if (!found) continue;
    const zoom = state.zoom === undefined || found.pane < 0 ? state.zoom : found.pane;
    return { ...state, cursor, zoom, scroll: UNSCROLLED, search: { text, at: found } };
  }
  // Upstream may have moved the lines to another part of the file.
  const file = page ? undefined : filePage(board, required(board.entries[state.cursor]));
  if (file && matchesIn(file.rows).length > 0)
    return findNext({ ...openPage(state, file), search: { text } }, direction, board);
  return { ...state, search: undefined, notice: { text: `Not found: ${text}`, tone: "conflict" } };
}
