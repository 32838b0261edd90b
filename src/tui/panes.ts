import { type Bytes, fromText, isBinary, splitLines, toText } from "../base/bytes.js";
import { formatSize } from "../base/limits.js";
import { shortId } from "../base/text.js";
import { type FileVersion, isText, versionId } from "../base/version.js";
import { costOf } from "../conflicts/answer-cost.js";
import type { Margin } from "../conflicts/file-on-disk.js";
import type { Entry, LineRegion, Question } from "../conflicts/model.js";
import { isGoneName } from "../conflicts/model.js";
import type { Relocation } from "../merge/model.js";
import type { FileChoice, FileConflict } from "../replay/model.js";
import { costWords } from "../report/cost.js";
import { explained, meaningOf, targetOf } from "../report/phrases.js";
import type { Span } from "./cells.js";
import { widthOf } from "./cells.js";
import { diffRows, isCrlf, matchingRow, proseRows, type Row, resultRows, shown } from "./rows.js";
import type { Board } from "./state.js";
import { answerOf, commitSpans, costClause, creditOf } from "./words.js";

export interface Pane {
  title: Span[];
  /** Prose under the title, which does not scroll. */
  notes?: Row[];
  rows: Row[];
  /** The row to open at, if not the first that changes. */
  focus?: number;
  /** The file around the rows, shown as far as there is room. */
  before?: Row[];
  after?: Row[];
}

interface Room {
  /** The columns of a side's pane. */
  width: number;
  /** The columns of the result's pane. */
  columns: number;
  /** Fold nothing away. */
  isWhole: boolean;
}

/** Upstream, the patch and the result, always in that order. */
export type Panes = [Pane, Pane, Pane];

const KINDS = { "100644": "file", "100755": "executable file", "120000": "symlink", "160000": "submodule" };

const RESULT: Span = { text: "result  ", tone: "strong" };

const [SIDE_CONTEXT, RESULT_CONTEXT] = [3, 7];
/** Neighbouring lines are laid out for every frame, so a minified one is cut short. */
const CONTEXT_BYTES = 2000;

/** The columns of a title's line that its rule and the count of hidden rows take. */
const TITLE_MARGIN = 18;

const diffs = new WeakMap<Entry, { key: string; text?: string; panes: Panes }>();

export function panesOf(board: Board, entry: Entry, room: Room): Panes {
  // Diffing a large conflict again for every key would make scrolling in it slow.
  const key = [entry.state, room.width, room.columns, room.isWhole].join();
  const known = diffs.get(entry);
  const panes = known?.key === key && known.text === entry.text ? known.panes : freshPanes(board, entry, room);
  diffs.set(entry, { key, text: entry.text, panes });
  const { conflict } = entry;
  const [upstream, patch, result] =
    conflict.kind === "question" || conflict.kind === "file" ? panes : inFile(board, entry, conflict, panes);
  if (!board.isDropped() || conflict.kind === "question") return [upstream, patch, result];
  return [upstream, patch, { title: resultTitle("drop the patch"), rows: dropRows(board, room) }];
}

function freshPanes(board: Board, entry: Entry, room: Room): Panes {
  const { conflict } = entry;
  if (conflict.kind === "question") return questionPanes(board, entry, conflict, room);
  return conflict.kind === "file" ? filePanes(board, entry, conflict, room) : linePanes(board, entry, conflict, room);
}

function linePanes(board: Board, entry: Entry, conflict: LineRegion, { columns, isWhole }: Room): Panes {
  const crlf = isCrlf(conflict.base, conflict.upstream, conflict.patch);
  const [base, upstream] = [shown(conflict.base, crlf), shown(conflict.upstream, crlf)];
  const [left, right] = {
    merged: ["", ""],
    lines: [crlf ? "CRLF" : "", ""],
    misfit: [upstream.length > 0 ? "- expected, + found" : "nothing like the hunk was found", "the hunk"],
    site: ["leave this line as it is", isGoneName(conflict) ? "use the new name" : "extend the sweep to it"],
  }[conflict.kind];
  const patch = shown(conflict.replacement ?? conflict.patch, crlf);
  const [upstreamRows, patchRows] = [diffRows(base, upstream, isWhole), diffRows(base, patch, isWhole)];
  return [
    { title: sideTitle(entry, "upstream", left), rows: upstreamRows, focus: matchingRow(patchRows, upstreamRows) },
    { title: sideTitle(entry, "patch", right), rows: patchRows },
    lineResult(board, entry, conflict, crlf, columns),
  ];
}

