import { toText } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { needsPerson } from "../base/status.js";
import { count } from "../base/text.js";
import type { Entry } from "../conflicts/model.js";
import { plain } from "../report/document.js";
import { sweepName } from "../report/phrases.js";
import { type Span, tail, widthOf, wrap } from "./cells.js";
import { type Action, BINDINGS } from "./keys.js";
import type { Board, Notice, State } from "./state.js";
import { commitOf, commitSpans, creditOf, nounOf, openEntries, placeOf, tally } from "./words.js";

/** A line of the screen with an end that is never cut. */
export interface Bar {
  left: Span[];
  right?: Span[];
}

/** An action, and its word if that is not the usual one here. */
type Hint = Action | [Action, string];

const NOTICE_ROWS = 4;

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
    { left: [{ text: tail(placeOf(board, entry), size.columns - widthOf(progress) - 2) }], right: progress },
    cause(board, entry),
  ];
}

function cause({ pause }: Board, entry: Entry): Bar {
  const { conflict } = entry;
  const commit = commitOf(entry);
  if (commit) return { left: commitSpans(commit), right: [{ text: creditOf(commit), tone: "faint" }] };
  if (conflict.kind === "misfit")
    return { left: [{ text: "this hunk does not apply, and has no base to merge from" }] };
  if (conflict.kind !== "site") return { left: [{ text: "no upstream commit is known for this", tone: "faint" }] };
  const sweep = pause.report.patches[pause.index]?.sweeps.find(({ newSites }) =>
    newSites.some(({ path, line }) => line === conflict.line && path === toText(conflict.path)),
  );
  return { left: [{ text: "sweep ", tone: "proposed" }, { text: sweep ? plain(sweepName(sweep)) : "" }] };
}

/** A notice or a question, and then the keys that apply now. */
export function footer(state: State, board: Board): Bar[] {
  const { columns } = state.size;
  const { text, tone } = question(state, board) ?? state.notice ?? remaining(board);
  const notice = text.split("\n").flatMap((line) => wrap(line, columns - 4));
  const keys = state.asking ? [[key("y"), { text: " yes  " }, key("n"), { text: " no" }], []] : hintRows(state, board);
  return [...notice.slice(0, NOTICE_ROWS).map((text) => [{ text, tone }]), ...keys].map((left) => ({ left }));
}

/** What to do next, once nothing is left to answer. */
export function readyHint(board: Board): string {
  if (board.isDropped()) return "Press c to drop the patch and continue.";
  return openEntries(board).length === 0 ? "Nothing is open: press c to continue." : "";
}

function remaining(board: Board): Notice {
  const next = readyHint(board);
  if (next) return { text: next, tone: "clean" };
  const open = openEntries(board);
  const proposed = open.filter((entry) => board.offers(entry).includes("proposal")).length;
  return { text: `Open: ${tally(open)}${proposed > 0 ? `, ${proposed} with a proposal` : ""}.` };
}

function question({ asking }: State, board: Board): Notice | undefined {
  if (!asking) return undefined;
  const open = openEntries(board);
  const sites = open.filter((entry) => entry.conflict.kind === "site").length;
  const unanswered = [
    ...(sites < open.length ? ["keep the patch, which upstream may have"] : []),
    ...(sites > 0 ? [`leave ${count(sites, "new site")} out of the patch`] : []),
  ];
  const text =
    asking === "abort"
      ? `Abort the ${board.pause.command}, and put the tree back as it was?`
      : `Continue, and ${unanswered.join(", and ")}?`;
  return { text, tone: "strong" };
}

function hintRows(state: State, board: Board): Span[][] {
  const page = state.pages.at(-1);
  const { columns } = state.size;
  if (page?.kind === "queue")
    return [hintRow([["next", "down"], ["previous", "up"], ["accept", "go there"], "back"], columns)];
  if (page)
    return [hintRow([["next", "down"], ["previous", "up"], ["pageDown", "page"], ["right", "right"], "back"], columns)];
  const entry = required(board.entries[state.cursor]);
  const { kind } = entry.conflict;
  const [offers, open] = [board.offers(entry), openEntries(board)];
  const only = (condition: unknown, hint: Hint): Hint[] => (condition ? [hint] : []);
  const sides: Hint[] =
    kind === "question"
      ? [
          ["upstream", "drop"],
          ["patch", "keep"],
        ]
      : kind === "site"
        ? [
            ["upstream", "leave"],
            ["patch", "extend"],
          ]
        : ["upstream", ...only(offers.includes("patch"), "patch")];
  const answers: Hint[] = [
    ...sides,
    ...only(offers.includes("both"), entry.state.startsWith("both") ? ["both", "swap"] : "both"),
    ...(entry.state === "open"
      ? only(offers.includes("proposal"), "accept")
      : only(open.length, ["accept", "next open"])),
    ...only(
      open.some((other) => board.offers(other).includes("proposal")),
      kind === "site" ? "allSites" : "acceptAll",
    ),
    ...only(kind !== "question", "edit"),
    board.isDropped() ? ["drop", "keep patch"] : "drop",
    ...only(kind === "lines" || kind === "misfit", "merge"),
  ];
  const rest: Hint[] = [
    "continue",
    "leave",
    "help",
    "undo",
    "next",
    "queue",
    ...only(commitOf(entry), "commit"),
    "zoom",
    "pageDown",
  ];
  return [hintRow(answers, columns), hintRow(rest, columns)];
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
