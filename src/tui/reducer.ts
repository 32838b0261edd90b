import { toText } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { count } from "../base/text.js";
import type { LineChoice } from "../conflicts/line-choice.js";
import { isPatchChange, lineChoices } from "../conflicts/line-choice.js";
import { type Entry, isNewSite } from "../conflicts/model.js";
import type { Choice } from "../conflicts/regions.js";
import { readyHint } from "./bars.js";
import { type Action, actionOf } from "./keys.js";
import { SMALLEST } from "./layout.js";
import { onListKey } from "./list-keys.js";
import { type ListRow, listOf } from "./lists.js";
import { goTo, move, nextOpen, openPage, scrolled, withPage } from "./moves.js";
import { commitPage, filePage, helpPage, ROWS_ABOVE, scrolledTo } from "./pages.js";
import { findNext, onSearchKey } from "./search.js";
import type { Board, Event, Page, State, Turn } from "./state.js";
import { UNSCROLLED } from "./state.js";
import {
  answerOf,
  commitOf,
  costClause,
  declarationAt,
  nounOf,
  openEntries,
  pausedPatch,
  placeOf,
  tally,
} from "./words.js";

export function reduce(state: State, event: Event, board: Board): Turn {
  switch (event.kind) {
    case "key":
      return onKey({ ...state, notice: undefined }, event.key, board);
    case "resize":
      return [{ ...state, size: event.size }];
    case "notice":
      return [{ ...state, notice: event.notice }];
    case "diff": {
      const commit = event.commit ?? commitOf(required(board.entries[state.cursor]), board);
      if (!commit) return refuse(state, "That commit could not be read.");
      return [
        openPage(state, commitPage(commit, event.diff, state.size.columns, required(board.entries[state.cursor]))),
      ];
    }
    case "answered": {
      const { said, savedAnswers, stays } = event;
      const undo = [...state.undo, { said, savedAnswers, cursor: state.cursor }];
      const moved = stays || board.isDropped() ? state : goTo(state, nextOpen(board, state.cursor, 1));
      const pages = state.pages.filter(({ kind }) => kind !== "lines");
      const search = pages.length > 0 ? state.search : undefined;
      return [
        {
          ...moved,
          pages,
          search,
          undo,
          redo: [],
          notice: { text: `${said}. ${pages.length > 0 ? "" : readyHint(board)}`.trimEnd() },
        },
      ];
    }
    case "restored": {
      const { from, savedAnswers } = event;
      const change = required(state[from].at(-1));
      const to = from === "undo" ? "redo" : "undo";
      const stacks = { [from]: state[from].slice(0, -1), [to]: [...state[to], { ...change, savedAnswers }] };
      const notice = { text: `${from === "undo" ? "Undone" : "Redone"}. ${change.said}.` };
      return [{ ...goTo(state, change.cursor), ...stacks, notice }];
    }
  }
}

function onKey(state: State, key: string, board: Board): Turn {
  const page = state.pages.at(-1);
  const action = actionOf(key, page?.kind === "lines" || page?.kind === "merged");
  if (action === "suspend" || action === "redraw") return [state, { kind: action }];
  // Nobody should answer what they cannot see.
  if (state.size.columns < SMALLEST.columns || state.size.rows < SMALLEST.rows)
    return action === "leave" ? [state, { kind: "leave" }] : [state];
  if (state.asking) {
    const isYes = key === "y" || key === "Y" || (state.asking === "continue" && action === "continue");
    return [{ ...state, asking: undefined }, isYes ? { kind: state.asking } : undefined];
  }
  if (state.search?.isTyping) return [onSearchKey(state, state.search, key, board)];
  if (!action) return [state];
  if (action === "search") return [{ ...state, search: { text: "", isTyping: true } }];
  if (state.search && action === "back") return [{ ...state, search: undefined }];
  if (state.search && (action === "nextOpen" || action === "previousOpen"))
    return [findNext(state, action === "nextOpen" ? 1 : -1, board)];
  if (page) return onPageKey(state, page, action, board);
  return answer(state, action, board) ?? command(state, action, board) ?? [move(state, action, board)];
}

