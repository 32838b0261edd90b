import { type Bytes, splitLines, withoutSpace } from "../base/bytes.js";
import { addTo, getOrCreate, memoize, once } from "../base/collections.js";
import { Lines } from "../base/lines.js";
import { diffLines } from "../patch/diff.js";
import { hashWithoutSpace, LineCounts } from "./line-counts.js";
import type { Region, Surroundings } from "./model.js";
import { regionLines } from "./three-way.js";
import { hasWord, resemblance, tally, wordsOf } from "./tokens.js";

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
  /** In a base, upstream took the line away; at the target, upstream brought it. */
  changed: boolean;
}

/** The rows that upstream changed in some files, by their key. */
export interface ChangedRows {
  count(key: Bytes): number;
  find(key: Bytes): Row[];
  /** The words of the first row with each key, by each of those words. */
  byWord(): Map<Bytes, Bytes[][]>;
}

/** Some files before and after upstream's change. */
interface Places {
  bases: ChangedRows;
  targets: ChangedRows;
}

type OtherFile = Surroundings["others"][number];
type Side = "base" | "upstream";

/** The conflict's own file. Its target is the merged text, since that is what a relocation is applied to. */
export const ownPlaces = memoize((regions: Region[]): Places & { base(): PlaceListing } => {
  const editsIn = memoize(({ kind, base, upstream }: Region) =>
    kind === "upstream" || kind === "conflict" ? diffLines(base.map(withoutSpace), upstream.map(withoutSpace)) : [],
  );
  const listed = (linesIn: (region: Region) => Bytes[], side: "a" | "b"): PlaceListing => {
    const lines = regions.flatMap(linesIn);
    const changed = new Uint8Array(lines.length);
    let at = 0;
    for (const region of regions) {
      for (const edit of editsIn(region)) changed.fill(1, at + edit[side].start, at + edit[side].end);
      at += linesIn(region).length;
    }
    return list(lines, lines.map(withoutSpace), (_, line) => changed[line] === 1);
  };
  const base = once(() => listed((region) => region.base, "a"));
  return { base, bases: changedRowsIn(() => [base()]), targets: changedRowsIn(() => [listed(regionLines, "b")]) };
});

/** Counting lines stands in for a diff here: there may be hundreds of files, and moves within them do not matter. */
export const otherPlaces = memoize(
  (others: Surroundings["others"]): Places => ({
    bases: searchedRows(others, "base", "upstream"),
    targets: searchedRows(others, "upstream", "base"),
  }),
);

/** The same as `changedRowsIn` gives for all the files' listings, but a file is listed only once it has a row that is asked for. */
function searchedRows(files: readonly OtherFile[], side: Side, opposite: Side): ChangedRows {
  const known = new Map<Bytes, { file: OtherFile; count: number }[]>();
  const holders = (key: Bytes): { file: OtherFile; count: number }[] =>
    getOrCreate(known, key, () => {
      const hash = hashWithoutSpace(key);
      return (key === "" ? [] : files).flatMap((file) => {
        const count = lineCounts[side](file).count(key, hash);
        return count > 0 && count > lineCounts[opposite](file).count(key, hash) ? [{ file, count }] : [];
      });
    });
  return {
    count: (key) => holders(key).reduce((sum, { count }) => sum + count, 0),
    find: (key) => holders(key).flatMap(({ file }) => rowsByKey(listingsOf(file)[side]).get(key) ?? []),
    byWord: changedRowsIn(() => files.map((file) => listingsOf(file)[side])).byWord,
  };
}

const lineCounts = {
  base: memoize(({ base }: OtherFile) => new LineCounts(new Lines(base))),
  upstream: memoize(({ upstream }: OtherFile) => new LineCounts(new Lines(upstream))),
};

export const listingsOf = memoize(({ path, base, upstream }: OtherFile): Record<Side, PlaceListing> => {
  const [before, after] = [splitLines(base), splitLines(upstream)];
  const [oldKeys, newKeys] = [before.map(withoutSpace), after.map(withoutSpace)];
  const [oldCounts, newCounts] = [tally(oldKeys), tally(newKeys)];
  const growth = (key: Bytes): number => (newCounts.get(key) ?? 0) - (oldCounts.get(key) ?? 0);
  return {
    base: list(before, oldKeys, (key) => growth(key) < 0, path),
    upstream: list(after, newKeys, (key) => growth(key) > 0, path),
  };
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
    listing.rows.push({ listing, index, line, key, changed: changed(key, line) });
  });
  return listing;
}

const rowsByKey = memoize((listing: PlaceListing) => changedByKey([listing]));

function changedByKey(listings: readonly PlaceListing[]): Map<Bytes, Row[]> {
  const index = new Map<Bytes, Row[]>();
  for (const { rows } of listings) for (const row of rows) if (row.changed) addTo(index, row.key, row);
  return index;
}

export function changedRowsIn(listings: () => readonly PlaceListing[]): ChangedRows {
  const byKey = once(() => changedByKey(listings()));
  const find = (key: Bytes): Row[] => byKey().get(key) ?? [];
  const byWord = once(() => {
    const index = new Map<Bytes, Bytes[][]>();
    for (const [row] of byKey().values()) {
      const words = wordsOf(row?.listing.lines[row.line] ?? "");
      for (const word of new Set(words)) addTo(index, word, words);
    }
    return index;
  });
  return { count: (key) => find(key).length, find, byWord };
}

const SAME_LINE = 0.66;
const MOST_LOOK_ALIKES = 200;

/** Whether upstream brought, anywhere, a line that is or closely resembles one of these. */
export function livesOn(lines: Bytes[], around: Pick<Surroundings, "regions" | "others">): boolean {
  return [ownPlaces(around.regions), otherPlaces(around.others)].some(({ targets }) =>
    lines.filter(hasWord).some((line) => {
      if (targets.count(withoutSpace(line)) > 0) return true;
      const words = wordsOf(line);
      const rarestFirst = [...new Set(words)]
        .map((word) => targets.byWord().get(word) ?? [])
        .sort((a, b) => a.length - b.length);
      // A line that shares most of the words shares one of the rarer half.
      return rarestFirst
        .slice(0, Math.floor(rarestFirst.length / 2) + 1)
        .some((found) => found.slice(0, MOST_LOOK_ALIKES).some((other) => resemblance(words, other) >= SAME_LINE));
    }),
  );
}
