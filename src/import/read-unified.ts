import type { Bytes } from "../base/bytes.js";
import type { Fragment, Line, Page, Section } from "./fragment.js";
import { type HunkHeader, readFileHeader, readHunkHeader, startsFileHeader } from "./headers.js";

interface Row {
  text: Bytes;
  number: number;
  crlf: boolean;
}

/** One reading of a hunk's rows that meets its header's counts. */
interface Counted {
  lines: Line[];
  lastRow: number;
  /** The last lines of context are missing. */
  trimmed: boolean;
  /** No context is missing, and none is left over. */
  exact: boolean;
}

/** A unified diff whose file and hunk headers survive, with anything above, between and below its files. */
export function readUnified(rows: Bytes[], endsInCr: (index: number) => boolean): Page | undefined {
  const sections: Section[] = [];
  const hunks: { section?: Section; header: HunkHeader; first: Row; body: Row[] }[] = [];
  let body: Row[] | undefined;
  let strayChanges = false;
  for (let index = 0; index < rows.length; index++) {
    const row = { text: rows[index] ?? "", number: index + 1, crlf: endsInCr(index) };
    const header = row.text.startsWith("@@") ? readHunkHeader(row.text) : undefined;
    const section = sections.at(-1);
    if (header) {
      body = [];
      hunks.push({ section, header, first: row, body });
    } else if (startsFileHeader(rows, index)) {
      const next = readFileHeader(rows, index);
      sections.push(next);
      index = next.lastRow - 1;
      body = undefined;
    } else if (/^From [0-9a-f]{40} /.test(row.text) && section) {
      body = [];
    } else if (/^Binary files .+ differ$/.test(row.text.slice(0, 8192))) {
      sections.push({ firstRow: row.number, lastRow: row.number, names: [], fragments: [], binary: true });
      body = undefined;
    } else if (body) {
      body.push(row);
    } else if (section?.binary) {
      section.lastRow = row.number;
    } else if (section && isChange(row)) {
      section.damage ??= "the changed lines have no hunk header";
      section.lastRow = row.number;
      strayChanges = true;
    }
  }
  if (sections.length === 0 || (hunks.length === 0 && strayChanges)) return undefined;

  const collapsed = !hunks.some((hunk) => hunk.body.some(({ text }) => /^[ +-][ \t]{2}|^[ +-]\t/.test(text)));
  for (const hunk of hunks) {
    const fragment = readHunk(hunk.header, hunk.first, hunk.body);
    if (hunk.section) hunk.section.fragments.push(fragment);
    else sections.push({ ...fragment, names: [], fragments: [], damage: "the hunk has no file name above it" });
  }
  const top = Math.min(sections[0]?.firstRow ?? 1, hunks[0]?.first.number ?? Number.POSITIVE_INFINITY);
  const signless = hunks.every((hunk) => !hunk.body.some(({ text }) => /^ [^ ]/.test(text)));
  const hasContext = sections.some(({ fragments }) =>
    fragments.some(({ lines }) => lines.some((line) => line.sign === " " && line.text !== "")),
  );
  return {
    layout: "unified diff",
    preamble: rows.slice(0, top - 1),
    collapsed: collapsed && signless && hasContext,
    marksDeletions: true,
    sections,
  };
}

/** An empty row may be a trimmed line of context, a carriage return or spacing. The header's counts tell which. */
function readHunk(header: HunkHeader, first: Row, body: Row[]): Fragment {
  const uncommented = withoutComments(body);
  const readings = [undoubled(body), body, uncommented, uncommented.filter((row) => row.text !== "")];
  const counted = readings.map((rows) => takeCounted(header, rows, false));
  if (!body.some((row) => row.text.startsWith(" "))) {
    counted.push(takeCounted(header, undoubled(body), true), takeCounted(header, body, true));
  }
  const best = counted.find((hunk) => hunk?.exact) ?? counted.find((hunk) => hunk !== undefined);
  const lines = best?.lines ?? [];
  // When the header itself ends in a carriage return, every row does, and they say nothing about the file.
  if (first.crlf) for (const line of lines) if (line.ending !== "") delete line.ending;
  return {
    firstRow: first.number,
    lastRow: best?.lastRow ?? body.findLast(isDiffRow)?.number ?? first.number,
    lines,
    frame: { kind: "stated", oldStart: header.oldStart, newStart: header.newStart, trimmed: best?.trimmed ?? false },
    damage: best ? undefined : "the hunk does not have the number of lines that its header states",
  };
}

