import type { Bytes } from "../base/bytes.js";
import { LIMITS } from "../base/limits.js";
import { trimSpaceEnd } from "../patch/mail.js";
import {
  type Fragment,
  isBlank,
  type Line,
  MAX_REACH,
  type Page,
  type Section,
  type Surroundings,
} from "./fragment.js";
import { readFileHeader, readHunkHeader, startsFileHeader } from "./headers.js";

/** What the tree says about rows that can be read in two ways. */
export interface TreeHints {
  isFile(name: Bytes): boolean;
  /** Rows whose sign is their own first character. */
  contextRows: ReadonlySet<number>;
}

interface Row extends Line {
  number: number;
  /** It may be part of a comment, such as "+1" or an item of a list. */
  doubtful: boolean;
}

interface Style {
  /** Context still has its leading space, so a row without a sign is a comment or a caption. */
  spaced: boolean;
  /** An empty row is spacing, because blank context has its space too. */
  emptyIsSpacing: boolean;
}

/** Changed lines among context, with no hunk headers and perhaps no file names. */
export function readHeadless(page: Bytes[], { isFile, contextRows }: TreeHints): Page | undefined {
  const style = styleOf(page);
  const rows = page.map((row, index) => (contextRows.has(index + 1) ? ` ${row}` : row));
  const named: Section[] = [];
  for (let index = 0; index < rows.length; index++) {
    const section = startsFileHeader(rows, index) ? readFileHeader(rows, index) : readName(rows, index, style, isFile);
    if (!section) continue;
    named.push(section);
    index = section.lastRow - 1;
  }
  for (const [order, section] of named.entries()) {
    const end = (named[order + 1]?.firstRow ?? rows.length + 1) - 1;
    section.fragments = toFragments(readRows(rows, section.lastRow, end, style), style);
  }
  const sections = named.filter(
    (section) => section.fragments.length > 0 || section.ids || section.binary || section.action || section.mode,
  );

  const above = rows.slice(0, (named[0]?.firstRow ?? rows.length + 1) - 1);
  let preamble = above;
  if (looksLikeDiff(above, sections.length > 0)) {
    const fragments = toFragments(readRows(rows, 0, above.length, style), style);
    sections.unshift({ firstRow: 1, lastRow: 1, names: [], fragments });
    preamble = titleRows(above, fragments, style);
  }
  if (sections.length === 0) return undefined;
  return {
    layout: sections.some((section) => section.names.length > 0)
      ? "review without hunk headers"
      : "diff without file names",
    preamble,
    collapsed: !style.spaced && !rows.some((row) => /^[+-]( {2}|\t)/.test(row)),
    sections,
  };
}

function styleOf(rows: Bytes[]): Style {
  let votes = 0;
  for (const [index, row] of rows.entries()) {
    const besideChange = isChange(rows[index - 1]) || isChange(rows[index + 1]);
    if (besideChange && row !== "" && !isChange(row)) votes += row.startsWith(" ") ? 2 : -1;
  }
  const spaced = votes >= 0;
  return { spaced, emptyIsSpacing: spaced && rows.includes(" ") };
}

function isChange(row: Bytes | undefined): boolean {
  return row !== undefined && /^[+-]/.test(row);
}

function readName(rows: Bytes[], index: number, style: Style, isFile: (name: Bytes) => boolean): Section | undefined {
  const name = trimSpaceEnd(rows[index] ?? "");
  if (name === "" || name.length > LIMITS.pathBytes || /^[ +-]/.test(name)) return undefined;
  // Without leading spaces, a line of code can look like a name, so it has to stand alone.
  const alone = rows[index + 1] === "" && (rows[index - 1] ?? "") === "";
  const shaped = /^[\w@.][\w@.+/\x80-\xff-]*$/.test(name) && /\/|\.\w+$/.test(name);
  const found = style.spaced ? isFile(name) || (alone && shaped) : alone && isFile(name);
  return found ? { firstRow: index + 1, lastRow: index + 1, names: [name], fragments: [] } : undefined;
}

/** Prose has lists, which start with "- ". Above named files, it takes more than that to be a diff. */
function looksLikeDiff(rows: Bytes[], isSummary: boolean): boolean {
  if (!isSummary) return rows.some((row) => /^[+-]/.test(row) && /[^+\- ]/.test(row));
  return rows.some(
    (row, index) =>
      /^(\+(?!\d)|-(?! [^ ]|-))/.test(row) && [rows[index - 1], rows[index + 1]].some((near) => near?.startsWith(" ")),
  );
}

