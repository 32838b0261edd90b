import type { Bytes } from "../base/bytes.js";
import type { Mode } from "../base/version.js";

/** What a reader makes of a page. A row is a line of the page without its ending; rows count from 1. */
export interface Page {
  layout: string;
  /** The rows above the first change: a title, a summary or a mail header. */
  preamble: Bytes[];
  /** Every run of white space became one space, or none at the start of a row. */
  collapsed: boolean;
  /** Deleting a file is told apart from removing all its lines. */
  marksDeletions?: boolean;
  sections: Section[];
}

/** The part of a page that is about one file, or about unnamed files. */
export interface Section extends Rows {
  /** What the file may be called before the change, likeliest first. Empty when no name survives. */
  names: Bytes[];
  action?: "create" | "delete" | "rename" | "copy";
  /** For a rename or a copy. */
  newName?: Bytes;
  mode?: Mode;
  /** From an `index` line, perhaps abbreviated. */
  ids?: { before: string; after: string };
  fragments: Fragment[];
  /** The change is to a binary file. Its rows are of use only if they are undamaged. */
  binary?: boolean;
  /** Why nothing in the section can be used. */
  damage?: string;
}

export interface Rows {
  firstRow: number;
  lastRow: number;
}

/** What is placed, or left over, as a whole: a hunk, or one run of changed lines where hunks are not marked. */
export interface Fragment extends Rows {
  lines: Line[];
  frame: Stated | Loose;
  damage?: string;
}

export interface Line {
  sign: " " | "-" | "+";
  text: Bytes;
  /** The row, for a line of a loose fragment. */
  number?: number;
  /** Set only when the page shows how the line ends. */
  ending?: "\n" | "\r\n" | "";
}

/** A hunk header survives, so `lines` holds exactly the context that belongs to the change. */
export interface Stated {
  kind: "stated";
  /** From 0, in the file before and after the change. */
  oldStart: number;
  newStart: number;
  /** The last lines of context are missing from the page. */
  trimmed: boolean;
}

/** `lines` holds no context. The nearest rows on each side are context, and at some unknown point stop being so. */
export interface Loose {
  kind: "loose";
  old: Surroundings;
  new: Surroundings;
  /** How many rows of context that are not blank lie between this run and the one before, or after. */
  runBefore: number;
  runAfter: number;
  /** Whether the page still has the space before its context, and with it the blank lines. */
  spaced: boolean;
}

export interface Surroundings {
  /** The lines that are not blank, nearest first. */
  before: Bytes[];
  after: Bytes[];
  blanksBefore: number;
  blanksAfter: number;
}

/** How many lines of context are compared on each side of a loose fragment, at most. */
export const MAX_REACH = 12;

/** The lines that the file holds before the change, or after it. */
export function image(lines: Line[], side: "old" | "new"): Line[] {
  return lines.filter((line) => line.sign !== (side === "old" ? "+" : "-"));
}

/** Whether the fragments are nothing but added lines, with nothing above or below them. */
export function isWholeFile([first, second]: Fragment[]): boolean {
  if (!first || second || image(first.lines, "old").length > 0) return false;
  return first.frame.kind === "stated"
    ? first.frame.oldStart === 0
    : first.frame.runBefore + first.frame.runAfter === 0;
}

/** What is compared: a line without the white space that pages damage. */
export function keyOf(text: Bytes): Bytes {
  return text.replace(/[ \t\r\n\f\v]|\xc2\xa0/g, "");
}

export function isBlank(text: Bytes): boolean {
  return keyOf(text) === "";
}
