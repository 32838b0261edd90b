import parseDiff from "parse-diff";
import { splitLines, toText } from "../base/bytes.js";
import { count } from "../base/text.js";
import type { Entry } from "../conflicts/model.js";
import { substance } from "../merge/tokens.js";
import type { Commit } from "../objects/model.js";
import type { Tone } from "../report/document.js";
import {
  adviceLines,
  adviceOf,
  declareLines,
  goneWords,
  reasons,
  statusWord,
  sweepName,
  targetOf,
  touchedByLines,
} from "../report/phrases.js";
import type { HunkReport, PatchReport } from "../report/schema.js";
import { type Span, spansOf, tail, widthOf } from "./cells.js";
import { KEY_GROUPS } from "./keys.js";
import { diffRows, isCrlf, proseRows, type Row, shown, textOf } from "./rows.js";
import type { TextPage } from "./state.js";
import { type Board, type Page, UNSCROLLED } from "./state.js";
import { answerOf, costClause, creditOf, nounOf, placeOf } from "./words.js";

/** A line of the overview: a patch by its index, or one of the paused patch's entries. */
type QueueLine = number | Entry;

/** A line with fewer letters and digits, such as `endif()`, is found all over a file. */
const LEAST_SUBSTANCE = 10;
const STOP_DISTANCE = 8;
/** The rows in sight above one that a page is scrolled to. */
export const ROWS_ABOVE = 2;
const BLANK: Row = { spans: [] };
const DIFF_TONES: Record<string, Tone> = { "+": "clean", "-": "conflict", "@": "merged" };

export function queueLines({ pause, entries }: Board): QueueLine[] {
  return pause.report.patches.flatMap((_, index): QueueLine[] =>
    index === pause.index ? [index, ...entries] : [index],
  );
}

export function queueSpans(board: Board, queueLine: QueueLine, width: number): Span[] {
  if (typeof queueLine !== "number") {
    const isOpen = queueLine.state === "open";
    const hasProposal = board.offers(queueLine).includes("proposal");
    const [status, tone]: [string, Tone] = !isOpen
      ? ["✓ answered", "clean"]
      : hasProposal
        ? ["? proposed", "proposed"]
        : ["! open", "conflict"];
    const head = `    ${status.padEnd(11)}${nounOf(queueLine)} ${String(queueLine.number).padEnd(String(board.entries.length).length)}  `;
    const answer = isOpen ? "" : `  ${answerOf(queueLine)}`;
    const place = tail(placeOf(board, queueLine), Math.max(20, width - widthOf([{ text: head + answer }])));
    return [{ text: head, tone }, { text: place }, { text: answer + costClause([queueLine]), tone: "faint" }];
  }
  const { index, report } = board.pause;
  const patch = report.patches[queueLine];
  if (!patch) return [];
  const isDropped = patch.method === "skipped" || (queueLine === index && board.isDropped());
  const sites = patch.sweeps.reduce((sum, sweep) => sum + (sweep.extended ? 0 : sweep.newSites.length), 0);
  return [
    { text: `${String(queueLine + 1).padStart(String(report.patches.length).length)} ` },
    { text: (isDropped ? "dropped" : statusWord(patch)).padEnd(11), tone: patch.status },
    { text: patch.file, tone: queueLine === index ? "strong" : undefined },
    { text: adviceOf(patch) && !isDropped ? "  advice: drop" : "", tone: "proposed" },
    { text: sites > 0 ? `  ${count(sites, "new site")}` : "", tone: "proposed" },
    { text: patch.goneNames?.length ? `  ${count(patch.goneNames.length, "gone name")}` : "", tone: "proposed" },
    { text: `  ${patch.subject}`, tone: "faint" },
  ];
}

export function helpPage(): Page {
  const rows = Object.entries(KEY_GROUPS).flatMap(([group, bindings]): Row[] => [
    { spans: [{ text: group, tone: "strong" }] },
    ...Object.values<{ keys: readonly string[]; help: string }>(bindings).map(
      ({ keys, help }): Row => ({
        spans: [{ text: `  ${keys.join(" ").padEnd(16)}`, tone: "merged" }, { text: help }],
      }),
    ),
  ]);
  return textPage("keys", rows);
}