function onPageKey(state: State, page: Page, action: Action, board: Board): Turn {
  // Closing the list of lines discards the selection, so only Esc and q do that.
  const closing = [
    "back",
    "leave",
    ...(page.kind === "lines" ? [] : ["help", "commit", "queue", "merged", "why", "file"]),
  ];
  if (closing.includes(action)) return [{ ...state, pages: state.pages.slice(0, -1), search: undefined }];
  if (page.kind === "text" && page.isFile && action === "edit") {
    const line = 1 + (state.search?.at?.row ?? page.scroll.down + ROWS_ABOVE);
    return [
      { ...state, pages: [], search: undefined },
      { kind: "edit", entry: required(board.entries[state.cursor]), line },
    ];
  }
  if (page.kind === "text" && (action === "nextOpen" || action === "previousOpen")) {
    const [stops, now] = [page.stops ?? [], page.scroll.down + ROWS_ABOVE];
    const row = action === "nextOpen" ? stops.find((stop) => stop > now) : stops.findLast((stop) => stop < now);
    // With none left in that direction, it wraps round.
    const stop = row ?? stops.at(action === "nextOpen" ? 0 : -1);
    return [stop === undefined ? state : withPage(state, scrolledTo(page, stop))];
  }
  if (page.kind === "text") return [withPage(state, { ...page, scroll: scrolled(state, page.scroll, action, board) })];
  if (page.kind === "merged" && (action === "undo" || action === "redo"))
    return required(command(state, action, board));
  if (page.kind !== "lines" && page.kind !== "queue" && (action === "drop" || action === "continue"))
    return required(command({ ...state, pages: [], search: undefined }, action, board));
  return onListKey(state, page, action, board);
}

function answer(state: State, action: Action, board: Board): Turn | undefined {
  const entry = required(board.entries[state.cursor]);
  const { conflict } = entry;
  const name = `${nounOf(entry)} ${entry.number}`;
  const one = (choice: Choice, refusal: string, stays = false): Turn => {
    if (!board.offers(entry).includes(choice)) return refuse(state, refusal);
    const said = `${name.charAt(0).toUpperCase()}${name.slice(1)}: ${answerOf(entry, choice)}${costClause([entry], choice)}`;
    return [state, { kind: "choose", entries: [entry], choice, said, stays }];
  };
  const many = (entries: Entry[], choice: Choice, what: string, refusal: string): Turn => {
    const offering = entries.filter((other) => board.offers(other).includes(choice));
    if (offering.length === 0) return refuse(state, refusal);
    const said = `Took ${what} for ${tally(offering)}${costClause(offering, choice)}`;
    return [state, { kind: "choose", entries: offering, choice, said }];
  };
  switch (action) {
    case "upstream":
    case "patch":
      return one(action, "The patch's side cannot be taken as it is: edit the file with e.");
    case "both":
      // The cursor stays, so that the order of the two sides can be checked.
      return one(entry.state === "both" ? "both-patch-first" : "both", `Only one side can be taken for ${name}.`, true);
    case "lines": {
      if (conflict.kind === "question" || conflict.kind === "file")
        return refuse(state, `There are no lines to select for ${name}.`);
      const lines = lineChoices(conflict, entry.state === "open" ? undefined : entry.text);
      if (lines.length === 0) return refuse(state, "Neither side has any lines.");
      const selected =
        [isPatchChange, ({ side }: LineChoice) => side !== "both"]
          .map((is) => lines.findIndex(is))
          .find((at) => at >= 0) ?? 0;
      return [openPage(state, { kind: "lines", place: placeOf(board, entry), lines, selected, scroll: UNSCROLLED })];
    }
    case "reopen":
      return one("open", "", true);
    case "accept":
      if (entry.state !== "open") return [move(state, "nextOpen", board)];
      return one("proposal", `There is no proposal for ${name}.`);
    case "acceptAll":
      return many(
        board.meantByAll(openEntries(board), "proposal"),
        "proposal",
        "the proposal",
        "No open conflict over lines or files has a proposal.",
      );
    case "allSites":
      return many(
        openEntries(board).filter((other) => isNewSite(other.conflict)),
        "proposal",
        "the sweep",
        "No new site is open.",
      );
    case "declare": {
      const declaration = declarationAt(board, entry);
      if (!declaration) return refuse(state, `No sweep that can be declared answers ${name}.`);
      const isDeclared = !board.isDeclared(declaration);
      const left = isDeclared && declaration.entries.find((other) => isSite(other) && other.state === "upstream");
      if (left) return refuse(state, `A declared sweep leaves no site, and you left new site ${left.number} as it is.`);
      return [state, { kind: "declare", declaration, isDeclared }];
    }
    case "fileUpstream":
    case "filePatch": {
      if (conflict.kind === "question") return refuse(state, "This is about the whole patch, not one file.");
      const side = action === "fileUpstream" ? "upstream" : "patch";
      const inFile = board.entries.filter(
        (other) => "path" in other.conflict && other.conflict.path === conflict.path && isSite(other) === isSite(entry),
      );
      return many(inFile, side, side === "patch" ? "the patch" : side, "The patch's side cannot be taken as it is.");
    }
    default:
      return undefined;
  }
}

