import { type Bytes, withoutSpace } from "../../base/bytes.js";
import type { Range } from "../../patch/model.js";
import { alignLines, areAlike, type LineEdit, sameText } from "../align.js";
import type { Proposal, Region } from "../model.js";
import { ownPlaces } from "../places.js";
import { size, within } from "../ranges.js";
import { replacementsIn } from "../replacements.js";
import { occurrences } from "../sweeps.js";
import { hasWord, substance, wordsOf } from "../tokens.js";
import { credit, type Rule } from "./rule.js";

/** A line with fewer letters, such as `else` or `#endif`, may well be added by both sides for different reasons. */
const DISTINCTIVE = 8;
const FEWEST_REWRITTEN = 3;
const MOST_COMPARISONS = 10_000;
/** Without its white space, a line that governs the next statement and has no brace. */
const BARE_HEAD = /^\}?((else)?(if|for|while)\(.*\)|else)$/;

/** Edits that touch but share no line are all made. Lines that both sides changed go on to the later rules. */
export const adjacent: Rule = (conflict, around, next) => {
  const upstream = alignLines(conflict.base, conflict.upstream);
  const patch = alignLines(conflict.base, conflict.patch);
  const reworded = upstream.filter(
    ({ a, b, paired }) => !paired || !sameText(conflict.base[a.start], conflict.upstream[b.start]),
  );
  // The patch's new lines need one neighbour intact, or they may land in a look-alike that took the block's place.
  if (insertsBetween(patch, reworded).length > 0) return undefined;
  if (insertsBetween(upstream, patch).some((neighbour) => !neighbour.paired)) return undefined;
  if (isRewritten(conflict, upstream) || copiesChangedLine(conflict, reworded, patch)) return undefined;
  const pieces = split(conflict, upstream, patch);
  if (addsTwice(pieces) || emptiesWrapper(pieces) || strandsClause(pieces)) return undefined;
  if (neighbourLeft(conflict, upstream, patch, around.regions)) return undefined;

  const lines: Bytes[][] = [];
  let proposal: Proposal | undefined = { method: "contained", lines: [] };
  for (const [index, piece] of pieces.entries()) {
    const part = next(piece);
    if (!part) return undefined;
    // Lines added right beside an edit that is dropped are probably the rest of that edit.
    if (part.method === "deleted" && [pieces[index - 1], pieces[index + 1]].some(isInsertion)) return undefined;
    lines.push(part.lines);
    proposal = credit(piece.kind === "patch" ? "adjacent" : part.method, proposal);
  }
  return proposal && { method: proposal.method, lines: lines.flat() };
};

/** Like a merge's regions, except that only edits that share a line, or insert at one place, are put together. */
function split(conflict: Region, upstream: LineEdit[], patch: LineEdit[]): Region[] {
  const edits = [
    ...upstream.map((edit) => ({ ...edit, side: "upstream" as const })),
    ...patch.map((edit) => ({ ...edit, side: "patch" as const })),
  ].sort((one, other) => one.a.start - other.a.start || one.a.end - other.a.end);
  const pieces: Region[] = [];
  const shift = { upstream: 0, patch: 0 };
  let start = { base: 0, upstream: 0, patch: 0 };
  const close = (kind: Region["kind"], line: number): void => {
    const end = { base: line, upstream: line + shift.upstream, patch: line + shift.patch };
    const cut = (side: keyof typeof end): Bytes[] => conflict[side].slice(start[side], end[side]);
    pieces.push({ kind, base: cut("base"), upstream: cut("upstream"), patch: cut("patch"), start });
    start = end;
  };
  let open: Region["kind"] = "same";
  let span: Range = { start: -1, end: 0 };
  for (const { a, b, side } of edits) {
    if (a.start < span.end || (a.start === span.start && a.end === span.end)) {
      open = "conflict";
      span = { start: span.start, end: Math.max(span.end, a.end) };
    } else {
      close(open, span.end);
      close("same", a.start);
      open = side;
      span = a;
    }
    shift[side] = b.end - a.end;
  }
  close(open, span.end);
  close("same", conflict.base.length);
  return pieces.filter((piece) => piece.kind !== "same" || piece.base.length > 0);
}

/** Upstream replaced most of the lines by others, so those that look unchanged may belong to different code. */
function isRewritten({ base, upstream }: Region, edits: LineEdit[]): boolean {
  const text = (lines: Bytes[], range: Range): Bytes => within(lines, range).join("");
  const replaced = edits.filter(({ a, b }) => size(b) > 0 && !areAlike(text(base, a), text(upstream, b)));
  const lost = replaced.flatMap(({ a }) => within(base, a)).filter(hasWord).length;
  return lost >= FEWEST_REWRITTEN && 2 * lost > base.filter(hasWord).length;
}

/**
 * One side adds a near copy of a line that the other side changes, so the copy probably needs that change too.
 * Upstream often adds to a list, so its copy counts only if it has the very words that the patch replaces.
 */
