import { type Bytes, withoutSpace } from "../base/bytes.js";
import { countWhile, memoize } from "../base/collections.js";
import { diffLines } from "../patch/diff.js";
import type { Range } from "../patch/model.js";
import { hashWithoutSpace } from "./line-counts.js";
import type { Proposal, Region, Surroundings } from "./model.js";
import { NEAR } from "./nearby.js";
import { otherPlaces, ownPlaces, type PlaceListing, type Row } from "./places.js";
import { size, within } from "./ranges.js";
import { type Landing, toRelocations } from "./relocations.js";
import { hasWord } from "./tokens.js";

/** Another file may gain a line or two by chance, such as an include. Only a longer block counts as moved there. */
const BLOCK = 3;

/** A run of lines that the patch removes and does not replace: its place in the base, and its text without white space. */
interface Deletion extends Range {
  keys: Bytes[];
}

export interface DeletionSearch extends Surroundings {
  /** The lines that the patch adds, without white space. It may move a deleted line itself. */
  added: ReadonlySet<Bytes>;
  /** An upstream commit makes just the patch's change, so that commit moved nothing within the file. */
  isTaken: boolean;
}

/**
 * Turns each deletion that both sides seem to make into a conflict, if upstream only moved the lines. A merge by line
 * would call it upstream's own, and the lines that the patch removes would be back. The proposal deletes them again.
 */
export function markMovedDeletions(search: DeletionSearch): Region[] {
  return search.regions.map((region) => {
    const landings = region.kind === "both" ? movedDeletions(region, search) : [];
    if (landings.length === 0) return region;
    const relocations = toRelocations(landings, search.path);
    const proposal: Proposal | undefined = relocations && { method: "moved", lines: region.upstream, relocations };
    return { ...region, kind: "conflict", proposal };
  });
}

/** Whether the patch deletes a block that is long enough to be looked for in other files. */
export function deletesBlock(region: Region): boolean {
  return deletions(region).some(isBlock);
}

/** Where upstream has newly put the lines that the patch deletes in a region. */
export function movedDeletions(region: Region, search: DeletionSearch): Landing[] {
  const { regions, others, added, isTaken } = search;
  return deletions(region).flatMap((deletion) => {
    const { keys } = deletion;
    if (keys.filter(hasWord).every((key) => added.has(key))) return [];
    const first = keys.findIndex(hasWord);
    const key = keys[first] as Bytes;
    const landings = [
      ...(broughtByUpstream(regions).has(hashWithoutSpace(key)) ? ownPlaces(regions).targets.find(key) : []),
      ...(isBlock(deletion) ? otherPlaces(others).targets.find(key) : []),
    ].flatMap(({ listing, index }) => {
      const rows = listing.rows.slice(Math.max(index - first, 0), index - first + keys.length);
      if (listing.path === search.path || keys.some((key, n) => rows[n]?.key !== key)) return [];
      return { listing, start: (rows[0] as Row).line, end: (rows.at(-1) as Row).line + 1, lines: [] };
    });
    // One more copy of lines that the patch leaves elsewhere is upstream's new code, unless it undoes the deletion.
    const isCommon = isTaken && landings.length > 0 && patchedText(regions).includes(`\n${keys.join("\n")}\n`);
    const isNear = ({ listing, start }: Landing): boolean =>
      listing.path === undefined && Math.abs(start - mergedStart(region, regions)) <= NEAR;
    return isCommon ? landings.filter((landing) => isOldCopy(landing, deletion, regions) || isNear(landing)) : landings;
  });
}

/** Whether the new copy stands between the lines that stood around the old one, and that place is gone. */
function isOldCopy(landing: Landing, deletion: Deletion, regions: Region[]): boolean {
  const [old, now] = [neighbours(ownPlaces(regions).base(), deletion), neighbours(landing.listing, landing)];
  return old.some((row) => row?.changed) && old.every((row, side) => !row || row.key === now[side]?.key);
}

/** The nearest rows with a word, above and below some lines. */
function neighbours({ rows }: PlaceListing, { start, end }: Range): (Row | undefined)[] {
  const above = (line: number): number => countWhile(rows, (row) => row.line < line);
  const isWorded = ({ key }: Row): boolean => hasWord(key);
  return [rows.slice(0, above(start)).findLast(isWorded), rows.slice(above(end)).find(isWorded)];
}

/** The index of a region's first line in the merged text. */
function mergedStart(region: Region, regions: Region[]): number {
  const patched = regions.slice(0, regions.indexOf(region)).filter(({ kind }) => kind === "patch");
  return patched.reduce((line, { patch, upstream }) => line + patch.length - upstream.length, region.start.upstream);
}

function deletions({ base, patch, start }: Region): Deletion[] {
  return diffLines(base, patch)
    .filter(({ b }) => size(b) === 0)
    .map(({ a }) => ({
      start: start.base + a.start,
      end: start.base + a.end,
      keys: within(base, a).map(withoutSpace).filter(Boolean),
    }));
}

function isBlock({ keys }: Deletion): boolean {
  return keys.filter(hasWord).length >= BLOCK;
}

/** The hashes of upstream's new lines. Most deleted lines are not among them, and then the file need not be listed. */
const broughtByUpstream = memoize((regions: Region[]) => {
  const changed = regions.filter(({ kind }) => kind === "upstream" || kind === "conflict");
  return new Set(changed.flatMap(({ upstream }) => upstream.map((line) => hashWithoutSpace(line))));
});

/** The patch's side of a file, with no white space but one newline around each line that is not blank. */
const patchedText = memoize((regions: Region[]) => {
  const keys = regions.flatMap(({ patch }) => patch.map(withoutSpace).filter(Boolean));
  return `\n${keys.join("\n")}\n`;
});
