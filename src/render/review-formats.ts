import { createHash } from "node:crypto";
import { count, printable } from "../base/text.js";
import { type Line, plain, type Tone } from "../report/document.js";
import { jsonDocument } from "../report/json.js";
import { type Review, type ReviewCard, reviewCard } from "../report/review.js";
import { STYLE } from "./html-assets.js";
import { figureHtml } from "./html-figures.js";
import { escaped } from "./markup.js";
import { inert, painter } from "./terminal.js";

export type ReviewFormat = "text" | "markdown" | "html" | "json";

export function renderReview(
  review: Review,
  format: ReviewFormat,
  { color, verbose }: { color?: boolean; verbose?: boolean } = {},
): string {
  if (format === "json") return jsonDocument(review);
  const cards = review.trees.map((tree) => reviewCard(tree, review.since, verbose));
  if (format === "html") return asHtml(cards);
  return format === "markdown" ? asMarkdown(cards) : asText(cards, color);
}

const DIFF_TONES: Record<string, Tone> = { "-": "conflict", "+": "clean", "#": "strong" };

function asText(cards: ReviewCard[], color: boolean | undefined): string {
  const paint = painter(color);
  const styled = (line: Line): string =>
    line
      .map((span) =>
        paint(printable(plain([span])), typeof span !== "string" && "tone" in span ? span.tone : undefined),
      )
      .join("");
  const lines = cards.flatMap(({ headline, facts, entries }, index) => [
    ...(index > 0 ? [""] : []),
    styled(headline),
    ...facts.map((fact) => `  ${styled(fact)}`),
    ...entries.flatMap(({ line, notes, diff }) => [
      "",
      `  ${styled(line)}`,
      ...notes.map((note) => `    ${styled(note)}`),
      ...diff.map((row) => `    ${paint(printable(row), DIFF_TONES[row.charAt(0)])}`),
    ]),
  ]);
  return lines.map((line) => `${inert(line)}\n`).join("");
}

/** A comment on a GitHub pull request may have 65,536 characters. */
const MAX_CHARACTERS = 64_000;
/** A longer diff starts folded. */
const OPEN_LINES = 60;

/** Every patch is named before any diff takes room, and short diffs are admitted before long ones. */
function asMarkdown(cards: ReviewCard[]): string {
  const pieces = cards.flatMap(({ headline, facts, entries }) => [
    { need: 0, text: `## ${markdownLine(headline)}\n\n${bullets(facts)}` },
    ...entries.flatMap(({ line, notes, diff }) => [
      { need: 1, text: `### ${markdownLine(line)}\n\n${bullets(notes)}` },
      ...(diff.length > 0 ? [{ need: 2 + diff.length, text: markdownDiff(diff) }] : []),
    ]),
  ]);
  let room = MAX_CHARACTERS;
  const kept = new Set<unknown>();
  for (const piece of pieces.toSorted((a, b) => a.need - b.need)) {
    if (piece.text.length > room && piece.need < 2) break;
    if (piece.text.length > room) continue;
    kept.add(piece);
    room -= piece.text.length;
  }
  const missing = pieces.length - kept.size;
  const notice =
    missing > 0 ? [`**Cut to fit:** ${count(missing, "item")} left out. \`--format html\` shows everything.`] : [];
  const body = pieces.map((piece) => (kept.has(piece) ? piece.text : "")).join("");
  return `${(body + notice.join("")).trimEnd()}\n`;
}

function bullets(lines: Line[]): string {
  return lines.length > 0 ? `${lines.map((line) => `- ${markdownLine(line)}\n`).join("")}\n` : "";
}

function markdownDiff(diff: string[]): string {
  const rows = diff.map((row) => inert(printable(row))).join("\n");
  const fence = backticksAround(rows, 3);
  const block = `${fence}diff\n${rows}\n${fence}\n\n`;
  return diff.length > OPEN_LINES
    ? `<details><summary>${diff.length} lines</summary>\n\n${block}</details>\n\n`
    : block;
}

/** A card's prose is patchq's own, so only its code spans can hold markup. */
function markdownLine(line: Line): string {
  const spans = line.map((span) => {
    if (typeof span === "string") return span;
    if (!("code" in span)) return span.text;
    const ticks = backticksAround(span.code, 1);
    return ticks.length > 1 ? `${ticks} ${printable(span.code)} ${ticks}` : `${ticks}${printable(span.code)}${ticks}`;
  });
  return inert(spans.join(""));
}

function backticksAround(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

function htmlLine(line: Line): string {
  const spans = line.map((span) => {
    if (typeof span === "string") return escaped(span);
    return "code" in span
      ? `<code>${escaped(span.code)}</code>`
      : `<span class="${span.tone}">${escaped(span.text)}</span>`;
  });
  return spans.join("");
}

function asHtml(cards: ReviewCard[]): string {
  const style = `'sha256-${createHash("sha256").update(STYLE).digest("base64")}'`;
  const paragraphs = (lines: Line[]): string => lines.map((line) => `<p>${htmlLine(line)}</p>`).join("");
  const sections = cards.flatMap(({ headline, facts, entries }) => [
    `<section class="card"><h2>${htmlLine(headline)}</h2>${paragraphs(facts)}</section>`,
    ...entries.map(({ line, notes, diff }) => {
      const figure = diff.length > 0 ? figureHtml({ kind: "interdiff", lines: diff }) : "";
      return `<section class="card patch"><h3>${htmlLine(line)}</h3>${paragraphs(notes)}${figure}</section>`;
    }),
  ]);
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${style}; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>patchq review</title>
<style>${STYLE}</style>
</head>
<body>
<main>
<h1>patchq review</h1>
${sections.join("\n")}
</main>
</body>
</html>
`;
}
