import { createHash } from "node:crypto";
import { needsPerson, STATUSES } from "../base/status.js";
import { count, redact } from "../base/text.js";
import { ALSO_BRINGS, alsoBringsEntries } from "../report/also-brings.js";
import { patchCostWords } from "../report/cost.js";
import { type Card, type Line, plain, type ReportEntry } from "../report/document.js";
import { byPatch, type Finding, findings, ofKind } from "../report/findings.js";
import {
  adviceLines,
  declareLines,
  goneWords,
  reasons,
  sourceOf,
  statusCounts,
  statusWord,
  sweepName,
  targetOf,
  touchedByLines,
} from "../report/phrases.js";
import type { HunkReport, PatchReport, Report, TreeReport } from "../report/schema.js";
import { SCRIPT, STYLE } from "./html-assets.js";
import { figureHtml } from "./html-figures.js";
import { escaped } from "./markup.js";
import { overview } from "./overview.js";
import { adviceSection, figuresOf, nextEntries, problemEntry } from "./sections.js";
import { hasTreeTable, TREE_COLUMNS, treeRows } from "./tree-table.js";

/** Without its script the page lacks only the filters. */
export function renderHtml(report: Report, version = ""): string {
  const trees = report.trees.map((tree) => ({ tree, found: findings(tree) }));
  const title = `patchq ${report.command}: ${report.trees.map(({ name }) => name).join(", ") || "no tree"}`;
  const main = [
    `<h1>patchq ${escaped(report.command)} <span class="faint">${escaped(version)}</span></h1>`,
    list("Could not run", report.error ? [problemEntry(report.error)] : []),
    hasTreeTable(report) ? treeTable(report.trees) : "",
    ...trees.map(({ tree, found }) => summary(report.command, tree, found)),
    filters(trees),
    ...trees.flatMap(({ tree, found }) => queue(tree, found, trees.length > 1)),
  ];
  return page(title, main, SCRIPT);
}

export function cardsAsHtml(command: string, cards: readonly Card[]): string {
  const sections = cards.flatMap(({ headline, facts, entries }) => [
    `<section class="card"><h2>${inline(headline)}</h2>${paragraphs(facts)}</section>`,
    ...entries.map(
      ({ line, notes = [], figures = [] }) =>
        `<section class="card patch"><h3>${inline(line)}</h3>${paragraphs(notes)}${figures.map(figureHtml).join("")}</section>`,
    ),
  ]);
  return page(`patchq ${command}`, [`<h1>patchq ${escaped(command)}</h1>`, ...sections]);
}

/** One page that needs no other file and may load none. */
function page(title: string, main: string[], script?: string): string {
  const hash = (source: string): string => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;
  const policy = `default-src 'none'; style-src ${hash(STYLE)}; script-src ${script ? hash(script) : "'none'"}; base-uri 'none'; form-action 'none'`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escaped(title)}</title>
<style>${STYLE}</style>
</head>
<body>
<main>
${main.join("\n")}
</main>
${script ? `<script>${script}</script>` : ""}
</body>
</html>
`;
}

function treeTable(trees: TreeReport[]): string {
  const head = TREE_COLUMNS.map((title) => `<th>${title}</th>`).join("");
  const rows = treeRows(trees).map((cells) => `<tr>${cells.map((cell) => `<td>${inline(cell)}</td>`).join("")}</tr>`);
  return `<section class="card"><table><tr>${head}</tr>${rows.join("")}</table></section>`;
}

function summary(command: string, tree: TreeReport, found: Finding[]): string {
  const { headline, facts, steps } = overview(command, tree, found);
  const advice = adviceSection(tree, true);
  const repo: Line[] = tree.repo ? [["Upstream: ", { code: redact(tree.repo) }]] : [];
  const problems = ofKind(found, "problem").map(({ problem, known }) => {
    const entry = problemEntry(problem);
    return known ? { ...entry, line: [...entry.line, " (known)"] } : entry;
  });
  return `<section class="card">
