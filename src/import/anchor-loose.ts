import type { Bytes } from "../base/bytes.js";
import { addTo, getOrCreate } from "../base/collections.js";
import { substance } from "../merge/tokens.js";
import { type Candidate, CONTEXT, findLoose, type Pattern, patternsOf, possibleContext } from "./find-loose.js";
import { type Fragment, keyOf, type Loose } from "./fragment.js";
import { PageOrder } from "./page-order.js";
import { FileLines, keysOf, MAX_OCCURRENCES, NO_PLACE, type PlaceResult, SEVERAL_PLACES } from "./place.js";

export const NO_FILE = "its lines are in no file of the tree";

/** In letters and digits: about one ordinary line of code. */
const DISTINCTIVE = 20;

/** Places the loose fragments of one named file. */
export function anchorLoose(fragments: Fragment[], file: FileLines): PlaceResult[] {
  const patterns = fragments.map(patternsOf);
  const found = patterns.map((sides) => sides.flatMap((pattern) => findLoose(pattern, file, true)));
  const misread = patterns.flat().filter((pattern) => possibleContext(pattern, file).length > 0);
  return decide(fragments, found, new Set(misread.map((pattern) => pattern.fragment)), true);
}

/** Places fragments whose file is unknown. It is shown every file once, and keeps only line numbers. */
export class TreeSearch {
  private readonly found = new Map<Fragment, Candidate[]>();
  private readonly triggers = new Map<Bytes, Pattern[]>();
  private readonly hopeless = new Set<Fragment>();
  private readonly misread = new Map<Fragment, Set<Bytes>>();

  constructor(private readonly fragments: Fragment[]) {
    for (const fragment of fragments) {
      this.found.set(fragment, []);
      for (const pattern of patternsOf(fragment)) {
        for (const key of [...triggersOf(pattern), ...(pattern.there ? [] : pattern.signed)]) {
          addTo(this.triggers, key, pattern);
        }
      }
    }
  }

  search(path: Bytes, data: Bytes): void {
    const keys = new Set(keysOf(data).filter((key) => this.triggers.has(key)));
    if (keys.size === 0) return;
    const file = new FileLines(path, data);
    // A patch file in the tree has rows that start with + and - too, so a match there proves nothing.
    const isDiff = data.includes("\n@@ -");
    for (const pattern of new Set([...keys].flatMap((key) => this.triggers.get(key) ?? []))) {
      if (this.hopeless.has(pattern.fragment)) continue;
      for (const key of isDiff ? [] : possibleContext(pattern, file)) {
        getOrCreate(this.misread, pattern.fragment, () => new Set()).add(key);
      }
      const known = this.found.get(pattern.fragment) ?? [];
      // Places with none of the context matter only to show that the changed lines are not unique.
      const hasContext = [pattern.before[0], pattern.after[0]].some((key) => key && file.find(key).length > 0);
      if (!hasContext && known.filter((place) => place.there === pattern.there).length > 1) continue;
      const all = known.concat(findLoose(pattern, file, false));
      const complete = all.filter(isComplete);
      if (complete.length > MAX_OCCURRENCES) this.hopeless.add(pattern.fragment);
      // Of the places that agree in part, the best two of each kind are enough to tell whether one stands out.
      const partial = all.filter((place) => !isComplete(place)).sort((a, b) => b.weight - a.weight);
      const best = [false, true].flatMap((there) => partial.filter((place) => place.there === there).slice(0, 2));
      this.found.set(pattern.fragment, complete.concat(best));
    }
  }

  /** Rows that the tree has as they stand, in fragments that fit nowhere when those rows are read as changes. */
  contextRows(): number[] {
    return [...this.misread].flatMap(([fragment, keys]) => {
      if (this.found.get(fragment)?.some((place) => !place.there && isComplete(place))) return [];
      return fragment.lines.flatMap(({ sign, text, number }) => (number && keys.has(sign + keyOf(text)) ? number : []));
    });
  }

