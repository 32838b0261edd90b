import { basename } from "node:path";
import { toText } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { needsPerson } from "../base/status.js";
import { count } from "../base/text.js";
import { type Entry, isGoneName, isNewSite } from "../conflicts/model.js";
import { openCounts } from "../conflicts/pause-report.js";
import { plain } from "../report/document.js";
import { againstLines, goneWords, sweepName } from "../report/phrases.js";
import { type Span, tail, widthOf, wrap } from "./cells.js";
import { type Action, BINDINGS } from "./keys.js";
import type { Board, Notice, Page, Size, State } from "./state.js";
import {
  commitOf,
  commitSpans,
  commitsOf,
  creditOf,
  declarationAt,
  nounOf,
  openEntries,
  pausedPatch,
  placeOf,
} from "./words.js";

/** A line of the screen with an end that is never cut. */
export interface Bar {
  left: Span[];
  right?: Span[];
}

/** An action, and its word if that is not the usual one here. */
type Hint = Action | [Action, string];

const NOTICE_ROWS = 4;
/** In a lower window, advice gets one row. */
const ROWS_FOR_ADVICE = 20;

/** The bump, the patch, the conflict, and the upstream commit that caused it. */
export function header({ cursor, size }: State, board: Board): Bar[] {
  const { command, report, index, labels } = board.pause;
  const entry = required(board.entries[cursor]);
  const isBump = report.from?.commit !== report.to?.commit;
  const later = report.patches.slice(index + 1).filter((patch) => needsPerson(patch.status)).length;
  const open = openEntries(board).length;
  const progress: Span[] = [
    { text: `${nounOf(entry)} ${entry.number} of ${board.entries.length}`, tone: "strong" },
    open > 0 ? { text: `, ${open} open`, tone: "conflict" } : { text: ", none open", tone: "clean" },
  ];
  return [
    {
      left: [
        { text: `${command} ${report.name}`, tone: "strong" },
        { text: isBump ? `  ${labels.base} → ${labels.upstream}` : `  at ${labels.upstream}` },
      ],
      right: [
        { text: `patch ${index + 1} of ${report.patches.length}`, tone: "strong" },
        { text: later > 0 ? `, ${later} more to resolve` : "" },
      ],
    },
    { left: [{ text: labels.patch, tone: "merged" }, { text: `  ${report.patches[index]?.subject ?? ""}` }] },
    ...advice(board, size),
    { left: [{ text: tail(placeOf(board, entry), size.columns - widthOf(progress) - 2) }], right: progress },
    cause(board, entry),
  ];
}

function advice(board: Board, { columns, rows }: Size): Bar[] {
  const { advice } = pausedPatch(board);
  if (!advice) return [];
  const lines = wrap(
    `Advice: drop this patch (d): ${[...advice.reasons, ...againstLines(advice)].join("; ")}`,
    columns,
  );
  const shown = lines.slice(0, rows < ROWS_FOR_ADVICE ? 1 : 2);
  return shown.map((text, index) => ({
    left: [{ text, tone: "proposed" }],
    right: index === shown.length - 1 && lines.length > shown.length ? [key("w"), { text: " more" }] : undefined,
  }));
}

function cause(board: Board, entry: Entry): Bar {
  const { pause } = board;
  const { conflict } = entry;
  const commit = commitOf(entry, board);
  const others = commitsOf(board).filter(({ id }) => id !== commit?.id).length;
  if (commit) {
    const right: Span[] =
      others > 0 ? [{ text: `+${others} more: ` }, key("w")] : [{ text: creditOf(commit), tone: "faint" }];
    return { left: commitSpans(commit), right };
  }
  if (conflict.kind === "misfit")
    return { left: [{ text: "this hunk does not apply, and has no base to merge from" }] };
  if (conflict.kind !== "site") return { left: [{ text: "no upstream commit is known for this", tone: "faint" }] };
  const name = conflict.goneName && toText(conflict.goneName);
  const gone = pausedPatch(board).goneNames?.find((use) => use.name === name);
  if (gone) return { left: [{ text: "the patch uses ", tone: "proposed" }, { text: plain(goneWords(gone)) }] };
  const sweep = pause.report.patches[pause.index]?.sweeps.find(({ newSites }) =>
    newSites.some(({ path, line }) => line === conflict.line && path === toText(conflict.path)),
  );
  return { left: [{ text: "sweep ", tone: "proposed" }, { text: sweep ? plain(sweepName(sweep)) : "" }] };
}