function lineResult(board: Board, entry: Entry, conflict: LineRegion, crlf: boolean, columns: number): Pane {
  const { proposal } = conflict;
  const rowsOf = (lines: string[]): Row[] =>
    lines.length > 0 ? resultRows(shown(conflict.upstream, crlf), shown(lines, crlf)) : [aside("no lines")];
  const written = (): Row[] => rowsOf(splitLines(entry.text ?? ""));
  const moved = (proposal?.relocations ?? []).flatMap(relocationRows);
  if (entry.state !== "open")
    return {
      title: resultTitle(answerOf(entry), costClause([entry])),
      rows: [...written(), ...(entry.state === "proposal" ? moved : [])],
    };
  if (board.isHandEdited(entry)) return { title: openTitle("edited, but markers are left"), rows: written() };
  if (!proposal)
    return {
      title: openTitle("no proposal"),
      rows: [aside("choose a side with 1, 2 or b, select lines with s, or edit with e")],
    };
  return { ...proposalTitle(proposal.method, columns), rows: [...rowsOf(proposal.lines), ...moved] };
}

/** Puts the file's neighbouring lines around each pane, and numbers the result as the file on disk would be. */
function inFile(board: Board, entry: Entry, conflict: LineRegion, panes: Panes): Panes {
  const { before, after } = board.around(entry, RESULT_CONTEXT);
  const crlf = isCrlf(conflict.base, conflict.upstream, conflict.patch);
  const lines = (margin: Margin): Row[] =>
    shown(margin.lines.map(shortened), crlf).map((text) => ({
      gutter: { text: "  " },
      spans: [{ text, tone: "faint" }],
    }));
  const stop = ({ stop }: Margin): Row[] => (stop ? [aside(`conflict ${stop.number}, still open`)] : []);
  const [above, below] = [lines(before), lines(after)];
  const framed = (pane: Pane, above: Row[], below: Row[], most: number): Pane => ({
    ...pane,
    before: [...stop(before), ...above].slice(-most),
    after: [...below, ...stop(after)].slice(0, most),
  });
  const [upstream, patch, result] = panes;
  let line = (board.lineOf(entry) ?? 1) - above.length;
  const digits = String(line + above.length + result.rows.length + below.length).length;
  const numbered = (row: Row, sign: string, tone?: "faint"): Row => ({
    ...row,
    gutter: { text: `${String(line++).padStart(digits)} ${sign} `, tone },
  });
  const numberedAbove = above.map((row) => numbered(row, " ", "faint"));
  const rows = result.rows.map((row) => (row.gutter ? row : numbered(row, row.isChange ? "+" : "=")));
  const numberedBelow = below.map((row) => numbered(row, " ", "faint"));
  return [
    framed(upstream, above, below, SIDE_CONTEXT),
    framed(patch, above, below, SIDE_CONTEXT),
    framed({ ...result, rows }, numberedAbove, numberedBelow, RESULT_CONTEXT),
  ];
}

function shortened(line: Bytes): Bytes {
  return line.length > CONTEXT_BYTES ? line.slice(0, CONTEXT_BYTES) + fromText("…\n") : line;
}

function relocationRows({ path, find, replace }: Relocation): Row[] {
  const [before, after] = [splitLines(find), splitLines(replace)];
  const crlf = isCrlf(before, after);
  const heading: Row = { gutter: { text: "and in ", tone: "strong" }, spans: [{ text: `${toText(path)}:` }] };
  return [heading, ...diffRows(shown(before, crlf), shown(after, crlf), false)];
}

function filePanes(board: Board, entry: Entry, conflict: FileConflict, { width, columns, isWhole }: Room): Panes {
  const { versions, proposal } = conflict;
  const pathOf = ({ writes }: FileChoice): Bytes | undefined => writes.findLast((write) => write.version)?.path;
  const paths = { upstream: pathOf(conflict.upstream), patch: pathOf(conflict.patch) };
  const differInName = paths.upstream && paths.patch && paths.upstream !== paths.patch;
  const side = (role: "upstream" | "patch"): Pane => {
    const named = differInName ? proseRows(`named ${toText(paths[role] ?? "")}`, width, "strong") : [];
    const version = versions[role];
    const label = board.offers(entry).includes(role) ? conflict[role].label : "cannot be taken as it is";
    const [was, is] = [described(versions.base), described(version)];
    const lines = [versions.base, version].map((one) => (isText(one) ? splitLines(one.data) : []));
    const [before = [], after = []] = lines.map((side) => shown(side, isCrlf(...lines)));
    const isPlainEdit = isText(version) && isText(versions.base) && version.mode === versions.base.mode;
    const isShownByDiff = isPlainEdit && version.data !== versions.base?.data;
    const facts = isShownByDiff ? [] : proseRows(was === is ? is : `${is} (was: ${was})`, width, "strong");
    return {
      title: sideTitle(entry, role, label),
      rows: [...named, ...facts, ...(isText(version) ? diffRows(before, after, isWhole) : [])],
      focus: isShownByDiff && named.length === 0 ? undefined : 0,
    };
  };
  const writeRows = ({ writes }: FileChoice): Row[] =>
    [...new Map(writes.map(({ path, version }) => [path, version]))].map(([path, version]) => ({
      spans: [{ text: `${toText(path)}: ${described(version)}` }],
    }));
  const proposed = [
    ...writeRows(proposal?.choice ?? conflict.upstream),
    ...(proposal?.relocations ?? []).flatMap(relocationRows),
  ];
  const result = (): Pane => {
    const { state } = entry;
    const note = proseRows(conflict.note, width);
    if (state === "open" && proposal)
      return { ...proposalTitle(proposal.method, columns), rows: [...note, ...proposed] };
    if (state === "open") return { title: openTitle("no proposal"), rows: note };
    const title = resultTitle(answerOf(entry), costClause([entry]));
    if (state === "upstream" || state === "patch") return { title, rows: writeRows(conflict[state]) };
    return { title, rows: state === "proposal" ? proposed : [aside("the file stays as you left it in the tree")] };
  };
  return [side("upstream"), side("patch"), result()];
}