<h2>${inline(headline)}</h2>
${bar(tree.patches.flatMap(({ hunks }) => hunks))}
${paragraphs([...facts, ...repo])}
${list("Error", tree.error ? [problemEntry(tree.error)] : [])}
${list(advice.title, advice.entries)}
${list("Problems", problems)}
${list("What to do", steps)}
${list(ALSO_BRINGS, alsoBringsEntries(tree, true))}
${list("Warnings", tree.warnings.map(problemEntry))}
${list("Next", nextEntries(tree))}
${tree.releases?.length ? `<h3>Releases</h3>${figureHtml({ kind: "releases", releases: tree.releases })}` : ""}
</section>`;
}

/** The share of each status. It is SVG because the policy forbids style attributes. */
function bar(hunks: HunkReport[]): string {
  if (!hunks.length) return "";
  let x = 0;
  const parts = STATUSES.map((status) => {
    const width = hunks.filter((hunk) => hunk.status === status).length;
    x += width;
    return `<rect class="${status}" x="${x - width}" width="${width}" height="1"/>`;
  });
  const label = `role="img" aria-label="${plain(statusCounts(hunks))}"`;
  return `<svg class="bar" viewBox="0 0 ${x} 1" preserveAspectRatio="none" ${label}>${parts.join("")}</svg>`;
}

function filters(trees: { tree: TreeReport; found: Finding[] }[]): string {
  if (trees.every(({ tree }) => !tree.patches.length)) return "";
  const boxes = [...STATUSES.slice(0, 3), "sweep", "gone", ...STATUSES.slice(3)].map((kind) => {
    const box = `<input type="checkbox" name="kind" value="${kind}"${kind === "clean" ? "" : " checked"}>`;
    return `<label class="chip ${kind}">${box} ${labelOf(kind)} <span></span></label>`;
  });
  const known = trees.some(({ found }) => found.some((finding) => finding.known))
    ? '<label class="chip"><input type="checkbox" name="known" checked> known</label>'
    : "";
  const search = '<input type="search" placeholder="Patch, path or text" aria-label="Filter by patch, path or text">';
  return `<div id="filters" role="search" hidden>${boxes.join("")}${known}${search}<output></output></div>`;
}

function queue(tree: TreeReport, found: Finding[], named: boolean): string[] {
  const ofPatch = byPatch(found);
  return worstFirst(tree.patches).map((patch) => patchCard(patch, ofPatch.get(patch) ?? [], named ? tree.name : ""));
}

function patchCard(patch: PatchReport, found: Finding[], treeName: string): string {
  const byHunk = new Map(ofKind(found, "conflict", "blocked", "proposed").map((finding) => [finding.hunk, finding]));
  const whole = byHunk.get(undefined);
  const asItem = whole || !patch.hunks.length;
  const items = [
    ...(asItem ? [item(patch.status, ["the whole patch"], paragraphs(reasons(patch)), whole?.known, true)] : []),
    // A hunk that needs a person but is no finding is covered by the whole patch's.
    ...worstFirst(patch.hunks)
      .filter((hunk) => byHunk.has(hunk) || !needsPerson(hunk.status))
      .map((hunk) => hunkItem(patch, hunk, byHunk.get(hunk)?.known)),
    ...ofKind(found, "sweep").map(({ sweep, site, known }) => {
      const body = `${paragraphs([sweepName(sweep)])}<pre>${escaped(site.text)}</pre>`;
      return item("sweep", [{ code: `${site.path}:${site.line}` }], body, known, false);
    }),
    ...ofKind(found, "gone").map(({ gone, known }) =>
      item("gone", [{ code: `${gone.path}:${gone.line}` }, " uses ", ...goneWords(gone)], "", known, false),
    ),
  ];
  const cost = patchCostWords(patch);
  const facts: Line[] = [
    [patch.subject],
    ...(cost ? [[{ text: cost, tone: "proposed" as const }]] : []),
    ...(asItem ? [] : reasons(patch)),
    ...adviceLines(patch),
    ...touchedByLines(patch, true),
    ...(patch.hunks.length ? [[`${count(patch.hunks.length, "hunk")}: `, ...statusCounts(patch.hunks)]] : []),
    ...(patch.upstreamStatus ? [["Upstream status: ", { code: patch.upstreamStatus }]] : []),
    ...patch.sweeps.flatMap(declareLines),
    ...patch.sweeps
      .filter(({ extended, newSites }) => extended && newSites.length)
      .map((sweep) => ["Extended ", ...sweepName(sweep), ` to ${count(sweep.newSites.length, "new site")}`]),
  ];
  const name = inline([treeName && `${treeName}: `, { code: sourceOf(patch) }, patch.action ? ` ${patch.action}` : ""]);
  return `<section class="card patch"${(patch.action ?? "kept") === "kept" ? "" : " data-changed"}>
<h2>${chip(patch.status, statusWord(patch))} ${name}</h2>
${paragraphs(facts)}
${patch.interdiff?.length ? figureHtml({ kind: "interdiff", lines: patch.interdiff }) : ""}
${items.join("\n")}
</section>`;
}

function hunkItem(patch: PatchReport, hunk: HunkReport, known?: boolean): string {
  const aside = ` ${hunk.method ? `${hunk.method}, ` : ""}patch line ${hunk.patchLine}`;
  const figures = figuresOf(hunk).map(figureHtml).join("");
  const body = paragraphs(reasons(patch, hunk)) + (figures && `<div class="sides">${figures}</div>`);
  const line: Line = [{ code: targetOf(hunk) }, { text: aside, tone: "faint" }];
  return item(hunk.status, line, body, known, needsPerson(hunk.status) && !known);
}

function item(kind: string, line: Line, body: string, known: boolean | undefined, open: boolean): string {
  const data = `class="item" data-kind="${kind}"${known ? " data-known" : ""}`;
  const head = `${chip(kind)} ${inline(line)}${known ? ' <span class="chip faint">known</span>' : ""}`;
  if (!body) return `<div ${data}>${head}</div>`;
  return `<details ${data}${open ? " open" : ""}><summary>${head}</summary>${body}</details>`;
}

function worstFirst<Item extends PatchReport | HunkReport>(results: Item[]): Item[] {
  return results.toSorted((a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status));
}

function chip(kind: string, label = labelOf(kind)): string {
  return `<span class="chip ${kind}">${label}</span>`;
}

function labelOf(kind: string): string {
  return kind === "sweep" ? "new site" : kind === "gone" ? "gone name" : kind;
}

function list(title: string, entries: ReportEntry[]): string {
  const items = entries.map(({ line, notes = [] }) => `<li>${inline(line)}${paragraphs(notes)}</li>`);
  return entries.length ? `<h3>${title}</h3><ul>${items.join("")}</ul>` : "";
}

function paragraphs(lines: Line[]): string {
  return lines.map((line) => `<p>${inline(line)}</p>`).join("");
}

function inline(line: Line): string {
  return line
    .map((span) => {
      if (typeof span === "string") return escaped(span);
      return "code" in span
        ? `<code>${escaped(span.code)}</code>`
        : `<span class="${span.tone}">${escaped(span.text)}</span>`;
    })
    .join("");
}
