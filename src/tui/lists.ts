import { type Bytes, splitLines } from "../base/bytes.js";
import { getOrCreate, memoize, required } from "../base/collections.js";
import { count } from "../base/text.js";
import { isText } from "../base/version.js";
import type { LineChoice } from "../conflicts/line-choice.js";
import type { Entry } from "../conflicts/model.js";
import { plain, type Tone } from "../report/document.js";
import { atTargetLines } from "../report/evidence.js";
import { commitName, statusCounts } from "../report/phrases.js";
import { type Span, spansOf, tail, widthOf } from "./cells.js";
import { queueLines, queueSpans } from "./pages.js";
import { diffRows, isCrlf, proseRows, type Row, shown } from "./rows.js";
import type { Board, ListPage } from "./state.js";
import { commitsOf, pausedPatch, placeOf } from "./words.js";

/** A page on which one row is selected. */
interface List {
  title: Span[];
  rows: ListRow[];
}

/** A row, with what a key acts on while it is selected. */
export interface ListRow extends Row {
  entry?: Entry;
  patch?: number;
  commit?: string;
  /** `j` and `k` skip it. */
  isDetail?: boolean;
}

const HUNK_CONTEXT = 2;
const HUNK_STATES: Partial<Record<Entry["state"], Span>> = {
  patch: { text: "[x] kept      ", tone: "clean" },
  upstream: { text: "[ ] left out  ", tone: "conflict" },
};

const hunkBodies = memoize((_: Board) => new Map<Entry, ListRow[]>());

export function listOf(page: ListPage, board: Board, width: number): List {
  switch (page.kind) {
    case "queue":
      return {
        title: [{ text: "queue  ", tone: "strong" }, ...spansOf(statusCounts(board.pause.report.patches))],
        rows: queueLines(board).map((line) => ({
          spans: queueSpans(board, line, width),
          ...(typeof line === "number" ? { patch: line } : { entry: line }),
        })),
      };
    case "merged":
      return mergedList(board, width);
    case "why":
      return whyList(board, width);
    case "lines":
      return lineList(page.lines, page.place);
  }
}

function mergedList(board: Board, width: number): List {
  const leftOut = board.merged.filter(({ state }) => state === "upstream").length;
  const rows = board.merged.flatMap((entry): ListRow[] => {
    const mark = HUNK_STATES[entry.state] ?? { text: "[?] edited    ", tone: "proposed" };
    const place = placeOf(board, entry);
    const heading: Span[] = [mark, { text: tail(place, width - widthOf([mark])), tone: "strong" }];
    const body = getOrCreate(hunkBodies(board), entry, () =>
      [...hunkRows(board, entry), { spans: [] }].map((row) => ({ ...row, entry, isDetail: true })),
    );
    return [{ spans: heading, entry }, ...body];
  });
  const title = `${count(board.merged.length, "hunk")} merged without a conflict`;
  return {
    title: [
      { text: title, tone: "strong" },
      { text: leftOut > 0 ? `, ${leftOut} left out` : "", tone: "conflict" },
    ],
    rows,
  };
}

function hunkRows(board: Board, entry: Entry): Row[] {
  const { conflict } = entry;
  const diff = (before: Bytes[], after: Bytes[]): Row[] =>
    diffRows(shown(before, isCrlf(before, after)), shown(after, isCrlf(before, after)), false);
  if (conflict.kind === "question") return [];
  if (conflict.kind === "file") {
    const { upstream, patch } = conflict.versions;
    const [before = [], after = []] = [upstream, patch].map((one) => (isText(one) ? splitLines(one.data) : []));
    return [{ spans: [{ text: `  ${conflict.note}`, tone: "faint" }] }, ...diff(before, after)];
  }
  const { before, after } = board.around(entry, HUNK_CONTEXT);
  return diff(
    ...([conflict.upstream, conflict.patch].map((side) => [...before.lines, ...side, ...after.lines]) as [
      Bytes[],
      Bytes[],
    ]),
  );
}

/** What helps to decide whether the patch is still needed. */
function whyList(board: Board, width: number): List {
  const patch = pausedPatch(board);
  const prose = (text: string, tone?: Tone): Row[] => proseRows(text, width, tone);
  const part = (heading: string, rows: ListRow[]): ListRow[] =>
    rows.length > 0 ? [...prose(heading, "strong"), ...rows, { spans: [] }] : [];
  const causes = patch.hunks.flatMap(({ conflicts = [] }) => conflicts.flatMap(({ commits = [] }) => commits));
  const reformats = (id: string): boolean =>
    causes.some((one) => one.id === id) && causes.every((one) => one.id !== id || one.onlyReformats);
  const commits = commitsOf(board).sort((a, b) => Number(reformats(a.id)) - Number(reformats(b.id)));
  const rows = [
    ...part("Advice: drop this patch", patch.advice?.reasons.flatMap((reason) => prose(reason, "proposed")) ?? []),
    ...part("Against dropping it", patch.advice?.against?.flatMap((fact) => prose(fact, "conflict")) ?? []),
    ...part(
      "Upstream's commits that changed the patch's lines",
      commits.map((commit) => ({
        spans: spansOf([reformats(commit.id) ? "(only reformats) " : "", ...commitName(commit)]),
        commit: commit.id,
      })),
    ),
    ...part("The patch's message", prose(board.message || "(none)")),
    ...part(
      "Its lines and names at the target",
      atTargetLines(board.evidence ?? {}).flatMap((line) => prose(plain(line))),
    ),
  ];
  return { title: [{ text: `about ${patch.file}`, tone: "strong" }], rows };
}

function lineList(lines: readonly LineChoice[], place: string): List {
  const texts = lines.map(({ text }) => text);
  const decoded = shown(texts, isCrlf(texts));
  const rows = lines.map((line, index): Row => {
    const tone = !line.isTaken ? "faint" : line.side === "both" ? undefined : "clean";
    return {
      gutter: { text: `[${line.isTaken ? "x" : " "}] ${originOf(line).padEnd(11)}`, tone },
      spans: [{ text: required(decoded[index]), tone }],
    };
  });
  return { title: [{ text: "lines of ", tone: "strong" }, { text: place }], rows };
}

function originOf({ side, isOld }: LineChoice): string {
  if (side === "both" || side === "result") return side === "both" ? "" : "+ you";
  return isOld ? `- ${side === "upstream" ? "patch" : "upstream"}` : `+ ${side}`;
}