/** A notice or a question, and then the keys that apply now. */
export function footer(state: State, board: Board): Bar[] {
  const { columns } = state.size;
  const { text, tone } = question(state, board) ?? state.notice ?? searching(state) ?? remaining(state, board);
  const notice = text.split("\n").flatMap((line) => wrap(line, columns - 4));
  const keys = state.asking ? [[key("y"), { text: " yes  " }, key("n"), { text: " no" }], []] : hintRows(state, board);
  const notices = notice.slice(0, NOTICE_ROWS).map((text) => [{ text, tone }]);
  return [...notices, ...imbalance(board, columns), ...keys].map((left) => ({ left }));
}

function searching({ search }: State): Notice | undefined {
  return search && { text: `Search: ${search.text}${search.isTyping ? "_" : ""}`, tone: "strong" };
}

function imbalance(board: Board, columns: number): Span[][] {
  const [first, ...more] = board.unbalanced();
  if (!first) return [];
  const text = `${basename(first.file ?? "")}:${first.line}: ${first.message}${more.length > 0 ? ` (and in ${count(more.length, "more file")})` : ""}`;
  const hint = board.merged.length > 0 ? "; H shows the merged hunks" : "";
  return wrap(`[${first.code}] ${text}${hint}`, columns)
    .slice(0, 2)
    .map((text) => [{ text, tone: "conflict" }]);
}

/** What to do next, once nothing is left to answer. */
export function readyHint(board: Board): string {
  if (board.isDropped()) return "Press c to drop the patch and continue.";
  return openEntries(board).length === 0 ? "Nothing is open: press c to continue." : "";
}

function remaining({ pages }: State, board: Board): Notice {
  if (pages.at(-1)?.kind === "lines")
    return { text: "Enter writes the lines with [x]. + is added by, - is removed by." };
  const next = readyHint(board);
  if (next) return { text: next, tone: "clean" };
  return { text: `Open: ${openCounts(board)}.` };
}

function question({ asking }: State, board: Board): Notice | undefined {
  if (!asking) return undefined;
  const open = openEntries(board);
  const sites = open.filter(({ conflict }) => isNewSite(conflict)).length;
  const gone = open.filter(({ conflict }) => isGoneName(conflict)).length;
  const unanswered = [
    ...(sites + gone < open.length ? ["keep the patch, which upstream may have"] : []),
    ...(sites > 0 ? [`leave ${count(sites, "new site")} out of the patch`] : []),
    ...(gone > 0 ? [`keep ${count(gone, "gone name")} in the patch`] : []),
    ...(board.unbalanced().length > 0 ? ["accept the unbalanced result"] : []),
  ];
  const text =
    asking === "abort"
      ? `Abort the ${board.pause.command}, and put the tree back as it was?`
      : `Continue, and ${unanswered.join(", and ")}?`;
  return { text, tone: "strong" };
}

const UP_DOWN: Hint[] = [
  ["next", "down"],
  ["previous", "up"],
];
const PAGE_HINTS: Record<Page["kind"], Hint[]> = {
  text: [...UP_DOWN, ["pageDown", "page"], ["right", "right"], "back", "search"],
  queue: [...UP_DOWN, ["accept", "go there"], "back", "search"],
  why: [...UP_DOWN, ["accept", "show commit"], "drop", "back", "search"],
  merged: [["toggle", "leave out or keep"], "next", ["lineDown", "scroll"], "undo", "back", "search"],
  lines: [["toggle", "take or leave"], "toggleRun", "upstream", "patch", ["both", "both changes"]],
};

