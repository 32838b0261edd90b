import { groupBy } from "../base/collections.js";
import { printable, shellWord, shortId } from "../base/text.js";
import { alsoBringsFact } from "../report/also-brings.js";
import type { Card, Line, ReportEntry, Section } from "../report/document.js";
import { plain } from "../report/document.js";
import { findings, ofKind } from "../report/findings.js";
import { findingCounts, nextLines, problemLines } from "../report/phrases.js";
import type { Problem, Report, TreeReport } from "../report/schema.js";
import { type Canvas, draw } from "./figures.js";
import { fitted } from "./fit.js";
import { overview } from "./overview.js";
import { adviceSection, sections } from "./sections.js";
import { inert, type Paint, painter, widest } from "./terminal.js";
import { byUrgency, hasTreeTable, TREE_COLUMNS, treeRows } from "./tree-table.js";

export interface TextOptions {
  color?: boolean;
  /** Columns for tables and side-by-side lines. Prose and paths are never broken, so that they can be copied. */
  width?: number;
  /** Without `verbose`, long sections are cut so that the report has about this many lines. */
  height?: number;
  verbose?: boolean;
}

/** The headline, and the note that a report was cut. */
const FRAME_LINES = 4;

/** The report for a terminal, a log or a commit message. Warnings, errors and `next` belong on stderr and are left out. */
export function renderText({ command, trees: all }: Report, options: TextOptions = {}): string {
  // A word that names no tree gets only its error.
  const trees = all.filter(({ error }) => error?.code !== "unknown-tree");
  const paint = painter(options.color);
  const canvas = { paint, width: (options.width || 100) - 4, verbose: options.verbose ?? false };
  if (hasTreeTable({ command, trees }) && !canvas.verbose) return finished(treeTable(trees, paint));
  const foundIn = trees.map(findings);
  const sharing = foundIn.filter((found) => found.length > 0).length || trees.length;
  const height = options.height && !canvas.verbose ? options.height / sharing : Number.POSITIVE_INFINITY;
  const parts = trees.map((tree, index) => {
    const found = foundIn[index] ?? [];
    const { headline, facts, steps } = overview(command, tree, found);
    const first: Section[] = [adviceSection(tree, canvas.verbose), { title: "What to do", entries: steps }].filter(
      ({ entries }) => entries.length,
    );
    const blocks = [...first, ...sections(command, tree, found, canvas.verbose)].map(({ entries, ...section }) => ({
      ...section,
      entries: entries.map((entry, index) => [
        ...entryLines(entry, canvas),
        ...(entry.figures?.length && index < entries.length - 1 ? [""] : []),
      ]),
      isWhole: entries === steps || entries.some(({ figures }) => figures?.some(({ kind }) => kind === "releases")),
    }));
    // A pause ends with its open conflicts.
    const foremost = tree.pausedAt === undefined ? undefined : blocks.findLast(({ isAside }) => !isAside);
    const shown = fitted(blocks, height - facts.length - nextLines(tree).length - FRAME_LINES, foremost);
    const body = shown.flatMap((block) => (block ? ["", paint(block.title, "strong"), ...block.entries.flat()] : []));
    const left = blocks.flatMap(({ title, entries }, index) => (shown[index] ? [] : `${title} (${entries.length})`));
    if (shown.some((block, index) => block !== blocks[index]))
      body.push("", ...(left.length > 0 ? [`Not shown: ${left.join(", ")}`] : []), whereToSeeAll(command, tree));
    return { headline: styled(headline, paint), rest: [...facts.map((fact) => `  ${styled(fact, paint)}`), ...body] };
  });
  // With several trees, every answer comes before any tree's details.
  const answers = hasTreeTable({ command, trees }) ? tableLines(trees, paint) : parts.map(({ headline }) => headline);
  const details = parts.flatMap(({ headline, rest }) =>
    parts.length > 1 && rest.length ? ["", headline, ...rest] : rest,
  );
  return finished([...answers, ...details]);
}