function described(version: FileVersion | undefined): string {
  if (!version) return "no file";
  const kind = KINDS[version.mode];
  if (version.mode === "120000") return `${kind} to ${toText(version.data)}`;
  if (version.mode === "160000") return `${kind} at ${shortId(version.data)}`;
  const sized = `${kind} of ${formatSize(version.data.length)}`;
  return isBinary(version.data) ? `binary ${sized}, blob ${shortId(versionId(version))}` : sized;
}

function questionPanes(board: Board, entry: Entry, question: Question, room: Room): Panes {
  const patch = board.pause.report.patches[board.pause.index];
  const commits = Object.entries({ "in ": question.commit, "reverted by ": question.revert }).flatMap(
    ([text, commit]): Row[] =>
      commit ? [{ spans: [{ text }, ...commitSpans(commit), { text: ` (${creditOf(commit)})`, tone: "faint" }] }] : [],
  );
  const hunks = (patch?.hunks ?? []).map(
    (hunk): Row => ({ spans: [{ text: hunk.status.padEnd(11), tone: hunk.status }, { text: targetOf(hunk) }] }),
  );
  const result = (): Pane => {
    const title = resultTitle(answerOf(entry));
    if (entry.state === "patch") return { title, rows: proseRows("The patch stays in the queue.", room.width) };
    if (entry.state !== "open") return { title, rows: dropRows(board, room) };
    if (question.status === "proposed")
      return { ...proposalTitle(question.method, room.columns), rows: dropRows(board, room) };
    return { title: openTitle("no proposal"), rows: [aside("drop the patch with 1, or keep it with 2")] };
  };
  return [
    {
      title: sideTitle(entry, "upstream", "drop the patch"),
      rows: [...proseRows(question.note, room.width), ...commits],
    },
    { title: sideTitle(entry, "patch", "keep the patch"), rows: hunks },
    result(),
  ];
}

function dropRows({ pause }: Board, { width }: Room): Row[] {
  return proseRows(`${pause.labels.patch} leaves the queue, and none of its changes are made.`, width);
}

function sideTitle(entry: Entry, role: "upstream" | "patch", remark = ""): Span[] {
  const { state, conflict } = entry;
  const isOffered = conflict.kind !== "file" || conflict[role].writes.length > 0;
  const cost: Span = { text: costWords((isOffered && costOf(entry, role)) || {}), tone: "proposed" };
  const isTaken =
    state === role ||
    state.startsWith("both") ||
    (conflict.kind === "site" && role === "patch" && state === "proposal");
  return [
    { text: `${role === "upstream" ? 1 : 2} ${role}`, tone: "strong" },
    { text: isTaken ? " ✓" : "", tone: "clean" },
    ...[{ text: remark }, cost].flatMap((span) => (span.text ? [{ text: "  " }, span] : [])),
  ];
}

function resultTitle(answer: string, cost = ""): Span[] {
  return [RESULT, { text: `✓ ${answer}`, tone: "clean" }, { text: cost, tone: "proposed" }];
}

function openTitle(remark: string): Span[] {
  return [RESULT, { text: `open, ${remark}`, tone: "conflict" }];
}

/** The reason goes under the title if it does not fit there. */
function proposalTitle(method: string, columns: number): Pick<Pane, "title" | "notes"> {
  const title = (text: string): Span[] => [RESULT, { text: `proposed by ${text}`, tone: "proposed" }];
  const whole = title(explained(method));
  if (widthOf(whole) + TITLE_MARGIN <= columns) return { title: whole };
  const notes = proseRows(meaningOf(method), columns, "proposed").map((row) => ({ ...row, isPinned: true }));
  return { title: title(method), notes };
}

/** The screen's own words among a file's lines. */
function aside(text: string): Row {
  return { gutter: { text: `⟨${text}⟩`, tone: "proposed" }, spans: [] };
}
