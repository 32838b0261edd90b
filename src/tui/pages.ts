import parseDiff from "parse-diff";
import { count } from "../base/text.js";
import type { Entry } from "../conflicts/model.js";
import type { Commit } from "../objects/model.js";
import type { Tone } from "../report/document.js";
import { adviceLines, adviceOf, reasons, sweepName, targetOf, touchedByLines } from "../report/phrases.js";
import type { HunkReport, PatchReport } from "../report/schema.js";
import { type Span, spansOf, tail, widthOf } from "./cells.js";
import { KEY_GROUPS } from "./keys.js";
import { diffRows, proseRows, type Row } from "./rows.js";
import { type Board, type Page, UNSCROLLED } from "./state.js";
import { answerOf, costClause, creditOf, nounOf, placeOf } from "./words.js";

/** A line of the overview: a patch by its index, or one of the paused patch's entries. */
type QueueLine = number | Entry;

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
    { text: (isDropped ? "dropped" : patch.status).padEnd(11), tone: patch.status },
    { text: patch.file, tone: queueLine === index ? "strong" : undefined },
    { text: adviceOf(patch) && !isDropped ? "  advice: drop" : "", tone: "proposed" },
    { text: sites > 0 ? `  ${count(sites, "new site")}` : "", tone: "proposed" },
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

export function commitPage(commit: Commit, diff: string, width: number): Page {
  const row = (text: string, tone?: Tone): Row => ({ spans: [{ text: text.replace(/\r$/, ""), tone }] });
  const body = commit.body.trim();
  return textPage(`upstream commit ${commit.id}`, [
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
  return textPage(`patch ${index + 1}: ${patch.status}${when}`, [
    { spans: [{ text: patch.file, tone: "strong" }, { text: `  ${patch.subject}` }] },
    ...reasons(patch).map((line) => ({ spans: spansOf(line) })),
    ...[...adviceLines(patch), ...touchedByLines(patch, true)].map((line) => ({ spans: spansOf(line) })),
    BLANK,
    ...patch.hunks.flatMap((hunk) => hunkRows(patch, hunk)),
    ...sites,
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
        { text: hunk.status.padEnd(11), tone: hunk.status },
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

function textPage(title: string, rows: Row[]): Page {
  return { kind: "text", title, rows, scroll: UNSCROLLED };
}
