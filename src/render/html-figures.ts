import type { Figure } from "../report/document.js";
import type { ReleaseReport } from "../report/schema.js";
import { type AlignedRun, align, highlighted, type Piece, revealed } from "./align.js";
import { escaped } from "./markup.js";
import { releaseLegend, releaseRows } from "./releases.js";

/** A figure in full: a page has no size limit. */
export function figureHtml(figure: Figure): string {
  switch (figure.kind) {
    case "change": {
      const rows = align(figure.before, figure.after).flatMap((run) => {
        const { before, after } = cells(run);
        return run.same ? before : [...before, ...after];
      });
      return framed(figure.of === "proposal" ? "wide" : "", figure.label, rows);
    }
    case "mismatch": {
      const rows = align(figure.expected, figure.found)
        .map(cells)
        .flatMap(({ before, after }) =>
          Array.from(
            { length: Math.max(before.length, after.length) },
            (_, row) => (before[row] ?? "<td></td>") + (after[row] ?? "<td></td>"),
          ),
        );
      const found = figure.found.length ? `found at line ${figure.line}` : "found nothing like it";
      return framed("wide", "", [`<th>expected</th><th>${found}</th>`, ...rows]);
    }
    case "interdiff": {
      const rows = figure.lines.map((line) => `<td class="${MARKERS[line.charAt(0)] ?? ""}">${escaped(line)}</td>`);
      return framed("interdiff", "how the patch's own changes differ from before", rows);
    }
    case "releases":
      return releaseTable(figure.releases);
  }
}

const MARKERS: Record<string, string> = { "-": "removed", "+": "added", "#": "strong" };

function cells(run: AlignedRun): { before: string[]; after: string[] } {
  const { before, after } = highlighted(revealed(run));
  const cell = (name: string, pieces: Piece[]): string => {
    const content = pieces.map(({ text, changed }) => (changed ? `<mark>${escaped(text)}</mark>` : escaped(text)));
    return `<td${run.same ? "" : ` class="${name}"`}>${content.join("")}</td>`;
  };
  return { before: before.map((line) => cell("removed", line)), after: after.map((line) => cell("added", line)) };
}

function framed(name: string, caption: string, rows: string[]): string {
  const table = `<table class="lines">${rows.map((row) => `<tr>${row}</tr>`).join("\n")}</table>`;
  return `<figure class="${name}">${caption && `<figcaption>${escaped(caption)}</figcaption>`}${table}</figure>`;
}

function releaseTable(releases: ReleaseReport[]): string {
  const head = releases.map(({ ref }) => `<th scope="col">${escaped(ref)}</th>`).join("");
  const rows = releaseRows(releases).map(({ label, cells }) => {
    const hunks = cells.map(({ text, tone }) => `<td class="${tone}">${text}</td>`).join("");
    return `<tr><th scope="row" title="${escaped(label)}">${escaped(label)}</th>${hunks}</tr>`;
  });
  const table = `<table><thead><tr><th></th>${head}</tr></thead><tbody>${rows.join("\n")}</tbody></table>`;
  const legend = releaseLegend(releases).map((line) => `<p class="faint">${line}</p>`);
  return `<div class="releases" tabindex="0">${table}</div>${legend.join("")}`;
}
