import type { Bytes } from "../base/bytes.js";
import type { Candidate } from "./find-loose.js";
import type { Loose } from "./fragment.js";

/** A page lists the changes of a file from top to bottom, and git lists files by name. */
export class PageOrder {
  private readonly sortedByPath: boolean;

  constructor(
    private readonly frames: Loose[],
    private readonly chosen: (Candidate | undefined)[],
  ) {
    const paths = chosen.flatMap((place) => place?.path ?? []);
    this.sortedByPath = paths.every((path, index) => (paths[index - 1] ?? "") <= path);
  }

  /** Fragments whose places cannot both be right. Nothing says which is wrong, so neither is used. */
  clashes(): Set<number> {
    const clashing = new Set<number>();
    const lastInFile = new Map<Bytes, number>();
    const successors = new Map<number, number>();
    let last = -1;
    for (const [index, place] of this.chosen.entries()) {
      if (!place) continue;
      if (!this.agree(last, this.chosen[last], index, place)) clashing.add(last).add(index);
      // A page lists all of one file's changes together.
      const left = lastInFile.get(place.path) ?? last;
      if (left !== last)
        clashing
          .add(left)
          .add(successors.get(left) ?? last)
          .add(last)
          .add(index);
      lastInFile.set(place.path, index);
      successors.set(last, index);
      last = index;
    }
    return clashing;
  }

  /** Places each fragment of which only one place lies between the places of its neighbours. */
  narrow(pools: Candidate[][], excluded: Set<number>): void {
    const indexes = [...pools.keys()];
    for (const sweep of [indexes, indexes.toReversed()]) {
      const ahead = new Map<number, number>();
      let nearest = -1;
      for (const index of sweep.toReversed()) {
        ahead.set(index, nearest);
        if (this.chosen[index]) nearest = index;
      }
      let behind = -1;
      for (const index of sweep) {
        const neighbours = [behind, ahead.get(index) ?? -1];
        if (!this.chosen[index] && !excluded.has(index)) {
          const left = pools[index]?.filter((place) =>
            neighbours.every((other) =>
              other < index
                ? this.agree(other, this.chosen[other], index, place)
                : this.agree(index, place, other, this.chosen[other]),
            ),
          );
          if (left?.length === 1) this.chosen[index] = left[0];
        }
        if (this.chosen[index]) behind = index;
      }
    }
  }

  private agree(first: number, a: Candidate | undefined, second: number, b: Candidate | undefined): boolean {
    if (!a || !b) return true;
    if (a.path === b.path ? a.end > b.start : this.sortedByPath && a.path > b.path) return false;
    if (second !== first + 1) return true;
    // Rows between two changes serve as context to both only if the changes are that close in one file.
    const run = this.frames[first]?.runAfter ?? 0;
    return (a.path === b.path && b.startRank - a.endRank === run) || a.after.matched + b.before.matched <= run;
  }
}
