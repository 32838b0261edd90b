import { count, printable, shortId } from "../base/text.js";
import type { Card, Figure, Line, ReportEntry, Section } from "../report/document.js";
import { findings } from "../report/findings.js";
import type { ReleaseReport, Report, TreeReport } from "../report/schema.js";
import { draw } from "./figures.js";
import { overview } from "./overview.js";
import { releaseLegend, releaseRows } from "./releases.js";
import { adviceSection, nextEntries, problemEntry, sections } from "./sections.js";
import { inert, painter } from "./terminal.js";
import { byUrgency, hasTreeTable, TREE_COLUMNS, treeRows } from "./tree-table.js";

/** The longest body that a GitHub pull request may have. A job summary may be longer. */
const MAX_CHARACTERS = 65_536;
const ROOM_FOR_NOTICE = 200;

/** What is kept first when not everything fits. */
const NEED = { answer: 0, overview: 1, entry: 2, note: 3, figure: 4 };

/** Whole lines of Markdown, which may be left out without harming what remains. */
interface Piece {
  text: string;
  need: number;
  /** Shown only if this piece is. */
  parts?: Piece[];
}

/** GitHub-flavoured Markdown that fits a pull request's body. */
export function renderMarkdown(report: Report, verbose = false): string {
  const failure = report.error ? [{ title: "patchq could not run", entries: [problemEntry(report.error)] }] : [];
  return fitted([
    ...failure.map((section) => sectionPiece(section, NEED.answer)),
    ...(hasTreeTable(report)
      ? [
          treeTable(report.trees),
          ...byUrgency(report.trees).map((tree) =>
            folded(tree, linked(tree, treePiece(report.command, tree, verbose))),
          ),
        ]
      : report.trees.map((tree) => linked(tree, treePiece(report.command, tree, verbose)))),
  ]);
}

/** Every entry is named before any figure takes room. */
export function cardsAsMarkdown(cards: readonly Card[]): string {
  return fitted(
    cards.map(({ headline, facts, entries }) => ({
      text: `\n## ${inline(headline)}\n\n`,
      need: NEED.answer,
      parts: [
        ...facts.map((fact) => ({ text: `- ${inline(fact)}\n`, need: NEED.overview })),
        ...(entries.length ? [sectionPiece({ title: "Changes", entries }, NEED.entry, true)] : []),
      ],
    })),
  );
}

function treePiece(command: string, tree: TreeReport, verbose: boolean): Piece {
  const found = findings(tree);
  const { headline, facts, steps } = overview(command, tree, found);
  const pressing = [
    { title: "Error", entries: tree.error ? [problemEntry(tree.error)] : [] },
    adviceSection(tree, verbose),
    { title: "What to do", entries: steps },
    { title: "Warnings", entries: tree.warnings.map(problemEntry) },
    { title: "Next", entries: nextEntries(tree) },
  ];
  return {
    text: `## ${inline(headline)}\n\n`,
    need: NEED.answer,
    parts: [
      ...facts.map((fact) => ({ text: `- ${inline(fact)}\n`, need: NEED.overview })),
      ...pressing.filter(({ entries }) => entries.length).map((section) => sectionPiece(section, NEED.overview)),
      ...sections(command, tree, found, verbose).map((section) => sectionPiece(section, NEED.entry, verbose)),
      { text: "\n", need: NEED.answer },
    ],
  };
}

function treeTable(trees: TreeReport[]): Piece {
  const header = `\n${row(TREE_COLUMNS.map((title) => [title]))}|${" --- |".repeat(TREE_COLUMNS.length)}\n`;
  const parts = [...treeRows(trees).map(row), "\n"].map((text) => ({ text, need: NEED.answer }));
  return { text: header, need: NEED.answer, parts };
}

function folded({ name }: TreeReport, piece: Piece): Piece {
  const summary = printable(name).replace(/[^\p{L}\p{N}_.-]/gu, (character) => `&#${character.codePointAt(0)};`);
  const end = { text: "\n</details>\n\n", need: NEED.answer };
  return { text: `\n<details><summary><code>${summary}</code></summary>\n\n`, need: NEED.answer, parts: [piece, end] };
}

