import type { Bytes } from "../base/bytes.js";
import { trimSpaceEnd } from "../patch/mail.js";
import { type Fragment, keyOf, type Line, type Page, type Section } from "./fragment.js";
import { type HunkHeader, nextFilled, readHunkHeader } from "./headers.js";

interface Heading {
  section: Section;
  added: number;
  removed: number;
}

/**
 * A side-by-side review. Each row has four cells between tabs: old number, old line, new number, new line.
 * A file is headed by its status letter, name and totals, as in `Msrc/main.c+3-1`.
 */
export function readColumns(page: Bytes[]): Page | undefined {
  const rows = page.map(trimSpaceEnd);
  const starts = rows.flatMap((row, index) => (readHeading(rows, index) || readHunkHeader(row) ? [index] : []));
  const headings: Heading[] = [];
  let numbered = false;
  for (const [order, index] of starts.entries()) {
    const header = readHunkHeader(rows[index] ?? "");
    if (!header) {
      headings.push(readHeading(rows, index) as Heading);
      continue;
    }
    const fragment = readHunk(header, rows.slice(index + 1, starts[order + 1]), index + 1);
    numbered ||= fragment.lines.length > 0;
    if (headings.length === 0) {
      headings.push({ section: { ...fragment, names: [], fragments: [] }, added: 0, removed: 0 });
    }
    headings.at(-1)?.section.fragments.push(fragment);
  }
  if (!numbered || headings.every(({ section }) => section.names.length === 0)) return undefined;

  // A list of the files may come first, with the same headings and no hunks.
  const shown = new Set(headings.flatMap(({ section }) => (section.fragments.length > 0 ? section.names : [])));
  const sections = headings
    .filter(({ section }) => section.fragments.length > 0 || !section.names.some((name) => shown.has(name)))
    .map(checkTotals);
  const lines = sections.flatMap((section) => section.fragments.flatMap((fragment) => fragment.lines));
  if (!lines.some(({ text }) => /(?<!\\)\|/.test(text))) {
    for (const line of lines) line.text = line.text.replaceAll("\\|", "|");
  }
  return {
    layout: "side-by-side review",
    preamble: rows.slice(0, starts[0]),
    collapsed: !lines.some(({ text }) => /^( {2}|\t)/.test(text)),
    sections,
  };
}

function readHeading(rows: Bytes[], index: number): Heading | undefined {
  const row = rows[index] ?? "";
  const totals = /\+(\d{1,9}) ?-(\d{1,9})$/.exec(row);
  if (!totals || row.includes("\t")) return undefined;
  const title = trimSpaceEnd(row.slice(0, totals.index));
  const hunkFollows = readHunkHeader(rows[nextFilled(rows, index)] ?? "") !== undefined;
  if (title === "" || !(hunkFollows || /^[MADR] ?[^ ]+( (->|=>|\xe2\x86\x92) [^ ]+)?$/.test(title))) return undefined;
  const [name = "", newName] = title.split(/ (?:->|=>|\xe2\x86\x92) /);
  // The first letter of `Makefile+1-1` is a status only if the tree has a file called `akefile`.
  const names = /^[MADR]./.test(name) ? [name.slice(1).replace(/^ /, ""), name] : [name];
  const section: Section = { firstRow: index + 1, lastRow: index + 1, names, fragments: [] };
  if (newName) Object.assign(section, { action: "rename", newName });
  return { section, added: Number(totals[1]), removed: Number(totals[2]) };
}

function checkTotals({ section, added, removed }: Heading): Section {
  const lines = section.fragments.flatMap((fragment) => fragment.lines);
  const total = (sign: string): number => lines.filter((line) => line.sign === sign).length;
  const explained = section.fragments.some((fragment) => fragment.damage);
  if (section.names.length === 0) {
    section.damage = "the hunk has no file name above it";
  } else if (!explained && (total("+") !== added || total("-") !== removed)) {
    section.damage = "the page does not show all the changed lines that the file's heading counts";
  }
  return section;
}

/** A row belongs to the hunk only if it carries the next line numbers. That leaves out the comments. */
function readHunk(header: HunkHeader, body: Bytes[], firstRow: number): Fragment {
  const lines: Line[] = [];
  let added: Line[] = [];
  let [oldNumber, newNumber, lastRow] = [header.oldStart + 1, header.newStart + 1, firstRow];
  for (const [index, row] of body.entries()) {
    const cells = readCells(row, oldNumber, newNumber);
    if (!cells) continue;
    const { left, right } = cells;
    if (left !== undefined && right !== undefined && keyOf(left) === keyOf(right)) {
      for (const line of added) lines.push(line);
      added = [];
      lines.push({ sign: " ", text: left });
    } else {
      if (left?.startsWith("-") === false || right?.startsWith("+") === false) continue;
      if (left !== undefined) lines.push({ sign: "-", text: left.slice(1) });
      if (right !== undefined) added.push({ sign: "+", text: right.slice(1) });
    }
    if (left !== undefined) oldNumber++;
    if (right !== undefined) newNumber++;
    lastRow = firstRow + index + 1;
  }
  const missing = header.oldStart + header.oldCount + 1 - oldNumber;
  const complete = missing === header.newStart + header.newCount + 1 - newNumber && missing <= 3;
  return {
    firstRow,
    lastRow: complete ? lastRow : firstRow + body.length,
    lines: lines.concat(added),
    frame: { kind: "stated", oldStart: header.oldStart, newStart: header.newStart, trimmed: missing > 0 },
    damage: complete ? undefined : "the hunk does not have the number of lines that its header states",
  };
}

function readCells(row: Bytes, oldNumber: number, newNumber: number): { left?: Bytes; right?: Bytes } | undefined {
  const onlyRight = /^\t{0,2}(\d+)\t(?=\+)/.exec(row);
  const divider = `\t${newNumber}\t`;
  const start = `${oldNumber}\t`;
  const middle = row.startsWith(start) ? `${row}\t`.indexOf(divider, start.length) : -1;
  if (middle >= 0) return { left: row.slice(start.length, middle), right: row.slice(middle + divider.length) };
  if (Number(onlyRight?.[1]) === newNumber) return { right: row.slice(onlyRight?.[0].length) };
  // A second number that is not the next one means that a row is missing above.
  return row.startsWith(start) && !/\t\d+\t\+/.test(row) ? { left: row.slice(start.length) } : undefined;
}
