import type { Bytes } from "../base/bytes.js";
import type { Placed } from "./place.js";
import type { LineSearch } from "./search.js";

/** How many other matches of one hunk are looked at. */
const MOST_MATCHES = 16;
/** How far above a match its heading is looked for. */
const HEADING_REACH = 1000;

/** Another place that fits a hunk as well as the one that it got. */
export interface Rival {
  start: number;
  /** The hunk is on its stated line and nothing contradicts that. This is enough if the patch was written on this file. */
  isOnStatedLine: boolean;
}

/**
 * The hunks whose place is a guess. One that fits several places is certain if the nearest hunk that fits
 * only one has moved just as far, or if the heading on its @@ line stands above no other.
 */
export function lookAlikes(search: LineSearch, places: readonly Placed[]): Map<Placed, Rival> {
  const isInOrder = places.every((place, at) => place.start >= (places[at - 1]?.start ?? 0));
  const taken = new Set(isInOrder ? places.map(({ start }) => start) : []);
  const others = new Map(places.map((place) => [place, otherMatches(search, place, taken)]));
  const nearestSure = (order: readonly Placed[]): (number | undefined)[] => {
    let offset: number | undefined;
    return order.map((place) => {
      if (others.get(place)?.length === 0 && place.fuzz === 0) offset = place.start - place.hunk.oldStart;
      return offset;
    });
  };
  const [above, below] = [nearestSure(places), nearestSure(places.toReversed()).reverse()];
  return new Map(
    places.flatMap((place, at): [Placed, Rival][] => {
      const offsets = [above[at], below[at]].filter((offset) => offset !== undefined);
      const rival = rivalOf(search, place, others.get(place) ?? [], offsets);
      return rival ? [[place, rival]] : [];
    }),
  );
}

function rivalOf(
  search: LineSearch,
  { hunk, image, start }: Placed,
  others: number[],
  offsets: number[],
): Rival | undefined {
  const [nearest] = others;
  if (nearest === undefined) return undefined;
  const suggested = offsets.map((offset) => hunk.oldStart + offset);
  const byNeighbour = suggested.find((other) => other !== start && search.matchesAt(image.before, other));
  if (byNeighbour !== undefined) return { start: byNeighbour, isOnStatedLine: false };
  if (suggested.includes(start)) return undefined;
  const [isHeaded, byHeading] = [
    hasHeading(search, start, hunk.heading),
    others.find((other) => hasHeading(search, other, hunk.heading)),
  ];
  if (isHeaded && byHeading === undefined) return undefined;
  if (!isHeaded && byHeading !== undefined) return { start: byHeading, isOnStatedLine: false };
  return { start: byHeading ?? nearest, isOnStatedLine: start === hunk.oldStart };
}

/** Nearest first. A hunk that is anchored to an end of the file has none; fuzz already demands a unique match. */
function otherMatches(search: LineSearch, { hunk, image, start, fuzz }: Placed, taken: ReadonlySet<number>): number[] {
  const { before, leading, trailing } = image;
  const isAnchored = (trailing === 0 && leading > 0) || (start === 0 && hunk.oldStart === 0);
  if (fuzz > 0 || before.length === 0 || isAnchored || search.isOnlyAt(before, start)) return [];
  const found: number[] = [];
  for (const other of search.find(before, start)) {
    if (other !== start && found.push(other) === MOST_MATCHES) break;
  }
  const free = found.filter((other) => !taken.has(other));
  return free.length > 0 || found.length < MOST_MATCHES ? free : found;
}

/** By the rule of git and `diff -p`: the last line above that starts like an identifier, perhaps cut short. */
function hasHeading({ lines }: LineSearch, start: number, heading: Bytes | undefined): boolean {
  for (let index = start - 1; heading && index >= Math.max(start - HEADING_REACH, 0); index--) {
    const line = lines.at(index) ?? "";
    if (/^[A-Za-z_$]/.test(line)) return line.startsWith(heading);
  }
  return false;
}
