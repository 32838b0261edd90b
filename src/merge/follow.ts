import type { Bytes } from "../base/bytes.js";
import type { Range } from "../patch/model.js";
import type { Surroundings } from "./model.js";
import { type ChangedRows, otherPlaces, ownPlaces, type PlaceListing, type Row } from "./places.js";
import { within } from "./ranges.js";
import { substance } from "./tokens.js";

/** A run of rows that equals the rows around those sought. */
export interface Match {
  listing: PlaceListing;
  /** Added to the index of a row sought, it gives the index of the row found. */
  shift: number;
  /** The whole run, among the rows of the listing that was sought from. */
  run: Range;
  score: number;
}

/** How far a match is followed on each side, and how many places are tried. */
const REACH = 60;
const MOST_PLACES = 100;
/** A place is better than another only by this many letters of context: a stray `}` or `else` decides nothing. */
const CLEAR_LEAD = 8;

/**
 * Where upstream put the rows `core` of `source`. There is no match unless the place is clearly the best
 * for these rows and they are clearly the best for it: it may hold the look-alike of a block that was deleted.
 */
export function follow(source: PlaceListing, core: Range, around: Surroundings): Match | undefined {
  const places = [ownPlaces(around.regions), otherPlaces(around.others)];
  const [bases, targets] = [places.map((each) => each.bases), places.map((each) => each.targets)];
  const there = clearBest(source, core, targets, around.path);
  if (!there) return undefined;
  const arrived = { start: core.start + there.shift, end: core.end + there.shift };
  const back = clearBest(there.listing, arrived, bases, around.path);
  return back?.listing === source && back.shift === -there.shift ? there : undefined;
}

/** One list of other files can serve a whole queue, so the conflict's own file may be in it and is ignored. */
function clearBest(source: PlaceListing, core: Range, among: ChangedRows[], ownPath: Bytes): Match | undefined {
  const occurrences = (key: Bytes): number => among.reduce((sum, rows) => sum + rows.count(key), 0);
  const [anchor] = within(source.rows, core)
    .filter((row) => row.changed && occurrences(row.key) > 0)
    .sort((a, b) => occurrences(a.key) - occurrences(b.key));
  if (!anchor || occurrences(anchor.key) > MOST_PLACES) return undefined;
  const [best, second] = among
    .flatMap((rows) => rows.find(anchor.key))
    .filter((row) => row.listing.path !== ownPath)
    .flatMap((row) => extend(anchor, row, core) ?? [])
    .sort((a, b) => b.score - a.score);
  return best && second && best.score - second.score < CLEAR_LEAD ? undefined : best;
}

function extend(anchor: Row, { listing, index }: Row, core: Range): Match | undefined {
  const { rows } = anchor.listing;
  const shift = index - anchor.index;
  const agrees = (at: number): boolean => rows[at] !== undefined && rows[at].key === listing.rows[at + shift]?.key;
  const run = { start: anchor.index, end: anchor.index };
  while (run.start > core.start - REACH && agrees(run.start - 1)) run.start--;
  while (run.end < core.end + REACH && agrees(run.end)) run.end++;
  if (run.start > core.start || run.end < core.end) return undefined;
  return { listing, shift, run, score: within(rows, run).reduce((sum, row) => sum + substance(row.key), 0) };
}
