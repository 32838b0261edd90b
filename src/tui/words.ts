import { toText } from "../base/bytes.js";
import { groupBy, required } from "../base/collections.js";
import { count, shortId } from "../base/text.js";
import { costOf } from "../conflicts/answer-cost.js";
import { type Declaration, declarations } from "../conflicts/declaring.js";
import { type Entry, isGoneName } from "../conflicts/model.js";
import type { Commit } from "../objects/model.js";
import { costWords, totalCost } from "../report/cost.js";
import { commitReport } from "../report/outcomes.js";
import type { CommitReport, PatchReport } from "../report/schema.js";
import type { Span } from "./cells.js";
import type { Board } from "./state.js";

const ANSWERS: Record<Entry["state"], string> = {
  open: "open",
  upstream: "upstream",
  patch: "patch",
  both: "both, upstream first",
  "both-patch-first": "both, patch first",
  proposal: "proposal",
  edited: "edited by hand",
};

/** The words for an entry's answer, or for another one. */
export function answerOf({ conflict, state: now }: Entry, state = now): string {
  if (state === "open" || state === "edited") return ANSWERS[state];
  if (conflict.kind === "question") return state === "patch" ? "keep the patch" : "drop the patch";
  if (conflict.kind === "site")
    return state === "upstream" ? "left as it is" : isGoneName(conflict) ? "new name" : "sweep extended";
  if (conflict.kind !== "file" || (state !== "upstream" && state !== "patch")) return ANSWERS[state];
  return conflict[state].label;
}

/** ", which undoes 3 lines of upstream's change": the end of a phrase that names an answer, if that has a cost. */
export function costClause(entries: readonly Entry[], answer?: Entry["state"]): string {
  const words = costWords(totalCost(entries.map((entry) => costOf(entry, answer) ?? {})));
  return words && `, which ${words}`;
}

export function nounOf({ conflict }: Entry): string {
  if (conflict.kind !== "site") return "conflict";
  return isGoneName(conflict) ? "gone name" : "new site";
}

/** The sweep that would answer an entry if it were declared. */
export function declarationAt(board: Board, entry: Entry): Declaration | undefined {
  return declarations(board).find(({ entries }) => entries.includes(entry));
}

export function placeOf(board: Board, entry: Entry): string {
  if (entry.conflict.kind === "question") return "the whole patch";
  const line = board.lineOf(entry);
  return `${toText(entry.conflict.path)}${line ? `:${line}` : ""}`;
}

/** "2 conflicts and 1 new site", or nothing for no entries. */
export function tally(entries: readonly Entry[]): string {
  const groups = groupBy(entries, nounOf);
  return ["conflict", "new site", "gone name"]
    .flatMap((noun) => (groups.has(noun) ? count(groups.get(noun)?.length ?? 0, noun) : []))
    .join(" and ");
}

export function openEntries(board: Board): Entry[] {
  return board.entries.filter((entry) => entry.state === "open");
}

/** The upstream commit that best explains an entry. For a question that no commit raised, it is the one behind a conflict. */
export function commitOf({ conflict }: Entry, { entries }: Board): Commit | undefined {
  if (conflict.kind !== "question") return conflict.commit;
  return conflict.revert ?? conflict.commit ?? entries.find((other) => other.conflict.commit)?.conflict.commit;
}

export function pausedPatch({ pause }: Board): PatchReport {
  return required(pause.report.patches[pause.index]);
}

/** Every upstream commit that is known to have changed the paused patch's lines. */
export function commitsOf(board: Board): CommitReport[] {
  const { touchedBy = [], upstreamCommit, revertCommit, hunks } = pausedPatch(board);
  const all = [...touchedBy, upstreamCommit, revertCommit, ...hunks.map((hunk) => hunk.upstreamCommit)];
  return [...new Map(all.flatMap((commit) => (commit ? [[commit.id, commit] as const] : []))).values()];
}

/** The paused patch's files, under their old and new names. */
export function pathsOfPatch(board: Board): string[] {
  return [...new Set(pausedPatch(board).hunks.flatMap(({ path, newPath = path }) => [path, newPath]))];
}

export function creditOf(commit: Commit): string {
  const { author, date } = commitReport(commit);
  return [author, date.slice(0, 10)].filter(Boolean).join(", ");
}

export function commitSpans(commit: Commit): Span[] {
  return [{ text: `${shortId(commit.id)} `, tone: "proposed" }, { text: commit.subject }];
}
