import type { Bytes } from "../base/bytes.js";
import { substance } from "../merge/tokens.js";
import { type Fragment, image, keyOf, type Loose, MAX_REACH, type Surroundings } from "./fragment.js";
import { type FileLines, MAX_OCCURRENCES, type Place } from "./place.js";

/** The context that git, and so nearly every page, shows on each side of a change. */
export const CONTEXT = 3;

/** How the context on one side of a place compares with the page. */
interface Side {
  /** Non-blank lines that agree, counted outwards up to the first that does not. */
  matched: number;
  weight: number;
  /** Nothing disagreed. */
  whole: boolean;
}

export interface Candidate extends Place {
  /** Over the usual three lines. */
  before: Side;
  after: Side;
  /** All the context that can be this fragment's own agrees, which may be far more than three lines. */
  wide: boolean;
  coreWeight: number;
  weight: number;
  /** `start` and `end`, counted in non-blank lines. */
  startRank: number;
  endRank: number;
  /** Why the place cannot be used even if it is the right one. */
  doubt?: string;
}

/** One side of a loose fragment, as keys: what to look for in a file. */
export interface Pattern extends Surroundings {
  fragment: Fragment;
  frame: Loose;
  there: boolean;
  core: Bytes[];
  /** The lines that take the place of `core`. */
  replacement: Bytes[];
  /** All the fragment's lines, with their signs. */
  signed: Set<Bytes>;
}

/** What a file holds if it needs the fragment, and if it has it already. */
export function patternsOf(fragment: Fragment): Pattern[] {
  const { frame } = fragment;
  if (frame.kind !== "loose" || fragment.damage) return [];
  const keys = (side: "old" | "new"): Bytes[] => image(fragment.lines, side).map((line) => keyOf(line.text));
  const signed = new Set(fragment.lines.map(({ sign, text }) => sign + keyOf(text)));
  const patterns = (["old", "new"] as const).map((side) => ({
    ...frame[side],
    before: frame[side].before.map(keyOf),
    after: frame[side].after.map(keyOf),
    core: keys(side),
    replacement: keys(side === "old" ? "new" : "old"),
    signed,
    fragment,
    frame,
    there: side === "new",
  }));
  // A change of white space alone looks the same before and after.
  const [before, after] = patterns.map(({ core }) => core.filter(Boolean).join("\n"));
  return before === after ? patterns.slice(0, 1) : patterns;
}

/** Every place in the file that holds the changed lines, with how well the context agrees there. */
export function findLoose(pattern: Pattern, file: FileLines, named: boolean): Candidate[] {
  return [...ranksToTry(pattern, file)].flatMap((rank) => candidateAt(pattern, file, rank, named) ?? []);
}

/**
 * Context that has lost its leading space reads as a change if it starts with a sign of its own, as the items of a
 * list do. These are the rows that the file has, sign and all, next to one of the row's neighbours.
 */
export function possibleContext({ frame, there, signed, core, before, after }: Pattern, file: FileLines): Bytes[] {
  const rows = frame.spaced || there ? [] : [...signed].filter((key) => file.find(key).length > 0);
  if (rows.length === 0) return rows;
  const neighbours = new Set([...core, before[0], after[0]].flatMap((key) => (key ? [key, `-${key}`] : [])));
  return rows.filter((key) =>
    file
      .find(key)
      .slice(0, MAX_OCCURRENCES)
      .some((line) => [-1, 1].some((step) => neighbours.has(file.solidKey((file.rank[line] ?? 0) + step)))),
  );
}

/** A rank is the number of non-blank lines above a place. Each line in or near the change suggests some. */
function ranksToTry({ core, before, after }: Pattern, file: FileLines): Set<number> {
  const solid = core.filter(Boolean);
  const rarest = file.rarest(solid);
  const ranks = new Set<number>();
  const suggest = (key: Bytes, distance: number): boolean => {
    const lines = file.find(key);
    if (lines.length <= MAX_OCCURRENCES) for (const line of lines) ranks.add((file.rank[line] ?? 0) - distance);
    return lines.length <= MAX_OCCURRENCES;
  };
  if (solid.length > 0 && suggest(solid[rarest] ?? "", rarest)) return ranks;
  for (const [index, key] of before.slice(0, CONTEXT).entries()) suggest(key, -1 - index);
  for (const [index, key] of after.slice(0, CONTEXT).entries()) suggest(key, solid.length + index);
  return ranks;
}

