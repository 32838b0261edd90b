import { type Bytes, splitLines, withoutSpace } from "../base/bytes.js";
import { addTo, memoize } from "../base/collections.js";
import { diffLines } from "../patch/diff.js";
import type { Region, Surroundings } from "./model.js";
import { regionLines } from "./three-way.js";
import { hasWord, resemblance, substance, tally, wordsOf } from "./tokens.js";

/** One side of a file, prepared for finding code in it whatever its white space. */
export interface PlaceListing {
  lines: Bytes[];
  /** The lines that are not blank. */
  rows: Row[];
  /** Missing for the conflict's own file. */
  path?: Bytes;
}

export interface Row {
  listing: PlaceListing;
  /** Its index among the rows, and among the lines. */
  index: number;
  line: number;
  /** The line without white space. */
  key: Bytes;
  substance: number;
  /** In a base, upstream took the line away; at the target, upstream brought it. */
  changed: boolean;
}

/** Some files before and after upstream's change. */
interface Places {
  bases: PlaceListing[];
  targets: PlaceListing[];
}

/** The conflict's own file. Its target is the merged text, since that is what a relocation is applied to. */
export const ownPlaces = memoize((regions: Region[]): Places => {
  const base = regions.flatMap((region) => region.base);
  const merged = regions.flatMap(regionLines);
  const gone = new Uint8Array(base.length);
  const fresh = new Uint8Array(merged.length);
  let x = 0;
  let y = 0;
  for (const region of regions) {
    if (region.kind === "upstream" || region.kind === "conflict") {
      for (const { a, b } of diffLines(region.base.map(withoutSpace), region.upstream.map(withoutSpace))) {
        gone.fill(1, x + a.start, x + a.end);
        fresh.fill(1, y + b.start, y + b.end);
      }
    }
    x += region.base.length;
    y += regionLines(region).length;
  }
  return {
    bases: [list(base, base.map(withoutSpace), (_, line) => gone[line] === 1)],
    targets: [list(merged, merged.map(withoutSpace), (_, line) => fresh[line] === 1)],
  };
});

/** Counting lines stands in for a diff here: there may be hundreds of files, and moves within them do not matter. */
export const otherPlaces = memoize((others: Surroundings["others"]): Places => {
  const places: Places = { bases: [], targets: [] };
  for (const { path, base, upstream } of others) {
    const [before, after] = [splitLines(base), splitLines(upstream)];
    const [oldKeys, newKeys] = [before.map(withoutSpace), after.map(withoutSpace)];
    const [oldCounts, newCounts] = [tally(oldKeys), tally(newKeys)];
    const growth = (key: Bytes): number => (newCounts.get(key) ?? 0) - (oldCounts.get(key) ?? 0);
    places.bases.push(list(before, oldKeys, (key) => growth(key) < 0, path));
    places.targets.push(list(after, newKeys, (key) => growth(key) > 0, path));
  }
  return places;
});

function list(
  lines: Bytes[],
  keys: Bytes[],
  changed: (key: Bytes, line: number) => boolean,
  path?: Bytes,
): PlaceListing {
  const listing: PlaceListing = { lines, rows: [], path };
  keys.forEach((key, line) => {
    if (key === "") return;
    const index = listing.rows.length;
    listing.rows.push({ listing, index, line, key, substance: substance(key), changed: changed(key, line) });
  });
  return listing;
}

/** The rows that upstream changed, by their text. */
export const changedRows = memoize((listings: PlaceListing[]): Map<Bytes, Row[]> => {
  const index = new Map<Bytes, Row[]>();
  for (const { rows } of listings) for (const row of rows) if (row.changed) addTo(index, row.key, row);
  return index;
});

const changedLinesByWord = memoize((listings: PlaceListing[]): Map<Bytes, Bytes[][]> => {
  const index = new Map<Bytes, Bytes[][]>();
  for (const [row] of changedRows(listings).values()) {
    const words = wordsOf(row?.listing.lines[row.line] ?? "");
    for (const word of new Set(words)) addTo(index, word, words);
  }
  return index;
});

const SAME_LINE = 0.66;
const MOST_LOOK_ALIKES = 200;

/** Whether upstream brought, anywhere, a line that is or closely resembles one of these. */
export function livesOn(lines: Bytes[], around: Pick<Surroundings, "regions" | "others">): boolean {
  return [ownPlaces(around.regions), otherPlaces(around.others)].some(({ targets }) =>
    lines.filter(hasWord).some((line) => {
      if (changedRows(targets).has(withoutSpace(line))) return true;
      const words = wordsOf(line);
      const rarestFirst = [...new Set(words)]
        .map((word) => changedLinesByWord(targets).get(word) ?? [])
        .sort((a, b) => a.length - b.length);
      // A line that shares most of the words shares one of the rarer half.
      return rarestFirst
        .slice(0, Math.floor(rarestFirst.length / 2) + 1)
        .some((found) => found.slice(0, MOST_LOOK_ALIKES).some((other) => resemblance(words, other) >= SAME_LINE));
    }),
  );
}