function command(state: State, action: Action, board: Board): Turn | undefined {
  const entry = required(board.entries[state.cursor]);
  switch (action) {
    case "edit":
    case "merge":
      return [state, { kind: action, entry }];
    case "drop":
      return [state, { kind: "drop", isDropped: !board.isDropped() }];
    case "undo":
    case "redo": {
      const change = state[action].at(-1);
      if (!change) return refuse(state, `There is nothing to ${action}.`);
      return [state, { kind: "restore", from: action, savedAnswers: change.savedAnswers }];
    }
    case "commit": {
      const commit = commitOf(entry, board);
      if (!commit) return refuse(state, "No upstream commit is known for this.");
      return [state, { kind: "diff", id: commit.id, paths: pathsToShow(board, entry) }];
    }
    case "queue":
      return openList(state, "queue", (row) => row.entry === entry, board);
    case "file": {
      const page = filePage(board, entry);
      return page ? [openPage(state, page)] : refuse(state, "This conflict is not over lines of a file.");
    }
    case "why":
      return openList(state, "why", (row) => row.commit !== undefined && !pausedPatch(board).advice, board);
    case "merged": {
      if (board.merged.length === 0) return refuse(state, "No hunk of this patch merged without a conflict.");
      const distance = ({ conflict }: Entry): number =>
        "line" in conflict && "line" in entry.conflict && conflict.path === entry.conflict.path
          ? Math.abs(conflict.line - entry.conflict.line)
          : Number.POSITIVE_INFINITY;
      const nearest = board.merged.reduce((best, hunk) => (distance(hunk) < distance(best) ? hunk : best));
      return openList(state, "merged", (row) => row.entry === nearest, board);
    }
    case "help":
      return [openPage(state, helpPage())];
    case "continue":
      return proceed(state, board);
    case "abort":
      return [{ ...state, asking: "abort" }];
    case "leave":
      return [state, { kind: "leave" }];
    default:
      return undefined;
  }
}

function openList(
  state: State,
  kind: "queue" | "merged" | "why",
  isFirst: (row: ListRow) => boolean,
  board: Board,
): Turn {
  const page = { kind, selected: 0, scroll: UNSCROLLED };
  const selected = listOf(page, board, state.size.columns - 2).rows.findIndex(isFirst);
  return [openPage(state, { ...page, selected: Math.max(selected, 0) })];
}

function proceed(state: State, board: Board): Turn {
  if (board.isDropped()) return [state, { kind: "continue" }];
  const blocking = board.blocking();
  const [first] = blocking;
  if (first)
    return refuse(
      goTo(state, first.number - 1),
      `${count(blocking.length, "conflict is", "conflicts are")} still open.`,
    );
  const isDoubtful = openEntries(board).length > 0 || board.unbalanced().length > 0;
  return isDoubtful ? [{ ...state, asking: "continue" }] : [state, { kind: "continue" }];
}

/** Upstream's commit may have moved the file, so its old name counts too. */
function pathsToShow({ pause }: Board, { conflict }: Entry): string[] {
  const hunks = pause.report.patches[pause.index]?.hunks ?? [];
  const own = conflict.kind === "question" ? [] : [toText(conflict.path)];
  const names = hunks.map(({ path, newPath = path }) => [path, newPath]);
  const moved = "proposal" in conflict ? (conflict.proposal?.relocations ?? []).map(({ path }) => toText(path)) : [];
  return [...new Set([...own, ...moved, ...names.filter((pair) => own.every((path) => pair.includes(path))).flat()])];
}

function isSite({ conflict }: Entry): boolean {
  return conflict.kind === "site";
}

function refuse(state: State, text: string): Turn {
  return [{ ...state, notice: { text, tone: "conflict" } }];
}