function candidateAt(pattern: Pattern, file: FileLines, rank: number, named: boolean): Candidate | undefined {
  if (rank < 0 || rank > file.solid.length) return undefined;
  const { core, frame } = pattern;
  const gapStart = (file.solid[rank - 1] ?? -1) + 1;
  const gapEnd = file.solid[rank] ?? file.lines.length;
  const leadingBlanks = core.findIndex(Boolean);
  const spare = gapEnd - gapStart - (leadingBlanks < 0 ? core.length : leadingBlanks);
  if (spare < 0) return undefined;
  const choices = leadingBlanks < 0 ? blanksAbove(pattern, file, gapStart, spare) : [spare];
  const start = gapStart + (choices[0] ?? 0);
  // A page with no names has dropped its blank context, so no better copy of it would decide this.
  const isBlankGuessed = choices.length > 1 && !named && core.length === 0;

  const at: number[] = [];
  let end = start;
  for (const key of core) {
    if (key !== "" && !frame.spaced) end = file.solid[file.rank[end] ?? 0] ?? end;
    if (file.keys[end] !== key) return undefined;
    at.push(end++);
  }
  const above = (reach: number): Side => compare(pattern, file, start - 1, -1, reach, named);
  const below = (reach: number): Side => compare(pattern, file, end, 1, reach, named);
  const [before, after] = [above(CONTEXT), below(CONTEXT)];
  // A page that stops inside a change was cut short.
  if ((pattern.before.length === 0 && !before.whole) || (pattern.after.length === 0 && !after.whole)) return undefined;
  const wideBefore = above(ownShare(frame.runBefore, pattern.before, named));
  const wideAfter = below(ownShare(frame.runAfter, pattern.after, named));
  const coreWeight = core.reduce((sum, key) => sum + substance(key), 0);
  const endRank = file.rank[end] ?? 0;
  const doubt = named ? undefined : doubtAtEdge(pattern, rank === 0, endRank === file.solid.length);
  return {
    path: file.path,
    there: pattern.there,
    at,
    start,
    end,
    before,
    after,
    wide: wideBefore.whole && wideAfter.whole,
    coreWeight,
    weight: coreWeight + wideBefore.weight + wideAfter.weight,
    startRank: rank,
    endRank,
    isBlankGuessed,
    doubt: choices.length === 1 || isBlankGuessed ? doubt : "it could go above or below a blank line",
  };
}

/** The far half of the context between two changes may belong to the other one, and is no evidence for this one. */
function ownShare(run: number, context: Bytes[], named: boolean): number {
  // Nothing lies beyond the first and the last context of a named file.
  if (named && run > 0 && context.length === run) return MAX_REACH;
  return Math.min(Math.max(CONTEXT, run >> 1), MAX_REACH);
}

function compare(pattern: Pattern, file: FileLines, from: number, step: 1 | -1, reach: number, named: boolean): Side {
  const keys = step < 0 ? pattern.before : pattern.after;
  const side = { matched: 0, weight: 0, whole: true };
  for (let distance = 0; distance < reach && side.whole; distance++) {
    const key = file.keys[from + distance * step];
    const wanted = keys[side.matched];
    // Past the edge of a file, an unnamed page goes on with another file. A named section has to end.
    if (key === undefined) return { ...side, whole: !named || wanted === undefined };
    if (key === "") continue;
    if (wanted === undefined) return { ...side, whole: side.matched > 0 };
    side.whole = key === wanted;
    if (side.whole) side.matched++;
    if (side.whole) side.weight += substance(key);
  }
  return side;
}

/** With no names, lines added at the edge of a file run on into those added to the next file on the page. */
function doubtAtEdge({ core, replacement }: Pattern, atStart: boolean, atEnd: boolean): string | undefined {
  const suspect = (atEnd && replacement.length > 0) || (atStart && !core.some(Boolean));
  return suspect ? "without file names, lines at the edge of a file may belong to the next file" : undefined;
}

/** For a change that falls among `spare` blank lines of the file: how many of them may lie above it. */
function blanksAbove(pattern: Pattern, file: FileLines, gapStart: number, spare: number): number[] {
  const { frame, core, replacement, blanksBefore, blanksAfter } = pattern;
  if (spare === 0 || pattern.there || replacement.length === 0) return [0];
  if (spare > MAX_REACH) return [];
  let choices = Array.from({ length: spare + 1 }, (_, above) => above);
  if (frame.spaced) {
    choices = choices.filter((above) => above <= blanksBefore && spare - above <= blanksAfter);
    return replacement.some(Boolean) ? choices : choices.slice(0, 1);
  }
  // The page dropped its blank context, but those lines still used up part of the three on each side.
  const accountedFor = (from: number, step: 1 | -1): boolean => {
    const near = compare(pattern, file, from, step, CONTEXT, false);
    const far = compare(pattern, file, from, step, MAX_REACH, false);
    return near.whole && (far.matched > CONTEXT || far.matched === near.matched);
  };
  const counted = choices.filter(
    (above) => accountedFor(gapStart + above - 1, -1) && accountedFor(gapStart + above + core.length, 1),
  );
  if (counted.length === 1) return counted;
  // A paragraph that brings one blank line of its own goes where that line does not double another.
  const [opensBlank, closesBlank] = [replacement[0] === "", replacement.at(-1) === ""];
  if (opensBlank === closesBlank) return counted.length > 0 ? counted : choices;
  return [opensBlank ? 0 : spare];
}
