import { count, printable } from "../base/text.js";
import type { Figure, Tone } from "../report/document.js";
import type { ReleaseReport } from "../report/schema.js";
import { align, revealed } from "./align.js";
import { releaseLegend, releaseRows } from "./releases.js";
import { fold, type Paint, pad, widest } from "./terminal.js";

export interface Canvas {
  paint: Paint;
  width: number;
  /** Leave nothing out, however long. */
  verbose: boolean;
}

/** A figure as lines for a fixed-width font. */
export function draw(figure: Figure, canvas: Canvas): string[] {
  switch (figure.kind) {
    case "change":
      return [...(figure.label ? [canvas.paint(`${figure.label}:`, "faint")] : []), ...drawChange(figure, canvas)];
    case "mismatch":
      return drawMismatch(figure, canvas);
    case "interdiff":
      return [
        canvas.paint(
          "how the patch's own changes differ from before (first column: - old patch, + new patch):",
          "faint",
        ),
        ...capped(figure.lines, FIGURE_LINES, canvas, (line) =>
          canvas.paint(shown(line, canvas), INTERDIFF_TONES[line.charAt(0)]),
        ),
      ];
    case "releases":
      return drawReleases(figure.releases, canvas);
  }
}

const INTERDIFF_TONES: Record<string, Tone> = { "-": "conflict", "+": "clean", "#": "strong" };
const RUN_LINES = 8;
const FIGURE_LINES = 40;
const LINE_CHARACTERS = 500;
const CONTEXT = 3;
const RELEASE_ROWS = 10;
const SHORT_NAME = 30;

function drawChange({ of, before, after }: Figure & { kind: "change" }, canvas: Canvas): string[] {
  const runs = align(before, after);
  if (runs.every((run) => run.same)) return [canvas.paint("  (upstream's lines stay as they are)", "faint")];
  const side = (lines: string[], marker: string, tone: Tone): string[] =>
    capped(lines, RUN_LINES, canvas, (line) => canvas.paint(`${marker} ${shown(line, canvas)}`, tone));
  const rows = runs
    .map(revealed)
    .flatMap((run) =>
      run.same
        ? abridged(run.before, canvas, of === "proposal" ? 1 : CONTEXT).map((line) => `  ${shown(line, canvas)}`)
        : [...side(run.before, "-", "conflict"), ...side(run.after, "+", "clean")],
    );
  return capped(rows, FIGURE_LINES, canvas, (row) => row);
}

function drawMismatch({ expected, found, line }: Figure & { kind: "mismatch" }, canvas: Canvas): string[] {
  const { paint } = canvas;
  const pairs = align(expected, found)
    .map(revealed)
    .flatMap(({ same, before, after }) => {
      const [left, right] = same ? [abridged(before, canvas), abridged(after, canvas)] : [before, after];
      const cell = (text = ""): string => shown(text, canvas).replaceAll("\t", "    ");
      const length = Math.max(left.length, right.length);
      return Array.from({ length }, (_, row) => ({ same, left: cell(left[row]), right: cell(right[row]) }));
    });
  const half = Math.max(16, Math.floor((canvas.width - 5) / 2));
  const column = Math.min(half, widest(["expected", ...pairs.map(({ left }) => left)]));
  const rows = pairs.flatMap(({ same, left, right }) => {
    const [lefts, rights] = [fold(left, column), fold(right, 2 * half - column)];
    return Array.from({ length: Math.max(lefts.length, rights.length) }, (_, row) => {
      const [a, b] = [pad(lefts[row] ?? "", column), rights[row] ?? ""];
      return same ? `  ${a} | ${b}` : `! ${paint(a, "conflict")} | ${paint(b, "clean")}`;
    });
  });
  const heading = `  ${pad("expected", column)} | ${found.length ? `found at line ${line}` : "found nothing like it"}`;
  return [paint(heading, "faint"), ...capped(rows, 2 * FIGURE_LINES, canvas, (row) => row)];
}

/** As many tables, one below the other, as it takes to fit the width. */
function drawReleases(releases: ReleaseReport[], { paint, width, verbose }: Canvas): string[] {
  const header = { label: "", cells: releases.map(({ ref }) => ({ text: printable(ref), tone: "strong" as const })) };
  const all = [header, ...releaseRows(releases, verbose ? undefined : RELEASE_ROWS)];
  const widths = releases.map((_, column) => widest(all.map(({ cells }) => cells[column]?.text ?? "")));
  // A part of its name is enough to tell a patch by, and to give it to a command.
  const room = verbose
    ? Number.POSITIVE_INFINITY
    : Math.max(
        SHORT_NAME,
        widths.reduce((left, one) => left - 2 - one, width),
      );
  const rows = all.map(({ label, cells }) => {
    const [start = "", rest] = fold(printable(label), room - 1);
    return { label: rest ? `${start}…` : start, cells };
  });
  const margin = widest(rows.map(({ label }) => label));
  const tables: string[][] = [];
  let used = Number.POSITIVE_INFINITY;
  for (const [column, columns] of widths.entries()) {
    if (used + 2 + columns > width) {
      tables.push(rows.map(({ label }) => pad(label, margin)));
      used = margin;
    }
    used += 2 + columns;
    const table = tables.at(-1) ?? [];
    for (const [row, { cells }] of rows.entries()) {
      table[row] += `  ${paint(pad(cells[column]?.text ?? "", columns), cells[column]?.tone)}`;
    }
  }
  return [...tables.flatMap((table, index) => (index ? ["", ...table] : table)), ...releaseLegend(releases)];
}

function shown(line: string, { verbose }: Canvas): string {
  if (verbose || line.length <= LINE_CHARACTERS) return printable(line);
  return `${printable(line.slice(0, LINE_CHARACTERS).replace(/\p{Cs}$/u, ""))}…`;
}

function abridged(lines: string[], { verbose }: Canvas, context = CONTEXT): string[] {
  const hidden = lines.length - 2 * context;
  if (verbose || hidden < 2) return lines;
  return [...lines.slice(0, context), `… ${hidden} equal lines`, ...lines.slice(-context)];
}

function capped(lines: string[], most: number, canvas: Canvas, drawLine: (line: string) => string): string[] {
  if (canvas.verbose || lines.length <= most + 1) return lines.map(drawLine);
  const rest = canvas.paint(`  … ${count(lines.length - most, "more line")}`, "faint");
  return [...lines.slice(0, most).map(drawLine), rest];
}