/** A commit may change a whole file, so the page has a stop wherever it changes lines of the conflict. */
export function commitPage(commit: Commit, diff: string, width: number, { conflict }: Entry): Page {
  const row = (text: string, tone?: Tone): Row => ({ spans: [{ text: text.replace(/\r$/, ""), tone }] });
  const body = commit.body.trim();
  const page = textPage(`upstream commit ${commit.id}`, [
    ...proseRows(commit.subject, width, "strong"),
    row(creditOf(commit), "faint"),
    BLANK,
    ...(body ? proseRows(`${body}\n`, width) : []),
    ...parseDiff(diff).flatMap(({ from, to, additions, deletions, chunks }) => [
      row(`${to === "/dev/null" ? from : to}  +${additions} -${deletions}`, "strong"),
      ...chunks
        .flatMap(({ content, changes }) => [content, ...changes.map((change) => change.content)])
        .map((line) => row(line, DIFF_TONES[line.charAt(0)])),
    ]),
  ]);
  const lines = "base" in conflict ? [...conflict.base, ...conflict.upstream] : [];
  const own = new Set(lines.filter((line) => substance(line) >= LEAST_SUBSTANCE).map((line) => toText(line).trim()));
  const stops: number[] = [];
  let last = Number.NEGATIVE_INFINITY;
  for (const [index, { spans }] of page.rows.entries()) {
    const text = textOf(spans);
    if (!/^[-+]/.test(text) || !own.has(text.slice(1).trim())) continue;
    if (index - last > STOP_DISTANCE) stops.push(index);
    last = index;
  }
  return { ...page, stops };
}

/** The file on disk, opened at an entry. Nothing for a conflict that is not over lines. */
export function filePage(board: Board, entry: Entry): TextPage | undefined {
  const [text, line] = [board.textAround(entry), board.lineOf(entry) ?? 1];
  if (text === undefined || !("path" in entry.conflict)) return undefined;
  const lines = splitLines(text);
  const digits = String(lines.length).length;
  const rows = shown(lines, isCrlf(lines)).map(
    (text, index): Row => ({
      gutter: { text: `${String(index + 1).padStart(digits)} `, tone: "faint" },
      spans: [{ text }],
    }),
  );
  return { ...scrolledTo(textPage(toText(entry.conflict.path), rows), line - 1), stops: [line - 1], isFile: true };
}

export function scrolledTo(page: TextPage, row: number): TextPage {
  return { ...page, scroll: { down: Math.max(0, row - ROWS_ABOVE), right: 0 } };
}

/** Any patch of the queue with its result from the last replay, read-only. */
export function patchPage({ pause }: Board, index: number, patch: PatchReport): Page {
  const when = index > pause.index ? "; it can be resolved when the rebase reaches it" : "";
  const sites = patch.sweeps.flatMap((sweep): Row[] =>
    sweep.newSites.flatMap(({ path, line, text }): Row[] => [
      BLANK,
      {
        spans: [
          { text: "new site   ", tone: "proposed" },
          { text: `${path}:${line}`, tone: "strong" },
        ],
      },
      { spans: spansOf(["  ", ...sweepName(sweep)]) },
      { spans: [{ text: `  ${text}` }] },
    ]),
  );
  return textPage(`patch ${index + 1}: ${statusWord(patch)}${when}`, [
    { spans: [{ text: patch.file, tone: "strong" }, { text: `  ${patch.subject}` }] },
    ...reasons(patch).map((line) => ({ spans: spansOf(line) })),
    ...[...adviceLines(patch), ...touchedByLines(patch, true)].map((line) => ({ spans: spansOf(line) })),
    BLANK,
    ...patch.hunks.flatMap((hunk) => hunkRows(patch, hunk)),
    ...sites,
    ...[
      ...patch.sweeps.flatMap(declareLines),
      ...(patch.goneNames ?? []).map((gone) => [`${gone.path}:${gone.line} uses `, ...goneWords(gone)]),
    ].map((line) => ({ spans: spansOf(line) })),
  ]);
}

function hunkRows(patch: PatchReport, hunk: HunkReport): Row[] {
  const change = (label: string, before: string[], after: string[]): Row[] => [
    { spans: [{ text: `  ${label}:`, tone: "faint" }] },
    ...diffRows(before, after, false),
  ];
  return [
    {
      spans: [
        { text: statusWord(hunk).padEnd(11), tone: hunk.status },
        { text: targetOf(hunk), tone: "strong" },
      ],
    },
    ...reasons(patch, hunk).map((line) => ({ spans: spansOf(["  ", ...line]) })),
    ...(hunk.expected ? change("expected and found", hunk.expected, hunk.found ?? []) : []),
    ...(hunk.conflicts ?? []).flatMap(({ base, upstream, patch, proposal }) => [
      ...change("upstream", base, upstream),
      ...change("patch", base, patch),
      ...(proposal ? change("proposal", upstream, proposal) : []),
      BLANK,
    ]),
  ];
}

function textPage(title: string, rows: Row[]): TextPage {
  return { kind: "text", title, rows, scroll: UNSCROLLED };
}