const MORE_LINE_HINTS: Hint[] = [
  ["accept", "done"],
  ["back", "cancel"],
  ["lineUp", "move up"],
  ["lineDown", "move down"],
  ["nextOpen", "patch's next change"],
  "search",
];

function hintRows(state: State, board: Board): Span[][] {
  const page = state.pages.at(-1);
  const { columns } = state.size;
  const searchHints: Hint[] | undefined = state.search?.isTyping
    ? [
        ["accept", "search"],
        ["back", "cancel"],
      ]
    : state.search && [
        ["nextOpen", "next match"],
        ["previousOpen", "previous match"],
        ["back", "end search"],
      ];
  if (page?.kind === "lines")
    return [hintRow(PAGE_HINTS.lines, columns), hintRow(searchHints ?? MORE_LINE_HINTS, columns)];
  const stops: Hint[] = page?.kind === "text" && page.stops?.length ? [["nextOpen", "conflict's lines"]] : [];
  const edit: Hint[] = page?.kind === "text" && page.isFile && !state.search?.isTyping ? [["edit", "edit here"]] : [];
  if (page) return [hintRow([...edit, ...(searchHints ?? [...stops, ...PAGE_HINTS[page.kind]])], columns)];
  const entry = required(board.entries[state.cursor]);
  const { kind } = entry.conflict;
  const [offers, open] = [board.offers(entry), openEntries(board)];
  const only = (condition: unknown, hint: Hint): Hint[] => (condition ? [hint] : []);
  const { advice: advised } = pausedPatch(board);
  const isAdvised = advised !== undefined && !advised.against && !board.isDropped() && kind !== "question";
  const sides: Hint[] =
    kind === "question"
      ? [
          ["upstream", "drop"],
          ["patch", "keep"],
        ]
      : kind === "site"
        ? [
            ["upstream", "leave"],
            ["patch", isGoneName(entry.conflict) ? "new name" : "extend"],
          ]
        : ["upstream", ...only(offers.includes("patch"), "patch")];
  const declaration = declarationAt(board, entry);
  const answers: Hint[] = [
    ...only(isAdvised, "drop"),
    ...sides,
    ...only(offers.includes("both"), entry.state.startsWith("both") ? ["both", "swap"] : "both"),
    ...(entry.state === "open"
      ? only(offers.includes("proposal"), "accept")
      : only(open.length, ["accept", "next open"])),
    ...only(
      open.some((other) => other !== entry && board.offers(other).includes("proposal")),
      isNewSite(entry.conflict) ? "allSites" : "acceptAll",
    ),
    ...only(declaration, declaration && board.isDeclared(declaration) ? ["declare", "undeclare"] : "declare"),
    ...only(kind === "lines" || kind === "misfit", "lines"),
    ...only(kind !== "question", "edit"),
    ...only(!isAdvised, board.isDropped() ? ["drop", "keep patch"] : "drop"),
    ...only(kind === "lines" || kind === "misfit", "merge"),
  ];
  const rest: Hint[] = [
    "continue",
    "leave",
    "help",
    "undo",
    ...only(board.entries.length > 1, "next"),
    "merged",
    "why",
    "search",
    ...only(commitOf(entry, board), "commit"),
    "queue",
    "zoom",
    "pageDown",
  ];
  return [hintRow(state.search?.isTyping ? [] : answers, columns), hintRow(searchHints ?? rest, columns)];
}

function hintRow(hints: Hint[], columns: number): Span[] {
  let spans: Span[] = [];
  for (const hint of hints) {
    const [action, word] = typeof hint === "string" ? [hint, BINDINGS[hint].hint] : hint;
    const longer = [
      ...spans,
      { text: spans.length > 0 ? "  " : "" },
      key(BINDINGS[action].keys[0]),
      { text: ` ${word}` },
    ];
    if (widthOf(longer) > columns) break;
    spans = longer;
  }
  return spans;
}

function key(text = ""): Span {
  return { text, tone: "strong" };
}
