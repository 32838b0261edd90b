import type { Bytes } from "../base/bytes.js";
import { count, printable } from "../base/text.js";
import type { Listing, PatchSummary } from "../commands/list.js";
import { shownLines } from "../report/outcomes.js";
import { type Paint, pad, widest } from "../report/terminal.js";

/** A longer list of paths ends with a count of the rest. */
export const MOST_PATHS = 20;

export function listLines({ trees }: Listing, paint: Paint): string[] {
  return trees.flatMap(({ name, patches }) => [
    `${paint(printable(name), "strong")}: ${count(patches.length, "patch", "patches")}`,
    ...table(patches.map((patch) => [String(patch.number), patch.file, changeSize(patch.files), patch.subject])),
  ]);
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

export function changeSize(files: PatchSummary["files"]): string {
  const total = (side: "added" | "removed"): number => files.reduce((sum, file) => sum + file[side], 0);
  return `+${total("added")} -${total("removed")}`;
}

export function table(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths = (cells[0] ?? []).map((_, column) => widest(cells.map((row) => row[column] ?? "")));
  return cells.map((row) => `  ${row.map((cell, column) => pad(cell, widths[column] ?? 0)).join("  ")}`);
}