/** Every line of a CRLF file is followed by an empty row. If the header's was too, the whole page is like that. */
function undoubled(body: Row[]): Row[] {
  const wholePage = body[0]?.text === "" && body[1]?.text !== "";
  // An empty row after the last line may only be spacing.
  const crlf = !wholePage && body.some((row, index) => row.text === "" && /^[ +-]/.test(body[index + 1]?.text ?? ""));
  const rows: Row[] = [];
  for (let index = wholePage ? 1 : 0; index < body.length; index++) {
    const row = body[index] as Row;
    const next = body[index + 1]?.text ?? "";
    // A line with no ending at all is followed by the note that says so.
    const single = next !== "" && !next.startsWith("\\") && !row.text.startsWith("\\");
    if (single && isDiffRow(row) && !/^--/.test(row.text)) return [];
    rows.push({ ...row, crlf: crlf || row.crlf });
    if (next === "") index++;
  }
  return rows;
}

/** Drops prose and the empty rows around it, unless it follows an added line: that may be the line's wrapped end. */
function withoutComments(body: Row[]): Row[] {
  const rows: Row[] = [];
  let inComment = false;
  for (const [index, row] of body.entries()) {
    if (isDiffRow(row)) {
      inComment = false;
    } else if (row.text !== "" && !body[index - 1]?.text.startsWith("+")) {
      while (!inComment && rows.at(-1)?.text === "") rows.pop();
      inComment = true;
    }
    if (!inComment) rows.push(row);
  }
  return rows;
}

/** Takes rows until the header's counts are met. With `signless`, context has lost its leading space. */
function takeCounted(header: HunkHeader, rows: Row[], signless: boolean): Counted | undefined {
  const lines: Line[] = [];
  let { oldCount, newCount } = header;
  let index = 0;
  for (; index < rows.length; index++) {
    const { text, crlf } = rows[index] as Row;
    const last = lines.at(-1);
    if (text.startsWith("\\ ") && last) {
      last.ending = "";
      continue;
    }
    const signed = /^[ +-]/.test(text);
    if (oldCount + newCount === 0 || (!signed && text !== "" && !signless)) break;
    const sign = signed ? (text[0] as Line["sign"]) : " ";
    if (sign !== "+") oldCount--;
    if (sign !== "-") newCount--;
    if (oldCount < 0 || newCount < 0) return undefined;
    lines.push({ sign, text: signed ? text.slice(1) : text, ending: crlf ? "\r\n" : "\n" });
  }
  const trimmed = oldCount > 0;
  if (oldCount !== newCount || oldCount > 3 || lines.every((line) => line.sign === " ")) return undefined;

  const rest = rows.slice(index);
  const signature = rest.findIndex((row) => /^(-- ?|---)$/.test(row.text));
  const after = signature < 0 ? rest : rest.slice(0, signature);
  if (hidesChanges(after, trimmed || signless)) return undefined;
  const exact = !trimmed && !after.find((row) => row.text !== "")?.text.startsWith(" ");
  return { lines, lastRow: rows[index - 1]?.number ?? 0, trimmed, exact };
}

/** Whether rows below a hunk hold changes that would be lost. A list further down a page's footer does not. */
function hidesChanges(rows: Row[], strict: boolean): boolean {
  const prose = rows.findIndex((row) => row.text !== "" && !isDiffRow(row));
  return rows.some(
    (row, index) => isChange(row) && (strict || prose < 0 || index < prose || !/^(- |\+\d|--)/.test(row.text)),
  );
}

function isDiffRow(row: Row): boolean {
  return /^([ +-]|\\ )/.test(row.text);
}

function isChange(row: Row): boolean {
  return /^[+-]/.test(row.text) && !/^(-- |---)$/.test(row.text);
}