/** The rows above the first change that are too far from it to be its context. */
function titleRows(rows: Bytes[], fragments: Fragment[], style: Style): Bytes[] {
  const above = rows.slice(0, rows.findIndex(isChange));
  if (style.spaced) return above.filter((row) => !row.startsWith(" "));
  const wide = fragments.slice(1).some(({ frame }) => frame.kind === "loose" && frame.runBefore > 6);
  return above.slice(0, Math.max(above.lastIndexOf(""), wide ? 0 : above.length - 3, 0));
}

function readRows(page: Bytes[], start: number, end: number, style: Style): Row[] {
  const rows: Row[] = [];
  let afterProse = false;
  for (let index = start; index < end; index++) {
    const text = page[index] ?? "";
    const last = rows.at(-1);
    if (text.startsWith("\\ ") && last) {
      last.ending = "";
    } else if (isChange(text)) {
      let stop = index;
      while (stop < end && isChange(page[stop])) stop++;
      const doubtful = afterProse && (/^\+\d/.test(text) || !page[stop]?.startsWith(" "));
      for (const [offset, row] of page.slice(index, stop).entries()) {
        rows.push({ sign: row[0] as Line["sign"], text: row.slice(1), number: index + offset + 1, doubtful });
      }
      index = stop - 1;
      afterProse = false;
    } else if (text !== "" || (last && !style.emptyIsSpacing && !afterProse)) {
      afterProse = style.spaced && text !== "" && !text.startsWith(" ");
      if (afterProse || readHunkHeader(text)) continue;
      rows.push({ sign: " ", text: style.spaced ? text.slice(1) : text, number: index + 1, doubtful: false });
    }
  }
  return rows;
}

function toFragments(rows: Row[], style: Style): Fragment[] {
  const runs: { start: number; end: number; contextAbove: number }[] = [];
  let context = 0;
  for (const [index, row] of rows.entries()) {
    const run = runs.at(-1);
    if (row.sign === " ") {
      if (!isBlank(row.text)) context++;
    } else if (run?.end === index && !(row.sign === "-" && rows[index - 1]?.sign === "+")) {
      // A diff lists removed lines before added ones, so the reverse order means that blank context was lost.
      run.end++;
    } else {
      runs.push({ start: index, end: index + 1, contextAbove: context });
      context = 0;
    }
  }
  const [oldSide, newSide] = [surroundings(rows, "+"), surroundings(rows, "-")];
  return runs.map(({ start, end, contextAbove }, order) => {
    const lines = rows.slice(start, end);
    return {
      firstRow: lines[0]?.number ?? 0,
      lastRow: lines.at(-1)?.number ?? 0,
      lines,
      frame: {
        kind: "loose",
        old: oldSide(start, end),
        new: newSide(start, end),
        runBefore: contextAbove,
        runAfter: runs[order + 1]?.contextAbove ?? context,
        spaced: style.spaced,
      },
      damage: lines.some((line) => line.doubtful) ? "the lines may be part of a comment" : undefined,
    };
  });
}

/** Looks up what lies around rows `start` to `end` in the text that the page shows when `omitted` lines are left out. */
function surroundings(rows: Row[], omitted: Line["sign"]): (start: number, end: number) => Surroundings {
  const solid: { text: Bytes; blanks: number }[] = [];
  const totals = [{ solid: 0, blanks: 0 }];
  let blanks = 0;
  for (const { sign, text } of rows) {
    if (sign !== omitted && isBlank(text)) blanks++;
    else if (sign !== omitted) solid.push({ text, blanks });
    totals.push({ solid: solid.length, blanks });
  }
  return (start, end) => {
    const [top = { solid: 0, blanks }, bottom = top] = [totals[start], totals[end]];
    const before = solid.slice(Math.max(top.solid - MAX_REACH, 0), top.solid).reverse();
    const after = solid.slice(bottom.solid, bottom.solid + MAX_REACH);
    return {
      before: before.map((line) => line.text),
      after: after.map((line) => line.text),
      blanksBefore: top.blanks - (before[0]?.blanks ?? 0),
      blanksAfter: (after[0]?.blanks ?? blanks) - bottom.blanks,
    };
  };
}
