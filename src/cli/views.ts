import type { Bytes } from "../base/bytes.js";
import { count, printable, redact } from "../base/text.js";
import type { Listing, PatchSummary } from "../commands/list.js";
import { type Paint, pad, widest } from "../render/terminal.js";
import { shownLines } from "../report/outcomes.js";

/** A longer list of paths ends with a count of the rest. */
export const MOST_PATHS = 20;

export function listLines({ trees }: Listing, paint: Paint): string[] {
  return trees.flatMap(({ name, patches, error }) => [
    `${paint(printable(name), "strong")}: ${error ? printable(`not read: ${[error.file, error.line].filter(Boolean).join(":")}: ${error.message}`) : count(patches.length, "patch", "patches")}`,
    ...table(withoutEmptyColumns(patches.map(patchRow))),
  ]);
}

function patchRow({
  number,
  file,
  files,
  when,
  upstreamStatus,
  cves,
  author,
  ageDays,
  subject,
}: PatchSummary): string[] {
  return [
    String(number),
    file,
    changeSize(files),
    when ? `when: ${when.join(",")}` : "",
    // What follows the status, such as a link or a reason, is too long for a column.
    redact(upstreamStatus ?? "")
      .replace(/^Upstream-Status: (?=\w)| [[(].*|(\/\/[^/ ]+)\/.*/g, "$1")
      .slice(0, 30),
    cves?.join(",") ?? "",
    author ?? "",
    ageDays === undefined ? "" : age(ageDays),
    subject,
  ];
}

function age(days: number): string {
  if (days < 61) return count(days, "day");
  return days < 731 ? count(Math.floor(days / 30.4), "month") : count(Math.floor(days / 365.25), "year");
}

function withoutEmptyColumns(rows: string[][]): string[][] {
  const isUsed = (rows[0] ?? []).map((_, column) => rows.some((row) => row[column] !== ""));
  return rows.map((row) => row.filter((_, column) => isUsed[column]));
}

export function patchLines(source: Bytes, paint: Paint): string[] {
  return shownLines(source).map((line) => {
    const tone = /^(diff |--- |\+\+\+ )/.test(line) ? "strong" : line.startsWith("@@") ? "merged" : undefined;
    return paint(
      printable(line),
      tone ?? (line.startsWith("+") ? "clean" : /^-(?!--?\s?$)/.test(line) ? "conflict" : undefined),
    );
  });
}

export function changeSize(files: readonly { added: number; removed: number }[]): string {
  const total = (side: "added" | "removed"): number => files.reduce((sum, file) => sum + file[side], 0);
  return `+${total("added")} -${total("removed")}`;
}

export function table(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths = (cells[0] ?? []).map((_, column) => widest(cells.map((row) => row[column] ?? "")));
  return cells.map((row) => `  ${row.map((cell, column) => pad(cell, widths[column] ?? 0)).join("  ")}`);
}
