import type { Bytes } from "../base/bytes.js";
import { type Candidate, findLoose, type Pattern, patternsOf, weigh } from "./find-loose.js";
import type { Fragment, Loose } from "./fragment.js";
import { FileLines, keysOf, MAX_OCCURRENCES, NO_PLACE, SEVERAL_PLACES, type Verdict } from "./place.js";

/** In letters and digits: about one ordinary line of code. */
const TELLING = 20;

/** Places the loose fragments of one named file. */
export function anchorLoose(fragments: Fragment[], file: FileLines): Verdict[] {
  const found = fragments.map((fragment) => patternsOf(fragment).flatMap((pattern) => findLoose(pattern, file, true)));
  return decide(fragments, found, true);
}

/** Places fragments whose file is unknown. It is shown every file once, and keeps only line numbers. */
export class TreeSearch {
  private readonly found = new Map<Fragment, Candidate[]>();
  private readonly triggers = new Map<Bytes, Pattern[]>();
  private readonly hopeless = new Set<Fragment>();

  constructor(private readonly fragments: Fragment[]) {
    for (const fragment of fragments) {
      this.found.set(fragment, []);
      for (const pattern of patternsOf(fragment)) {
        for (const key of triggersOf(pattern)) {
          if (!this.triggers.get(key)?.push(pattern)) this.triggers.set(key, [pattern]);
        }
      }
    }
  }

  search(path: Bytes, data: Bytes): void {
    const keys = new Set(keysOf(data).filter((key) => this.triggers.has(key)));
    let file: FileLines | undefined;
    for (const pattern of new Set([...keys].flatMap((key) => this.triggers.get(key) ?? []))) {
      if (this.hopeless.has(pattern.fragment)) continue;
      file ??= new FileLines(path, data);
      const all = (this.found.get(pattern.fragment) ?? []).concat(findLoose(pattern, file, false));
      const complete = all.filter(isComplete);
      if (complete.length > MAX_OCCURRENCES) this.hopeless.add(pattern.fragment);
      // Of the places that agree in part, the best two of each kind are enough to tell whether one stands out.
      const partial = all.filter((place) => !isComplete(place)).sort((a, b) => b.weight - a.weight);
      const best = [false, true].flatMap((there) => partial.filter((place) => place.there === there).slice(0, 2));
      this.found.set(pattern.fragment, complete.concat(best));
    }
  }

  verdicts(): Verdict[] {
    const found = this.fragments.map((fragment) => (this.hopeless.has(fragment) ? [] : this.found.get(fragment)));
    return decide(this.fragments, found, false).map(({ fragment, place, reason }) => {
      if (place) return { fragment, place };
      if (this.hopeless.has(fragment)) return { fragment, reason: SEVERAL_PLACES };
      return { fragment, reason: reason === NO_PLACE ? "its lines are in no file of the tree" : reason };
    });
  }
}

/** A file that holds none of these lines has no place worth weighing. */
function triggersOf({ core, before, after }: Pattern): Set<Bytes> {
  const longest = core.reduce((best, key) => (key.length > best.length ? key : best), "");
  if (weigh(longest) > 0) return new Set([longest]);
  return new Set([...before.slice(0, 3), ...after.slice(0, 3)].filter((key) => weigh(key) > 0));
}

function decide(fragments: Fragment[], found: (Candidate[] | undefined)[], named: boolean): Verdict[] {
  const pools = found.map((places = []) => contenders(places, named));
  const chosen = pools.map((pool) => (pool.length === 1 ? pool[0] : undefined));
  const frames = fragments.map((fragment) => fragment.frame as Loose);
  const order = new PageOrder(frames, chosen);
  const clashing = order.clashes();
  for (const index of clashing) chosen[index] = undefined;
  order.narrow(pools, clashing);

  return fragments.map((fragment, index) => {
    const place = chosen[index];
    if (place && !place.doubt) return { fragment, place };
    const reason = fragment.damage ?? place?.doubt;
    if (reason) return { fragment, reason };
    if (clashing.has(index)) return { fragment, reason: "its place does not agree with that of the change next to it" };
    if (pools[index]?.length) return { fragment, reason: SEVERAL_PLACES };
    const changedLinesFound = found[index]?.some((near) => near.coreWeight > 0);
    return { fragment, reason: changedLinesFound ? "the lines around it are not as the page shows them" : NO_PLACE };
  });
}

function isComplete(place: Candidate): boolean {
  return place.before.whole && place.after.whole;
}

/** The places that have a claim. Between several, only the order of the page can decide. */
function contenders(all: Candidate[], named: boolean): Candidate[] {
  // A removed block often ends as the lines above it do, so that its lower edge looks like the finished removal.
  const blocks = all.filter((place) => !place.there && isComplete(place) && place.coreWeight >= TELLING);
  const edges = new Set(
    blocks.flatMap(({ path, startRank, endRank }) => [`${startRank} ${path}`, `${endRank} ${path}`]),
  );
  const places = all.filter(
    (place) => !(place.there && place.at.length === 0 && edges.has(`${place.startRank} ${place.path}`)),
  );
  const wide = places.filter((place) => place.wide);
  const pool = wide.length > 0 ? wide : places.filter(isComplete);
  if (pool.length > 1) return pool;
  const ranked = places.toSorted((a, b) => b.weight - a.weight);
  const best = pool[0] ?? ranked[0];
  if (!best) return [];
  const rivals = ranked.filter((place) => place !== best);
  if (pool.length === 0) return standsOut(best, rivals) ? [best] : [];
  // The real place may have changed a little, and lost to a look-alike with less in common.
  const outweighed = rivals.some((place) => place.there === best.there && place.weight > best.weight);
  return outweighed || (!named && best.weight < TELLING) ? [] : [best];
}

/** Whether a place whose context differs in part is still beyond doubt. */
function standsOut({ before, after, coreWeight, weight, there }: Candidate, rivals: Candidate[]): boolean {
  if (rivals.some((rival) => rival.weight * 2 > weight)) return false;
  // An insertion has only its context to go by, and needs it on both sides.
  if (coreWeight < TELLING) return Math.min(before.weight, after.weight) >= TELLING;
  const unique = !rivals.some((rival) => rival.there === there);
  const held = before.whole || after.whole || Math.min(before.matched, after.matched) > 0;
  return unique && held && before.weight + after.weight >= TELLING;
}

/** A page lists the changes of a file from top to bottom, and git lists files by name. */
class PageOrder {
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
    let last = -1;
    for (const [index, place] of this.chosen.entries()) {
      if (!place) continue;
      if (!this.agree(last, this.chosen[last], index, place)) clashing.add(last).add(index);
      last = index;
    }
    return clashing;
  }

  /** Settles each fragment of which only one place lies between the places of its neighbours. */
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