/** Nothing is cut short. */
export function cardsAsText(cards: readonly Card[], color: boolean | undefined): string {
  const canvas = { paint: painter(color), width: 100, verbose: true };
  return finished(
    cards.flatMap(({ headline, facts, entries }, index) => [
      ...(index > 0 ? [""] : []),
      styled(headline, canvas.paint),
      ...facts.map((fact) => `  ${styled(fact, canvas.paint)}`),
      ...entries.flatMap((entry) => ["", ...entryLines(entry, canvas)]),
    ]),
  );
}

/** A change cannot be run again to see more of it. */
function whereToSeeAll(command: string, { name, outcome, problems, hostCommit }: TreeReport): string {
  const word = printable(shellWord(name));
  if (outcome === "paused" && problems.length === 0) return `For all of it: patchq resolve ${word} --no-tui -v`;
  if (outcome !== "done" || ["apply", "export"].includes(command)) return "For all of it, add -v";
  const since = hostCommit ? ` --since ${shortId(hostCommit)}~1` : "";
  return `For every patch: patchq ${command === "init" ? "list" : "review"} ${word}${since}`;
}

/** The table, and each tree's findings by name. One tree's details are a command away. */
function treeTable(trees: TreeReport[], paint: Paint): string[] {
  const pressing = byUrgency(trees).filter((tree) => tree.outcome === "failed" || tree.alsoBrings);
  const details = pressing.flatMap((tree) => {
    const found = findings(tree);
    const fresh = found.filter(({ known }) => !known);
    const patches = groupBy(
      fresh.flatMap((finding) => ("patch" in finding ? [finding] : [])),
      ({ patch }) => patch.file,
    );
    const lines: Line[] = [
      ...ofKind(fresh, "problem").flatMap(({ problem }) => problemLines(problem)),
      ...[...patches].map(([file, some]): Line => [{ code: file }, `: ${findingCounts(some)}`]),
      ...alsoBringsFact(tree),
    ];
    return [
      "",
      styled(overview("drift", tree, found).headline, paint),
      ...lines.map((line) => `  ${styled(line, paint)}`),
    ];
  });
  return [
    ...tableLines(trees, paint),
    ...details,
    "",
    "For the details: patchq drift NAME, or --verbose for every tree",
  ];
}

function tableLines(trees: TreeReport[], paint: Paint): string[] {
  const rows = [TREE_COLUMNS.map((text): Line => [{ text, tone: "strong" }]), ...treeRows(trees)];
  const shown = (cell: Line = []): string => printable(plain(cell));
  const widths = TREE_COLUMNS.map((_, column) => widest(rows.map((row) => shown(row[column]))));
  return rows.map((row) =>
    row
      .map((cell, column) => styled(cell, paint) + " ".repeat((widths[column] ?? 0) - widest([shown(cell)])))
      .join("  "),
  );
}

/** An error or a warning for stderr: place, cause, code and hint. Ends with a newline. */
export function renderProblem(problem: Problem, label: "error" | "warning", options: { color?: boolean } = {}): string {
  const paint = painter(options.color);
  const [first, ...rest] = problemLines(problem).map((line) => styled(line, paint));
  const prefix = paint(`${label}:`, label === "error" ? "conflict" : "proposed");
  return finished([`${prefix} ${first}`, ...rest.map((line) => `  ${line}`)]);
}

function entryLines({ line, notes = [], figures = [] }: ReportEntry, canvas: Canvas): string[] {
  const below = [...notes.map((note) => styled(note, canvas.paint)), ...figures.flatMap((one) => draw(one, canvas))];
  return [`  ${styled(line, canvas.paint)}`, ...below.map((text) => `    ${text}`)];
}

function styled(line: Line, paint: Paint): string {
  return line
    .map((span) => {
      if (typeof span === "string") return printable(span);
      return "code" in span ? printable(span.code) : paint(printable(span.text), span.tone);
    })
    .join("");
}

function finished(lines: string[]): string {
  return lines.map((line) => `${inert(line).trimEnd()}\n`).join("");
}