function copiesChangedLine(conflict: Region, upstream: LineEdit[], patch: LineEdit[]): boolean {
  const added = (edits: LineEdit[], lines: Bytes[]): Bytes[] =>
    edits.flatMap(({ b, paired }) => (paired ? [] : within(lines, b)));
  const [byUpstream, byPatch] = [added(upstream, conflict.upstream), added(patch, conflict.patch)];
  if (byUpstream.length * patch.length + byPatch.length * upstream.length > MOST_COMPARISONS) return true;
  const copiesOf = ({ a, paired }: LineEdit, lines: Bytes[]): Bytes[] => {
    return paired ? lines.filter((line) => areAlike(conflict.base[a.start] ?? "", line)) : [];
  };
  const fitsCopy = (edit: LineEdit): boolean =>
    copiesOf(edit, byUpstream).some((copy) =>
      replacementsIn([conflict.base[edit.a.start] as Bytes], [conflict.patch[edit.b.start] as Bytes])
        .flat()
        .some(({ from, to }) => occurrences({ from, to, paths: [] }, copy).length > 0),
    );
  // A line that both sides change is left to the later rules.
  const alone = (own: LineEdit[], other: LineEdit[]): LineEdit[] => {
    const changed = new Uint8Array(conflict.base.length);
    for (const { a } of other) changed.fill(1, a.start, a.end);
    return own.filter(({ a }) => !changed[a.start]);
  };
  return (
    alone(upstream, patch).some((edit) => copiesOf(edit, byPatch).length > 0) || alone(patch, upstream).some(fitsCopy)
  );
}

function isInsertion(piece: Region | undefined): boolean {
  return piece?.kind === "patch" && piece.base.length === 0;
}

/** The edits of `changing` that lie directly above and below an insertion by the other side. */
function insertsBetween(inserting: LineEdit[], changing: LineEdit[]): LineEdit[] {
  const places = new Set(inserting.filter((edit) => size(edit.a) === 0).map((edit) => edit.a.start));
  const changes = changing.filter((edit) => size(edit.a) > 0);
  return changes.flatMap((edit, index) => {
    const above = changes[index - 1];
    return above?.a.end === edit.a.start && places.has(edit.a.start) ? [above, edit] : [];
  });
}

/** The patch inserts beside a line that upstream moved within the file: the insertion could stay or go along. */
function neighbourLeft({ base }: Region, upstream: LineEdit[], patch: LineEdit[], regions: Region[]): boolean {
  const changed = new Uint8Array(base.length);
  for (const { a } of upstream) changed.fill(1, a.start, a.end);
  const left = (line: number): boolean => {
    const key = withoutSpace(base[line] ?? "");
    if (!changed[line] || substance(key, DISTINCTIVE) < DISTINCTIVE) return false;
    const { bases, targets } = ownPlaces(regions);
    return bases.count(key) > 0 && targets.count(key) > 0;
  };
  return patch.some(({ a }) => size(a) === 0 && (left(a.start - 1) || left(a.start)));
}

/** Both sides add one line at different places: taking both would say it twice. */
function addsTwice(pieces: Region[]): boolean {
  const added = (piece: Region, side: "upstream" | "patch"): Bytes[] => {
    const old = new Set(piece.base.map(withoutSpace));
    return piece[side].map(withoutSpace).filter((key) => !old.has(key) && substance(key, DISTINCTIVE) >= DISTINCTIVE);
  };
  const byUpstream = new Set(pieces.flatMap((piece) => added(piece, "upstream")));
  return pieces.some((piece) => {
    const here = new Set(piece.upstream.map(withoutSpace));
    return added(piece, "patch").some((key) => byUpstream.has(key) && !here.has(key));
  });
}

/** Upstream put new lines on both sides of what the patch deletes, as a guard does: taking both leaves `if … fi` around nothing. */
function emptiesWrapper(pieces: Region[]): boolean {
  const isNewUpstream = (piece: Region | undefined): boolean => piece?.kind === "upstream" && piece.base.length === 0;
  let start = -1;
  return pieces.some((piece, index) => {
    if (piece.base.length > 0 && piece.patch.length === 0)
      return isNewUpstream(pieces[start]) && isNewUpstream(pieces[index + 1]);
    start = index;
    return false;
  });
}

/** One side adds `if (…)` above what the other deletes, or `else` below it: the clause would take another statement. */
function strandsClause(pieces: Region[]): boolean {
  return pieces.some((piece, index) => {
    const { kind } = piece;
    if ((kind !== "upstream" && kind !== "patch") || piece.base.length > 0) return false;
    const isDeleted = (other: Region | undefined): boolean =>
      other !== undefined && other.base.length > 0 && other[kind === "patch" ? "upstream" : "patch"].length === 0;
    return (
      (isDeleted(pieces[index + 1]) && BARE_HEAD.test(withoutSpace(piece[kind].at(-1) ?? ""))) ||
      (isDeleted(pieces[index - 1]) && wordsOf(piece[kind][0] ?? "")[0] === "else")
    );
  });
}
