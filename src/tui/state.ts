import type { Bytes } from "../base/bytes.js";
import type { Conflicts, SavedAnswer } from "../conflicts/conflicts.js";
import type { Declaration } from "../conflicts/declaring.js";
import type { LineChoice } from "../conflicts/line-choice.js";
import type { Entry } from "../conflicts/model.js";
import type { Choice } from "../conflicts/regions.js";
import type { Commit } from "../objects/model.js";
import type { Tone } from "../report/document.js";
import type { Row } from "./rows.js";

/** What the reducer and the views may know of the paused patch. None of it reads or writes a file. */
export type Board = Pick<
  Conflicts,
  | "pause"
  | "entries"
  | "offers"
  | "meantByAll"
  | "blocking"
  | "isDropped"
  | "isDeclared"
  | "isHandEdited"
  | "lineOf"
  | "around"
  | "textAround"
  | "merged"
  | "message"
  | "evidence"
  | "unbalanced"
>;

export interface Size {
  columns: number;
  rows: number;
}

export interface State {
  size: Size;
  /** The index of the entry that is shown. */
  cursor: number;
  /** How far the panes were scrolled from where each opens, which is at its first change. */
  scroll: Scroll;
  /** The one pane that has the screen to itself. */
  zoom?: number;
  /** Pages that cover the conflict, the top one last. */
  pages: Page[];
  /** What is waiting for a yes. */
  asking?: "abort" | "continue";
  notice?: Notice;
  search?: Search;
  undo: Change[];
  redo: Change[];
}

export interface Scroll {
  down: number;
  right: number;
}

export type Page = TextPage | ListPage;

export interface TextPage {
  kind: "text";
  title: string;
  rows: Row[];
  scroll: Scroll;
  /** The rows that `n` and `N` go to. */
  stops?: number[];
  /** Its rows are the lines of the conflict's file. */
  isFile?: boolean;
}

export type ListPage = { selected: number; scroll: Scroll } & (
  | { kind: "queue" | "merged" | "why" }
  | { kind: "lines"; place: string; lines: LineChoice[] }
);

export interface Search {
  text: string;
  isTyping?: boolean;
  /** The match that is shown. Pane -1 is the conflict's path. */
  at?: { pane: number; row: number };
}

export interface Notice {
  text: string;
  tone?: Tone;
}

/** One change to the answers: its description, its place, and the answers that undo it. */
interface Change {
  said: string;
  cursor: number;
  savedAnswers: SavedAnswer[];
}

export type Event =
  | { kind: "key"; key: string }
  | { kind: "resize"; size: Size }
  | { kind: "notice"; notice: Notice }
  | { kind: "answered"; said: string; savedAnswers: SavedAnswer[]; stays?: boolean }
  | { kind: "restored"; from: "undo" | "redo"; savedAnswers: SavedAnswer[] }
  | { kind: "diff"; commit?: Commit; diff: string };

/** The I/O that the reducer asks the controller for. */
export type Effect =
  | { kind: "choose"; entries: Entry[]; choice: Choice; said: string; stays?: boolean }
  | { kind: "lines"; entry: Entry; text: Bytes }
  | { kind: "drop"; isDropped: boolean }
  | { kind: "declare"; declaration: Declaration; isDeclared: boolean }
  | { kind: "restore"; from: "undo" | "redo"; savedAnswers: SavedAnswer[] }
  | { kind: "edit" | "merge"; entry: Entry; line?: number }
  | { kind: "diff"; id: string; paths: string[] }
  | { kind: "continue" | "abort" | "leave" | "suspend" | "redraw" };

/** The next state, and the I/O that it needs. An effect's result returns as another event. */
export type Turn = [State, Effect?];

export const UNSCROLLED: Scroll = { down: 0, right: 0 };

export function initialState(board: Board, size: Size): State {
  const cursor = board.entries.findIndex((entry) => entry.state === "open");
  return { size, cursor: Math.max(cursor, 0), scroll: UNSCROLLED, pages: [], undo: [], redo: [] };
}
