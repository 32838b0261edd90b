import type { Bytes } from "../base/bytes.js";
import { trimSpaceEnd, withoutMark } from "../patch/mail.js";
import type { Page } from "./fragment.js";
import { readColumns } from "./read-columns.js";
import { readHeadless, type TreeHints } from "./read-headless.js";
import { readUnified } from "./read-unified.js";

/** Gives the page to the first reader that finds a change in it, starting with those that use the most hints. */
export function readPage(rows: Bytes[], hints: TreeHints): Page | undefined {
  // The readers would take some lines of a context diff or a merge diff, and silently miss the rest.
  if (rows.some((row) => /^(\*\*\* \d+(,\d+)? \*\*\*\*|@@@+ -\d)/.test(row))) return undefined;
  const plain = rows.map((row) => (row.endsWith("\r") ? row.slice(0, -1) : row));
  return (
    readColumns(plain) ?? readUnified(plain, (index) => plain[index] !== rows[index]) ?? readHeadless(plain, hints)
  );
}

/** A row keeps its carriage return, which may be the only record of a file's line endings. */
export function splitRows(page: Bytes): Bytes[] {
  const text = withoutMark(page);
  // A browser puts non-breaking spaces where plain ones would collapse. One between two words may be meant.
  const padded = /(^|\t)([+-]?|@@)\xc2\xa0|\xc2\xa0( |\xc2\xa0)| \xc2\xa0/m.test(text);
  const rows = (padded ? text.replaceAll("\xc2\xa0", " ") : text).split(text.includes("\n") ? "\n" : "\r");
  if (rows.at(-1) === "") rows.pop();
  // A terminal pads every row that is copied from it.
  return rows.every((row) => /^\r?$| \r?$/.test(row)) ? rows.map(trimSpaceEnd) : rows;
}
