import { type Bytes, withoutSpace } from "../base/bytes.js";
import { memoize } from "../base/collections.js";
import { diffLines } from "../patch/diff.js";
import type { Proposal, Region, Surroundings } from "./model.js";
import { otherPlaces, ownPlaces, type Row } from "./places.js";
import { size, within } from "./ranges.js";
import { type Landing, toRelocations } from "./relocations.js";
import { hasWord } from "./tokens.js";

/** Another file may gain a line or two by chance, such as an include. Only a longer block counts as moved there. */
const BLOCK = 3;

/**
 * Turns each deletion that both sides seem to make into a conflict, if upstream only moved the lines. A merge by line
 * would call it upstream's own, and the lines that the patch removes would be back. The proposal deletes them again.
 */
export function markMovedDeletions(around: Surroundings): Region[] {
  return around.regions.map((region) => {
    const landings = region.kind === "both" ? movedDeletions(region, around) : [];
    if (landings.length === 0) return region;
    const relocations = toRelocations(landings, around.path);
    const proposal: Proposal | undefined = relocations && { method: "moved", lines: region.upstream, relocations };
    return { ...region, kind: "conflict", proposal };
  });
}

/** Whether both sides delete a block that is long enough to be looked for in other files. */
export function bothDeleteBlock(region: Region): boolean {
  return region.kind === "both" && deletions(region).some((lines) => lines.filter(hasWord).length >= BLOCK);
}

/** Where upstream has newly put the lines that the patch deletes in a region. */
export function movedDeletions(region: Region, around: Surroundings): Landing[] {
  return deletions(region).flatMap((lines) => {
    const keys = lines.map(withoutSpace).filter(Boolean);
    const first = keys.findIndex(hasWord);
    // The patch may move the lines itself.
    if (keys.filter(hasWord).every((key) => addedByPatch(around.regions).has(key))) return [];
    const isBlock = keys.filter(hasWord).length >= BLOCK;
    const places = [ownPlaces(around.regions), ...(isBlock ? [otherPlaces(around.others)] : [])];
    return places
      .flatMap(({ targets }) => targets.find(keys[first] ?? ""))
      .flatMap(({ listing, index }) => {
        const rows = listing.rows.slice(Math.max(index - first, 0), index - first + keys.length);
        if (listing.path === around.path || keys.some((key, n) => rows[n]?.key !== key)) return [];
        return { listing, start: (rows[0] as Row).line, end: (rows.at(-1) as Row).line + 1, lines: [] };
      });
  });
}

/** The runs of lines that the patch removes, and does not replace. */
function deletions({ base, patch }: Region): Bytes[][] {
  return diffLines(base, patch).flatMap(({ a, b }) => (size(b) === 0 ? [within(base, a)] : []));
}

const addedByPatch = memoize((regions: Region[]) => {
  const edited = regions.filter(({ kind }) => kind !== "same" && kind !== "upstream");
  const added = edited.flatMap(({ base, patch }) => diffLines(base, patch).flatMap(({ b }) => within(patch, b)));
  return new Set(added.map(withoutSpace));
});
