import { toText } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { chosenText, isPatchChange, type LineChoice } from "../conflicts/line-choice.js";
import { currentPatch } from "../conflicts/pause-report.js";
import type { Action } from "./keys.js";
import { clamp } from "./layout.js";
import { type ListRow, listOf } from "./lists.js";
import { goTo, openPage, rowsMoved, scrolled, withPage } from "./moves.js";
import { patchPage } from "./pages.js";
import type { Board, ListPage, State, Turn } from "./state.js";
import { costClause, pathsOfPatch } from "./words.js";

/** A key on a page where one row is selected. */
export function onListKey(state: State, page: ListPage, action: Action, board: Board): Turn {
  const { rows } = listOf(page, board, state.size.columns - 2);
  const acted = page.kind === "lines" ? onLine(state, page, action, board) : onRow(state, page, rows, action, board);
  if (acted) return acted;
  if (action === "left" || action === "right")
    return [withPage(state, { ...page, scroll: scrolled(state, page.scroll, action, board) })];
  const step = rowsMoved(action, state.size.rows >> 1);
  let selected = clamp(page.selected + step, 0, rows.length - 1);
  if (action === "next" || action === "previous") while (rows[selected]?.isDetail) selected += step;
  return [rows[selected] ? withPage(state, { ...page, selected }) : state];
}

function onRow(state: State, page: ListPage, rows: ListRow[], action: Action, board: Board): Turn | undefined {
  const { entry, patch, commit } = rows[page.selected] ?? {};
  if (page.kind === "merged" && entry && entry.conflict.kind !== "question") {
    const toggled = entry.state === "upstream" ? "patch" : "upstream";
    const choice = action === "toggle" ? toggled : action === "upstream" || action === "patch" ? action : undefined;
    if (!choice) return undefined;
    const hunk = `the hunk in ${toText(entry.conflict.path)}`;
    const said = choice === "patch" ? `Kept ${hunk}` : `Left out ${hunk}${costClause([entry], choice)}`;
    return [state, { kind: "choose", entries: [entry], choice, said, stays: true }];
  }
  if (action !== "accept") return undefined;
  if (commit) return [state, { kind: "diff", id: commit, paths: pathsOfPatch(board) }];
  if (entry) return [goTo({ ...state, pages: [], search: undefined }, entry.number - 1)];
  if (patch === undefined) return undefined;
  const { index, report } = board.pause;
  return [
    openPage(state, patchPage(board, patch, patch === index ? currentPatch(board) : required(report.patches[patch]))),
  ];
}

/** Nothing is written until Enter. */
function onLine(state: State, page: ListPage & { kind: "lines" }, action: Action, board: Board): Turn | undefined {
  const { lines, selected } = page;
  const line = required(lines[selected]);
  const become = (lines: LineChoice[], to = selected): Turn => [
    withPage(state, { ...page, lines, selected: clamp(to, 0, lines.length - 1) }),
  ];
  switch (action) {
    case "toggle":
      return become(lines.with(selected, { ...line, isTaken: !line.isTaken }), selected + 1);
    case "toggleRun": {
      const isUnlike = ({ side, isOld }: LineChoice): boolean => side !== line.side || isOld !== line.isOld;
      const start = lines.findLastIndex((one, at) => at < selected && isUnlike(one)) + 1;
      const end = lines.findIndex((one, at) => at > selected && isUnlike(one));
      const isInRun = (at: number): boolean => at >= start && (end < 0 || at < end);
      const toggled = lines.map((one, at) => (isInRun(at) ? { ...one, isTaken: !line.isTaken } : one));
      return become(toggled, end < 0 ? selected : end);
    }
    case "both":
      return become(
        lines.map((one) => ({ ...one, isTaken: one.side === "both" || (one.side !== "result" && !one.isOld) })),
      );
    case "nextOpen":
    case "previousOpen": {
      const starts = lines.flatMap((one, at) =>
        isPatchChange(one) && (at === 0 || !isPatchChange(required(lines[at - 1]))) ? [at] : [],
      );
      return become(
        lines,
        action === "nextOpen" ? starts.find((at) => at > selected) : starts.findLast((at) => at < selected),
      );
    }
    case "upstream":
    case "patch":
      return become(lines.map((one) => ({ ...one, isTaken: one.side === action || one.side === "both" })));
    case "lineDown":
    case "lineUp": {
      const to = clamp(selected + rowsMoved(action, 1), 0, lines.length - 1);
      return become(lines.with(selected, required(lines[to])).with(to, line), to);
    }
    case "accept": {
      const entry = required(board.entries[state.cursor]);
      return [state, { kind: "lines", entry, text: chosenText(lines, board.around(entry, 1).before.lines) }];
    }
    default:
      return undefined;
  }
}