/** Links upstream's commits to their pages, on the forges whose addresses are known. */
function linked(tree: TreeReport, piece: Piece): Piece {
  const [, home] =
    /^(https:\/\/(?:github\.com|codeberg\.org|gitee\.com|gitcode\.com|gitlab\.[\w.-]+)\/[\w./-]+?)(?:\.git)?\/?$/.exec(
      tree.repo ?? "",
    ) ?? [];
  if (!home) return piece;
  const commits = [
    ...(tree.alsoBrings?.lostCommits ?? []),
    ...(tree.alsoBrings?.alteredCommits ?? []),
    ...tree.patches.flatMap((patch) => [
      patch.upstreamCommit,
      patch.revertCommit,
      ...(patch.touchedBy ?? []),
      ...patch.hunks.map((hunk) => hunk.upstreamCommit),
    ]),
  ];
  const ids = new Map(
    [tree.from?.commit, tree.to?.commit, ...commits.map((commit) => commit?.id)].flatMap((id) =>
      id && /^\w+$/.test(id) ? [[shortId(id), id]] : [],
    ),
  );
  // Code spans are matched too, so that an id inside one stays text.
  const link = (text: string): string =>
    text.replace(/(?<!`)(`+)(?!`)(.*?)(?<!`)\1(?!`)|\w+/g, (found, _, code = found) =>
      ids.has(code) ? `[${found}](${home}/commit/${ids.get(code)})` : found,
    );
  const visit = ({ text, need, parts }: Piece): Piece => ({
    text: need === NEED.figure ? text : link(text),
    need,
    parts: parts?.map(visit),
  });
  return visit(piece);
}

function row(cells: Line[]): string {
  return `| ${cells.map((cell) => inline(cell).replaceAll("|", "\\|")).join(" | ")} |\n`;
}

function sectionPiece({ title, entries }: Section, need: number, verbose = false): Piece {
  const entryPiece = ({ line, notes = [], figures = [] }: ReportEntry): Piece => ({
    text: `- ${inline(line)}\n`,
    need,
    parts: [
      ...notes.map((note) => ({ text: `  - ${inline(note)}\n`, need: need === NEED.entry ? NEED.note : need })),
      ...figurePieces(figures, verbose),
    ],
  });
  return { text: `\n### ${title}\n\n`, need: Math.min(need, NEED.overview), parts: entries.map(entryPiece) };
}

function figurePieces(figures: Figure[], verbose: boolean): Piece[] {
  const [first] = figures;
  if (!first) return [];
  if (first.kind === "releases") return table(first.releases);
  const lines = figures.flatMap((figure) => draw(figure, { paint: painter(), width: 110, verbose }));
  const fence = backticksAround(lines.join("\n"), 3);
  const block = [`${fence}diff`, ...lines, fence].map((line) => `  ${inert(line)}\n`).join("");
  return [{ text: `\n${block}\n`, need: NEED.figure }];
}

function table(releases: ReleaseReport[]): Piece[] {
  const header = row([["patch"], ...releases.map(({ ref }) => [{ code: ref }])]);
  const rows = releaseRows(releases).map(({ label, cells }) => row([[label], ...cells.map((cell) => [cell])]));
  const legend = releaseLegend(releases).map((line) => `\n${line}\n`);
  const parts = [...rows, ...legend].map((text) => ({ text, need: NEED.note }));
  return [{ text: `\n${header}|${" --- |".repeat(releases.length + 1)}\n`, need: NEED.entry, parts }];
}

/** Admits pieces by need, then in order, while there is room. */
function fitted(roots: Piece[]): string {
  const all: { piece: Piece; parent?: Piece }[] = [];
  const visit = (piece: Piece, parent?: Piece): void => {
    all.push({ piece, parent });
    for (const part of piece.parts ?? []) visit(part, piece);
  };
  for (const root of roots) visit(root);
  const kept = new Set<Piece>();
  let room = MAX_CHARACTERS - ROOM_FOR_NOTICE;
  for (const { piece, parent } of all.toSorted((a, b) => a.piece.need - b.piece.need)) {
    if (piece.text.length > room || (parent && !kept.has(parent))) continue;
    kept.add(piece);
    room -= piece.text.length;
  }
  const text = all.map(({ piece }) => (kept.has(piece) ? piece.text : "")).join("");
  const missing = all.length - kept.size;
  const notice = `\n\n**Cut to fit:** ${count(missing, "item")} left out. \`--format html\` shows everything.`;
  return `${text.replace(/\n{3,}/g, "\n\n").trim()}${missing ? notice : ""}\n`;
}

/**
 * Backslashes do not stop GitHub from making mentions, issue references and links out of text; a code span does.
 * So every word of prose that is more than letters, digits and plain punctuation becomes one.
 */
function inline(line: Line): string {
  const parts = line.flatMap((span): { text: string; literal?: boolean }[] => {
    if (typeof span !== "string" && "code" in span) return [{ text: span.code, literal: true }];
    const words = (typeof span === "string" ? span : span.text).split(/( +)/);
    return words.map((text) => ({ text, literal: !isPlainWord(text) }));
  });
  // Two spans that touch would have their backticks read as one run.
  const merged: typeof parts = [];
  for (const part of parts.filter(({ text }) => text)) {
    const last = merged.at(-1);
    if (last?.literal && part.literal) last.text += part.text;
    else merged.push(part);
  }
  const text = merged.map(({ text, literal }) => (literal ? codeSpan(text) : text)).join("");
  // At the start of a list item, "+ ", "- " and "1. " would open another list.
  return inert(text.trimStart()).replace(/^(\d+(?=[.)])|(?=[-+]))/, "$1\\");
}

function isPlainWord(word: string): boolean {
  return /^ *$|^[(+]?[\p{L}\p{N}'…→×-]*[.,;:)?]{0,2}$/u.test(word) && !/gh-\d/i.test(word);
}

function codeSpan(code: string): string {
  const text = printable(code);
  const ticks = backticksAround(text, 1);
  return /^[` ]|[` ]$/.test(text) ? `${ticks} ${text} ${ticks}` : `${ticks}${text}${ticks}`;
}

function backticksAround(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}