  placements(): PlaceResult[] {
    const found = this.fragments.map((fragment) =>
      this.hopeless.has(fragment) ? [] : (this.found.get(fragment) ?? []),
    );
    return decide(this.fragments, found, new Set(this.misread.keys()), false).map(({ fragment, place, reason }) => {
      if (place) return { fragment, place };
      if (this.hopeless.has(fragment)) return { fragment, reason: SEVERAL_PLACES };
      return { fragment, reason: reason === NO_PLACE ? NO_FILE : reason };
    });
  }
}

/** A file that holds none of these lines cannot hold the fragment. */
function triggersOf({ core, before, after }: Pattern): Set<Bytes> {
  const longest = core.reduce((best, key) => (key.length > best.length ? key : best), "");
  if (substance(longest) > 0) return new Set([longest]);
  return new Set([...before.slice(0, CONTEXT), ...after.slice(0, CONTEXT)].filter((key) => substance(key) > 0));
}

function decide(fragments: Fragment[], found: Candidate[][], misread: Set<Fragment>, named: boolean): PlaceResult[] {
  const frames = fragments.map((fragment) => fragment.frame as Loose);
  const unreadable = new Set(
    fragments.flatMap((fragment, index) => (misread.has(fragment) ? around(index, frames) : [])),
  );
  const pools = found.map((places, index) => (unreadable.has(index) ? [] : contenders(places, named)));
  const chosen = pools.map((pool) => (pool.length === 1 ? pool[0] : undefined));
  const order = new PageOrder(frames, chosen);
  const clashing = order.clashes();
  for (const index of clashing) chosen[index] = undefined;
  order.narrow(pools, clashing);

  return fragments.map((fragment, index) => {
    const place = chosen[index];
    if (place && !place.doubt) return { fragment, place };
    const reason = fragment.damage ?? place?.doubt;
    if (reason) return { fragment, reason };
    if (unreadable.has(index)) return { fragment, reason: "a line that starts with + or - may be context" };
    if (clashing.has(index)) return { fragment, reason: "its place does not agree with that of the change next to it" };
    if (pools[index]?.length) return { fragment, reason: SEVERAL_PLACES };
    const changedLinesFound = found[index]?.some((near) => near.coreWeight > 0);
    return { fragment, reason: changedLinesFound ? "the lines around it are not as the page shows them" : NO_PLACE };
  });
}

/** A fragment, and those so near that its rows are part of their context. */
function around(index: number, frames: Loose[]): number[] {
  const indexes = [index];
  for (const [step, run] of [
    [-1, "runAfter"],
    [1, "runBefore"],
  ] as const) {
    let distance = 0;
    for (let other = index + step; Math.abs(other - index) <= CONTEXT; other += step) {
      distance += frames[other]?.[run] ?? CONTEXT;
      if (distance < CONTEXT) indexes.push(other);
    }
  }
  return indexes;
}

function isComplete(place: Candidate): boolean {
  return place.before.whole && place.after.whole;
}

/** The candidate places. Between several, only the order of the page can decide. */
function contenders(all: Candidate[], named: boolean): Candidate[] {
  // A removed block often ends as the lines above it do, so that its lower edge looks like the finished removal.
  const blocks = all.filter((place) => !place.there && isComplete(place) && place.coreWeight >= DISTINCTIVE);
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
  return outweighed || (!named && best.weight < DISTINCTIVE) ? [] : [best];
}

/** Whether a place whose context differs in part is still beyond doubt. */
function standsOut({ before, after, coreWeight, weight, there }: Candidate, rivals: Candidate[]): boolean {
  if (rivals.some((rival) => rival.weight * 2 > weight)) return false;
  // An insertion has only its context to go by, and needs it on both sides.
  if (coreWeight < DISTINCTIVE) return Math.min(before.weight, after.weight) >= DISTINCTIVE;
  const unique = !rivals.some((rival) => rival.there === there);
  const isAnchored = before.whole || after.whole || Math.min(before.matched, after.matched) > 0;
  return unique && isAnchored && before.weight + after.weight >= DISTINCTIVE;
}
